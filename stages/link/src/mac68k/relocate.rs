//! Fills in each reference, changing its addressing mode where it leaves its segment.

use segue_model::Diagnostic;
use segue_model::module::{FixupTarget, Place};
use segue_model::object::RelocationKind;
use segue_model::options::CodeModel;

use super::Layout;
use super::jump_table::{JumpTable, routine_of};
use crate::m68k_modes::{MODE_FROM_A5, MODE_FROM_PC};
use crate::program::{Piece, PieceId, PieceKind, Reference, Target};

/// The low six bits of an opcode.
const MODE_MASK: u16 = 0x3F;
const MODE_ABSOLUTE_SHORT: u16 = 0x38;
const BTST: u16 = 0x0800;
const BRA: u16 = 0x6000;
const BSR: u16 = 0x6100;
const JMP: u16 = 0x4EC0;
const JSR: u16 = 0x4E80;

const HOW_TO_BE_NEAR: &str =
    "compile it with -mpcrel; in assembly, write `lea name(%pc),%a0` and use (%a0)";

#[derive(Clone, Copy)]
enum Address {
    /// In the segment of the reference.
    Near(Place),
    FromA5(u32),
    Absolute(u32),
}

pub(super) fn all(layout: &mut Layout, table: &JumpTable) -> Result<(), Diagnostic> {
    let program = layout.program;
    for id in program.ids() {
        let piece = &program[id];
        for reference in program.references(id) {
            let site = layout.placement.place_of(id, reference.offset as i32);
            let address = address(layout, table, id, reference)?;
            match reference.kind {
                RelocationKind::Absolute32 => absolute(layout, piece, reference, site, address)?,
                RelocationKind::M68kRelative16 if piece.kind == PieceKind::Code => {
                    relative(layout, piece, reference, site, address)?;
                }
                _ => {
                    let cause = "the Mac has no use for this kind of reference";
                    return Err(piece.bad_reference(reference, cause).help(HOW_TO_BE_NEAR));
                }
            }
        }
    }
    Ok(())
}

fn address(
    layout: &Layout,
    table: &JumpTable,
    from: PieceId,
    reference: &Reference,
) -> Result<Address, Diagnostic> {
    let program = layout.program;
    if let Some(routine) = routine_of(program, reference)
        && layout.homes.near_call(program, from, reference).is_none()
    {
        return Ok(Address::FromA5(table.offset_of(routine)));
    }
    match reference.target {
        Target::Piece { id, offset, .. } => {
            let place = layout.placement.place_of(id, offset);
            Ok(match layout.homes.of(id) {
                Some(_) => Address::Near(place),
                None => Address::FromA5(layout.placement.address_of(place)),
            })
        }
        Target::Absolute(value) => Ok(Address::Absolute(value)),
        Target::Import { .. } => {
            Err(program[from].bad_reference(reference, "the Mac has no imports"))
        }
    }
}

fn absolute(
    layout: &mut Layout,
    piece: &Piece,
    reference: &Reference,
    site: Place,
    address: Address,
) -> Result<(), Diagnostic> {
    let is_relocated = piece.kind != PieceKind::Code || layout.is_far(site.segment);
    let (value, fixup) = match address {
        Address::Absolute(value) => (value, None),
        Address::FromA5(offset) if is_relocated => (offset, Some(FixupTarget::A5)),
        Address::Near(place) if is_relocated => (place.offset, Some(FixupTarget::Place(place))),
        // The far model's start-up code adds A5 itself.
        Address::FromA5(offset) if layout.model == CodeModel::Far => (offset, None),
        _ => {
            let cause = "the near model has no absolute addresses in code";
            let help = format!("write `model \"far\"`, or {HOW_TO_BE_NEAR}");
            return Err(piece.bad_reference(reference, cause).help(help));
        }
    };
    layout.placement.write(site, &value.to_be_bytes());
    if let Some(target) = fixup {
        if site.offset % 2 == 1 {
            let cause = "a pointer at an odd address cannot be set up on a 68000";
            return Err(piece.bad_reference(reference, cause).help("assign it at run time"));
        }
        layout.placement.add_fixup(site, false, target);
    }
    Ok(())
}

fn relative(
    layout: &mut Layout,
    piece: &Piece,
    reference: &Reference,
    site: Place,
    address: Address,
) -> Result<(), Diagnostic> {
    let (mode, value) = match address {
        Address::Near(Place { offset, .. }) => {
            let routine = routine_of(layout.program, reference);
            let route = routine.and_then(|it| layout.islands.route(it, offset, site.offset));
            (MODE_FROM_PC, route.unwrap_or(offset).wrapping_sub(site.offset))
        }
        Address::FromA5(offset) => (MODE_FROM_A5, offset),
        Address::Absolute(value) => (MODE_ABSOLUTE_SHORT, value),
    };
    let Ok(value) = i16::try_from(value as i32) else {
        let help = match layout.model {
            CodeModel::Near => "write `model \"far\"`",
            CodeModel::Far => "compile it without -mpcrel; in assembly, leave out the `(%pc)`",
        };
        let cause = "the address is out of reach of 16 bits";
        return Err(piece.bad_reference(reference, cause).help(help));
    };
    layout.placement.write(site, &value.to_be_bytes());
    if mode != MODE_FROM_PC {
        let before = &piece.bytes()[..reference.offset as usize];
        let Some((distance, opcode)) = with_mode(before, mode) else {
            let cause = "this instruction cannot reach outside its segment";
            return Err(piece.bad_reference(reference, cause).help(HOW_TO_BE_NEAR));
        };
        let start = Place { offset: site.offset - distance, ..site };
        layout.placement.write(start, &opcode.to_be_bytes());
    }
    Ok(())
}

/// For the instruction whose PC-relative field follows `before`: how far back its opcode is,
/// and that opcode with another addressing mode.
fn with_mode(before: &[u8], mode: u16) -> Option<(u32, u16)> {
    let opcode = match u16::from_be_bytes(*before.last_chunk()?) {
        BRA => JMP,
        BSR => JSR,
        opcode if opcode & MODE_MASK == MODE_FROM_PC => opcode & !MODE_MASK,
        // btst has its bit number between the opcode and the field.
        0..32 if before.last_chunk::<4>()?.starts_with(&(BTST | MODE_FROM_PC).to_be_bytes()) => {
            return Some((4, BTST | mode));
        }
        _ => return None,
    };
    Some((2, opcode | mode))
}
