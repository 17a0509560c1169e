//! What links, and may well go wrong on a device. Objects hold too little to be sure of either.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use segue_model::Diagnostic;
use segue_model::object::{IMPORT_PREFIX, Usage};
use segue_model::options::LinkOptions;

use crate::Input;
use crate::limits::MOST_ERRORS;
use crate::program::{Piece, PieceId, PieceKind, Program, Target};

pub(crate) fn warnings(
    program: &Program,
    inputs: &[&Input],
    options: &LinkOptions,
) -> Vec<Diagnostic> {
    let coff: FxHashSet<&str> =
        inputs.iter().filter(|it| it.object.is_coff).map(|it| it.name.as_str()).collect();
    let (theirs, ours): (Vec<_>, Vec<_>) =
        program.ids().partition(|&id| coff.contains(program[id].file()));
    let theirs: Vec<_> = theirs.into_iter().map(|id| &program[id]).collect();
    let mut warnings = imported_variables(program, &ours, options);
    warnings.extend(plain_arm_among_thumb(program, &theirs));
    warnings.extend(threads_without_locks(program));
    warnings
}

fn threads_without_locks(program: &Program) -> Option<Diagnostic> {
    program.imports.iter().find(|it| it.symbol == "CreateThread")?;
    let is_linked =
        |file| program.pieces.iter().any(|it| it.file().strip_prefix("@runtime/") == Some(file));
    let unlocked =
        [("portable/heap.c", "`malloc` and `new`"), ("portable/descriptors.c", "streams")];
    let parts: Vec<_> = unlocked.iter().filter(|it| is_linked(it.0)).map(|it| it.1).collect();
    let message =
        format!("this module calls `CreateThread`, and no lock guards {}", parts.join(", or "));
    let help = "use them from one thread at a time, as within a critical section";
    (!parts.is_empty()).then(|| Diagnostic::warning(message).help(help))
}

/// An `import` does not say what kind of thing it names, and its plain name stands for a thunk.
fn imported_variables(
    program: &Program,
    pieces: &[PieceId],
    options: &LinkOptions,
) -> Vec<Diagnostic> {
    let (mut called, mut addressed) = (FxHashSet::default(), BTreeMap::new());
    for &id in pieces {
        for reference in program.references(id) {
            let Target::Import { index, .. } = reference.target else { continue };
            match reference.usage {
                Usage::Call => _ = called.insert(index),
                Usage::Address => _ = addressed.entry(index).or_insert(program[id].file()),
            }
        }
    }
    // COREDLL's functions are common as callbacks.
    let is_known = |module: &String| {
        options.linked_modules.contains(module)
            || module.to_ascii_uppercase().trim_end_matches(".DLL") == "COREDLL"
    };
    let declared: FxHashSet<_> = options.imports.iter().collect();
    (addressed.into_iter().filter(|it| !called.contains(&it.0)))
        .map(|(index, file)| (&program.imports[index as usize], file))
        .filter(|(it, _)| !it.symbol.starts_with(IMPORT_PREFIX))
        .filter(|(it, _)| declared.contains(it) && !is_known(&it.module))
        .take(MOST_ERRORS)
        .map(|(import, file)| {
            let name = &import.symbol;
            Diagnostic::warning(format!("{file} uses the import `{name}`, but never calls it"))
                .note("it is linked as a function, so a variable of that name would read as code")
                .help(format!(
                    "declare the pointer `{IMPORT_PREFIX}{name}`, which holds the address of either"
                ))
        })
        .collect()
}

fn plain_arm_among_thumb(program: &Program, pieces: &[&Piece]) -> Option<Diagnostic> {
    let thumb = program.pieces.iter().find(|it| !it.thumb_labels().is_empty())?;
    let plain = pieces.iter().find(|it| is_plain_arm(it))?;
    let message = format!(
        "`{}` in {} jumps without `BX`, and `{}` in {} is Thumb code",
        plain.name(),
        plain.file(),
        thumb.name(),
        thumb.file()
    );
    let cause = "such code crashes if it returns to Thumb code, or calls it through a pointer";
    let cure = "compile that object with /QRinterwork-return, or its callers and callbacks as ARM";
    Some(Diagnostic::warning(message).note(cause).help(cure))
}

/// Constants lie among the instructions, so only the commonest encodings count.
fn is_plain_arm(piece: &Piece) -> bool {
    let words = || piece.bytes().as_chunks().0.iter().map(|&it| u32::from_le_bytes(it));
    // `mov pc, rN`, `ldr pc, [sp], #4`, and `ldm` of `pc` from `sp` or `r11`.
    let keeps_state = |word: u32| {
        word & !15 == 0xE1A0_F000
            || word == 0xE49D_F004
            || [0xE8BD_8000, 0xE89D_8000, 0xE91B_8000].contains(&(word & 0xFFFF_8000))
    };
    let is_bx = |word: u32| word & 0x0FFF_FFF0 == 0x012F_FF10;
    piece.kind == PieceKind::Code
        && piece.thumb_labels().is_empty()
        && words().any(keeps_state)
        && !words().any(is_bx)
}
