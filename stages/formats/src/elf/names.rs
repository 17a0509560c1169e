//! The names of sections and symbols, each looked up once.
//!
//! Sections and names may share their bytes, so a small file could claim any amount of memory.

use object::read::elf::{SectionHeader, SectionTable, SymbolTable};
use object::{Endianness, SectionIndex, SymbolIndex, elf};

use super::Header;
use crate::objects::NAME_BYTES_PER_BYTE;
use crate::{Result, refuse};

pub(super) struct Names<'a> {
    pub(super) sections: Vec<&'a [u8]>,
    pub(super) symbols: Vec<&'a [u8]>,
    /// The signature of each section that is a group, in order.
    pub(super) groups: Vec<&'a [u8]>,
}

pub(super) fn read<'a>(
    bytes: &'a [u8],
    endian: Endianness,
    sections: &SectionTable<'a, Header>,
    symbols: &SymbolTable<'a, Header>,
) -> Result<Names<'a>> {
    let mut room = bytes.len().saturating_mul(NAME_BYTES_PER_BYTE);
    let mut counted = |name: &'a [u8]| {
        let Some(left) = room.checked_sub(name.len()) else {
            refuse!("the object is damaged: its names overlap");
        };
        room = left;
        Ok(name)
    };
    let mut names = Names {
        sections: Vec::with_capacity(sections.len()),
        symbols: Vec::with_capacity(symbols.len()),
        groups: Vec::new(),
    };
    let mut stored = 0;
    for section in sections.iter() {
        stored += section.data(endian, bytes)?.len();
        names.sections.push(counted(sections.section_name(endian, section)?)?);
        if section.sh_type(endian) == elf::SHT_GROUP {
            let symbol = symbols.symbol(SymbolIndex(section.sh_info(endian) as usize))?;
            names.groups.push(counted(if symbol.st_type() == elf::STT_SECTION {
                let named = sections.section(SectionIndex(symbol.st_shndx.get(endian).0.into()))?;
                sections.section_name(endian, named)?
            } else {
                symbols.symbol_name(endian, symbol)?
            })?);
        }
    }
    if stored > bytes.len() {
        refuse!("the object is damaged: its sections overlap");
    }
    for symbol in symbols.iter() {
        names.symbols.push(counted(symbols.symbol_name(endian, symbol)?)?);
    }
    Ok(names)
}
