//! The table of modelled DOSCALLS, and what their models share.
//!
//! Ordinals are those of the Toolkit's `os2386.lib` and `bseord.h`.

use std::collections::BTreeMap;

use super::files::{self, FileSystem};
use super::loader::{Gate, GateEntry};
use super::threads::Semaphore::{Event, Mutex};
use super::threads::{self, Threads};
use super::{Process, allocation, libraries, queries};
use crate::cpu::i386::{ESP, Machine};
use crate::error_codes::{ERROR_ENVVAR_NOT_FOUND, ErrorCode};
use crate::paging::{Memory, Violation};
use crate::{Fault, Files};
use Handler::{Plain, Whole};

/// The clock runs as if on a 486 that does 20 million instructions a second.
const INSTRUCTIONS_PER_MILLISECOND: u64 = 20_000;
const MOST_ARGUMENTS: usize = 8;

pub(super) struct Call {
    ordinal: u32,
    pub(super) name: &'static str,
    argument_count: usize,
    handler: Handler,
}

enum Handler {
    Plain(fn(&mut System, &mut Memory, Arguments) -> Done),
    /// It needs the modules, and may call into them.
    Whole(fn(&mut Process, Arguments) -> Done),
}

pub(super) type Arguments = [u32; MOST_ARGUMENTS];

const fn call(ordinal: u32, name: &'static str, argument_count: usize, handler: Handler) -> Call {
    Call { ordinal, name, argument_count, handler }
}

const DOSCALLS: &[Call] = &[
    call(110, "DosForceDelete", 1, Plain(files::delete)),
    call(212, "DosError", 1, Plain(no_effect)),
    call(223, "DosQueryPathInfo", 4, Plain(files::query_path)),
    call(224, "DosQueryHType", 3, Plain(files::query_type)),
    call(227, "DosScanEnv", 2, Plain(|_, _, _| Err(ERROR_ENVVAR_NOT_FOUND.into()))),
    call(229, "DosSleep", 1, Plain(sleep)),
    call(230, "DosGetDateTime", 1, Plain(queries::get_date_time)),
    call(232, "DosEnterCritSec", 0, Plain(no_effect)),
    call(233, "DosExitCritSec", 0, Plain(no_effect)),
    call(234, "DosExit", 2, Plain(exit)),
    call(256, "DosSetFilePtr", 4, Plain(files::seek)),
    call(257, "DosClose", 1, Plain(files::close)),
    call(259, "DosDelete", 1, Plain(files::delete)),
    call(271, "DosMove", 2, Plain(files::rename)),
    call(272, "DosSetFileSize", 2, Plain(files::set_size)),
    call(273, "DosOpen", 8, Plain(files::open)),
    call(274, "DosQueryCurrentDir", 3, Plain(files::query_directory)),
    call(275, "DosQueryCurrentDisk", 2, Plain(files::query_disk)),
    call(276, "DosQueryFHState", 2, Plain(files::query_mode)),
    call(279, "DosQueryFileInfo", 4, Plain(files::query_file)),
    call(281, "DosRead", 4, Plain(files::read)),
    call(282, "DosWrite", 4, Plain(files::write)),
    call(291, "DosQueryCp", 3, Plain(queries::query_code_pages)),
    call(296, "DosExitList", 2, Plain(threads::exit_list)),
    call(299, "DosAllocMem", 3, Plain(allocation::allocate)),
    call(304, "DosFreeMem", 1, Plain(allocation::free)),
    call(305, "DosSetMem", 3, Plain(allocation::set_memory)),
    call(312, "DosGetInfoBlocks", 2, Plain(threads::info_blocks)),
    call(318, "DosLoadModule", 4, Whole(libraries::load)),
    call(319, "DosQueryModuleHandle", 2, Whole(libraries::query_handle)),
    call(320, "DosQueryModuleName", 3, Whole(libraries::query_name)),
    call(321, "DosQueryProcAddr", 4, Whole(libraries::query_entry)),
    call(322, "DosFreeModule", 1, Whole(libraries::free)),
    call(324, "DosCreateEventSem", 4, Plain(|s, m, a| threads::create(Event, s, m, a))),
    call(326, "DosCloseEventSem", 1, Plain(|s, _, a| threads::close(Event, s, a))),
    call(327, "DosResetEventSem", 2, Plain(threads::reset)),
    call(328, "DosPostEventSem", 1, Plain(threads::post)),
    call(329, "DosWaitEventSem", 2, Plain(threads::wait)),
    call(331, "DosCreateMutexSem", 4, Plain(|s, m, a| threads::create(Mutex, s, m, a))),
    call(333, "DosCloseMutexSem", 1, Plain(|s, _, a| threads::close(Mutex, s, a))),
    call(334, "DosRequestMutexSem", 2, Plain(threads::request)),
    call(335, "DosReleaseMutexSem", 1, Plain(threads::release)),
    call(348, "DosQuerySysInfo", 4, Plain(queries::query_system)),
    call(352, "DosGetResource", 4, Whole(libraries::get_resource)),
    call(353, "DosFreeResource", 1, Whole(libraries::free_resource)),
    call(354, "DosSetExceptionHandler", 1, Plain(threads::set_handler)),
    call(355, "DosUnsetExceptionHandler", 1, Plain(threads::unset_handler)),
    call(378, "DosSetSignalExceptionFocus", 2, Plain(threads::signal_focus)),
    call(380, "DosEnterMustComplete", 1, Plain(threads::must_complete::<true>)),
    call(381, "DosExitMustComplete", 1, Plain(threads::must_complete::<false>)),
    call(382, "DosSetRelMaxFH", 2, Plain(files::add_handles)),
    call(572, "DosQueryResourceSize", 4, Whole(libraries::query_resource_size)),
];
const MSG: &[Call] = &[call(5, "DosPutMessage", 3, Plain(files::put_message))];
const NLS: &[Call] = &[call(6, "DosQueryDBCSEnv", 3, Plain(queries::query_lead_bytes))];

