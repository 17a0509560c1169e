//! The DOSCALLS for files. The program's files are in the current directory, `C:\`, which has no
//! subdirectories. Handle 0 reads the file whose name ends in `.stdin`, if there is one.

use std::collections::{BTreeMap, VecDeque};

use super::doscalls::{Arguments, Done, Ending, System};
use super::start::bytes_of;
use crate::disk::{Case, Disk, DiskError, Handle, OpenMode, Whence};
use crate::error_codes::*;
use crate::paging::Memory;
use crate::{BYTES_PER_INSTRUCTION, DISK_SIZE, Files};

/// How many handles a process has until it asks for more.
const FIRST_HANDLE_COUNT: usize = 20;
const MOST_HANDLES: usize = 256;
/// As on HPFS.
const LONGEST_NAME: u32 = 254;

#[derive(Clone, Copy)]
enum Stream {
    Input,
    /// 0 for stdout and 1 for stderr.
    Output(usize),
    File(Handle),
}

pub(super) struct FileSystem {
    disk: Disk,
    handles: Vec<Option<Stream>>,
    /// By handle: the mode that `DosOpen` was given.
    modes: BTreeMap<u32, u32>,
    input: VecDeque<u8>,
    output: [Vec<u8>; 2],
}

impl FileSystem {
    pub(super) fn new(files: Files) -> Self {
        let input = files.iter().find(|it| it.0.ends_with(".stdin"));
        let input = input.map(|it| it.1.clone().into()).unwrap_or_default();
        let mut handles = [Stream::Input, Stream::Output(0), Stream::Output(1)].map(Some).to_vec();
        handles.resize(FIRST_HANDLE_COUNT, None);
        Self {
            disk: Disk::new(files, Case::Insensitive),
            handles,
            modes: BTreeMap::new(),
            input,
            output: [vec![], vec![]],
        }
    }

    /// The files, and what went to stdout and stderr.
    pub(super) fn finish(self) -> (Files, [Vec<u8>; 2]) {
        (self.disk.into_files(), self.output)
    }

    fn stream(&self, handle: u32) -> Result<Stream, ErrorCode> {
        self.handles.get(handle as usize).copied().flatten().ok_or(ERROR_INVALID_HANDLE)
    }
}

impl From<DiskError> for Ending {
    fn from(error: DiskError) -> Self {
        Self::Error(if error == DiskError::Exists { ERROR_ACCESS_DENIED } else { error.into() })
    }
}

fn file_name(memory: &mut Memory, address: u32) -> Result<String, Ending> {
    let bytes = memory.read_c_string(address, LONGEST_NAME + 1)?;
    if bytes.len() > LONGEST_NAME as usize {
        return Err(ERROR_FILENAME_EXCED_RANGE.into());
    }
    let path = String::from_utf8_lossy(&bytes).replace('/', "\\");
    let name = ["C:\\", "c:\\"].iter().find_map(|it| path.strip_prefix(it)).unwrap_or(&path);
    let name = name.trim_start_matches(".\\");
    if name.contains(['\\', ':']) {
        return Err(ERROR_PATH_NOT_FOUND.into());
    }
    if name.contains(|it| it < ' ' || "\"*<>?|".contains(it)) {
        return Err(ERROR_INVALID_NAME.into());
    }
    Ok(name.to_owned())
}

pub(super) fn open(system: &mut System, memory: &mut Memory, arguments: Arguments) -> Done {
    const SHARE_DENY_NONE: u32 = 4;
    const FILE_EXISTED: u32 = 1;
    const FILE_CREATED: u32 = 2;
    const FILE_TRUNCATED: u32 = 3;
    let [name, handle_result, action_result, size, _, flags, mode, attributes] = arguments;
    let (if_present, if_absent) = (flags & 0xF, flags >> 4);
    let (access, sharing) = (mode & 7, mode >> 4 & 7);
    if if_present > 2 || if_absent > 1 || access > 2 || !(1..=SHARE_DENY_NONE).contains(&sharing) {
        return Err(ERROR_INVALID_PARAMETER.into());
    }
    if size != 0 || attributes != 0 {
        return Err(Ending::Unmodelled("with a first size or extended attributes"));
    }
    let (name, files) = (file_name(memory, name)?, &mut system.files);
    if sharing != SHARE_DENY_NONE && files.disk.users(&name).next().is_some() {
        return Err(Ending::Unmodelled("that denies sharing of an open file"));
    }
    let slot = files.handles.iter().position(Option::is_none).ok_or(ERROR_TOO_MANY_OPEN_FILES)?;
    let action = match (files.disk.exists(&name), if_present, if_absent) {
        (true, 0, _) | (false, _, 0) => return Err(ERROR_OPEN_FAILED.into()),
        (true, 1, _) => FILE_EXISTED,
        (true, ..) if access == 0 => return Err(ERROR_ACCESS_DENIED.into()),
        (true, ..) => FILE_TRUNCATED,
        (false, ..) => FILE_CREATED,
    };
    files.modes.insert(slot as u32, mode);
    let (read, write, truncate) = (access != 1, access != 0, action == FILE_TRUNCATED);
    let mode = OpenMode { read, write, truncate, create: true, exclusive: false };
    files.handles[slot] = Some(Stream::File(files.disk.open(&name, mode)?));
    memory.write_u32(handle_result, slot as u32)?;
    Ok(memory.write_u32(action_result, action)?)
}

