//! Relocatable ELF objects, as gcc and clang write them for the 68k, i386 and ARM.
//!
//! Each allocated section becomes an atom, except that a section of mergeable strings or
//! numbers becomes an atom for each, and unwinding tables are dropped. Two conventions come from
//! segue's gcc plugin: `.segue.called` lists functions whose address is never taken,
//! `.segue.static` global symbols that are really local, and `.segue.pascal` `pascal` functions.

mod directives;
mod names;
mod os2;
mod relocations;
mod sections;
mod wince;

use std::collections::{HashMap, HashSet};

use bstr::ByteSlice;
use object::elf::{self, FileHeader32, Sym32};
use object::read::elf::{FileHeader, SectionHeader, SectionTable, Sym, SymbolTable};
use object::{Endianness, SymbolIndex};
use segue_model::linkage::ExportRule;
use segue_model::object::{Binding, Definition, Object, Symbol};
use segue_model::{Machine, Origin};

use crate::{Error, Result, refuse};
pub use directives::with_directives;
use sections::SectionAtoms;
pub(crate) use sections::{DEFAULT_PRIORITY, checked_size};

type Header = FileHeader32<Endianness>;

struct File<'a> {
    bytes: &'a [u8],
    endian: Endianness,
    machine: Machine,
    sections: SectionTable<'a, Header>,
    symbols: SymbolTable<'a, Header>,
    names: names::Names<'a>,
    /// The symbols that the file calls and never points at, as far as the plugin has said.
    only_called: HashSet<u32>,
    /// The static functions that the plugin made global.
    statics: HashSet<&'a [u8]>,
    /// See [`Object::pascal`].
    pascal: Option<HashSet<&'a [u8]>>,
}

impl From<object::Error> for Error {
    fn from(error: object::Error) -> Self {
        Self(format!("the object is cut short or damaged: {error}"))
    }
}

pub fn read(bytes: &[u8]) -> Result<Object> {
    let file = File::parse(bytes)?;
    let mut object = Object::new(file.machine);
    object.pascal = file.pascal.as_ref().map(|names| {
        let names = names.iter().filter(|it| !it.is_empty());
        names.map(|it| String::from_utf8_lossy(it).into()).collect()
    });
    let sections = sections::read(&file, &mut object)?;
    let directives = directives::text(&file)?;
    let is_ibm_c = file.machine == Machine::I386 && directives.starts_with(os2::IBM_C);
    object.symbols.reserve(file.symbols.len());
    for (index, symbol) in file.symbols.enumerate() {
        let mut read = file.symbol(index, symbol, &sections)?;
        if file.machine == Machine::Arm {
            wince::adapt(&mut read);
        }
        if (file.machine == Machine::Arm || is_ibm_c)
            && symbol.st_visibility() == elf::STV_PROTECTED
        {
            export(&read, &mut object);
        }
        object.symbols.push(read);
    }
    relocations::read(&file, &sections, &mut object)?;
    if file.machine == Machine::Arm {
        // Sources for Windows CE speak to the linker as they would through a COFF object.
        crate::coff::list_initializers(&mut object);
        crate::coff::obey(directives, &mut object)?;
    } else if is_ibm_c {
        os2::obey(directives, &mut object)?;
    }
    Ok(object)
}

/// `dllexport` and `_Export` reach an ELF object as protected visibility.
fn export(symbol: &Symbol, object: &mut Object) {
    // A client has its own copy of an inline function.
    let is_fixed = match symbol.definition {
        Definition::InAtom { atom, .. } => object.atoms[atom as usize].group.is_none(),
        other => matches!(other, Definition::Common { .. }),
    };
    if is_fixed && symbol.binding != Binding::Local {
        object.exports.push(ExportRule {
            name: symbol.name.to_string(),
            from: None,
            ordinal: None,
            resident: false,
            nameless: false,
            origin: Origin::file(""),
        });
    }
}

