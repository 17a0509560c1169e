//! Places an EXE and its DLLs in the process, relocates them and binds their imports.
//!
//! The EXE lies at its base, and its stack and heap follow. DLLs are placed from the top of the
//! 32 MiB down, on multiples of 64 KiB, whatever base they ask for.

use std::collections::BTreeMap;
use std::ops::Range;

use segue_formats::pe::{self, Image, file_flags, section_flags};
use segue_formats::refuse;
use segue_model::gc_use::{Collector, Location};
use segue_model::map::Map;
use segue_model::object::ImportEntry;

use super::system::{self, module_key};
use super::{Process, device};
use crate::error_codes::*;
use crate::paging::{EXECUTE, Fill, PAGE, READ, WRITE};

const MOST_FORWARDERS: usize = 16;

pub(super) struct Module<'a> {
    pub(super) file_name: &'a str,
    pub(super) image: Image<'a>,
    pub(super) map: Option<&'a Map>,
    by_name: BTreeMap<String, u32>,
    by_ordinal: BTreeMap<u16, u32>,
    /// The bases of the DLLs that it needs.
    pub(super) needs: Vec<u32>,
    /// Calls of `LoadLibraryW` that no `FreeLibrary` has answered.
    pub(super) opens: u32,
    pub(super) is_started: bool,
}

/// Why a module was not loaded.
pub(super) struct Refusal {
    /// For `GetLastError`.
    pub(super) code: ErrorCode,
    pub(super) cause: String,
}

impl From<segue_formats::Error> for Refusal {
    fn from(error: segue_formats::Error) -> Self {
        Self { code: ERROR_BAD_EXE_FORMAT, cause: error.to_string() }
    }
}

/// The part of an EXE's stack that it may use. The heap starts at its end.
pub(super) fn stack_of(image: &Image) -> segue_formats::Result<Range<u32>> {
    let base = image.base;
    if base < pe::EXE_BASE || !base.is_multiple_of(pe::REGION_SIZE) {
        refuse!("its base {base:#x} is no multiple of 64 KiB above 0");
    }
    let regions = |size: u32| u64::from(size).next_multiple_of(pe::REGION_SIZE.into());
    let image_end = u64::from(base) + regions(image.size());
    let stack_end = image_end + regions(image.stack_reserve.max(1));
    if stack_end > pe::PROCESS_SIZE.into() {
        refuse!("its sections and stack do not fit in the 32 MiB of a process");
    }
    Ok(image_end as u32 + pe::STACK_GUARD..stack_end as u32)
}

impl<'a> Process<'a> {
    /// Loads a DLL and those that it needs, if they are not there yet. Gives its handle.
    pub(super) fn load_dll(&mut self, name: &str) -> Result<u32, Refusal> {
        let key = module_key(name);
        if let Some(base) = self.base_of(&key) {
            return Ok(base);
        }
        let Some(library) = self.libraries.iter().find(|it| module_key(&it.file_name) == key)
        else {
            let cause = format!("it needs {name}, which is not beside it");
            return system::handle_of(&key).ok_or(Refusal { code: ERROR_MOD_NOT_FOUND, cause });
        };
        let mut load = || {
            let unreadable =
                |cause: &String| Refusal { code: ERROR_MOD_NOT_FOUND, cause: cause.clone() };
            let (bytes, map) = library.contents.as_ref().map_err(unreadable)?;
            let image = Image::read(bytes)?;
            device::check(self.device, &image, true)?;
            let base = self.place(&image)?;
            self.load(&library.file_name, image, map.as_ref(), base).map(|()| base)
        };
        load().map_err(|it| Refusal { cause: format!("{}: {}", library.file_name, it.cause), ..it })
    }

    pub(super) fn base_of(&self, key: &str) -> Option<u32> {
        self.modules.iter().find(|it| module_key(it.1.file_name) == key).map(|it| *it.0)
    }

    fn place(&self, image: &Image) -> Result<u32, Refusal> {
        let mut bases = (self.heap.mapped_end.div_ceil(pe::REGION_SIZE)
            ..pe::PROCESS_SIZE / pe::REGION_SIZE)
            .rev()
            .map(|region| region * pe::REGION_SIZE)
            .filter(|&base| {
                image.size() <= pe::PROCESS_SIZE - base && self.memory.is_free(base, image.size())
            });
        if image.flags & file_flags::RELOCATIONS_STRIPPED != 0 {
            let cause =
                format!("it has no base relocations, and its base {:#x} is not free", image.base);
            return bases
                .find(|&it| it == image.base)
                .ok_or(Refusal { code: ERROR_BAD_EXE_FORMAT, cause });
        }
        let cause = "it does not fit in what is left of the 32 MiB of a process".to_owned();
        bases.next().ok_or(Refusal { code: ERROR_OUTOFMEMORY, cause })
    }