pub(super) fn find((module, entry): &Gate) -> Option<&'static Call> {
    let calls = match *module {
        "DOSCALLS" => DOSCALLS,
        "MSG" => MSG,
        "NLS" => NLS,
        _ => &[],
    };
    calls.iter().find(|call| *entry == GateEntry::Ordinal(call.ordinal))
}

impl Call {
    pub(super) fn perform(&self, process: &mut Process) -> Done {
        let (Machine { cpu, instructions, .. }, system) =
            (&mut process.machine, &mut process.system);
        system.milliseconds = *instructions / INSTRUCTIONS_PER_MILLISECOND + system.slept;
        // A call that returns to itself runs no instruction.
        system.work += 1;
        let mut arguments = [0; MOST_ARGUMENTS];
        for (argument, index) in arguments[..self.argument_count].iter_mut().zip(1..) {
            *argument = cpu.memory.read_u32(cpu.registers[ESP].wrapping_add(4 * index))?;
        }
        match self.handler {
            Plain(perform) => perform(system, &mut cpu.memory, arguments),
            Whole(perform) => perform(process, arguments),
        }
    }
}

pub(super) type Done = Result<(), Ending>;

/// How a call ends, if not by returning 0.
pub(super) enum Ending {
    Error(ErrorCode),
    Exit(i32),
    Fault(Box<Fault>),
    BadPointer(Violation),
    /// Completes "the simulator does not model DosOpen ...".
    Unmodelled(&'static str),
}

impl From<ErrorCode> for Ending {
    fn from(code: ErrorCode) -> Self {
        Self::Error(code)
    }
}

impl From<Violation> for Ending {
    fn from(violation: Violation) -> Self {
        Self::BadPointer(violation)
    }
}

impl From<Fault> for Ending {
    fn from(fault: Fault) -> Self {
        Self::Fault(Box::new(fault))
    }
}

pub(super) struct System {
    pub(super) files: FileSystem,
    pub(super) threads: Threads,
    /// Sizes and permissions by address.
    pub(super) allocations: BTreeMap<u32, (u32, u8)>,
    pub(super) allocated: u64,
    pub(super) heap_peak: u64,
    pub(super) milliseconds: u64,
    pub(super) slept: u64,
    /// What calls have cost, in instructions. It comes off the budget, so that a loop of large
    /// calls ends as soon as any other.
    pub(super) work: u64,
}

impl System {
    pub(super) fn new(files: Files) -> Self {
        Self {
            files: FileSystem::new(files),
            threads: Threads::default(),
            allocations: BTreeMap::new(),
            allocated: 0,
            heap_peak: 0,
            milliseconds: 0,
            slept: 0,
            work: 0,
        }
    }
}

/// For calls about other threads and about the system's own error boxes.
fn no_effect(_: &mut System, _: &mut Memory, _: Arguments) -> Done {
    Ok(())
}

fn sleep(system: &mut System, _: &mut Memory, [milliseconds, ..]: Arguments) -> Done {
    system.slept += u64::from(milliseconds);
    Ok(())
}

/// There is one thread, so ending it ends the process.
fn exit(_: &mut System, _: &mut Memory, [_, status, ..]: Arguments) -> Done {
    Err(Ending::Exit(status as i32))
}
