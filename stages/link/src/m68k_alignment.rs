//! The Mac and Palm OS load code and globals at addresses that are only sure to be even.

use segue_model::Diagnostic;
use segue_model::text::grouped;

use crate::builtin;
use crate::layout::M68K_ALIGNMENT;
use crate::program::{Piece, Program};

/// gas aligns these sections to 4 bytes unasked.
const ASSEMBLER_SECTIONS: [&str; 3] = [".text", ".data", ".bss"];
const ASSEMBLER_ALIGNMENT: u32 = 4;

/// gcc does the same for vtables and their kin, which work at any even address.
const VTABLES_PREFIX: &str = "_ZT";

const MOST_NAMED: usize = 5;

/// One warning for all the pieces that ask for more.
pub(crate) fn warning(program: &Program) -> Option<Diagnostic> {
    let pieces: Vec<&Piece> = program.pieces.iter().filter(|it| asks_for_more(it)).collect();
    let describe = |piece: &&Piece| {
        let (name, file, alignment) = (piece.name(), piece.file(), grouped(piece.alignment));
        format!("`{name}` in {file} asks for an alignment of {alignment} bytes")
    };
    let (first, others) = pieces.split_first()?;
    let message = format!("{}, and this platform gives only {M68K_ALIGNMENT}", describe(first));
    let unnamed = others.len().saturating_sub(MOST_NAMED);
    Some(
        Diagnostic::warning(message)
            .notes(others.iter().take(MOST_NAMED).map(describe))
            .notes((unnamed > 0).then(|| format!("and {unnamed} more")))
            .help("remove the alignment, or take the memory from `aligned_alloc`"),
    )
}

fn asks_for_more(piece: &Piece) -> bool {
    let is_default =
        ASSEMBLER_SECTIONS.contains(&piece.section()) && piece.alignment == ASSEMBLER_ALIGNMENT;
    let is_vtable = piece.labels().any(|(_, name)| name.starts_with(VTABLES_PREFIX));
    piece.alignment > M68K_ALIGNMENT && !is_default && !is_vtable && piece.file() != builtin::NAME
}
