//! The DOSCALLS with which a C runtime starts and ends. There is one thread, so no semaphore is
//! ever contended, and no exception reaches a handler: a fault ends the run.

use std::collections::BTreeMap;

use super::doscalls::{Arguments, Done, Ending, System};
use super::start::PROCESS_BLOCK;
use crate::cpu::i386::THREAD_BLOCK;
use crate::error_codes::*;
use crate::paging::Memory;

const MOST_EXIT_ROUTINES: usize = 1024;
const MOST_SEMAPHORES: usize = 65536;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Semaphore {
    Mutex,
    Event,
}

#[derive(Default)]
pub(super) struct Threads {
    /// Each routine's order and address. The last runs first.
    exit_list: Vec<(u32, u32)>,
    is_exiting: bool,
    /// By handle: the count of requests or posts.
    semaphores: BTreeMap<u32, (Semaphore, u32)>,
    semaphores_made: u32,
    signal_focus: u32,
    must_complete: u32,
}

impl Threads {
    pub(super) fn next_exit_routine(&mut self) -> Option<u32> {
        self.is_exiting = true;
        self.exit_list.pop().map(|it| it.1)
    }

    fn count(&mut self, handle: u32, kind: Semaphore) -> Result<&mut u32, ErrorCode> {
        let found = self.semaphores.get_mut(&handle).filter(|it| it.0 == kind);
        found.map(|it| &mut it.1).ok_or(ERROR_INVALID_HANDLE)
    }
}

pub(super) fn info_blocks(_: &mut System, memory: &mut Memory, arguments: Arguments) -> Done {
    let results = arguments.into_iter().zip([THREAD_BLOCK, PROCESS_BLOCK]);
    Ok(results.filter(|it| it.0 != 0).try_for_each(|(at, block)| memory.write_u32(at, block))?)
}

/// Routines run from the lowest order up, and within an order from the last added.
pub(super) fn exit_list(
    system: &mut System,
    _: &mut Memory,
    [code, routine, ..]: Arguments,
) -> Done {
    let (Threads { exit_list: list, is_exiting, .. }, order) =
        (&mut system.threads, code >> 8 & 0xFF);
    match code & 0xFF {
        1 if list.len() == MOST_EXIT_ROUTINES => return Err(ERROR_NOT_ENOUGH_MEMORY.into()),
        1 => list.insert(list.partition_point(|it| it.0 >= order), (order, routine)),
        2 => list.retain(|it| it.1 != routine),
        3 if *is_exiting => return Err(Ending::Exit(0)),
        _ => return Err(ERROR_INVALID_FUNCTION.into()),
    }
    Ok(())
}

pub(super) fn set_handler(_: &mut System, memory: &mut Memory, [record, ..]: Arguments) -> Done {
    let previous = memory.read_u32(THREAD_BLOCK)?;
    memory.write_u32(record, previous)?;
    Ok(memory.write_u32(THREAD_BLOCK, record)?)
}

pub(super) fn unset_handler(_: &mut System, memory: &mut Memory, [record, ..]: Arguments) -> Done {
    let previous = memory.read_u32(record)?;
    Ok(memory.write_u32(THREAD_BLOCK, previous)?)
}

pub(super) fn signal_focus(system: &mut System, memory: &mut Memory, arguments: Arguments) -> Done {
    nest(&mut system.threads.signal_focus, arguments[0] != 0, memory, arguments[1])
}

pub(super) fn must_complete<const ENTER: bool>(
    system: &mut System,
    memory: &mut Memory,
    arguments: Arguments,
) -> Done {
    nest(&mut system.threads.must_complete, ENTER, memory, arguments[0])
}

fn nest(depth: &mut u32, is_deeper: bool, memory: &mut Memory, result: u32) -> Done {
    *depth = depth.checked_add_signed(if is_deeper { 1 } else { -1 }).ok_or(ERROR_ALREADY_RESET)?;
    Ok(memory.write_u32(result, *depth)?)
}

pub(super) fn create(
    kind: Semaphore,
    system: &mut System,
    memory: &mut Memory,
    arguments: Arguments,
) -> Done {
    let ([name, result, _, state, ..], threads) = (arguments, &mut system.threads);
    if name != 0 {
        return Err(Ending::Unmodelled("with a name"));
    }
    if result == 0 {
        return Err(ERROR_INVALID_PARAMETER.into());
    }
    if threads.semaphores.len() == MOST_SEMAPHORES {
        return Err(ERROR_TOO_MANY_HANDLES.into());
    }
    threads.semaphores_made = threads.semaphores_made.wrapping_add(1);
    threads.semaphores.insert(threads.semaphores_made, (kind, (state != 0).into()));
    Ok(memory.write_u32(result, threads.semaphores_made)?)
}

pub(super) fn close(kind: Semaphore, system: &mut System, [handle, ..]: Arguments) -> Done {
    system.threads.count(handle, kind)?;
    system.threads.semaphores.remove(&handle);
    Ok(())
}

pub(super) fn request(system: &mut System, _: &mut Memory, [handle, ..]: Arguments) -> Done {
    let count = system.threads.count(handle, Semaphore::Mutex)?;
    *count = count.saturating_add(1);
    Ok(())
}

pub(super) fn release(system: &mut System, _: &mut Memory, [handle, ..]: Arguments) -> Done {
    let count = system.threads.count(handle, Semaphore::Mutex)?;
    *count = count.checked_sub(1).ok_or(ERROR_NOT_OWNER)?;
    Ok(())
}

pub(super) fn post(system: &mut System, _: &mut Memory, [handle, ..]: Arguments) -> Done {
    let count = system.threads.count(handle, Semaphore::Event)?;
    *count = count.saturating_add(1);
    if *count > 1 { Err(ERROR_ALREADY_POSTED.into()) } else { Ok(()) }
}

pub(super) fn reset(
    system: &mut System,
    memory: &mut Memory,
    [handle, result, ..]: Arguments,
) -> Done {
    let count = std::mem::take(system.threads.count(handle, Semaphore::Event)?);
    memory.write_u32(result, count)?;
    if count == 0 { Err(ERROR_ALREADY_RESET.into()) } else { Ok(()) }
}

pub(super) fn wait(system: &mut System, _: &mut Memory, [handle, timeout, ..]: Arguments) -> Done {
    match (*system.threads.count(handle, Semaphore::Event)?, timeout) {
        (1.., _) => Ok(()),
        (0, u32::MAX) => {
            Err(Ending::Unmodelled("for an event that only another thread could post"))
        }
        (0, _) => {
            system.slept += u64::from(timeout);
            Err(ERROR_TIMEOUT.into())
        }
    }
}
