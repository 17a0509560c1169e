//! Shows the program to the estimator of call frequencies.

use segue_layout::estimate::{self, Contents, Site, Sketch};
use segue_model::Machine;
use segue_model::object::Usage;

use crate::program::{Piece, PieceId, PieceKind, Program, Reference};

/// Reading the code of more pieces than this would take longer than the rest of their link.
const MOST_PIECES_READ: usize = 10_000;
/// Reading code can take 50 times its size in memory.
const MOST_BYTES_READ: u64 = 4 << 20;

/// On the 68k a bad guess costs far calls, so there the code is always read.
pub(crate) fn is_rough(program: &Program) -> bool {
    let code = program.pieces.iter().filter(|it| it.kind == PieceKind::Code);
    let bytes = || code.map(|it| u64::from(it.size)).sum::<u64>();
    program.machine != Machine::M68k
        && (program.pieces.len() > MOST_PIECES_READ || bytes() > MOST_BYTES_READ)
}

pub(crate) fn sketch(program: &Program) -> Sketch {
    let pieces = program.pieces.iter().zip(program.references.iter());
    let pieces = pieces.map(|(piece, uses)| (piece.kind == PieceKind::Code, sites(uses)));
    Sketch::new(pieces, program.references.items().len())
}

pub(crate) fn weights(program: &Program) -> estimate::Weights {
    if is_rough(program) {
        return sketch(program).weights();
    }
    let pieces = program.pieces.iter().zip(program.references.iter());
    estimate::weights(&pieces.map(|it| view(it.0, it.1, program.machine)).collect::<Vec<_>>())
}

fn sites(references: &[Reference]) -> impl Iterator<Item = Site> {
    references.iter().map(|it| Site {
        offset: it.offset,
        target: it.target.piece().map_or(usize::MAX, PieceId::index),
        is_call: it.usage == Usage::Call,
    })
}

fn view<'a>(piece: &'a Piece, references: &[Reference], machine: Machine) -> estimate::Piece<'a> {
    let contents = match machine {
        _ if piece.kind != PieceKind::Code => Contents::Data,
        Machine::M68k => Contents::M68k,
        Machine::I386 => Contents::I386,
        Machine::Arm if piece.thumb_labels().is_empty() => Contents::Arm,
        Machine::Arm => Contents::Thumb,
    };
    estimate::Piece { contents, bytes: piece.bytes(), sites: sites(references).collect() }
}
