//! The jump table: an entry for each routine that another segment calls or whose address is taken.
//!
//! In the near model, 16 bits from A5 reach only so many. The rest are wrapped: each is a stub
//! below A5, which pushes the routine's offset and jumps to its segment's anchor. The anchor is
//! an ordinary entry, so the system's LoadSeg need know nothing of this.

use std::collections::{BTreeMap, BTreeSet};

use segue_model::Diagnostic;
use segue_model::map::Limit;
use segue_model::module::Place;
use segue_model::object::Usage;
use segue_model::options::CodeModel;
use segue_model::text::grouped;

use super::{Homes, Layout, NEAR_HEADER_SIZE, Routine};
use crate::limits::{largest, usage};
use crate::program::{PieceId, PieceKind, Program, Reference, Target};

/// From A5 to the code of the first entry.
const FIRST_ENTRY: u32 = 34;
/// Of a stub too.
const ENTRY_SIZE: u32 = 8;
const MOST_NEAR_ENTRIES: u32 = (i16::MAX as u32 - FIRST_ENTRY) / ENTRY_SIZE + 1;

const PEA_ABSOLUTE_SHORT: u16 = 0x4878;
const JMP_FROM_A5: u16 = 0x4EED;

/// Follows the header. It adds the segment's address to the offset on the stack, and jumps there.
#[rustfmt::skip]
pub(super) const ANCHOR: [u8; 18] = [
    0x2F, 0x08,             // move.l a0,-(sp)
    0x41, 0xFA, 0xFF, 0xF8, // lea -8(pc),a0
    0xD1, 0xEF, 0x00, 0x04, // adda.l 4(sp),a0
    0x2F, 0x48, 0x00, 0x04, // move.l a0,4(sp)
    0x20, 0x5F,             // movea.l (sp)+,a0
    0x4E, 0x75,             // rts
];

/// The code that a reference points at, if it does.
pub(super) fn routine_of(program: &Program, reference: &Reference) -> Option<Routine> {
    let Target::Piece { id, offset, .. } = reference.target else { return None };
    (program[id].kind == PieceKind::Code).then_some((id, offset))
}

impl Homes {
    /// The routine, if the reference is a call within a segment, which needs no entry.
    pub(super) fn near_call(
        &self,
        program: &Program,
        from: PieceId,
        reference: &Reference,
    ) -> Option<Routine> {
        let routine = routine_of(program, reference)?;
        (reference.usage == Usage::Call && self.of(from) == self.of(routine.0)).then_some(routine)
    }
}

/// The routines that need an entry.
pub(super) struct Entries {
    all: BTreeSet<Routine>,
    wrapped: BTreeSet<Routine>,
    /// The segments of the wrapped ones.
    anchored: BTreeSet<u32>,
}

impl Entries {
    pub(super) fn new(
        program: &Program,
        homes: &Homes,
        model: CodeModel,
    ) -> Result<Self, Diagnostic> {
        // Whether its address is taken, and how many references it has.
        let mut uses = BTreeMap::from([((program.entry, 0), (true, u32::MAX))]);
        for from in program.ids() {
            for reference in program.references(from) {
                let Some((id, offset)) = routine_of(program, reference) else { continue };
                if homes.near_call(program, from, reference).is_some() {
                    continue;
                }
                if offset as u32 >= program[id].size || offset % 2 == 1 {
                    let cause = "it points at no instruction of the function that it names";
                    return Err(program[from].bad_reference(reference, cause));
                }
                let (is_taken, count) = uses.entry((id, offset)).or_default();
                *is_taken |= reference.usage == Usage::Address;
                *count = count.saturating_add(1);
            }
        }

        let all = uses.keys().copied().collect();
        let mut entries = Self { all, wrapped: BTreeSet::new(), anchored: BTreeSet::new() };
        // A stub is slower, needs A5 and means nothing to UnloadSeg, so pointers get one last.
        let mut candidates: Vec<_> = uses.into_iter().collect();
        candidates.sort_by_key(|it| it.1);
        candidates.pop();
        for (routine, _) in candidates {
            let count = entries.all.len() - entries.wrapped.len() + entries.anchored.len();
            if model == CodeModel::Far || count <= MOST_NEAR_ENTRIES as usize {
                break;
            }
            entries.wrapped.insert(routine);
            entries.anchored.extend(homes.of(routine.0));
        }
        Ok(entries)
    }

    pub(super) fn within(&self, id: PieceId) -> impl Iterator<Item = Routine> {
        self.all.range((id, i32::MIN)..=(id, i32::MAX)).copied()
    }

    pub(super) fn has_anchor(&self, segment: u32) -> bool {
        self.anchored.contains(&segment)
    }