pub(super) fn close(system: &mut System, _: &mut Memory, [handle, ..]: Arguments) -> Done {
    if let Stream::File(file) = system.files.stream(handle)? {
        system.files.disk.close(file)?;
    }
    system.files.handles[handle as usize] = None;
    Ok(())
}

pub(super) fn read(system: &mut System, memory: &mut Memory, arguments: Arguments) -> Done {
    let ([handle, buffer, size, result, ..], files) = (arguments, &mut system.files);
    let bytes: Vec<u8> = match files.stream(handle)? {
        Stream::Input => files.input.drain(..files.input.len().min(size as usize)).collect(),
        Stream::Output(_) => return Err(ERROR_ACCESS_DENIED.into()),
        Stream::File(file) => files.disk.read(file, size)?.to_vec(),
    };
    system.work += u64::from(bytes.len() as u32 / BYTES_PER_INSTRUCTION);
    memory.write_bytes(buffer, &bytes)?;
    Ok(memory.write_u32(result, bytes.len() as u32)?)
}

/// A full disk is no error: the count of bytes written tells of it.
pub(super) fn write(system: &mut System, memory: &mut Memory, arguments: Arguments) -> Done {
    let [handle, buffer, size, result, ..] = arguments;
    let written = put(system, memory, handle, buffer, size)?;
    Ok(memory.write_u32(result, written)?)
}

pub(super) fn put_message(system: &mut System, memory: &mut Memory, arguments: Arguments) -> Done {
    let [handle, size, buffer, ..] = arguments;
    put(system, memory, handle, buffer, size).map(drop)
}

fn put(
    system: &mut System,
    memory: &mut Memory,
    handle: u32,
    buffer: u32,
    size: u32,
) -> Result<u32, Ending> {
    let files = &mut system.files;
    let (stream, bytes) = (files.stream(handle)?, memory.read_bytes(buffer, size)?);
    system.work += u64::from(size / BYTES_PER_INSTRUCTION);
    Ok(match stream {
        Stream::Input => return Err(ERROR_ACCESS_DENIED.into()),
        Stream::Output(which) if files.output[which].len() + bytes.len() > DISK_SIZE => 0,
        Stream::Output(which) => {
            files.output[which].extend(bytes);
            size
        }
        Stream::File(file) => match files.disk.write(file, &bytes) {
            Err(DiskError::Full) => 0,
            other => {
                system.work += u64::from(files.disk.take_bytes_cleared() / BYTES_PER_INSTRUCTION);
                other.map(|()| size)?
            }
        },
    })
}

pub(super) fn seek(system: &mut System, memory: &mut Memory, arguments: Arguments) -> Done {
    let [handle, offset, method, result, ..] = arguments;
    let Stream::File(file) = system.files.stream(handle)? else {
        return Err(ERROR_SEEK_ON_DEVICE.into());
    };
    let whence = [Whence::Start, Whence::Current, Whence::End].get(method as usize);
    let whence = *whence.ok_or(ERROR_INVALID_FUNCTION)?;
    let position = system.files.disk.seek(file, (offset as i32).into(), whence)?;
    Ok(memory.write_u32(result, position)?)
}

pub(super) fn delete(system: &mut System, memory: &mut Memory, [name, ..]: Arguments) -> Done {
    Ok(system.files.disk.remove(&file_name(memory, name)?)?)
}

pub(super) fn rename(system: &mut System, memory: &mut Memory, arguments: Arguments) -> Done {
    let (from, to) = (file_name(memory, arguments[0])?, file_name(memory, arguments[1])?);
    if system.files.disk.users(&from).next().is_some() {
        return Err(ERROR_SHARING_VIOLATION.into());
    }
    Ok(system.files.disk.rename(&from, &to)?)
}

