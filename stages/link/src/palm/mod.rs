//! Palm OS, where code runs from write-protected storage and cannot be patched.
//!
//! Code is compiled with `-msep-data`, so it loads every address from a slot at a 16-bit offset
//! from A5. Any function can therefore go in any code resource, with no stubs. Constants go
//! there too, out of the small dynamic heap, unless they hold pointers. The other globals lie
//! below A5 and the slots above it; only these are relocated at launch. Most loads whose target
//! is near become direct, and need no slot.

mod direct;
mod entrances;
mod globals;
mod slots;

use segue_formats::prc::RESOURCE_LIMIT;
use segue_model::Diagnostic;
use segue_model::module::{FixupTarget, Place, SegmentKind};
use segue_model::object::RelocationKind;
use segue_model::options::LinkOptions;

use self::entrances::Entrances;
use self::globals::World;
use self::slots::Slots;
use crate::Linked;
use crate::layout::{Bundle, Limits, M68K_ALIGNMENT, partition};
use crate::limits::resource_usage;
use crate::placement::Placement;
use crate::program::{Piece, PieceId, PieceKind, Program, Reference, Target};

/// The module holds the code resources in order, then the globals.
pub(crate) fn link(program: &Program, options: &LinkOptions) -> Result<Linked, Diagnostic> {
    let variables = program.ids().filter(|&id| !belongs_in_storage(program, id)).collect();
    let mut placement = Placement::new(program);
    let (bundles, limits) = divisible(program);
    for (number, group) in (1..).zip(partition(program, bundles, &options.segmentation, limits)?) {
        let segment = placement.add_segment(&group.name, SegmentKind::Code, number);
        for id in group.pieces() {
            placement.place(segment, id, alignment(&program[id]));
        }
    }
    let mut world = World::place(program, variables, &mut placement)?;
    let entrances = Entrances::find(program);
    let slots = Slots::collect(program, &placement, &entrances)?;
    world.add_slots(program, &slots, options.memory, &mut placement)?;
    crate::gc::check_dynamic_heap(program, world.size_with_stack(options.memory), options)?;

    for (target, offset) in slots.iter() {
        let slot = Place { offset: world.a5.offset + u32::from(offset), ..world.a5 };
        write_pointer(&mut placement, slot, target);
    }
    for id in program.ids() {
        for reference in program.references(id) {
            relocate(program, id, reference, &slots, &entrances, &mut placement)?;
        }
    }
    let mut fullness = Vec::from(world.usage(options.memory));
    fullness.push(slots.usage());
    fullness.extend(resource_usage(&placement, |_| limits.hard(&options.segmentation)));
    Ok(placement.finish(fullness, Vec::new()))
}

/// What is divided among the code resources.
pub(crate) fn divisible(program: &Program) -> (Vec<Bundle>, Limits) {
    let stored = program.ids().filter(|&id| belongs_in_storage(program, id));
    let limits = Limits { header: 0, usual: RESOURCE_LIMIT, most: RESOURCE_LIMIT, spare: 0 };
    (stored.map(|id| vec![id]).collect(), limits)
}

fn belongs_in_storage(program: &Program, id: PieceId) -> bool {
    let kind = program[id].kind;
    kind == PieceKind::Code || kind == PieceKind::Constant && program.references(id).is_empty()
}

/// A named array of bytes may be a bitmap or a font, which the OS reads by words.
fn alignment(piece: &Piece) -> u32 {
    if piece.kind == PieceKind::Code || piece.size > 1 && piece.symbol().is_some() {
        M68K_ALIGNMENT
    } else {
        piece.alignment.min(M68K_ALIGNMENT)
    }
}

fn relocate(
    program: &Program,
    id: PieceId,
    reference: &Reference,
    slots: &Slots,
    entrances: &Entrances,
    placement: &mut Placement,
) -> Result<(), Diagnostic> {
    let piece = &program[id];
    let site = placement.place_of(id, reference.offset as i32);
    let refuse = |cause| {
        Err(piece.bad_reference(reference, cause).help(
            "compile it with -msep-data; in assembly, write `move.l name@GOT(%a5),%a0` and use (%a0)",
        ))
    };
    match (reference.kind, reference.target) {
        (_, Target::Import { .. }) => {
            return Err(piece.bad_reference(reference, "Palm OS has no imports"));
        }
        (RelocationKind::M68kSlot16, target) => {
            match direct::form(program, placement, entrances, id, reference) {
                Some(code) => placement.write(Place { offset: site.offset - 2, ..site }, &code),
                None => placement.write(site, &slots.offset_of(target).to_be_bytes()),
            }
        }
        (RelocationKind::Absolute32, Target::Piece { .. }) if piece.kind == PieceKind::Code => {
            return refuse("code on Palm OS cannot hold an absolute address");
        }
        (RelocationKind::Absolute32, target) => write_pointer(placement, site, target),
        // No other two pieces are sure to stay together.
        (RelocationKind::M68kRelative16, Target::Piece { id: own, offset, .. }) if own == id => {
            let Ok(distance) = i16::try_from(offset.wrapping_sub(reference.offset as i32)) else {
                return refuse("the address is out of reach of 16 bits");
            };
            placement.write(site, &distance.to_be_bytes());
        }
        _ => return refuse("on Palm OS a PC-relative reference must stay in its own section"),
    }
    Ok(())
}

fn write_pointer(placement: &mut Placement, site: Place, target: Target) {
    match target {
        Target::Piece { id, offset, .. } => {
            let place = placement.place_of(id, offset);
            placement.write(site, &placement.address_of(place).to_be_bytes());
            let in_code = placement.segments[place.segment as usize].kind == SegmentKind::Code;
            let base = if in_code { FixupTarget::Place(place) } else { FixupTarget::A5 };
            placement.add_fixup(site, false, base);
        }
        Target::Absolute(value) => placement.write(site, &value.to_be_bytes()),
        // The reference that leads here is refused.
        Target::Import { .. } => {}
    }
}
