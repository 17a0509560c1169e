//! Conversions between UTF-16 and the code page of a Western device.

use encoding_rs::WINDOWS_1252;

use super::coredll::Export;
use super::{Halt, Process, c_library};
use crate::error_codes::*;

pub(super) const EXPORTS: &[Export] = &[
    (191, "IsDBCSLeadByte", |_| Ok(0)),
    (196, "MultiByteToWideChar", convert::<1>),
    (197, "WideCharToMultiByte", convert::<2>),
];

pub(super) const WESTERN: u32 = 1252;
const CP_ACP: u32 = 0;

/// From characters of `UNIT` bytes to the other kind. Flags, substitutes and best fits have no model.
fn convert<const UNIT: u32>(process: &mut Process) -> Result<u32, Halt> {
    let [page, _flags, from, count, to, capacity] = process.arguments()?;
    if ![CP_ACP, WESTERN].contains(&page) {
        return Err(Halt::Misuse(format!("the simulator has no model of code page {page}")));
    }
    let count = match count.cast_signed() < 0 {
        true => c_library::length(process, from, UNIT)? + 1,
        false => count,
    };
    if capacity == 0 {
        return Ok(count);
    } else if capacity < count {
        return process.fail(ERROR_INSUFFICIENT_BUFFER, 0);
    }
    let bytes = c_library::read(process, Process::aligned(from, UNIT, false)?, count * UNIT)?;
    let converted: Vec<u8> = if UNIT == 1 {
        let text = WINDOWS_1252.decode_without_bom_handling(&bytes).0;
        text.encode_utf16().flat_map(u16::to_le_bytes).collect()
    } else {
        bytes.chunks(2).map(|it| narrow(u16::from_le_bytes([it[0], it[1]]))).collect()
    };
    process.memory.write_bytes(Process::aligned(to, 3 - UNIT, true)?, &converted)?;
    Ok(count)
}

fn narrow(unit: u16) -> u8 {
    match *WINDOWS_1252.encode(&String::from_utf16_lossy(&[unit])).0 {
        [byte] => byte,
        _ => b'?',
    }
}
