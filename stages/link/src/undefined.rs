//! Errors for undefined symbols: who needed each, and what may have been meant.

use std::collections::BTreeMap;

use segue_model::linkage::Export;
use segue_model::options::LinkOptions;
use segue_model::text::demangle;
use segue_model::{Diagnostic, Platform};

use crate::limits::MOST_ERRORS;
use crate::program::{Piece, PieceId};
use crate::refusals::{CURE_FOR_16_BITS, is_16_bit_call};
use crate::resolve::Symbols;

const MOST_USERS: usize = 3;

/// How the names of what the runtime lacks begin. Ready-made objects may ask for them.
const CXX_CURES: [(&[&str], &str); 4] = [
    (
        &["__security_c", "__GSHandlerCheck"],
        "add the SDK's library that defines it, or compile that object with /GS-",
    ),
    (
        &[
            "__cxa_allocate_exception",
            "__cxa_begin_catch",
            "__cxa_end_catch",
            "__cxa_free_exception",
            "__cxa_rethrow",
            "__cxa_throw",
            "__gxx_personality",
            "_Unwind_",
        ],
        "C++ exceptions are not supported: compile that object with -fno-exceptions",
    ),
    (
        &["__dynamic_cast", "_ZTI", "_ZTVN10__cxxabiv1"],
        "run-time type information is not supported: compile that object with -fno-rtti",
    ),
    (
        &["_ZSt", "_ZNSt", "_ZNKSt", "_ZTVSt", "_ZTVNSt"],
        "the runtime lacks this part of the C++ library: do without it, or define it yourself",
    ),
];

pub(crate) fn errors(
    undefined: &BTreeMap<&str, Vec<PieceId>>,
    pieces: &[Piece],
    symbols: &Symbols,
    options: &LinkOptions,
) -> Vec<Diagnostic> {
    let (mut errors, platform) = (Vec::new(), options.platform);
    for (name, users) in undefined.iter().take(MOST_ERRORS) {
        let mut users = users.clone();
        users.dedup();
        let mut error = Diagnostic::error(format!("undefined symbol `{}`", demangle(name)));
        for user in users.iter().take(MOST_USERS).map(|id| &pieces[id.index()]) {
            error = error.note(format!("needed by `{}` in {}", user.name(), user.file()));
        }
        if users.len() > MOST_USERS {
            error = error.note(format!("and by {} more", users.len() - MOST_USERS));
        }
        errors.push(error.help(if is_16_bit_call(name, platform) {
            format!("OS/2's Vio, Kbd and Mou calls are 16-bit, and {CURE_FOR_16_BITS}")
        } else if options.imports.iter().any(|it| it.symbol.strip_prefix("__imp_") == Some(name)) {
            format!("it is a DLL's variable, which CE reaches by a pointer: declare that, and use `*__imp_{name}`")
        } else if platform == Platform::Palm && is_palm_os_glue(name) {
            "it is part of PalmOSGlue, which cannot be linked: use the trap that it stands for, or define it yourself".to_owned()
        } else if *name == "WinMain" {
            "define `main` or `WinMain`, or write `module \"dll\"`".to_owned()
        } else {
            crate::gc::cure_for_undefined(name, symbols).unwrap_or_else(|| cure(name, symbols))
        }));
    }
    if undefined.len() > MOST_ERRORS {
        let more = undefined.len() - MOST_ERRORS;
        errors.push(Diagnostic::error(format!("{more} more symbols are undefined")));
    }
    errors
}

pub(crate) fn export_errors(exports: &[&Export], symbols: &Symbols) -> Vec<Diagnostic> {
    let error = |export: &&Export| {
        let shown = demangle(&export.symbol);
        Diagnostic::error(format!("cannot export `{shown}`, which this module does not define"))
            .setting(&export.setting())
            .help(cure(&export.symbol, symbols))
    };
    exports.iter().take(MOST_ERRORS).map(error).collect()
}

fn cure(name: &str, symbols: &Symbols) -> String {
    if let Some((_, cure)) = CXX_CURES.iter().find(|it| it.0.iter().any(|it| name.starts_with(it)))
    {
        return (*cure).to_owned();
    }
    let defined = || symbols.defined();
    let other_language =
        defined().filter(|&it| is_mangled_form(name, it) || is_mangled_form(it, name));
    if let Some(found) = other_language.min() {
        let found = demangle(found);
        return format!(
            "`{found}` is defined: to share it between C and C++, declare it `extern \"C\"`"
        );
    }
    let is_close = |it: &&str| {
        it.eq_ignore_ascii_case(name)
            || (it.len().abs_diff(name.len()) <= 1
                && name.len() > 3
                && strsim::osa_distance(it, name) == 1)
    };
    match defined().filter(is_close).min() {
        Some(found) => format!("did you mean `{}`?", demangle(found)),
        None => "add the file that defines it to a unit's `sources` or `objects`".to_owned(),
    }
}

/// The library's names are a manager's prefix, `Glue`, and more.
fn is_palm_os_glue(name: &str) -> bool {
    const MANAGERS: &str =
        "Bmp Ctl Date Fld Fnt Frm Intl Lm Lst Mem Om Res Sys Tbl Tsm Txt UIColor Win";
    name.split_once("Glue").is_some_and(|(prefix, _)| MANAGERS.split(' ').any(|it| it == prefix))
}

fn is_mangled_form(mangled: &str, plain: &str) -> bool {
    mangled.starts_with("_Z") && mangled[2..].starts_with(&format!("{}{plain}", plain.len()))
}
