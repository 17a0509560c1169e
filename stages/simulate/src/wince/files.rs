//! COREDLL's file calls. The program and its files share one folder, and no other is there.
//!
//! CE has no current folder: a name without a path means the root, so a program that wants its
//! own files has to ask where it is.

use super::{Halt, Process};
use crate::disk::{DiskError, Handle, OpenMode, Whence};
use crate::error_codes::*;

const FOLDER: &str = "\\Program Files\\Simulated\\";
pub(super) const PROGRAM: &str = "program.exe";
pub(super) const MAX_PATH: u32 = 260;

const INVALID_HANDLE_VALUE: u32 = u32::MAX;
/// Handles on CE look like addresses, and may be negative.
const FIRST_HANDLE: u32 = 0x8C00_0002;
const HANDLE_STEP: u32 = 4;

const GENERIC_READ: u32 = 0x8000_0000;
const GENERIC_WRITE: u32 = 0x4000_0000;
const FILE_SHARE_READ: u32 = 1;
const FILE_SHARE_WRITE: u32 = 2;
const CREATE_NEW: u32 = 1;
const CREATE_ALWAYS: u32 = 2;
const OPEN_EXISTING: u32 = 3;
const OPEN_ALWAYS: u32 = 4;
const TRUNCATE_EXISTING: u32 = 5;

/// What an open handle does with its file and lets others do, both as `FILE_SHARE_` bits.
pub(super) struct Sharing {
    /// In lower case.
    name: String,
    uses: u32,
    allows: u32,
}

fn handle(value: u32) -> Handle {
    let offset = value.wrapping_sub(FIRST_HANDLE);
    Handle(if offset.is_multiple_of(HANDLE_STEP) { offset / HANDLE_STEP } else { u32::MAX })
}

/// A `BOOL`, with the error kept for `GetLastError`.
fn boolean(process: &mut Process, outcome: Result<(), ErrorCode>) -> Result<u32, Halt> {
    outcome.map_or_else(|error| process.fail(error, 0), |()| Ok(1))
}

/// The name in the program's folder that a path stands for, or an error code.
fn file_name(process: &mut Process, address: u32) -> Result<Result<String, ErrorCode>, Halt> {
    let path = process.wide_text(address, MAX_PATH)?;
    let fits = path.encode_utf16().count() < MAX_PATH as usize;
    Ok(if fits { name_in_folder(&path) } else { Err(ERROR_FILENAME_EXCED_RANGE) })
}

/// Whether a path is a bare name, or leads to a folder that has DLLs.
pub(super) fn may_name_a_dll(path: &str) -> bool {
    let in_windows = path.to_lowercase().starts_with("\\windows\\");
    !path.contains(['\\', '/']) || in_windows || name_in_folder(path).is_ok()
}

fn name_in_folder(path: &str) -> Result<String, ErrorCode> {
    let path = path.replace('/', "\\");
    let Some((folder, name)) = path.trim_start_matches('\\').rsplit_once('\\') else {
        return Err(ERROR_FILE_NOT_FOUND);
    };
    if !folder.eq_ignore_ascii_case(FOLDER.trim_matches('\\')) {
        return Err(ERROR_PATH_NOT_FOUND);
    }
    if name.contains(|it: char| it < ' ' || "<>:\"|?*".contains(it)) {
        return Err(ERROR_INVALID_NAME);
    }
    Ok(name.to_owned())
}

pub(super) fn get_module_file_name(process: &mut Process) -> Result<u32, Halt> {
    let [module, buffer, size] = process.arguments()?;
    let Some(module) = process.modules.get(if module == 0 { &process.exe } else { &module }) else {
        return process.fail(ERROR_INVALID_HANDLE, 0);
    };
    let path: Vec<u16> = [FOLDER, module.file_name, "\0"].concat().encode_utf16().collect();
    let fitting = path.iter().take(size as usize).flat_map(|unit| unit.to_le_bytes());
    let buffer = Process::aligned(buffer, 2, true)?;
    process.memory.write_bytes(buffer, &fitting.collect::<Vec<_>>())?;
    Ok(size.min(path.len() as u32 - 1))
}

pub(super) fn create_file(process: &mut Process) -> Result<u32, Halt> {
    let [path, access, share, _security, disposition, _attributes, _template] =
        process.arguments()?;
    match file_name(process, path)?.and_then(|it| open(process, &it, access, share, disposition)) {
        Ok(Handle(number)) => Ok(FIRST_HANDLE + HANDLE_STEP * number),
        Err(error) => process.fail(error, INVALID_HANDLE_VALUE),
    }
}

