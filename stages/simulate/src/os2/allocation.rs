//! The DOSCALLS that give out memory, and commit and decommit it.

use super::doscalls::{Arguments, Done, Ending, System};
use super::module::{GRANULE, PRIVATE_ARENA};
use crate::error_codes::*;
use crate::paging::{Fill, Memory, PAGE, READ, WRITE};

const PAG_WRITE: u32 = 2;
const PAG_ACCESS: u32 = 7;
const PAG_COMMIT: u32 = 0x10;

pub(super) fn allocate(system: &mut System, memory: &mut Memory, arguments: Arguments) -> Done {
    const OBJ_TILE: u32 = 0x40;
    let [result, size, flags, ..] = arguments;
    if size == 0 || flags & PAG_ACCESS == 0 {
        return Err(ERROR_INVALID_PARAMETER.into());
    }
    if flags & !(PAG_ACCESS | PAG_COMMIT | OBJ_TILE) != 0 {
        return Err(Ending::Unmodelled("with these flags"));
    }
    let size = size.checked_next_multiple_of(PAGE).ok_or(ERROR_NOT_ENOUGH_MEMORY)?;
    system.work += u64::from(size / PAGE) + system.allocations.len() as u64;
    let address = memory.find_free(PRIVATE_ARENA, size, GRANULE).ok_or(ERROR_NOT_ENOUGH_MEMORY)?;
    memory.write_u32(result, address)?;
    match flags & PAG_COMMIT {
        0 => memory.reserve(address, size),
        _ => memory.commit(address, size, permissions_of(flags), Fill::Zero),
    }
    system.allocations.insert(address, (size, permissions_of(flags)));
    system.allocated += u64::from(size);
    system.heap_peak = system.heap_peak.max(system.allocated);
    Ok(())
}

fn permissions_of(flags: u32) -> u8 {
    if flags & PAG_WRITE == 0 { READ } else { READ | WRITE }
}

pub(super) fn set_memory(system: &mut System, memory: &mut Memory, arguments: Arguments) -> Done {
    const PAG_DECOMMIT: u32 = 0x20;
    const PAG_DEFAULT: u32 = 0x400;
    let [address, size, flags, ..] = arguments;
    let block = system.allocations.range(..=address).next_back();
    let holds =
        |start: u32, whole: u32| u64::from(address - start) + u64::from(size) <= whole.into();
    let (_, &(_, default)) =
        block.filter(|it| holds(*it.0, it.1.0)).ok_or(ERROR_INVALID_ADDRESS)?;
    let permissions = match (flags & !PAG_ACCESS, flags & PAG_ACCESS) {
        _ if size == 0 => return Err(ERROR_INVALID_PARAMETER.into()),
        (PAG_DECOMMIT, _) => None,
        (PAG_COMMIT, 1..) => Some(permissions_of(flags)),
        (other, 0) if other == PAG_COMMIT | PAG_DEFAULT => Some(default),
        _ => return Err(Ending::Unmodelled("for anything but committing and decommitting")),
    };
    system.work += u64::from(size / PAGE);
    if !memory.all_committed_is(address, size, permissions.is_none()) {
        return Err(ERROR_ACCESS_DENIED.into());
    }
    match permissions {
        Some(permissions) => memory.commit(address, size, permissions, Fill::Zero),
        None => memory.reserve(address, size),
    }
    Ok(())
}

pub(super) fn free(system: &mut System, memory: &mut Memory, [address, ..]: Arguments) -> Done {
    let (size, _) = system.allocations.remove(&address).ok_or(ERROR_INVALID_ADDRESS)?;
    memory.release(address, size);
    system.allocated -= u64::from(size);
    Ok(())
}
