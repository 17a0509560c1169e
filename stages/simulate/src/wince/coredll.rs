//! The functions of COREDLL that have a model, and those that concern time and exit.

use super::{
    Halt, JUNK, Process, allocation, c_library, code_page, files, helpers, libraries, resources,
};
use crate::clock;
use crate::error_codes::*;

pub(super) type Call = fn(&mut Process) -> Result<u32, Halt>;

/// An ordinal, a name and a model. Ordinals are from the CE 4.20 table in PocketHLE's
/// `coredll-ordinals.json`.
pub(super) type Export = (u16, &'static str, Call);

const EXPORTS: &[Export] = &[
    // With one thread, a lock is always free.
    (2, "InitializeCriticalSection", |_| Ok(JUNK)),
    (3, "DeleteCriticalSection", |_| Ok(JUNK)),
    (4, "EnterCriticalSection", |_| Ok(JUNK)),
    (5, "LeaveCriticalSection", |_| Ok(JUNK)),
    (6, "ExitThread", |process| Err(Halt::Exit(process.cpu.registers[0] as i32))),
    (10, "InterlockedIncrement", |process| add_to_word(process, 1)),
    (11, "InterlockedDecrement", |process| add_to_word(process, -1)),
    (23, "GetLocalTime", get_local_time),
    (163, "MoveFileW", files::move_file),
    (165, "DeleteFileW", files::delete_file),
    (168, "CreateFileW", files::create_file),
    (170, "ReadFile", files::read_file),
    (171, "WriteFile", files::write_file),
    (173, "SetFilePointer", files::set_file_pointer),
    (186, "GetACP", |_| Ok(code_page::WESTERN)),
    (496, "Sleep", sleep),
    (516, "GetLastError", |process| Ok(process.last_error.0)),
    (517, "SetLastError", |process| process.fail(ErrorCode(process.cpu.registers[0]), JUNK)),
    (528, "LoadLibraryW", libraries::load_library),
    (529, "FreeLibrary", libraries::free_library),
    (530, "GetProcAddressW", libraries::get_proc_address::<true>),
    (535, "GetTickCount", |process| Ok(milliseconds(process) as u32)),
    (537, "GetModuleFileNameW", files::get_module_file_name),
    (544, "TerminateProcess", terminate_process),
    (553, "CloseHandle", files::close_handle),
    (1177, "GetModuleHandleW", libraries::get_module_handle),
    (1230, "GetProcAddressA", libraries::get_proc_address::<false>),
    // There is no second thread to tell a DLL of.
    (1232, "DisableThreadLibraryCalls", |_| Ok(1)),
];

/// Common calls without a model, so that a fault can name them.
const UNMODELLED: &[(u16, &str)] = &[
    (56, "wsprintfW"),
    (73, "wcsstr"),
    (87, "__C_specific_handler"),
    (95, "RegisterClassW"),
    (246, "CreateWindowExW"),
    (264, "DefWindowProcW"),
    (286, "FindWindowW"),
    (456, "RegCreateKeyExW"),
    (461, "RegOpenKeyExW"),
    (492, "CreateThread"),
    (493, "CreateProcessW"),
    (495, "CreateEventW"),
    (541, "OutputDebugStringW"),
    (555, "CreateMutexW"),
    (683, "LoadCursorW"),
    (690, "DialogBoxIndirectParamW"),
    (728, "LoadIconW"),
    (858, "MessageBoxW"),
    (859, "DispatchMessageW"),
    (861, "GetMessageW"),
    (1102, "printf"),
    (1113, "fopen"),
];

/// Programs built with the CE 2.11 and 3.0 SDKs exit by jumping here.
pub(super) const TERMINATE_PROCESS_TRAP: u32 = 0xF000_F7F8;
const CURRENT_PROCESS: u32 = 66;

const INFINITE: u32 = u32::MAX;

/// The clock advances as on a 200 MHz processor that takes two cycles an instruction.
const INSTRUCTIONS_PER_MILLISECOND: u64 = 100_000;

fn exports() -> impl Iterator<Item = &'static Export> {
    [
        EXPORTS,
        allocation::EXPORTS,
        c_library::EXPORTS,
        code_page::EXPORTS,
        helpers::EXPORTS,
        resources::EXPORTS,
    ]
    .into_iter()
    .flatten()
}

pub(super) fn name_of(ordinal: u16) -> Option<&'static str> {
    let mut names = exports().map(|it| (it.0, it.1)).chain(UNMODELLED.iter().copied());
    names.find(|it| it.0 == ordinal).map(|it| it.1)
}

pub(super) fn find(name: &str) -> Option<Call> {
    exports().find(|it| it.1 == name).map(|it| it.2)
}

pub(super) fn terminate_process(process: &mut Process) -> Result<u32, Halt> {
    match process.arguments()? {
        [CURRENT_PROCESS, status] => Err(Halt::Exit(status as i32)),
        _ => process.fail(ERROR_INVALID_HANDLE, 0),
    }
}

fn add_to_word(process: &mut Process, step: i32) -> Result<u32, Halt> {
    let address = Process::aligned(process.cpu.registers[0], 4, true)?;
    let value = process.memory.read_u32(address)?.wrapping_add_signed(step);
    process.memory.write_u32(address, value)?;
    Ok(value)
}

fn milliseconds(process: &Process) -> u64 {
    process.cpu.instructions / INSTRUCTIONS_PER_MILLISECOND + process.milliseconds_slept
}

fn sleep(process: &mut Process) -> Result<u32, Halt> {
    match process.arguments()? {
        [INFINITE] => return Err(Halt::Misuse("the only thread sleeps for ever".to_owned())),
        [milliseconds] => process.milliseconds_slept += u64::from(milliseconds),
    }
    Ok(JUNK)
}

fn get_local_time(process: &mut Process) -> Result<u32, Halt> {
    let [address] = process.arguments()?;
    let now = clock::date_after(milliseconds(process));
    let weekday = now.weekday().to_sunday_zero_offset();
    let [month, weekday, day, hour, minute, second] =
        [now.month(), weekday, now.day(), now.hour(), now.minute(), now.second()].map(i16::from);
    // Most devices keep no milliseconds.
    let fields = [now.year(), month, weekday, day, hour, minute, second, 0];
    let address = Process::aligned(address, 2, true)?;
    process.memory.write_bytes(address, fields.map(i16::to_le_bytes).as_flattened())?;
    Ok(JUNK)
}