/// The system may put off a request for fewer handles, and this one always does.
pub(super) fn add_handles(system: &mut System, memory: &mut Memory, arguments: Arguments) -> Done {
    let ([request, result, ..], handles) = (arguments, &mut system.files.handles);
    let more = (memory.read_u32(request)? as i32).max(0) as usize;
    handles.resize((handles.len() + more).min(MOST_HANDLES), None);
    Ok(memory.write_u32(result, handles.len() as u32)?)
}

/// The three standard handles are the console.
pub(super) fn query_type(system: &mut System, memory: &mut Memory, arguments: Arguments) -> Done {
    const CONSOLE_ATTRIBUTES: u32 = 0x8003;
    let [handle, kind_result, attributes_result, ..] = arguments;
    let is_device = !matches!(system.files.stream(handle)?, Stream::File(_));
    memory.write_u32(kind_result, is_device.into())?;
    Ok(memory.write_u32(attributes_result, if is_device { CONSOLE_ATTRIBUTES } else { 0 })?)
}

pub(super) fn query_mode(system: &mut System, memory: &mut Memory, arguments: Arguments) -> Done {
    const SHARED_FOR_READING_AND_WRITING: u32 = 0x42;
    let [handle, result, ..] = arguments;
    system.files.stream(handle)?;
    let mode = system.files.modes.get(&handle).copied();
    Ok(memory.write_u32(result, mode.unwrap_or(SHARED_FOR_READING_AND_WRITING))?)
}

pub(super) fn set_size(system: &mut System, _: &mut Memory, [handle, size, ..]: Arguments) -> Done {
    let Stream::File(file) = system.files.stream(handle)? else {
        return Err(ERROR_ACCESS_DENIED.into());
    };
    system.work += u64::from(size.min(DISK_SIZE as u32) / BYTES_PER_INSTRUCTION);
    Ok(system.files.disk.set_length(file, size)?)
}

pub(super) fn query_disk(_: &mut System, memory: &mut Memory, [disk, all, ..]: Arguments) -> Done {
    memory.write_u32(disk, 3)?;
    Ok(memory.write_u32(all, 1 << 2)?)
}

pub(super) fn query_directory(_: &mut System, memory: &mut Memory, arguments: Arguments) -> Done {
    let [0 | 3, result, size, ..] = arguments else { return Err(ERROR_INVALID_DRIVE.into()) };
    if memory.read_u32(size)? == 0 {
        memory.write_u32(size, 1)?;
        return Err(ERROR_BUFFER_OVERFLOW.into());
    }
    Ok(memory.write_u8(result, 0)?)
}

pub(super) fn query_path(system: &mut System, memory: &mut Memory, arguments: Arguments) -> Done {
    const FIL_QUERYFULLNAME: u32 = 5;
    let (name, disk) = (file_name(memory, arguments[0])?, &mut system.files.disk);
    if arguments[1] == FIL_QUERYFULLNAME {
        let name = if name == "." { "" } else { &name };
        return answer(memory, arguments, format!("C:\\{name}\0").as_bytes());
    }
    let mode =
        OpenMode { read: true, write: false, truncate: false, create: false, exclusive: false };
    let file = disk.open(&name, mode)?;
    let size = disk.length(file)?;
    disk.close(file)?;
    describe(memory, arguments, size)
}

pub(super) fn query_file(system: &mut System, memory: &mut Memory, arguments: Arguments) -> Done {
    match system.files.stream(arguments[0])? {
        Stream::File(file) => describe(memory, arguments, system.files.disk.length(file)?),
        _ => describe(memory, arguments, 0),
    }
}

/// Gives a `FILESTATUS3`. Every file dates from the start of the run.
fn describe(memory: &mut Memory, arguments: Arguments, size: u32) -> Done {
    const DATE_AND_TIME: u32 = 12 << 27 | (2000 - 1980) << 9 | 1 << 5 | 1;
    const FILE_ARCHIVED: u32 = 0x20;
    if arguments[1] != 1 {
        return Err(Ending::Unmodelled("for extended attributes"));
    }
    let rest = [size, size.next_multiple_of(512), FILE_ARCHIVED];
    answer(memory, arguments, &bytes_of([[DATE_AND_TIME; 3], rest].as_flattened()))
}

fn answer(memory: &mut Memory, [_, _, result, size, ..]: Arguments, bytes: &[u8]) -> Done {
    if bytes.len() > size as usize {
        return Err(ERROR_BUFFER_OVERFLOW.into());
    }
    Ok(memory.write_bytes(result, bytes)?)
}
