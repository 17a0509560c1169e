//! `.pdata`, by which CE walks the stack when an exception is raised. It undoes a function's
//! prologue by reading those instructions, so an entry says only how many there are.

use segue_formats::pe::Function;
use segue_model::module::{Place, SegmentKind};

use super::Linker;
use crate::program::{Piece, PieceKind};

pub(super) const NAME: &str = ".pdata";

/// Masks and values of the instructions that build a frame.
const ARM_PROLOGUE: [(u32, u32); 8] = [
    (0xFFFF_FFFF, 0xE1A0_C00D), // mov ip, sp
    (0xFFFF_0000, 0xE92D_0000), // push {...}
    (0xFFFF_0FFF, 0xE52D_0004), // str rN, [sp, #-4]!
    (0xFFFF_F000, 0xE24D_D000), // sub sp, sp, #N
    (0xFFFF_F000, 0xE24C_B000), // sub fp, ip, #N
    (0xFFFF_F000, 0xE28D_B000), // add fp, sp, #N
    (0xFFFF_FFFF, 0xE1A0_B00D), // mov fp, sp
    (0xFFFF_FFFF, 0xE04D_D00C), // sub sp, sp, ip
];
const THUMB_PROLOGUE: [(u32, u32); 3] = [
    (0xFE00, 0xB400), // push {...}
    (0xFF80, 0xB080), // sub sp, #N
    (0xFF00, 0xAF00), // add r7, sp, #N
];

/// The entries lack their addresses until sections have theirs.
pub(super) struct FunctionTable {
    start: Place,
    functions: Vec<Place>,
}

/// Each function's offset and entry.
fn functions_of<'a>(piece: &'a Piece) -> impl Iterator<Item = (u32, Function)> + 'a {
    let ends = piece.labels().skip(1).map(|it| it.0).chain([piece.size]);
    piece.labels().zip(ends).filter_map(|((start, _), end)| {
        let is_thumb = piece.thumb_labels().binary_search(&start).is_ok();
        let (width, frame) =
            if is_thumb { (2, &THUMB_PROLOGUE[..]) } else { (4, &ARM_PROLOGUE[..]) };
        let instructions = piece.bytes().get(start as usize..end as usize)?.chunks_exact(width);
        let length = instructions.len() as u32;
        let prologue = instructions
            .map(|bytes| bytes.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte)))
            .take(u8::MAX.into())
            .take_while(|word| frame.iter().any(|(mask, value)| word & mask == *value))
            .count() as u8;
        let entry = Function { address: 0, prologue, length, is_thumb, has_handler: false };
        (length > 0 && start % width as u32 == 0).then_some((start, entry))
    })
}

impl Linker<'_> {
    /// Adds the section, once all code has been placed.
    pub(super) fn place_function_table(&mut self) -> Option<FunctionTable> {
        let mut entries = Vec::new();
        for id in self.program.of_kind(PieceKind::Code) {
            let place = |offset: u32| self.placement.place_of(id, offset as i32);
            let piece = &self.program[id];
            if piece.functions().is_empty() {
                entries.extend(functions_of(piece).map(|it| (place(it.0), it.1)));
            }
            for given in piece.functions() {
                let entry = Function::from_bytes((u64::from(given.shape) << 32).to_le_bytes());
                entries.push((place(given.offset), entry));
            }
        }
        if entries.is_empty() {
            return None;
        }
        entries.sort_by_key(|it| it.0);
        let bytes: Vec<u8> = entries.iter().flat_map(|it| it.1.to_bytes()).collect();
        let number = self.placement.segments.len() as u32 + 1;
        let section = self.placement.add_segment(NAME, SegmentKind::Constant, number);
        let start = self.placement.add_bytes(section, "(function table)", &bytes, 4);
        Some(FunctionTable { start, functions: entries.into_iter().map(|it| it.0).collect() })
    }

    pub(super) fn write_function_table(
        &mut self,
        FunctionTable { start, functions }: FunctionTable,
    ) {
        for (offset, function) in (start.offset..).step_by(Function::SIZE as usize).zip(functions) {
            self.write_address(Place { offset, ..start }, function);
        }
    }
}
