//! Options for the linker, in a section that has the name and the contents of COFF's `.drectve`.

use object::read::elf::{FileHeader, SectionHeader};
use object::{Endianness, SectionIndex, bytes_of, bytes_of_slice, elf};

use super::{File, Header};
use crate::{Result, refuse};

const NAME: &[u8] = b".drectve";

pub(super) fn text(file: &File) -> Result<String> {
    let bytes = file.section_called(NAME)?;
    Ok(String::from_utf8_lossy(bytes.unwrap_or_default()).into_owned())
}

/// Appends the section, then new tables of names and of sections. Nothing else moves.
pub fn with_directives(mut bytes: Vec<u8>, text: &str) -> Result<Vec<u8>> {
    let mut header = *Header::parse(&*bytes)?;
    let endian: Endianness = header.endian()?;
    let table = header.sections(endian, &*bytes)?;
    let names_index = header.shstrndx(endian, &*bytes)? as usize;
    let names_section = *table.section(SectionIndex(names_index))?;
    let mut names = names_section.data(endian, &*bytes)?.to_vec();
    let mut sections = table.iter().as_slice().to_vec();
    if bytes.len() + names.len() + text.len() > 1 << 31 {
        refuse!("the object is larger than 2 GiB");
    }

    let mut added = names_section;
    added.sh_name.set(endian, names.len() as u32);
    added.sh_type.set(endian, elf::SHT_PROGBITS);
    names.extend([NAME, b"\0"].concat());
    for (section, contents) in [(&mut added, text.as_bytes()), (&mut sections[names_index], &names)]
    {
        section.sh_offset.set(endian, bytes.len() as u32);
        section.sh_size.set(endian, contents.len() as u32);
        bytes.extend(contents);
    }
    sections.push(added);
    // A larger count goes in the first section's size.
    let count = sections.len() as u32;
    let (short, long) = if count < 0xFF00 { (count as u16, 0) } else { (0, count) };
    header.e_shnum.set(endian, short);
    sections[0].sh_size.set(endian, long);

    bytes.resize(bytes.len().next_multiple_of(4), 0);
    header.e_shoff.set(endian, bytes.len() as u32);
    bytes.extend(bytes_of_slice(&sections));
    bytes[..size_of::<Header>()].copy_from_slice(bytes_of(&header));
    Ok(bytes)
}