fn open(
    process: &mut Process,
    name: &str,
    access: u32,
    allows: u32,
    disposition: u32,
) -> Result<Handle, ErrorCode> {
    let (read, write) = (access & GENERIC_READ != 0, access & GENERIC_WRITE != 0);
    let (create, truncate) = match disposition {
        CREATE_NEW | OPEN_ALWAYS => (true, false),
        CREATE_ALWAYS => (true, true),
        OPEN_EXISTING => (false, false),
        TRUNCATE_EXISTING if write => (false, true),
        _ => return Err(ERROR_INVALID_PARAMETER),
    };
    let uses = FILE_SHARE_READ * u32::from(read) + FILE_SHARE_WRITE * u32::from(write);
    let sharing = Sharing { name: name.to_lowercase(), uses, allows };
    let mut others = process.sharing.iter().flatten().filter(|it| it.name == sharing.name);
    if others.any(|other| other.uses & !allows != 0 || uses & !other.allows != 0) {
        return Err(ERROR_SHARING_VIOLATION);
    }

    let existed = process.disk.exists(name);
    let mode = OpenMode { read, write, create, truncate, exclusive: disposition == CREATE_NEW };
    let handle = process.disk.open(name, mode)?;
    let number = handle.0 as usize;
    process.sharing.resize_with(process.sharing.len().max(number + 1), || None);
    process.sharing[number] = Some(sharing);
    process.last_error = if create && existed { ERROR_ALREADY_EXISTS } else { NO_ERROR };
    Ok(handle)
}

pub(super) fn close_handle(process: &mut Process) -> Result<u32, Halt> {
    let [file] = process.arguments()?.map(handle);
    let outcome = process.disk.close(file).map(|()| process.sharing[file.0 as usize] = None);
    boolean(process, outcome.map_err(ErrorCode::from))
}

pub(super) fn read_file(process: &mut Process) -> Result<u32, Halt> {
    let [file, buffer, size, count] = process.arguments()?;
    let outcome = process.disk.read(handle(file), size);
    let bytes = outcome.unwrap_or_default();
    process.memory.write_bytes(buffer, bytes)?;
    let (moved, outcome) = (bytes.len() as u32, outcome.map(drop).map_err(ErrorCode::from));
    process.memory.write_u32(Process::aligned(count, 4, true)?, moved)?;
    process.charge(moved);
    boolean(process, outcome)
}

pub(super) fn write_file(process: &mut Process) -> Result<u32, Halt> {
    let [file, buffer, size, count] = process.arguments()?;
    let outcome = process.disk.write(handle(file), &process.memory.read_bytes(buffer, size)?);
    process.charge(size);
    process.memory.write_u32(Process::aligned(count, 4, true)?, outcome.map_or(0, |()| size))?;
    boolean(process, outcome.map_err(ErrorCode::from))
}

pub(super) fn set_file_pointer(process: &mut Process) -> Result<u32, Halt> {
    let [file, distance, high_word, method] = process.arguments()?;
    if high_word != 0 {
        return Err(Halt::Unmodelled("SetFilePointer with a 64-bit distance".to_owned()));
    }
    let Some(&whence) = [Whence::Start, Whence::Current, Whence::End].get(method as usize) else {
        return process.fail(ERROR_INVALID_PARAMETER, u32::MAX);
    };
    let position = process.disk.seek(handle(file), (distance as i32).into(), whence);
    position.or_else(|error| process.fail(error.into(), u32::MAX))
}

pub(super) fn delete_file(process: &mut Process) -> Result<u32, Halt> {
    let [path] = process.arguments()?;
    let name = file_name(process, path)?;
    let outcome = name.and_then(|name| process.disk.remove(&name).map_err(ErrorCode::from));
    boolean(process, outcome)
}

pub(super) fn move_file(process: &mut Process) -> Result<u32, Halt> {
    let [from, to] = process.arguments()?;
    let (from, to) = (file_name(process, from)?, file_name(process, to)?);
    let outcome = from.and_then(|from| {
        if process.disk.users(&from).next().is_some() {
            return Err(ERROR_SHARING_VIOLATION);
        }
        process.disk.rename(&from, &to?).map_err(|error| match error {
            DiskError::Exists => ERROR_ALREADY_EXISTS,
            _ => error.into(),
        })
    });
    boolean(process, outcome)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_full_path_reaches_the_programs_folder() {
        assert_eq!(name_in_folder("\\program files/Simulated\\a.txt").as_deref(), Ok("a.txt"));
        assert_eq!(name_in_folder("a.txt"), Err(ERROR_FILE_NOT_FOUND));
        assert_eq!(name_in_folder("\\Windows\\a.txt"), Err(ERROR_PATH_NOT_FOUND));
        assert_eq!(name_in_folder(&format!("{FOLDER}a?")), Err(ERROR_INVALID_NAME));
    }
}
