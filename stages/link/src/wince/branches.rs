//! Branches, and the veneers that carry them where they cannot go alone.
//!
//! ARMv4T has no `BLX`, so a call between ARM and Thumb goes through a `BX`. Thumb's `BL` reaches
//! only 4 MiB; ARM's spans the whole process. A veneer follows the first function that needs it,
//! so it tends to share that function's page. It may change `ip`, as any call may.
//!
//! A call of an undefined weak function goes to address 0, and faults if it is ever made.

use rustc_hash::FxHashMap;
use segue_model::Diagnostic;
use segue_model::module::Place;
use segue_model::object::RelocationKind;

use super::Linker;
use super::sections::Section;
use crate::placement::room_for;
use crate::program::{PieceId, PieceKind, Reference, Target};

const THUMB_REACH: u32 = 4 << 20;
const ARM_REACH: u32 = 32 << 20;
/// With the padding before it.
const LARGEST_VENEER: u64 = 20;

/// Thumb's `bx pc; nop`, which goes on in ARM state at the next word.
const TO_ARM_STATE: u32 = 0x46C0_4778;
/// `ldr ip, [pc]; bx ip`, before the word that holds the address.
const JUMP_ANYWHERE: [u32; 2] = [0xE59F_C000, 0xE12F_FF1C];
const B: u32 = 0xEA00_0000;
const BL: u32 = 0xEB00_0000;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Route {
    from_thumb: bool,
    target: Target,
}

impl Route {
    fn of(reference: &Reference) -> Option<Self> {
        let from_thumb = reference.kind == RelocationKind::ThumbCall22;
        (from_thumb || reference.kind == RelocationKind::ArmBranch24)
            .then_some(Self { from_thumb, target: reference.target })
    }

    fn leads_to_own_arm_code(self) -> bool {
        matches!(self.target, Target::Piece { thumb: false, .. } | Target::Import { .. })
    }

    /// The words of the veneer at address `at`. `None` if it cannot reach `target`.
    fn veneer(self, at: u32, target: u32) -> Option<Vec<u32>> {
        let [load, jump] = JUMP_ANYWHERE;
        Some(match self.from_thumb {
            false => vec![load, jump, target],
            true if self.leads_to_own_arm_code() => {
                vec![TO_ARM_STATE, arm_branch(B, at + 4, target)?]
            }
            true => vec![TO_ARM_STATE, load, jump, target],
        })
    }
}

#[derive(Default)]
pub(super) struct Veneers {
    /// With the piece that each was made for.
    all: Vec<(Place, Route, PieceId)>,
    /// By piece.
    spans: Vec<std::ops::Range<u64>>,
    latest: FxHashMap<Route, Place>,
    /// By the piece and offset of a branch.
    chosen: FxHashMap<(PieceId, u32), Place>,
}

impl Veneers {
    pub(super) fn count(&self) -> usize {
        self.all.len()
    }
}