    pub(super) fn stub_bytes(&self) -> u32 {
        (self.wrapped.len() as u32).saturating_mul(ENTRY_SIZE)
    }

    pub(super) fn usage(&self) -> Option<String> {
        let count = grouped(self.wrapped.len() as u64);
        (!self.wrapped.is_empty()).then(|| format!("entries wrapped below A5: {count}"))
    }

    /// The error for when the globals leave only `room` bytes for stubs.
    pub(super) fn too_many(&self, program: &Program, room: u32) -> Diagnostic {
        let mut by_file = BTreeMap::new();
        for &(id, _) in &self.all {
            *by_file.entry(program[id].file()).or_insert(0) += 1;
        }
        let count = grouped((self.all.len() + self.anchored.len()) as u64);
        let (above, below) = (grouped(MOST_NEAR_ENTRIES), grouped(room / ENTRY_SIZE));
        Diagnostic::error(format!(
            "too many jump-table entries: {count}, and the limit of the near model is {above}, \
             with room for {below} more among the globals"
        ))
        .notes(largest(by_file.into_iter().map(|(file, count)| (count, file.to_owned()))))
        .setting("model")
        .help("write `model \"far\"`; or `segmentation \"auto\"`, which needs the fewest")
    }
}

pub(super) struct JumpTable {
    places: Vec<Place>,
    /// Each routine's entry or stub, as an offset from A5.
    offsets: BTreeMap<Routine, u32>,
}

impl JumpTable {
    /// Also writes the stubs, from `stubs` on.
    pub(super) fn new(layout: &mut Layout, stubs: Place) -> Result<Self, Diagnostic> {
        let Entries { all, wrapped, anchored } = &layout.entries;
        let landings = all.iter().map(|&it| Ok((it, landing(layout, it)?)));
        let landings: BTreeMap<Routine, Place> = landings.collect::<Result<_, _>>()?;
        let anchor = |segment| Place { segment, offset: NEAR_HEADER_SIZE };

        let mut places: Vec<Place> = all.difference(wrapped).map(|it| landings[it]).collect();
        places.extend(anchored.iter().copied().map(anchor));
        let launch = landings[&(layout.program.entry, 0)];
        places.sort_by_key(|&it| (it != launch, it));
        // The far model's second entry only marks it as that.
        let marks = |index: u32| u32::from(index > 0 && layout.model == CodeModel::Far);
        let offsets = (0..).map(|index| FIRST_ENTRY + (index + marks(index)) * ENTRY_SIZE);
        let entry_of: BTreeMap<Place, u32> = places.iter().copied().zip(offsets).collect();

        let (mut offsets, mut stub) = (BTreeMap::new(), stubs);
        for (routine, place) in landings {
            if wrapped.contains(&routine) {
                let anchor = entry_of[&anchor(place.segment)] as u16;
                let code = [PEA_ABSOLUTE_SHORT, place.offset as u16, JMP_FROM_A5, anchor];
                layout.placement.write(stub, code.map(u16::to_be_bytes).as_flattened());
                offsets.insert(routine, layout.placement.address_of(stub));
                stub.offset += ENTRY_SIZE;
            } else {
                offsets.insert(routine, entry_of[&place]);
            }
        }
        Ok(Self { places, offsets })
    }

    pub(super) fn offset_of(&self, routine: Routine) -> u32 {
        self.offsets[&routine]
    }

    pub(super) fn usage(&self) -> Limit {
        usage("jump-table entries", self.places.len() as u32, MOST_NEAR_ENTRIES)
    }

    /// For the far model, which has no limit to speak of.
    pub(super) fn account(&self) -> String {
        format!("jump-table entries: {}", grouped(self.places.len() as u64))
    }

    pub(super) fn into_places(self) -> Vec<Place> {
        self.places
    }
}

/// Whether some segment has more entry points than a near entry can reach.
pub(super) fn strands_an_entry(layout: &Layout) -> bool {
    layout.entries.all.iter().any(|&it| landing(layout, it).is_err())
}

/// Where a routine's entry leads: to the routine, or to an island that a near entry can reach.
fn landing(layout: &Layout, routine: Routine) -> Result<Place, Diagnostic> {
    let place = layout.placement.place_of(routine.0, routine.1);
    if layout.is_far(place.segment) {
        return Ok(place);
    }
    let Some(offset) = layout.islands.route(routine, place.offset, 0) else {
        let name = &layout.placement.segments[place.segment as usize].name;
        let piece = &layout.program[routine.0];
        return Err(Diagnostic::error(format!(
            "segment `{name}` has more entry points than its first 32 KB can hold"
        ))
        .note(format!("`{}` in {} is one that does not fit", piece.name(), piece.file()))
        .setting("segmentation")
        .help("divide the segment, or write `model \"far\"`"));
    };
    Ok(Place { offset, ..place })
}
