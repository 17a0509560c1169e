//! Turns a load from a slot into a direct form of the same length, where the target is near.

use segue_model::module::{Place, SegmentKind};
use segue_model::object::RelocationKind;

use super::entrances::Entrances;
use crate::m68k_modes::{MODE_FROM_A5, MODE_FROM_PC};
use crate::placement::Placement;
use crate::program::{PieceId, Program, Reference, Target};

/// `movea.l d16(a5),An` and `move.l d16(a5),-(sp)`.
const LOAD: u16 = 0x206D;
const PUSH: u16 = 0x2F2D;
/// `move.l d16(a5),Dn`, with which unoptimized code begins both of those.
const LOAD_DATA: u16 = 0x202D;
/// `movea.l Dn,Am` and `move.l Dn,-(sp)`, with which it ends them.
const DATA_TO_ADDRESS: u16 = 0x2040;
const DATA_TO_STACK: u16 = 0x2F00;
/// `move.l Am,Dn` and `move.l (sp),Dn`, which leave the same registers and condition codes.
const ADDRESS_TO_DATA: u16 = 0x2008;
const STACK_TO_DATA: u16 = 0x2017;
const REGISTER: u16 = 0x0E00;
/// `cmpi.l #n,d16(a5)`, whose number could pass for one of those.
const COMPARE: u16 = 0x0CAD;

const LEA: u16 = 0x41C0;
const PEA: u16 = 0x4840;

/// The code, from the opcode on, that makes the reference with no slot.
pub(super) fn form(
    program: &Program,
    placement: &Placement,
    entrances: &Entrances,
    from: PieceId,
    reference: &Reference,
) -> Option<Vec<u8>> {
    let Target::Piece { id, offset, .. } = reference.target else { return None };
    if reference.kind != RelocationKind::M68kSlot16 {
        return None;
    }
    let word = |distance: i32| {
        let at = reference.offset.checked_add_signed(distance)? as usize;
        program[from].bytes().get(at..)?.first_chunk().map(|it| u16::from_be_bytes(*it))
    };
    let (opcode, second) = match word(-2).filter(|_| word(-6) != Some(COMPARE))? {
        load if load & !REGISTER == LOAD => (LEA | load & REGISTER, None),
        // Unlike a move, `pea` sets no condition codes.
        PUSH if !word(2).is_some_and(tests_conditions) => (PEA, None),
        load if load & !REGISTER == LOAD_DATA
            && !entrances.contains(from, reference.offset + 2) =>
        {
            reversed(load & REGISTER, word(2)?).map(|(first, second)| (first, Some(second)))?
        }
        _ => return None,
    };

    let site = placement.place_of(from, reference.offset as i32);
    let target @ Place { segment, .. } = placement.place_of(id, offset);
    let (mode, distance) = match placement.segments[segment as usize].kind {
        SegmentKind::Data => (MODE_FROM_A5, placement.address_of(target)),
        _ if segment == site.segment => (MODE_FROM_PC, target.offset.wrapping_sub(site.offset)),
        _ => return None,
    };
    let distance = i16::try_from(distance as i32).ok()?;
    let words = [opcode | mode, distance as u16].into_iter().chain(second);
    Some(words.flat_map(u16::to_be_bytes).collect())
}

/// Two opcodes that send an address where `next` does, and only then to the data register.
fn reversed(register: u16, next: u16) -> Option<(u16, u16)> {
    let destination = next & REGISTER;
    if next == DATA_TO_ADDRESS | destination | register >> 9 {
        Some((LEA | destination, ADDRESS_TO_DATA | register | destination >> 9))
    } else {
        (next == DATA_TO_STACK | register >> 9).then_some((PEA, STACK_TO_DATA | register))
    }
}

/// Whether it is a `Bcc`, `Scc` or `DBcc` that depends on them.
fn tests_conditions(opcode: u16) -> bool {
    (opcode & 0xF000 == 0x6000 || opcode & 0xF0C0 == 0x50C0) && opcode >> 8 & 0xF > 1
}
