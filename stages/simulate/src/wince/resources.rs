//! COREDLL's calls for resources. They walk a module's tree in memory, so its pages are read
//! as they are needed. A resource's handle is the address of its leaf.

use super::coredll::Export;
use super::files::MAX_PATH;
use super::{Halt, Process};
use crate::error_codes::*;

const RT_STRING: u32 = 6;
const STRINGS_IN_BLOCK: u32 = 16;
const US_ENGLISH: u32 = 0x409;
/// Marks an entry's name as text, and its target as a table.
const HIGH_BIT: u32 = 1 << 31;

pub(super) const EXPORTS: &[Export] = &[
    (531, "FindResource", find_resource),
    (532, "FindResourceW", find_resource),
    (533, "LoadResource", |it| {
        it.arguments().and_then(|[module, leaf]| contents(it, module, leaf))
    }),
    (534, "SizeofResource", |it| it.arguments().and_then(|[_, leaf]| word(it, leaf, 4))),
    (874, "LoadStringW", load_string),
];

enum Id {
    Number(u32),
    Name(String),
    /// The device's language, or else the first.
    Language,
}

fn word(process: &mut Process, address: u32, offset: u32) -> Result<u32, Halt> {
    Ok(process.memory.read_u32(Process::aligned(address.wrapping_add(offset), 4, false)?)?)
}

fn contents(process: &mut Process, module: u32, leaf: u32) -> Result<u32, Halt> {
    if leaf == 0 || !process.modules.contains_key(&module) {
        return process.fail(ERROR_INVALID_HANDLE, 0);
    }
    Ok(module.wrapping_add(word(process, leaf, 0)?))
}

fn id(process: &mut Process, argument: u32) -> Result<Id, Halt> {
    if argument <= u16::MAX.into() {
        return Ok(Id::Number(argument));
    }
    let name = process.wide_text(argument, MAX_PATH)?;
    let number = name.strip_prefix('#').and_then(|it| it.parse().ok());
    Ok(number.map_or(Id::Name(name), Id::Number))
}

/// Where an entry of a table leads. Tables and names are at offsets from `root`.
fn look_up(process: &mut Process, root: u32, table: u32, id: &Id) -> Result<Option<u32>, Halt> {
    let table = root.wrapping_add(table);
    let counts = word(process, table, 12)?;
    let mut first = None;
    for index in 0..(counts >> 16) + (counts & 0xFFFF) {
        let key = word(process, table, 16 + 8 * index)?;
        let target = word(process, table, 20 + 8 * index)? & !HIGH_BIT;
        let matches = match id {
            Id::Number(number) => key == *number,
            Id::Language => key == US_ENGLISH,
            Id::Name(_) if key & HIGH_BIT == 0 => false,
            Id::Name(name) => {
                let text = root.wrapping_add(key & !HIGH_BIT);
                let length = process.memory.read_u16(text)?.into();
                process.wide_text(text.wrapping_add(2), length)?.eq_ignore_ascii_case(name)
            }
        };
        if matches {
            return Ok(Some(target));
        }
        first.get_or_insert(target);
    }
    Ok(first.filter(|_| matches!(id, Id::Language)))
}

/// A leaf's address, or 0. On CE a null module does not stand for the EXE (aa453069).
fn find(process: &mut Process, module: u32, kind: Id, name: Id) -> Result<u32, Halt> {
    let root = match process.modules.get(&module).map(|it| it.image.directories.resources.address) {
        None => return process.fail(ERROR_INVALID_HANDLE, 0),
        Some(0) => return process.fail(ERROR_RESOURCE_DATA_NOT_FOUND, 0),
        Some(address) => module.wrapping_add(address),
    };
    let mut offset = 0;
    for (id, error) in [
        (kind, ERROR_RESOURCE_TYPE_NOT_FOUND),
        (name, ERROR_RESOURCE_NAME_NOT_FOUND),
        (Id::Language, ERROR_RESOURCE_LANG_NOT_FOUND),
    ] {
        let Some(next) = look_up(process, root, offset, &id)? else {
            return process.fail(error, 0);
        };
        offset = next;
    }
    Ok(root.wrapping_add(offset))
}

fn find_resource(process: &mut Process) -> Result<u32, Halt> {
    let [module, name, kind] = process.arguments()?;
    let (name, kind) = (id(process, name)?, id(process, kind)?);
    find(process, module, kind, name)
}

/// Without a buffer it gives the address of the text, which need not end in a NUL (aa914919).
fn load_string(process: &mut Process) -> Result<u32, Halt> {
    let [module, id, buffer, capacity] = process.arguments()?;
    let block = Id::Number((id & 0xFFFF) / STRINGS_IN_BLOCK + 1);
    let mut text = match find(process, module, Id::Number(RT_STRING), block)? {
        0 => return Ok(0),
        leaf => contents(process, module, leaf)?,
    };
    let mut length = 0;
    for _ in 0..=id % STRINGS_IN_BLOCK {
        text = text.wrapping_add(2 * length);
        length = process.memory.read_u16(text)?.into();
        text = text.wrapping_add(2);
    }
    if length == 0 {
        return process.fail(ERROR_RESOURCE_NAME_NOT_FOUND, 0);
    }
    if buffer == 0 {
        return Ok(text);
    }
    if capacity as i32 <= 0 {
        return Ok(0);
    }
    let count = length.min(capacity - 1);
    let mut bytes = process.memory.read_bytes(text, 2 * count)?;
    bytes.extend([0, 0]);
    process.memory.write_bytes(Process::aligned(buffer, 2, true)?, &bytes)?;
    // `rc -n` stores a NUL, which does not count.
    Ok(bytes.chunks(2).take_while(|it| it != &[0, 0]).count() as u32)
}
