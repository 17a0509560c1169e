//! ELF sections become atoms.

use bstr::ByteSlice;
use object::Endianness;
use object::elf::{self, SectionFlags, SectionHeader32};
use object::read::elf::SectionHeader;
use segue_model::object::{Atom, AtomKind, Object};
use smallvec::{SmallVec, smallvec};

use super::File;
use crate::{Result, refuse};

type Section = SectionHeader32<Endianness>;

const LARGEST_ATOM: u32 = 1 << 30;
const LARGEST_ALIGNMENT: u32 = 1 << 16;
pub(crate) const DEFAULT_PRIORITY: u32 = 65_536;

/// The atoms that one section became.
#[derive(Default)]
pub(super) struct SectionAtoms {
    first_atom: u32,
    /// Where each begins in the section. Empty if the section was dropped.
    starts: SmallVec<[u32; 4]>,
    size: u32,
}

impl SectionAtoms {
    pub(super) fn is_dropped(&self) -> bool {
        self.starts.is_empty()
    }

    pub(super) fn is_split(&self) -> bool {
        self.starts.len() > 1
    }

    /// The atom that holds an offset of the section, and the offset in that atom.
    pub(super) fn locate(&self, offset: u32) -> Option<(u32, u32)> {
        let index = self.starts.partition_point(|&start| start <= offset).checked_sub(1)?;
        (offset <= self.size).then(|| (self.first_atom + index as u32, offset - self.starts[index]))
    }
}

pub(super) fn read(file: &File, object: &mut Object) -> Result<Vec<SectionAtoms>> {
    let groups = read_groups(file, object)?;
    let mut relocated = vec![false; groups.len()];
    for section in file.sections.iter() {
        let kind = section.sh_type(file.endian);
        if kind == elf::SHT_REL || kind == elf::SHT_RELA {
            let target = section.sh_info(file.endian) as usize;
            relocated.get_mut(target).into_iter().for_each(|it| *it = true);
        }
    }

    let is_loaded = |it: &&Section| has(it.sh_flags(file.endian), elf::SHF_ALLOC);
    // With room for some literals, since to grow is to copy.
    object.atoms.reserve(file.sections.iter().filter(is_loaded).count() * 5 / 4);
    let mut all = Vec::with_capacity(groups.len());
    for (index, section) in file.sections.enumerate() {
        if !is_loaded(&section) {
            all.push(SectionAtoms::default());
            continue;
        }
        let name = file.names.sections[index.0].to_str_lossy();
        let Some(kind) = kind_of(section, &name, file.endian)? else {
            all.push(SectionAtoms::default());
            continue;
        };
        let flags = section.sh_flags(file.endian);
        let bytes = section.data(file.endian, file.bytes)?;
        let size = checked_size(section.sh_size(file.endian), &name)?;
        let alignment = checked_alignment(section.sh_addralign(file.endian), &name)?;
        let first_atom = object.atoms.len() as u32;
        let literals = (kind == AtomKind::Constant && !relocated[index.0])
            .then(|| literal_starts(bytes, flags, section.sh_entsize(file.endian) as usize))
            .flatten();
        if let Some(starts) = literals {
            for (&start, &end) in starts.iter().zip(starts[1..].iter().chain([&size])) {
                let alignment = 1 << (start | alignment).trailing_zeros();
                let bytes = bytes[start as usize..end as usize].to_vec();
                object.atoms.push(Atom::new("", AtomKind::Literal, alignment, bytes));
            }
            all.push(SectionAtoms { first_atom, starts, size });
        } else {
            object.atoms.push(Atom {
                size,
                group: groups[index.0],
                retained: has(flags, elf::SHF_GNU_RETAIN),
                ..Atom::new(&name, kind, alignment, bytes.to_vec())
            });
            all.push(SectionAtoms { first_atom, starts: smallvec![0], size });
        }
    }
    Ok(all)
}

