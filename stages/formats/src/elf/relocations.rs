//! ELF relocations become the model's, with their addends explicit and unbiased.

use object::SymbolIndex;
use object::elf::{self, RelocationType};
use object::read::elf::{Rel, Rela, SectionHeader};
use segue_model::Machine;
use segue_model::object::{
    Atom, AtomKind, Binding, Definition, Object, Relocation, RelocationKind, Symbol, Usage,
};

use super::File;
use super::sections::SectionAtoms;
use crate::{Error, Result, refuse};

struct Entry {
    offset: u32,
    kind: RelocationType,
    symbol: u32,
    /// `None` where the field itself holds it.
    addend: Option<i32>,
}

pub(super) fn read(file: &File, sections: &[SectionAtoms], object: &mut Object) -> Result<()> {
    let endian = file.endian;
    let mut entries = Vec::new();
    for section in file.sections.iter() {
        entries.clear();
        if let Some((list, _)) = section.rel(endian, file.bytes)? {
            let read = list.iter().map(|it| Entry {
                offset: it.r_offset(endian),
                kind: it.r_type(endian),
                symbol: it.r_sym(endian),
                addend: None,
            });
            entries.extend(read);
        } else if let Some((list, _)) = section.rela(endian, file.bytes)? {
            let read = list.iter().map(|it| Entry {
                offset: it.r_offset(endian),
                kind: Rela::r_type(it, endian, false),
                symbol: Rela::r_sym(it, endian, false),
                addend: Some(it.r_addend(endian)),
            });
            entries.extend(read);
        } else {
            continue;
        }
        let target = sections.get(section.sh_info(endian) as usize);
        let Some((atom, _)) = target.and_then(|it| it.locate(0)) else { continue };
        let atom = &mut object.atoms[atom as usize];
        atom.relocations.reserve_exact(entries.len());
        entries.sort_by_key(|it| it.offset);
        if file.machine == Machine::M68k {
            simplify_thunks(&mut entries, &mut atom.bytes);
        }
        for entry in &entries {
            let converted = convert(file, entry, atom)
                .and_then(|it| {
                    it.map(|it| aim(file, sections, &mut object.symbols, it)).transpose()
                })
                .map_err(|error| {
                    Error(format!("{} + {:#x}: {error}", atom.section, entry.offset))
                })?;
            atom.relocations.extend(converted);
        }
        atom.relocations.sort_by_key(|it| it.offset);
    }
    Ok(())
}

/// Even with `-mpcrel`, gcc's C++ thunks find the GOT and load their target from it. Aiming the
/// `lea` at the target itself, and blanking the load, needs no GOT.
fn simplify_thunks(entries: &mut Vec<Entry>, bytes: &mut [u8]) {
    const LOAD_A0_THROUGH_A0: [u8; 2] = [0x20, 0x68];
    const TWO_NOPS: [u8; 4] = [0x4E, 0x71, 0x4E, 0x71];
    entries.dedup_by(|load, lea| {
        let is_pair = (lea.kind, load.kind) == (elf::R_68K_GOT16, elf::R_68K_GOT16O)
            && load.offset - lea.offset == 4;
        let code = bytes.get_mut(lea.offset as usize + 2..).and_then(|it| it.first_chunk_mut());
        match code {
            Some(code) if is_pair && code.starts_with(&LOAD_A0_THROUGH_A0) => {
                *code = TWO_NOPS;
                *lea = Entry { offset: lea.offset, kind: elf::R_68K_PC16, ..*load };
                true
            }
            _ => false,
        }
    });
}

