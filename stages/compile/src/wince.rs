//! Compiler options for Windows CE on ARM.

use segue_model::device::{ArmCpu, ArmDialect};

use crate::Language;

/// clang ignores `dllexport` and `dllimport` for ELF. Macros of those names would break their other
/// uses, so `__declspec` is the macro. Its first word is pasted into a name that, for these two,
/// shifts the arguments: that drops the word, and leaves a mark that the reader of objects knows.
/// `__segue_none` keeps each argument from being empty, which C89 forbids.
const DECLSPEC: [&str; 10] = [
    "-D__declspec(...)=__segue_first(__VA_ARGS__,__segue_none)",
    "-D_declspec=__declspec",
    "-D__segue_none()=",
    "-D__segue_first(a,...)=__segue_expand(__segue_is_##a,__declspec(),()a,~) __declspec(__VA_ARGS__())",
    "-D__segue_expand(...)=__segue_pick(__VA_ARGS__)",
    "-D__segue_pick(name,mark,rest,...)=mark __declspec(__segue_none rest)",
    "-D__segue_is_dllexport=~,__attribute__((visibility(\"protected\"))),()",
    "-D__segue_is_dllimport=~,__declspec(),()",
    "-Wno-variadic-macros",
    // Portable code may define `__declspec` away.
    "-Wno-error=macro-redefined",
];

pub(crate) fn flags(cpu: ArmCpu, dialect: ArmDialect, language: Language) -> Vec<&'static str> {
    let mut flags = match cpu {
        ArmCpu::Armv4 => vec!["--target=armv4-none-eabi", "-mcpu=strongarm"],
        ArmCpu::Armv4t => vec!["--target=armv4t-none-eabi"],
    };
    // Assembly says for itself which instruction set it is written in.
    if dialect.is_thumb && language.is_c_or_cxx() {
        flags.push("-mthumb");
    }
    flags.extend([
        // CE passes 64-bit arguments in any two registers, and aligns its stack to 4 bytes.
        "-mabi=apcs-gnu",
        "-mfloat-abi=soft",
        // Types as Microsoft's compiler lays them out.
        "-fshort-wchar",
        "-fsigned-char",
        "-mms-bitfields",
        "-malign-double",
        "-fms-extensions",
        // Or the extensions would allow narrowing in braces, which libc++ uses to tell types apart.
        "-fms-compatibility-version=19",
        // segue reads the pragmas that clang says it ignores.
        "-Wno-error=ignored-pragmas",
        "-fomit-frame-pointer",
        "-fno-pic",
    ]);
    flags.extend(DECLSPEC);
    flags
}

pub(crate) fn is_target(flags: &[String]) -> bool {
    flags.iter().any(|it| it.starts_with("--target=armv4"))
}

/// What Microsoft's project files define. A target that states no version has none of them, and
/// none has `_WIN32`: portable code takes them to mean Microsoft's headers and C library.
pub(crate) fn version_macros((major, minor): (u16, u16)) -> Vec<String> {
    let versions = ["UNDER_CE", "_WIN32_WCE"].map(|it| format!("-D{it}=0x{major}{minor:02}"));
    ["-D_ARM_", "-DARM", "-DUNICODE", "-D_UNICODE"]
        .map(str::to_owned)
        .into_iter()
        .chain(versions)
        .collect()
}