/// For each section, its COMDAT group.
fn read_groups(file: &File, object: &mut Object) -> Result<Vec<Option<u32>>> {
    let mut groups = vec![None; file.sections.len()];
    let lists = file.sections.iter().filter(|it| it.sh_type(file.endian) == elf::SHT_GROUP);
    for (section, signature) in lists.zip(&file.names.groups) {
        let Some((elf::GRP_COMDAT, members)) = section.group(file.endian, file.bytes)? else {
            continue;
        };
        for member in members {
            let Some(group) = groups.get_mut(member.get(file.endian) as usize) else {
                refuse!("the object is damaged: a group names a section that does not exist");
            };
            *group = Some(object.groups.len() as u32);
        }
        object.groups.push(String::from_utf8_lossy(signature).into());
    }
    Ok(groups)
}

fn kind_of(section: &Section, name: &str, endian: Endianness) -> Result<Option<AtomKind>> {
    let (kind, flags) = (section.sh_type(endian), section.sh_flags(endian));
    let is_unwinding = name == ".eh_frame" || name.starts_with(".ARM.ex");
    if kind == elf::SHT_NOTE || is_unwinding {
        return Ok(None);
    }
    if has(flags, elf::SHF_TLS) {
        refuse!("{name} holds thread-local variables, which no target has; make them ordinary");
    }
    if kind == elf::SHT_NOBITS {
        return Ok(Some(AtomKind::Zero));
    }
    let number = || name.rsplit('.').next().and_then(|it| it.parse::<u16>().ok());
    // The old .ctors and .dtors count priority backwards.
    let is_old = |stem| name == stem || (name.starts_with(stem) && number().is_some());
    let priority = || number().map_or(DEFAULT_PRIORITY, u32::from);
    let old_priority = || number().map_or(DEFAULT_PRIORITY, |it| u32::from(u16::MAX - it));
    Ok(Some(match kind {
        elf::SHT_INIT_ARRAY => AtomKind::Constructors { priority: priority() },
        elf::SHT_PREINIT_ARRAY => AtomKind::Constructors { priority: 0 },
        elf::SHT_FINI_ARRAY => AtomKind::Destructors { priority: priority() },
        _ if is_old(".ctors") => AtomKind::Constructors { priority: old_priority() },
        _ if is_old(".dtors") => AtomKind::Destructors { priority: old_priority() },
        _ if has(flags, elf::SHF_EXECINSTR) => AtomKind::Code,
        _ if has(flags, elf::SHF_WRITE) && !name.starts_with(".data.rel.ro") => AtomKind::Data,
        _ => AtomKind::Constant,
    }))
}

/// Where each string or number of a mergeable section starts.
fn literal_starts(bytes: &[u8], flags: SectionFlags, width: usize) -> Option<SmallVec<[u32; 4]>> {
    if !has(flags, elf::SHF_MERGE) || bytes.is_empty() || !bytes.len().is_multiple_of(width) {
        return None;
    }
    let is_text = has(flags, elf::SHF_STRINGS);
    let ends = bytes
        .chunks(width)
        .enumerate()
        .filter(|(_, unit)| !is_text || unit.iter().all(|&byte| byte == 0))
        .map(|(index, _)| (index + 1) * width);
    Some([0].into_iter().chain(ends).filter(|&it| it < bytes.len()).map(|it| it as u32).collect())
}

fn has(flags: SectionFlags, flag: SectionFlags) -> bool {
    flags.0 & flag.0 != 0
}

pub(crate) fn checked_size(size: u32, name: &str) -> Result<u32> {
    if size > LARGEST_ATOM {
        refuse!("{name} takes {size} bytes, and the limit is 1 GiB");
    }
    Ok(size)
}

pub(super) fn checked_alignment(alignment: u32, name: &str) -> Result<u32> {
    let alignment = alignment.max(1);
    if !alignment.is_power_of_two() || alignment > LARGEST_ALIGNMENT {
        refuse!("{name} is aligned to {alignment}, which is no power of two up to 65,536");
    }
    Ok(alignment)
}
