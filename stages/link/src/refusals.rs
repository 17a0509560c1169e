//! Errors for what a library may hold but no program can: raised only when live code needs it.

use segue_model::object::{Import, ImportEntry};
use segue_model::{Diagnostic, Platform};

use crate::limits::MOST_ERRORS;
use crate::program::{PieceId, Program, Target};

/// OS/2's modules that have only 16-bit entries.
const MODULES_OF_16_BITS: [&str; 7] =
    ["BDCALLS", "FKA", "KBDCALLS", "MONCALLS", "MOUCALLS", "NAMPIPES", "VIOCALLS"];
/// How `os2386.lib` names the 16-bit entries of the other modules.
const PREFIXES_OF_16_BITS: [&str; 10] =
    ["DEV16", "DOS16", "DRG16", "GPI16", "GRE16", "PIC16", "PRF16", "SPL16", "VIO16", "WIN16"];

pub(crate) const CURE_FOR_16_BITS: &str = "segue makes no 16-bit calls: use 32-bit ones, such as \
    DosRead and DosWrite, or a DLL that wraps the 16-bit ones";

/// Whether the name is of OS/2's screen, keyboard or mouse calls, which are all 16-bit.
pub(crate) fn is_16_bit_call(name: &str, platform: Platform) -> bool {
    let is_of = |family: &&str| {
        name.strip_prefix(family).is_some_and(|it| it.starts_with(char::is_uppercase))
            || name.strip_prefix(&family.to_uppercase()).is_some_and(|it| it.starts_with("16"))
    };
    platform == Platform::Os2 && ["Vio", "Kbd", "Mou"].iter().any(is_of)
}

fn is_16_bit(import: &Import) -> bool {
    let module = import.module.to_ascii_uppercase();
    // The entries of OS/2 1.x, but for five that were given to 32-bit calls.
    let is_old = matches!(import.entry, ImportEntry::Ordinal(..=109 | 115..=208));
    MODULES_OF_16_BITS.contains(&&*module)
        || (module == "DOSCALLS" && is_old)
        || PREFIXES_OF_16_BITS.iter().any(|it| import.symbol.starts_with(it))
}

/// `refused` holds the live pieces whose atoms have a refusal, and `as_found` all of them, the
/// nearest to the entry point first.
pub(crate) fn errors(
    refused: &[(PieceId, &str)],
    program: &Program,
    as_found: &[PieceId],
    platform: Platform,
) -> Vec<Diagnostic> {
    let needed_by = |is_wanted: &dyn Fn(Target) -> bool| {
        let is_user =
            |id: &&PieceId| program.references(**id).iter().any(|it| is_wanted(it.target));
        let user = as_found.iter().find(is_user).map(|&id| &program[id]);
        user.map(|it| format!("needed by `{}` in {}", it.name(), it.file()))
    };
    let of_pieces = refused.iter().map(|&(refused, reason)| {
        let piece = &program[refused];
        Diagnostic::error(format!("cannot link `{}` in {}: {reason}", piece.name(), piece.file()))
            .notes(needed_by(&|it| matches!(it, Target::Piece { id, .. } if id == refused)))
            .help(match platform {
                Platform::Os2 => {
                    "build it again as flat 32-bit code (with nasm, `use32 flat`), or do without it"
                }
                _ => "build it again from its source, or do without it",
            })
    });
    let imports =
        (0..).zip(&program.imports).filter(|it| platform == Platform::Os2 && is_16_bit(it.1));
    let of_imports = imports.map(|(refused, Import { symbol, module, .. })| {
        Diagnostic::error(format!("cannot import `{symbol}`: it is a 16-bit entry of {module}"))
            .notes(needed_by(&|it| matches!(it, Target::Import { index, .. } if index == refused)))
            .help(CURE_FOR_16_BITS)
    });
    of_pieces.chain(of_imports).take(MOST_ERRORS).collect()
}