    /// After a refusal, the module may be left in `modules`, needed by none.
    pub(super) fn load(
        &mut self,
        file_name: &'a str,
        image: Image<'a>,
        map: Option<&'a Map>,
        base: u32,
    ) -> Result<(), Refusal> {
        let (imports, exports) = (checked_imports(&image)?, image.exports()?.entries);
        let fields = if base == image.base { Vec::new() } else { image.base_relocations()? };
        self.pages.add(&image, base);
        for field in fields {
            self.pages.change(base + field, |it| it.wrapping_sub(image.base).wrapping_add(base));
        }
        self.memory.reserve(base, image.size());
        let mut resident = Vec::new();
        for &pe::Section { address, size, flags, .. } in &image.sections {
            let granted = |flag, permission| if flags & flag != 0 { permission } else { 0 };
            let permissions = granted(section_flags::READ, READ)
                | granted(section_flags::WRITE, WRITE)
                | granted(section_flags::EXECUTE, EXECUTE);
            let is_paged = flags & section_flags::NOT_PAGED == 0;
            let fill = if is_paged { Fill::File } else { Fill::Resident };
            self.memory.commit(base + address, size, permissions, fill);
            if !is_paged && permissions != 0 {
                resident.push((base + address..base + address + size, permissions));
            }
        }
        if let Some(Collector { statistics, collect }) = map.and_then(Collector::in_map) {
            let place = |it: Location| it.address.wrapping_sub(image.base).wrapping_add(base);
            self.cpu.gc.watch(base, place(statistics), Some(place(collect)));
        }
        let module = Module {
            file_name,
            image,
            map,
            by_ordinal: exports.iter().map(|it| (it.ordinal, it.address)).collect(),
            by_name: exports.into_iter().filter_map(|it| Some((it.name?, it.address))).collect(),
            needs: Vec::new(),
            opens: 0,
            is_started: false,
        };
        // Before its imports, which may lead back to it.
        self.modules.insert(base, module);
        for pe::ImportedModule { name, address_table, entries } in imports {
            let dll = self.load_for(base, &name)?;
            for (entry, slot) in entries.into_iter().zip((base + address_table..).step_by(4)) {
                let address = self.export_of(dll, name.clone(), entry)?;
                self.pages.change(slot, |_| address);
            }
        }
        for (addresses, access) in resident {
            for page in addresses.step_by(PAGE as usize) {
                let exhausted = |it: crate::paging::Violation| Refusal {
                    code: ERROR_OUTOFMEMORY,
                    cause: it.to_string(),
                };
                self.memory.load::<1>(page, access).map_err(exhausted)?;
            }
        }
        Ok(())
    }

    fn load_for(&mut self, user: u32, name: &str) -> Result<u32, Refusal> {
        let dll = self.load_dll(name)?;
        let needs = &mut self.module_mut(user).needs;
        if system::name_of(dll).is_none() && !needs.contains(&dll) {
            needs.push(dll);
        }
        Ok(dll)
    }

    /// The address of an export of the DLL that has this handle and name.
    pub(super) fn export_of(
        &mut self,
        mut dll: u32,
        mut name: String,
        mut entry: ImportEntry,
    ) -> Result<u32, Refusal> {
        for _ in 0..MOST_FORWARDERS {
            let Some(module) = self.modules.get(&dll) else {
                return Ok(self.system.address_of(&name, &entry));
            };
            let found = match &entry {
                ImportEntry::Name(name) => module.by_name.get(name),
                ImportEntry::Ordinal(ordinal) => module.by_ordinal.get(ordinal),
            };
            let Some(&address) = found else { break };
            let directory = module.image.directories.exports;
            if address.wrapping_sub(directory.address) >= directory.size {
                return Ok(dll.wrapping_add(address));
            }
            // A forwarder: `DLL.name` or `DLL.#ordinal`.
            let text =
                module.image.bytes_at(address).split(|&it| it == 0).next().unwrap_or_default();
            let text = String::from_utf8_lossy(text).into_owned();
            let Some((other, export)) = text.rsplit_once('.') else { break };
            let ordinal = export.strip_prefix('#').and_then(|it| it.parse().ok());
            entry =
                ordinal.map_or_else(|| ImportEntry::Name(export.to_owned()), ImportEntry::Ordinal);
            name = format!("{other}.dll");
            dll = self.load_for(dll, &name)?;
        }
        let cause = match entry {
            ImportEntry::Name(export) => format!("{name} does not export `{export}`"),
            ImportEntry::Ordinal(ordinal) => format!("{name} does not export ordinal {ordinal}"),
        };
        Err(Refusal { code: ERROR_PROC_NOT_FOUND, cause })
    }

    pub(super) fn unload(&mut self, base: u32) {
        if let Some(module) = self.modules.remove(&base) {
            let size = module.image.size();
            self.memory.release(base, size);
            self.pages.remove(base, size);
            self.code.forget(base, size);
            self.cpu.gc.forget(base);
        }
    }

    pub(super) fn module_mut(&mut self, base: u32) -> &mut Module<'a> {
        self.modules.get_mut(&base).expect("the module is loaded")
    }

    /// Where the heap must end: at the lowest DLL.
    pub(super) fn heap_ceiling(&self) -> u32 {
        self.modules.range(self.stack.end..).next().map_or(pe::PROCESS_SIZE, |it| *it.0)
    }
}

fn checked_imports(image: &Image) -> segue_formats::Result<Vec<pe::ImportedModule>> {
    let imports = image.imports()?;
    for pe::ImportedModule { name, address_table, entries } in &imports {
        let end = u64::from(*address_table) + 4 * entries.len() as u64;
        let holds_table = |it: &pe::Section| {
            it.address <= *address_table && end <= u64::from(it.address + it.size)
        };
        if address_table % 4 != 0 || !image.sections.iter().any(holds_table) {
            refuse!("the address table of {name} is unaligned, or in no section");
        }
    }
    Ok(imports)
}
