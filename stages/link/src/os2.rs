//! OS/2: objects for code, constants, data and the stack, at successive addresses from a base.
//!
//! There are no thunks. Each call of an import, and each use of its address, gets a fixup.

use std::collections::BTreeSet;

use segue_model::Diagnostic;
use segue_model::linkage::{ModuleShape, Scope};
use segue_model::module::{FixupTarget, Place, SegmentKind};
use segue_model::object::RelocationKind;
use segue_model::options::LinkOptions;

use crate::Linked;
use crate::layout::order;
use crate::limits::{too_many_bytes, usage};
use crate::placement::{Placement, most_bytes};
use crate::program::{PieceId, PieceKind, Program, Target};

const DATA: &str = "DATA32";
const PAGE_SIZE: u32 = 4096;
const PROGRAM_BASE: u32 = 0x1_0000;
const OBJECT_ALIGNMENT: u32 = 0x1_0000;
const ALL_ADDRESSES: u32 = 512 << 20;
/// The top 64 MiB or more are for shared memory.
const PRIVATE_ADDRESSES: u32 = 448 << 20;

pub(crate) fn link(
    program: &Program,
    options: &LinkOptions,
    diagnostics: &mut Vec<Diagnostic>,
) -> Result<Linked, Diagnostic> {
    check_size(program, options)?;
    let shape = &options.shape;
    let base = base(shape)?;
    warn_of_empty_sections(program, shape, diagnostics);
    let mut kinds: [Vec<PieceId>; 4] = Default::default();
    program.ids().for_each(|id| kinds[program[id].kind as usize].push(id));
    let [code, mut constants, data, zeros] = kinds;
    let mut code = order(program, &code, options.segmentation.strategy);
    if shape.merging.code {
        code.append(&mut constants);
    }
    let data = [data, zeros].concat();
    let scope_of = |id: &PieceId| shape.scopes.get(program[*id].section()).copied();
    let variables = |name, scope| {
        let members = data.iter().copied().filter(|it| scope_of(it) == scope).collect();
        (name, SegmentKind::Data, members, scope)
    };
    let mut placement = Placement::new(program);
    let mut scopes = Vec::new();
    for (name, kind, members, scope) in [
        ("CODE32", SegmentKind::Code, code, None),
        ("CONST32", SegmentKind::Constant, constants, None),
        variables("SHARED32", Some(Scope::Global)),
        variables("PRIVATE32", Some(Scope::PerProcess)),
        variables(DATA, None),
    ] {
        if !members.is_empty() {
            let object = add_object(&mut placement, base, name, kind);
            scopes.extend(scope.map(|it| (object, it)));
            placement.reserve(object, members);
            // Pieces of no size still need an address, and an object cannot be empty.
            let size = &mut placement.segments[object as usize].size;
            *size = (*size).max(1);
        }
    }
    let stack_top = (!shape.is_dll).then(|| add_stack(&mut placement, options));
    let end = placement.segments.last().map_or(base, |last| last.address + last.size);
    if end > ALL_ADDRESSES {
        let message = format!("from this base the DLL would end at {end:#x}, beyond 512 MiB");
        return Err(Diagnostic::error(message).setting("base").help("lower `base`"));
    }
    let addresses = usage("bytes of address space", end - base + PROGRAM_BASE, PRIVATE_ADDRESSES);
    placement.fill(|placement, id| relocate(program, id, shape.is_dll, placement))?;
    let mut linked = placement.finish(vec![addresses], Vec::new());
    linked.module.scopes = scopes;
    linked.module.stack_top = stack_top;
    linked.module.is_unbased = shape.is_dll && shape.base.is_none();
    Ok(linked)
}

/// A misspelt section would leave its variables with the wrong scope, and nothing else would show it.
fn warn_of_empty_sections(
    program: &Program,
    shape: &ModuleShape,
    diagnostics: &mut Vec<Diagnostic>,
) {
    let mut empty: BTreeSet<&str> = shape.scopes.keys().map(String::as_str).collect();
    let is_variable = |kind| matches!(kind, PieceKind::Data | PieceKind::Zero);
    for piece in program.pieces.iter().filter(|it| is_variable(it.kind)) {
        empty.remove(piece.section());
    }
    diagnostics.extend(empty.into_iter().map(|name| {
        Diagnostic::warning(format!("no variable that is used lies in the section `{name}`"))
            .setting("sections")
            .help(format!("declare its variables with `__attribute__((section(\"{name}\")))`"))
    }));
}