impl Linker<'_> {
    /// Finds offsets as if every branch had a veneer. No real distance is greater than theirs.
    pub(super) fn measure_spans(&mut self, sections: &[Section], section_alignment: u32) {
        let program = self.program;
        self.veneers.spans = vec![0..0; program.pieces.len()];
        let mut end = 0;
        for section in sections {
            for (position, part) in section.parts.iter().enumerate() {
                end += u64::from(part.alignment);
                if part.holds_imports {
                    end += 12 * program.imports.len() as u64;
                }
                for id in part.members() {
                    let veneers = LARGEST_VENEER * program.references(id).len() as u64;
                    let start = end;
                    end += u64::from(room_for(program, id, 1)) + veneers;
                    self.veneers.spans[id.index()] = start..end;
                }
                if position == 0 {
                    // The thunks.
                    end += LARGEST_VENEER * program.imports.len() as u64;
                }
            }
            end += u64::from(section_alignment);
        }
    }

    fn is_near(&self, from: PieceId, to: PieceId) -> bool {
        let (from, to) = (&self.veneers.spans[from.index()], &self.veneers.spans[to.index()]);
        from == to || from.end.max(to.end) - from.start.min(to.start) < THUMB_REACH.into()
    }

    pub(super) fn place_with_veneers(
        &mut self,
        text: u32,
        code: &[PieceId],
    ) -> Result<(), Diagnostic> {
        let program = self.program;
        for &id in code {
            self.placement.place(text, id, program[id].alignment);
            for reference in
                program.references(id).iter().filter(|_| program[id].kind == PieceKind::Code)
            {
                let Some(route) = Route::of(reference) else { continue };
                let is_direct = match route.target {
                    Target::Piece { id: to, .. } if program[to].kind != PieceKind::Code => {
                        let cause = format!("it calls `{}`, which is no code", program[to].name());
                        return Err(program[id].bad_reference(reference, &cause));
                    }
                    Target::Piece { id: to, thumb: true, .. } => {
                        route.from_thumb && self.is_near(id, to)
                    }
                    _ => !route.from_thumb && route.leads_to_own_arm_code(),
                };
                if !is_direct {
                    let veneer = self.veneer_for(route, id, reference.offset);
                    self.veneers.chosen.insert((id, reference.offset), veneer);
                }
            }
        }
        Ok(())
    }

    /// One that is in the section of, and in reach of, a branch in the piece that was placed last.
    fn veneer_for(&mut self, route: Route, id: PieceId, offset: u32) -> Place {
        let site = self.placement.place_of(id, offset as i32);
        let in_reach = |it: &&Place| {
            it.segment == site.segment
                && (!route.from_thumb || it.offset + THUMB_REACH >= site.offset + 4)
        };
        if let Some(&veneer) = self.veneers.latest.get(&route).filter(in_reach) {
            return veneer;
        }
        let target = match route.target {
            Target::Piece { id, .. } => self.program[id].name().into_owned(),
            Target::Import { index, .. } => self.program.imports[index as usize].symbol.clone(),
            Target::Absolute(address) => format!("{address:#x}"),
        };
        let name =
            format!("{target} (veneer from {})", if route.from_thumb { "Thumb" } else { "ARM" });
        let size = route.veneer(0, 0).map_or(0, |words| 4 * words.len());
        let veneer = self.placement.add_bytes(site.segment, &name, &vec![0; size], 4);
        self.veneers.all.push((veneer, route, id));
        self.veneers.latest.insert(route, veneer);
        veneer
    }

    pub(super) fn write_veneers(&mut self) -> Result<(), Diagnostic> {
        for (place, route, caller) in self.veneers.all.clone() {
            let at = self.placement.address_of(place);
            let words = route.veneer(at, self.address_of(route.target)).ok_or_else(|| {
                let (name, file) = (self.program[caller].name(), self.program[caller].file());
                Diagnostic::error(format!("`{name}` in {file} calls no instruction of ARM code"))
                    .help("in assembly, mark a Thumb function with `.type NAME, %function`")
            })?;
            let bytes: Vec<u8> = words.into_iter().flat_map(u32::to_le_bytes).collect();
            self.placement.write(place, &bytes);
            if !(route.from_thumb && route.leads_to_own_arm_code()) {
                let offset = place.offset + bytes.len() as u32 - 4;
                self.note_address(Place { offset, ..place }, route.target);
            }
        }
        Ok(())
    }

    /// The instruction, aimed at its target or at its veneer.
    pub(super) fn branch(&self, id: PieceId, reference: &Reference) -> Result<u32, Diagnostic> {
        let piece = &self.program[id];
        if piece.kind != PieceKind::Code {
            return Err(piece
                .bad_reference(reference, "a branch lies outside code")
                .help("move it to a section that is executable"));
        }
        let at = self.placement.address_of(self.placement.place_of(id, reference.offset as i32));
        let target = match self.veneers.chosen.get(&(id, reference.offset)) {
            Some(&veneer) => self.placement.address_of(veneer),
            None => self.address_of(reference.target),
        };
        let instruction = if reference.kind == RelocationKind::ThumbCall22 {
            thumb_call(at, target & !1)
        } else {
            // A `BLX` that a compiler chose becomes a `BL`.
            let top = u32::from(piece.bytes()[reference.offset as usize + 3]) << 24;
            arm_branch(if top >> 28 == 15 { BL } else { top }, at, target)
        };
        instruction.ok_or_else(|| {
            piece
                .bad_reference(reference, "the target of this branch is unaligned or out of reach")
                .help("keep each section of Thumb code under 4 MiB: use -ffunction-sections")
        })
    }
}

fn within(reach: u32, distance: u32) -> bool {
    distance.wrapping_add(reach) < 2 * reach
}

fn arm_branch(opcode: u32, at: u32, target: u32) -> Option<u32> {
    let distance = target.wrapping_sub(at + 8);
    (distance.is_multiple_of(4) && within(ARM_REACH, distance))
        .then_some(opcode | (distance >> 2 & 0xFF_FFFF))
}

fn thumb_call(at: u32, target: u32) -> Option<u32> {
    let distance = target.wrapping_sub(at + 4);
    let (first, second) = (0xF000 | (distance >> 12 & 0x7FF), 0xF800 | (distance >> 1 & 0x7FF));
    (distance.is_multiple_of(2) && within(THUMB_REACH, distance)).then_some(second << 16 | first)
}
