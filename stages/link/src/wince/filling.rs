//! Puts the pieces, the thunks and the import address table into their sections.

use std::collections::BTreeMap;

use segue_model::Diagnostic;
use segue_model::module::{FixupTarget, Place};
use segue_model::sections::Attributes;

use super::Linker;
use super::sections::Section;
use crate::program::{PieceId, Target};

impl Linker<'_> {
    /// Gives each import's slot, and each part its true size.
    pub(super) fn fill(
        &mut self,
        sections: &mut [Section],
        section_alignment: u32,
    ) -> Result<Vec<Place>, Diagnostic> {
        let thunk_homes = self.thunk_homes(sections);
        self.thunks = vec![Place::default(); thunk_homes.len()];
        self.measure_spans(sections, section_alignment);
        let mut slots = Vec::new();
        for (index, section) in (0..).zip(sections) {
            self.placement.add_segment(section.short_name(), section.kind(), index + 1);
            self.placement.segments[index as usize].attributes = section.attributes;
            let size = |linker: &Self| u64::from(linker.placement.segments[index as usize].size);
            for (position, part) in section.parts.iter_mut().enumerate() {
                let start = size(self);
                self.placement.align(index, part.alignment);
                if part.holds_imports {
                    slots = self.place_slots(index);
                }
                self.place_with_veneers(index, &part.members().collect::<Vec<PieceId>>())?;
                if position == 0 {
                    let own = thunk_homes.iter().enumerate().filter(|it| *it.1 == index);
                    own.for_each(|(import, _)| self.place_thunk(index, import));
                }
                part.size = size(self) - start;
            }
        }
        Ok(slots)
    }

    /// By import. Non-pageable code must not reach another module by way of a pageable thunk.
    fn thunk_homes(&self, sections: &[Section]) -> Vec<u32> {
        let usual = sections.iter().position(|it| it.members().any(|id| id == self.program.entry));
        let mut homes = vec![usual.unwrap_or(0) as u32; self.program.imports.len()];
        for (home, section) in (0..).zip(sections) {
            if [Attributes::NOT_PAGED, Attributes::EXECUTE].map(|it| section.attributes.has(it))
                != [true; 2]
            {
                continue;
            }
            for reference in section.members().flat_map(|id| self.program.references(id)) {
                if let Target::Import { index, .. } = reference.target {
                    homes[index as usize] = home;
                }
            }
        }
        homes
    }

    fn place_slots(&mut self, section: u32) -> Vec<Place> {
        let imports = &self.program.imports;
        let mut modules: BTreeMap<String, Vec<u32>> = BTreeMap::new();
        for (index, import) in (0..).zip(imports) {
            modules.entry(import.module.to_ascii_uppercase()).or_default().push(index);
        }
        let mut slots = vec![Place::default(); imports.len()];
        for (module, indexes) in modules {
            let (name, zeros) = (format!("(imports of {module})"), vec![0; 4 * indexes.len() + 4]);
            let table = self.placement.add_bytes(section, &name, &zeros, 4);
            for (offset, index) in (table.offset..).step_by(4).zip(indexes) {
                let slot = Place { offset, ..table };
                self.placement.add_fixup(slot, false, FixupTarget::Import { index, addend: 0 });
                slots[index as usize] = slot;
            }
        }
        slots
    }
}
