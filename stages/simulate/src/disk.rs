//! The one folder that a simulated program sees, held in memory.
//!
//! Rules that differ between systems, such as sharing modes or how far a seek may go, are each
//! OS model's to add.

use std::collections::BTreeMap;

use crate::growing::{GrowingBytes, growing};
use crate::{DISK_SIZE, Files};

const MOST_FILES: usize = 4096;
const MOST_OPEN_FILES: usize = 256;
/// In bytes of UTF-8.
const LONGEST_NAME: usize = 1024;

/// Why a call failed. These are the program's to handle, and never faults.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DiskError {
    NotFound,
    Exists,
    BadName,
    BadHandle,
    /// The handle was not opened for this.
    Denied,
    /// The file is open, so it cannot be removed.
    Busy,
    Full,
    TooManyOpen,
    /// The position would be before the start, or beyond 2 GiB.
    BadPosition,
}

type Result<T> = std::result::Result<T, DiskError>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Case {
    Sensitive,
    /// Names keep their case, but match in any.
    Insensitive,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct OpenMode {
    pub(crate) read: bool,
    pub(crate) write: bool,
    /// Makes the file if there is none.
    pub(crate) create: bool,
    pub(crate) truncate: bool,
    /// Fails if the file exists.
    pub(crate) exclusive: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Whence {
    Start,
    Current,
    End,
}

/// The lowest number from 0 that was free at the time. Any number is safe to pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Handle(pub(crate) u32);

#[derive(Debug)]
struct File {
    name: String,
    bytes: GrowingBytes,
}

#[derive(Debug)]
struct OpenFile {
    key: String,
    mode: OpenMode,
    position: u32,
}

#[derive(Debug)]
pub(crate) struct Disk {
    case: Case,
    files: BTreeMap<String, File>,
    open: Vec<Option<OpenFile>>,
    used: usize,
    bytes_cleared: u32,
}

impl Disk {
    pub(crate) fn new(files: Files, case: Case) -> Self {
        let mut disk =
            Self { case, files: BTreeMap::new(), open: Vec::new(), used: 0, bytes_cleared: 0 };
        for (name, bytes) in files {
            disk.files.insert(disk.key(&name), File { name, bytes: growing(&bytes) });
        }
        disk.used = disk.files.values().map(|file| file.bytes.len()).sum();
        disk
    }

    pub(crate) fn into_files(self) -> Files {
        self.files.into_values().map(|file| (file.name, <[u8]>::to_vec(&file.bytes))).collect()
    }

    pub(crate) fn open_count(&self) -> usize {
        self.open.iter().flatten().count()
    }

    pub(crate) fn exists(&self, name: &str) -> bool {
        self.files.contains_key(&self.key(name))
    }

    /// The modes of the handles that are open on a file.
    pub(crate) fn users(&self, name: &str) -> impl Iterator<Item = OpenMode> {
        let key = self.key(name);
        self.open.iter().flatten().filter(move |it| it.key == key).map(|it| it.mode)
    }

    /// Makes an empty file, which must be new.
    pub(crate) fn create(&mut self, name: &str) -> Result<()> {
        check_name(name)?;
        if self.exists(name) {
            return Err(DiskError::Exists);
        }
        if self.files.len() >= MOST_FILES {
            return Err(DiskError::Full);
        }
        self.files.insert(self.key(name), File { name: name.to_owned(), bytes: growing(&[]) });
        Ok(())
    }

    pub(crate) fn open(&mut self, name: &str, mode: OpenMode) -> Result<Handle> {
        let slot = self.open.iter().position(Option::is_none).unwrap_or(self.open.len());
        if slot >= MOST_OPEN_FILES {
            return Err(DiskError::TooManyOpen);
        }
        let key = self.key(name);
        match self.files.get_mut(&key) {
            Some(_) if mode.exclusive => return Err(DiskError::Exists),
            Some(file) if mode.truncate => {
                self.used -= std::mem::replace(&mut file.bytes, growing(&[])).len()
            }
            Some(_) => {}
            None if mode.create => self.create(name)?,
            None => return Err(DiskError::NotFound),
        }
        if slot == self.open.len() {
            self.open.push(None);
        }
        self.open[slot] = Some(OpenFile { key, mode, position: 0 });
        Ok(Handle(slot as u32))
    }

    pub(crate) fn close(&mut self, handle: Handle) -> Result<()> {
        let open = self.open.get_mut(handle.0 as usize).and_then(Option::take);
        open.map(drop).ok_or(DiskError::BadHandle)
    }

    /// Up to `count` bytes; none at the end of the file.
    pub(crate) fn read(&mut self, handle: Handle, count: u32) -> Result<&[u8]> {
        let (open, bytes) = self.opened(handle)?;
        if !open.mode.read {
            return Err(DiskError::Denied);
        }
        let rest = bytes.get(open.position as usize..).unwrap_or_default();
        let taken = &rest[..rest.len().min(count as usize)];
        open.position += taken.len() as u32;
        Ok(taken)
    }

    /// Writes everything or nothing. A gap before the position is filled with zeros.
    pub(crate) fn write(&mut self, handle: Handle, data: &[u8]) -> Result<()> {
        let (open, bytes) = self.opened(handle)?;
        if !open.mode.write {
            return Err(DiskError::Denied);
        }
        if data.is_empty() {
            return Ok(());
        }
        let end = open.position as usize + data.len();
        if end > bytes.len() {
            let gap = open.position.saturating_sub(bytes.len() as u32);
            self.set_length(handle, u32::try_from(end).map_err(|_| DiskError::Full)?)?;
            self.bytes_cleared = self.bytes_cleared.saturating_add(gap);
        }
        let (open, bytes) = self.opened(handle)?;
        bytes[open.position as usize..end].copy_from_slice(data);
        open.position = end as u32;
        Ok(())
    }

    /// The size of the gaps that writes have filled since the last call, for the budget.
    pub(crate) fn take_bytes_cleared(&mut self) -> u32 {
        std::mem::take(&mut self.bytes_cleared)
    }

    /// Returns the new position, which may lie past the end.
    pub(crate) fn seek(&mut self, handle: Handle, offset: i64, whence: Whence) -> Result<u32> {
        let (open, bytes) = self.opened(handle)?;
        let base = match whence {
            Whence::Start => 0,
            Whence::Current => open.position.into(),
            Whence::End => bytes.len() as i64,
        };
        let position = base.checked_add(offset).filter(|it| (0..1 << 31).contains(it));
        open.position = position.ok_or(DiskError::BadPosition)? as u32;
        Ok(open.position)
    }

    pub(crate) fn length(&mut self, handle: Handle) -> Result<u32> {
        self.opened(handle).map(|(_, bytes)| bytes.len() as u32)
    }

    /// Cuts the file short, or extends it with zeros. The position stays.
    pub(crate) fn set_length(&mut self, handle: Handle, length: u32) -> Result<()> {
        let (length, used) = (length as usize, self.used);
        let (open, bytes) = self.opened(handle)?;
        if !open.mode.write {
            return Err(DiskError::Denied);
        }
        let used = used - bytes.len() + length;
        if length > bytes.len() && used > DISK_SIZE {
            return Err(DiskError::Full);
        }
        bytes.resize(length, 0);
        bytes.shrink_to(2 * length);
        self.used = used;
        Ok(())
    }

    pub(crate) fn remove(&mut self, name: &str) -> Result<()> {
        if self.users(name).next().is_some() {
            return Err(DiskError::Busy);
        }
        self.used -= self.files.remove(&self.key(name)).ok_or(DiskError::NotFound)?.bytes.len();
        Ok(())
    }

    /// Never replaces a file. Open handles follow the file.
    pub(crate) fn rename(&mut self, from: &str, to: &str) -> Result<()> {
        check_name(to)?;
        let (old_key, new_key) = (self.key(from), self.key(to));
        if old_key != new_key && self.exists(from) && self.exists(to) {
            return Err(DiskError::Exists);
        }
        let bytes = self.files.remove(&old_key).ok_or(DiskError::NotFound)?.bytes;
        for open in self.open.iter_mut().flatten().filter(|it| it.key == old_key) {
            open.key.clone_from(&new_key);
        }
        self.files.insert(new_key, File { name: to.to_owned(), bytes });
        Ok(())
    }

    fn key(&self, name: &str) -> String {
        match self.case {
            Case::Sensitive => name.to_owned(),
            Case::Insensitive => name.to_lowercase(),
        }
    }

    fn opened(&mut self, handle: Handle) -> Result<(&mut OpenFile, &mut GrowingBytes)> {
        let open = self.open.get_mut(handle.0 as usize).and_then(Option::as_mut);
        let open = open.ok_or(DiskError::BadHandle)?;
        let file = self.files.get_mut(&open.key).ok_or(DiskError::BadHandle)?;
        Ok((open, &mut file.bytes))
    }
}

fn check_name(name: &str) -> Result<()> {
    if (1..=LONGEST_NAME).contains(&name.len()) { Ok(()) } else { Err(DiskError::BadName) }
}

#[cfg(test)]
mod tests {
    use super::*;

    const READ: OpenMode =
        OpenMode { read: true, write: false, create: false, truncate: false, exclusive: false };
    const UPDATE: OpenMode = OpenMode { write: true, create: true, ..READ };

    fn disk(case: Case) -> Disk {
        Disk::new(Files::from([("Notes".to_owned(), b"abcdef".to_vec())]), case)
    }

    #[test]
    fn handles_keep_their_own_position_and_rights() {
        let mut disk = disk(Case::Sensitive);
        let reader = disk.open("Notes", READ).unwrap();
        let writer = disk.open("Notes", UPDATE).unwrap();
        assert_eq!(disk.seek(writer, 2, Whence::End), Ok(8));
        disk.write(writer, b"x").unwrap();
        assert_eq!(disk.read(reader, 4), Ok(&b"abcd"[..]));
        assert_eq!(disk.read(reader, u32::MAX), Ok(&b"ef\0\0x"[..]));
        assert_eq!(disk.write(reader, b"x"), Err(DiskError::Denied));
        assert_eq!(disk.seek(reader, -10, Whence::Current), Err(DiskError::BadPosition));
        disk.close(reader).unwrap();
        assert_eq!(disk.close(reader), Err(DiskError::BadHandle));
    }

    #[test]
    fn names_match_in_any_case_only_if_asked() {
        assert_eq!(disk(Case::Sensitive).open("notes", READ), Err(DiskError::NotFound));
        let mut disk = disk(Case::Insensitive);
        let handle = disk.open("NOTES", READ).unwrap();
        assert_eq!(disk.remove("notes"), Err(DiskError::Busy));
        disk.create("Other").unwrap();
        assert_eq!(disk.rename("notes", "other"), Err(DiskError::Exists));
        disk.rename("notes", "Kept").unwrap();
        assert_eq!(disk.length(handle), Ok(6));
        assert_eq!(disk.into_files().into_keys().collect::<Vec<_>>(), ["Kept", "Other"]);
    }

    #[test]
    fn a_full_disk_refuses_a_write_until_room_is_made() {
        let mut disk = disk(Case::Sensitive);
        let handle = disk.open("big", UPDATE).unwrap();
        disk.seek(handle, DISK_SIZE as i64 - 6, Whence::Start).unwrap();
        assert_eq!(disk.write(handle, b"x"), Err(DiskError::Full));
        disk.remove("Notes").unwrap();
        assert_eq!(disk.write(handle, b"x"), Ok(()));
    }
}