fn convert(file: &File, entry: &Entry, atom: &Atom) -> Result<Option<Relocation>> {
    use RelocationKind::*;
    let kind = match (file.machine, entry.kind) {
        (_, RelocationType(0)) | (Machine::Arm, elf::R_ARM_V4BX) => return Ok(None),
        (Machine::M68k, elf::R_68K_32)
        | (Machine::I386, elf::R_386_32)
        | (Machine::Arm, elf::R_ARM_ABS32 | elf::R_ARM_TARGET1) => Absolute32,
        (Machine::M68k, elf::R_68K_PC16 | elf::R_68K_PLT16) => M68kRelative16,
        (Machine::M68k, elf::R_68K_PC32 | elf::R_68K_PLT32) => M68kRelative32,
        (Machine::M68k, elf::R_68K_GOT16O) => M68kSlot16,
        (Machine::I386, elf::R_386_PC32 | elf::R_386_PLT32) => I386Relative32,
        (
            Machine::Arm,
            elf::R_ARM_PC24 | elf::R_ARM_PLT32 | elf::R_ARM_CALL | elf::R_ARM_JUMP24,
        ) => ArmBranch24,
        (Machine::Arm, elf::R_ARM_THM_PC22) => ThumbCall22,
        (machine, RelocationType(number)) => refuse!(
            "{machine} relocation {number} has no use on segue's platforms; \
             compile the object with segue's flags, and without -fpic"
        ),
    };
    let start = entry.offset as usize;
    let Some(field) = atom.bytes.get(start..start + kind.width() as usize) else {
        refuse!("the object is damaged: a relocation lies outside its section");
    };
    let stored = field.first_chunk().map_or(0, |it| i32::from_le_bytes(*it));
    let (in_place, bias) = match kind {
        Absolute32 => (stored, 0),
        I386Relative32 => (stored, 4),
        ArmBranch24 => (stored << 8 >> 6, 8),
        ThumbCall22 => ((stored << 21 >> 9) | ((stored >> 16 & 0x7FF) << 1), 4),
        M68kRelative16 | M68kRelative32 | M68kSlot16 => (0, 0),
    };
    let is_call = match kind {
        Absolute32 if atom.kind != AtomKind::Code => false,
        I386Relative32 | ArmBranch24 | ThumbCall22 => true,
        _ if file.machine == Machine::M68k => {
            is_68k_jump(&atom.bytes, start, kind) || file.only_called.contains(&entry.symbol)
        }
        _ => false,
    };
    Ok(Some(Relocation {
        offset: entry.offset,
        kind,
        usage: if is_call { Usage::Call } else { Usage::Address },
        symbol: entry.symbol,
        addend: entry.addend.unwrap_or(in_place).wrapping_add(bias),
    }))
}

/// Whether the field is a jump's operand, or is loaded into a scratch register for one.
fn is_68k_jump(bytes: &[u8], field: usize, kind: RelocationKind) -> bool {
    let word = |at: usize| bytes.get(at..)?.first_chunk().map(|it| u16::from_be_bytes(*it));
    let Some(opcode) = field.checked_sub(2).and_then(word) else { return false };
    let register = opcode >> 9 & 7;
    let jumps_through_it = word(field + kind.width() as usize)
        .is_some_and(|next| register < 2 && next & !0x40 == 0x4E90 | register);
    match (kind, opcode & 0xF1FF) {
        // lea d16(pc),An and movea.l d16(a5),An
        (RelocationKind::M68kRelative16, 0x41FA) | (RelocationKind::M68kSlot16, 0x206D) => {
            jumps_through_it
        }
        // jsr or jmp, or a branch
        (RelocationKind::M68kRelative16, _) => {
            opcode & !0x40 == 0x4EBA || opcode & 0xF0FF == 0x6000
        }
        (RelocationKind::Absolute32, _) => opcode & !0x40 == 0x4EB9,
        _ => false,
    }
}

/// Checks a relocation's symbol. Where that is a split section, the addend chooses the atom.
fn aim(
    file: &File,
    sections: &[SectionAtoms],
    symbols: &mut Vec<Symbol>,
    relocation: Relocation,
) -> Result<Relocation> {
    let index = SymbolIndex(relocation.symbol as usize);
    if index.0 == 0 && !symbols.is_empty() {
        return Ok(relocation);
    }
    let symbol = file.symbols.symbol(index)?;
    let known = &symbols[index.0];
    if (known.binding, known.definition) == (Binding::Local, Definition::Undefined) {
        refuse!("it refers to a section that is not loaded");
    }
    if symbol.st_type() != elf::STT_SECTION {
        return Ok(relocation);
    }
    let section = file.symbols.symbol_section(file.endian, symbol, index)?;
    let Some(section) = section.map(|it| &sections[it.0]).filter(|it| it.is_split()) else {
        return Ok(relocation);
    };
    let Some((atom, offset)) = section.locate(relocation.addend as u32) else {
        refuse!("the object is damaged: a reference lies outside its section of constants");
    };
    let definition = Definition::InAtom { atom, offset, thumb: false };
    symbols.push(Symbol { name: "".into(), binding: Binding::Local, definition });
    Ok(Relocation { symbol: symbols.len() as u32 - 1, addend: 0, ..relocation })
}