fn base(shape: &ModuleShape) -> Result<u32, Diagnostic> {
    let (message, help) = match shape.base.unwrap_or(PROGRAM_BASE) {
        base if base != PROGRAM_BASE && !shape.is_dll => {
            ("OS/2 loads every program at 0x10000", "delete `base`, which only a DLL can choose")
        }
        base if base % OBJECT_ALIGNMENT != 0 || base >= ALL_ADDRESSES => {
            ("a base must be a multiple of 64 KiB below 512 MiB", "give one such as 0x10000000")
        }
        base => return Ok(base),
    };
    Err(Diagnostic::error(message).setting("base").help(help))
}

/// Gives the stack's top.
fn add_stack(placement: &mut Placement, options: &LinkOptions) -> Place {
    let has_data = placement.segments.last().is_some_and(|it| it.name == DATA);
    if !(options.shape.merging.data && has_data) {
        add_object(placement, PROGRAM_BASE, "STACK32", SegmentKind::Stack);
    }
    let index = placement.segments.len() - 1;
    let size = &mut placement.segments[index].size;
    *size = size.next_multiple_of(PAGE_SIZE) + options.memory.stack.next_multiple_of(PAGE_SIZE);
    Place { segment: index as u32, offset: *size }
}

fn check_size(program: &Program, options: &LinkOptions) -> Result<(), Diagnostic> {
    let all: Vec<PieceId> = program.ids().collect();
    if let Some(piece) = program.pieces.iter().find(|it| it.alignment > OBJECT_ALIGNMENT) {
        let (name, file) = (piece.name(), piece.file());
        let message = format!("`{name}` in {file} is aligned more strictly than OS/2 can load it");
        return Err(Diagnostic::error(message).help("align it to at most 65,536 bytes"));
    }
    let gaps =
        (5 + options.shape.scopes.len().min(2) as u64) * u64::from(OBJECT_ALIGNMENT + PAGE_SIZE);
    let (pieces, stack) = (most_bytes(program, &all, 1), u64::from(options.memory.stack));
    if gaps + pieces + stack <= PRIVATE_ADDRESSES.into() {
        return Ok(());
    }
    let (what, holder) = ("the program and its stack are too large", "an OS/2 process");
    let error =
        too_many_bytes(what, gaps + pieces + stack, holder, PRIVATE_ADDRESSES, program, &all);
    Err(if stack > pieces {
        error.setting("memory").help("lower `memory stack=`")
    } else {
        error.help("make the largest arrays smaller")
    })
}

/// Starts an object at least a page after the last, so that a stack that overflows faults.
fn add_object(placement: &mut Placement, base: u32, name: &str, kind: SegmentKind) -> u32 {
    let end = placement.segments.last().map_or(base, |last| last.address + last.size + PAGE_SIZE);
    let index = placement.add_segment(name, kind, placement.segments.len() as u32 + 1);
    placement.segments[index as usize].address = end.next_multiple_of(OBJECT_ALIGNMENT);
    index
}

/// A program always loads at its base, so only its imports need fixups.
fn relocate(
    program: &Program,
    id: PieceId,
    may_move: bool,
    placement: &mut Placement,
) -> Result<(), Diagnostic> {
    for reference in program.references(id) {
        let field = placement.place_of(id, reference.offset as i32);
        let relative = match reference.kind {
            RelocationKind::Absolute32 => false,
            RelocationKind::I386Relative32 => true,
            _ => return Err(program[id].bad_reference(reference, "this is no i386 relocation")),
        };
        let origin = if relative { placement.address_of(field) + 4 } else { 0 };
        let value = match reference.target {
            Target::Piece { id, offset, .. } => {
                let place = placement.place_of(id, offset);
                if may_move && (!relative || place.segment != field.segment) {
                    placement.add_fixup(field, relative, FixupTarget::Place(place));
                }
                placement.address_of(place).wrapping_sub(origin)
            }
            Target::Import { index, addend } => {
                placement.add_fixup(field, relative, FixupTarget::Import { index, addend });
                0
            }
            Target::Absolute(address) => address.wrapping_sub(origin),
        };
        placement.write(field, &value.to_le_bytes());
    }
    Ok(())
}