impl<'a> File<'a> {
    fn parse(bytes: &'a [u8]) -> Result<Self> {
        if bytes.get(4) == Some(&2) {
            refuse!("it is a 64-bit object; compile it for the target's processor");
        }
        let header = Header::parse(bytes)?;
        let endian = header.endian()?;
        if header.e_type(endian) != elf::ET_REL {
            refuse!("it is a linked program or shared library; name objects made with -c");
        }
        let machine = match (header.e_machine(endian), endian) {
            (elf::EM_68K, Endianness::Big) => Machine::M68k,
            (elf::EM_386, Endianness::Little) => Machine::I386,
            (elf::EM_ARM, Endianness::Little) => Machine::Arm,
            _ => refuse!("it is for none of the 68k, the i386 and the little-endian ARM"),
        };
        let sections = header.sections(endian, bytes)?;
        let symbols = sections.symbols(endian, bytes, elf::SHT_SYMTAB)?;
        let names = names::read(bytes, endian, &sections, &symbols)?;
        let (only_called, statics, pascal) = Default::default();
        let mut file =
            Self { bytes, endian, machine, sections, symbols, names, only_called, statics, pascal };
        let list = |section| -> Result<Option<HashSet<_>>> {
            Ok(file.section_called(section)?.map(|it| it.split(|&byte| byte == 0).collect()))
        };
        let (called, statics) = (list(b".segue.called")?, list(b".segue.static")?);
        file.pascal = list(b".segue.pascal")?.or(called.as_ref().map(|_| HashSet::new()));
        file.statics = statics.unwrap_or_default();
        if let Some(called) = called {
            file.only_called = file.symbols_of(&called);
        }
        Ok(file)
    }

    fn section_called(&self, name: &[u8]) -> Result<Option<&'a [u8]>> {
        let found = self.sections.iter().zip(&self.names.sections).find(|it| *it.1 == name);
        Ok(found.map(|it| it.0.data(self.endian, self.bytes)).transpose()?)
    }

    /// A static function is reached through its section's symbol, which therefore counts if all
    /// the section's functions do.
    fn symbols_of(&self, functions: &HashSet<&[u8]>) -> HashSet<u32> {
        let is_listed = |symbol: &Sym32<Endianness>| {
            let name = self.symbols.symbol_name(self.endian, symbol);
            name.is_ok_and(|it| !it.is_empty() && functions.contains(it))
        };
        let mut sections = HashMap::new();
        for symbol in self.symbols.iter().filter(|it| it.st_type() == elf::STT_FUNC) {
            *sections.entry(symbol.st_shndx(self.endian)).or_insert(true) &= is_listed(symbol);
        }
        let counts = |symbol: &Sym32<Endianness>| match symbol.st_type() {
            elf::STT_SECTION => sections.get(&symbol.st_shndx(self.endian)) == Some(&true),
            _ => is_listed(symbol),
        };
        (0..).zip(self.symbols.iter()).filter(|it| counts(it.1)).map(|it| it.0).collect()
    }

    fn symbol(
        &self,
        index: SymbolIndex,
        symbol: &Sym32<Endianness>,
        sections: &[SectionAtoms],
    ) -> Result<Symbol> {
        let name = self.names.symbols[index.0].to_str_lossy();
        if name == "__gnu_lto_slim" {
            refuse!("it holds no machine code; compile it without -flto");
        }
        let value = symbol.st_value(self.endian);
        let definition = if symbol.is_common(self.endian) {
            let size = sections::checked_size(symbol.st_size(self.endian), &name)?;
            Definition::Common { size, alignment: sections::checked_alignment(value, &name)? }
        } else if symbol.is_absolute(self.endian) || index.0 == 0 {
            Definition::Absolute(value)
        } else if let Some(section) = self.symbols.symbol_section(self.endian, symbol, index)? {
            let Some(section) = sections.get(section.0) else {
                refuse!("the symbol {name} is in a section that does not exist");
            };
            let is_function = symbol.st_type() == elf::STT_FUNC;
            let thumb = self.machine == Machine::Arm && is_function && value & 1 == 1;
            match section.locate(value - u32::from(thumb)) {
                Some((atom, offset)) => Definition::InAtom { atom, offset, thumb },
                None if section.is_dropped() => Definition::Undefined,
                None => refuse!("the symbol {name} lies outside its section"),
            }
        } else {
            Definition::Undefined
        };
        let is_static = self.statics.contains(name.as_bytes());
        let binding = match symbol.st_bind() {
            elf::STB_LOCAL => Binding::Local,
            elf::STB_WEAK | elf::STB_GNU_UNIQUE => Binding::Weak,
            _ if is_static => Binding::Local,
            _ => Binding::Global,
        };
        // Assemblers' own labels, and ARM's marks of code and data, name nothing.
        let is_label =
            binding == Binding::Local && (name.starts_with(".L") || name.starts_with('$'));
        let is_nameless = is_label || symbol.st_type() == elf::STT_FILE;
        Ok(Symbol { name: if is_nameless { "" } else { &*name }.into(), binding, definition })
    }
}
