//! The simulator: loads a shipped file as its OS would, and runs it.
//!
//! Internal to segue: nothing here is a stable API.

mod calls;
mod clock;
mod console;
mod cpu;
mod disk;
mod error_codes;
mod fault;
mod gc_meter;
mod growing;
mod mac68k;
mod moments;
mod os2;
mod paging;
mod palm;
mod recorder;
mod run;
mod screen;
mod wince;

use segue_formats::prc;
use segue_model::{Diagnostic, Platform};

pub use run::*;
pub use screen::Bitmap;

/// The most that a program's files may hold together, so that no run exhausts the host.
const DISK_SIZE: usize = 64 << 20;

/// What an OS call moves for the price of one instruction of the budget, so that a loop of large
/// calls ends as soon as any other.
const BYTES_PER_INSTRUCTION: u32 = 16;

/// Runs a program. An error means that the file is none that its OS would load; the caller
/// adds the file's name.
pub fn simulate(run: Run) -> Result<Report, Diagnostic> {
    let platform = platform_of(run.program);
    if let Some(platform) =
        platform.filter(|it| it.screen_size().is_none() && !run.script.is_empty())
    {
        return Err(Diagnostic::error(format!("the simulator has no screen for {platform}"))
            .help("choose a scenario without a `script`"));
    }
    match platform {
        Some(Platform::Mac68k) => mac68k::run(run),
        Some(Platform::Palm) => palm::run(run),
        Some(Platform::Os2) => os2::run(run),
        Some(Platform::Wince) => wince::run(run),
        None if prc::is_database(run.program) && prc::Database::read(run.program).is_ok() => {
            Err(Diagnostic::error("this database's type is not `appl`, so it is no application")
                .help("to simulate its code, build it without `database type=`"))
        }
        None => Err(Diagnostic::error("this is no MacBinary application, PRC, LX or PE file")
            .help("name a program that `segue build` wrote")),
    }
}

/// The platform whose signature a file bears.
pub fn platform_of(program: &[u8]) -> Option<Platform> {
    let has = |at: usize, mark: &[u8]| program.get(at..).is_some_and(|it| it.starts_with(mark));
    let after_stub = match program.get(0x3C..0x40) {
        Some(&[a, b, c, d]) if has(0, b"MZ") => u32::from_le_bytes([a, b, c, d]) as usize,
        _ => 0,
    };
    if has(60, b"appl") {
        Some(Platform::Palm)
    } else if has(after_stub, b"LX\0\0") {
        Some(Platform::Os2)
    } else if has(after_stub, b"PE\0\0") {
        Some(Platform::Wince)
    } else {
        (has(0, b"\0") && has(65, b"APPL")).then_some(Platform::Mac68k)
    }
}
