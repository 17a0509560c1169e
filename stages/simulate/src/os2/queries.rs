//! The DOSCALLS that describe the machine: its clock, its limits and its country.

use super::doscalls::{Arguments, Done, System};
use super::module::PRIVATE_ARENA;
use super::start::bytes_of;
use crate::clock::{self, START_TIME};
use crate::error_codes::*;
use crate::paging::{Memory, PAGE};

pub(super) fn get_date_time(
    system: &mut System,
    memory: &mut Memory,
    arguments: Arguments,
) -> Done {
    let now = clock::date_after(system.milliseconds);
    let hundredths = (now.millisecond() / 10) as i8;
    let [year_low, year_high] = now.year().to_le_bytes();
    let time = [now.hour(), now.minute(), now.second(), hundredths, now.day(), now.month()];
    // A time zone of -1 means that none is set.
    let rest = [year_low, year_high, 0xFF, 0xFF, now.weekday().to_sunday_zero_offset() as u8];
    Ok(memory.write_bytes(arguments[0], &[&time.map(i8::cast_unsigned)[..], &rest].concat())?)
}

/// The machine has Warp 3 on drive C and 16 MiB. Indexes are the `QSV_` values of `bsedos.h`.
pub(super) fn query_system(system: &mut System, memory: &mut Memory, arguments: Arguments) -> Done {
    const MIB: u32 = 1 << 20;
    let [first, last, result, size, ..] = arguments;
    let seconds = START_TIME as u64 + system.milliseconds / 1000;
    let arena = PRIVATE_ARENA.end - PRIVATE_ARENA.start;
    #[rustfmt::skip]
    let values = [
        260, 16, 16, 128, 3, 1, 3, 32, 32, PAGE, // limits, the boot drive, scheduling
        20, 30, 0, // the version
        system.milliseconds as u32, seconds as u32, (seconds >> 32) as u32,
        16 * MIB, 2 * MIB, 64 * MIB, arena, 64 * MIB, // memory
        310, 255, 1, 2, // the timer's period, the longest name, what is in the foreground
    ];
    let wanted = values.get((first as usize).wrapping_sub(1)..last as usize);
    let wanted = bytes_of(wanted.filter(|it| !it.is_empty()).ok_or(ERROR_INVALID_PARAMETER)?);
    if wanted.len() > size as usize {
        return Err(ERROR_BUFFER_OVERFLOW.into());
    }
    Ok(memory.write_bytes(result, &wanted)?)
}

/// The code page in use, then those that are prepared.
pub(super) fn query_code_pages(_: &mut System, memory: &mut Memory, arguments: Arguments) -> Done {
    let ([size, list, result, ..], pages) = (arguments, bytes_of(&[437, 437, 850]));
    let fitting = pages.len().min(size as usize & !3);
    memory.write_bytes(list, &pages[..fitting])?;
    memory.write_u32(result, fitting as u32)?;
    if fitting < pages.len() { Err(ERROR_CPLIST_TOO_SMALL.into()) } else { Ok(()) }
}

/// No byte starts a character of two.
pub(super) fn query_lead_bytes(
    _: &mut System,
    memory: &mut Memory,
    [size, _, result, ..]: Arguments,
) -> Done {
    Ok(memory.write_bytes(result, &[0; 12][..size.min(12) as usize])?)
}
