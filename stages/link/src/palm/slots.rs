//! The slots above A5: one for each address that code loads.

use std::collections::BTreeMap;

use segue_formats::palm_data::RESERVED_ABOVE_A5;
use segue_model::Diagnostic;
use segue_model::map::Limit;
use segue_model::object::RelocationKind;
use segue_model::text::grouped;

use super::direct;
use super::entrances::Entrances;
use crate::limits::{largest, usage};
use crate::placement::Placement;
use crate::program::{Program, Target};

const SLOT_SIZE: u32 = 4;
const MOST_SLOTS: u32 = (i16::MAX as u32 - RESERVED_ABOVE_A5) / SLOT_SIZE + 1;

/// Each slot's offset from A5.
pub(super) struct Slots(BTreeMap<Target, u16>);

impl Slots {
    pub(super) fn collect(
        program: &Program,
        placement: &Placement,
        entrances: &Entrances,
    ) -> Result<Self, Diagnostic> {
        let mut first_users = BTreeMap::new();
        for id in program.ids() {
            for reference in program.references(id) {
                if reference.kind == RelocationKind::M68kSlot16
                    && direct::form(program, placement, entrances, id, reference).is_none()
                {
                    first_users.entry(reference.target).or_insert(program[id].file());
                }
            }
        }
        if first_users.len() > MOST_SLOTS as usize {
            return Err(too_many(&first_users));
        }
        let offsets = (RESERVED_ABOVE_A5 as u16..).step_by(SLOT_SIZE as usize);
        Ok(Self(first_users.into_keys().zip(offsets).collect()))
    }

    pub(super) fn offset_of(&self, target: Target) -> u16 {
        self.0[&target]
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (Target, u16)> {
        self.0.iter().map(|(&target, &offset)| (target, offset))
    }

    pub(super) fn size(&self) -> u32 {
        self.0.len() as u32 * SLOT_SIZE
    }

    pub(super) fn usage(&self) -> Limit {
        usage("slots", self.0.len() as u32, MOST_SLOTS)
    }
}

fn too_many(first_users: &BTreeMap<Target, &str>) -> Diagnostic {
    let mut by_file = BTreeMap::new();
    for &file in first_users.values() {
        *by_file.entry(file).or_insert(0) += 1;
    }
    let (count, limit) = (grouped(first_users.len() as u64), grouped(MOST_SLOTS));
    Diagnostic::error(format!("too many A5 slots: {count}, and the limit of Palm OS is {limit}"))
        .notes(largest(by_file.into_iter().map(|(file, count)| (count, file.to_owned()))))
        .note("each function, variable and string that code names from afar takes a slot")
        .help("give these files' units `optimize \"s\"`, or gather variables and strings in arrays")
}
