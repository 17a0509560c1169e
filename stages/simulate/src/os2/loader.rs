//! The modules of a process: finding DLLs, binding imports, and unloading.
//!
//! Each entry of one of the OS's own DLLs is given an unmapped address, its gate.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use segue_formats::lx::{Entry, EntryPoint, PageBytes, module_flags};

use super::module::{Module, Reads, binding};
use crate::error_codes::*;
use crate::paging::Memory;
use crate::{Frame, Library};

/// Gates lie above all objects. The first is what the OS's calls into a module return to.
pub(super) const GATES: u32 = 0x2000_0000;
const GATE_SIZE: u32 = 16;
const MOST_GATES: usize = 1 << 16;
/// The longest chain of forwarders that the format allows.
const MOST_FORWARDERS: usize = 1024;

/// The program's handle. DLLs from files follow it, and the OS's own precede it.
pub(super) const PROGRAM: u32 = 0x100;

/// The DLLs that every OS/2 has. A program may import from them what it never calls.
const SYSTEM_LIBRARIES: &str = "DOSCALLS DOSCALL1 MSG NLS QUECALLS SESMGR NAMPIPES KBDCALLS \
    VIOCALLS MOUCALLS MONCALLS OS2CHAR PMWIN PMGPI PMGRE PMSHAPI PMCTLS PMDRAG PMMERGE PMPIC \
    PMSPL PMVIOP PMWP HELPMGR REXX REXXAPI";

/// OS/2's error code, the module at fault, and the cause.
pub(super) struct Refusal {
    pub(super) code: ErrorCode,
    pub(super) module: String,
    pub(super) cause: String,
}

type Result<T> = std::result::Result<T, Refusal>;

/// The name of one of the OS's DLLs, and an entry of it.
pub(super) type Gate = (&'static str, GateEntry);

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum GateEntry {
    Ordinal(u32),
    Name(String),
}

#[derive(Default)]
pub(super) struct Loader<'a> {
    libraries: FxHashMap<String, &'a Library>,
    /// By handle. A handle is never given twice.
    pub(super) modules: BTreeMap<u32, Module<'a>>,
    handles: FxHashMap<String, u32>,
    loaded_so_far: u32,
    /// By base address: the object's end, its module's handle, and its index.
    objects: BTreeMap<u32, (u32, u32, usize)>,
    gates: Vec<Gate>,
    gate_addresses: FxHashMap<Gate, u32>,
    pub(super) reads: Reads,
    /// Why the last page that failed did.
    pub(super) page_error: Option<String>,
}

pub(super) fn system_library(handle: u32) -> Option<&'static str> {
    SYSTEM_LIBRARIES.split_whitespace().nth(handle.checked_sub(1)? as usize)
}

impl<'a> Loader<'a> {
    pub(super) fn new(libraries: &'a [Library]) -> Self {
        let named = libraries.iter().map(|it| (it.file_name.to_ascii_uppercase(), it));
        let system = SYSTEM_LIBRARIES.split_whitespace().map(|it| format!("{it}.DLL"));
        Self { libraries: named.collect(), handles: system.zip(1..).collect(), ..Self::default() }
    }

    /// `file_name` is in capitals, here and below.
    pub(super) fn handle_of(&self, file_name: &str) -> Option<u32> {
        self.handles.get(file_name).copied()
    }

    /// Maps a module, without what it imports.
    pub(super) fn add(&mut self, mut module: Module<'a>, memory: &mut Memory) -> Result<u32> {
        if let Err(error) = module.place(memory) {
            module.extents().for_each(|(it, _)| memory.release(it.start, it.end - it.start));
            return Err(refusal(ERROR_NOT_ENOUGH_MEMORY, &module.file_name, error.to_string()));
        }
        let handle = PROGRAM + self.loaded_so_far;
        self.loaded_so_far += 1;
        self.objects
            .extend(module.extents().map(|(it, index)| (it.start, (it.end, handle, index))));
        self.handles.insert(module.file_name.clone(), handle);
        self.modules.insert(handle, module);
        Ok(handle)
    }

    /// Maps a DLL unless it is there. One that is found by its module's name must bear that name.
    pub(super) fn open(
        &mut self,
        file_name: &str,
        by_path: bool,
        memory: &mut Memory,
    ) -> Result<u32> {
        if let Some(handle) = self.handle_of(file_name) {
            return Ok(handle);
        }
        let refuse = |code, cause: String| refusal(code, file_name, cause);
        let missing =
            || refuse(ERROR_FILE_NOT_FOUND, "there is no such file beside the program".into());
        let library: &'a Library = self.libraries.get(file_name).ok_or_else(missing)?;
        let (file, map) = library
            .contents
            .as_ref()
            .map_err(|error| refuse(ERROR_FILE_NOT_FOUND, format!("it cannot be read: {error}")))?;
        let mut module = Module::read(file, module_flags::LIBRARY, map.as_ref(), &mut self.reads)
            .map_err(|error| refuse(ERROR_BAD_EXE_FORMAT, error.to_string()))?;
        if !by_path && !module.file_name.eq_ignore_ascii_case(file_name) {
            let cause =
                format!("its module's name requires that it be called {}", module.file_name);
            return Err(refuse(ERROR_INVALID_NAME, cause));
        }
        module.file_name = file_name.to_owned();
        self.add(module, memory)
    }

    /// Opens all that a module just added imports, directly or not, and binds the imports.
    pub(super) fn link(&mut self, first: u32, memory: &mut Memory) -> Result<()> {
        let mut handle = first;
        while let Some(module) = self.modules.get(&handle) {
            let mut needs = Vec::new();
            for name in module.executable.imported_modules.clone() {
                let name = String::from_utf8_lossy(name).to_ascii_uppercase();
                needs.push(self.open(&format!("{name}.DLL"), false, memory)?);
            }
            self.modules.entry(handle).and_modify(|it| it.needs = needs);
            handle += 1;
        }
        for handle in first..handle {
            let module = &self.modules[&handle];
            let fixups = module.executable.pages.iter().flat_map(|page| &page.fixups);
            let wanted: Vec<_> = fixups.filter_map(|it| binding(it.target)).collect();
            let (needs, mut bound) = (module.needs.clone(), FxHashMap::default());
            for (number, entry) in wanted {
                if let std::collections::hash_map::Entry::Vacant(slot) =
                    bound.entry((number, entry))
                {
                    let from = number.checked_sub(1).map_or(handle, |it| needs[usize::from(it)]);
                    slot.insert(self.find_entry(from, entry, from == handle)?);
                }
            }
            self.modules.entry(handle).and_modify(|it| it.bound = bound);
        }
        Ok(())
    }

    /// An entry's address. Only the module itself may use one that is not exported.
    pub(super) fn find_entry(
        &mut self,
        mut handle: u32,
        entry: Entry,
        is_own: bool,
    ) -> Result<u32> {
        let mut forwarded: Option<Entry<'a>> = None;
        for _ in 0..=MOST_FORWARDERS {
            let entry = forwarded.unwrap_or(entry);
            let Some(module) = self.modules.get_mut(&handle) else {
                return self.gate_address(system_library(handle).unwrap_or_default(), entry);
            };
            let ordinal = match entry {
                Entry::Ordinal(ordinal) => u16::try_from(ordinal).ok(),
                Entry::Name(name) => module.ordinal_of(name, &mut self.reads),
            };
            let found = ordinal.and_then(|it| module.executable.entries.get(&it));
            match found.filter(|it| is_own || it.is_exported()) {
                Some(&EntryPoint::Forwarder { module: number, entry }) => {
                    let Some(&next) = module.needs.get(usize::from(number) - 1) else { break };
                    (handle, forwarded) = (next, Some(entry));
                }
                Some(
                    &(EntryPoint::Offset32 { location, .. }
                    | EntryPoint::Offset16 { location, .. }
                    | EntryPoint::CallGate { location, .. }),
                ) => return Ok(module.address_of(location)),
                None => {
                    let (code, what) = match entry {
                        Entry::Ordinal(it) => (ERROR_INVALID_ORDINAL, format!("ordinal {it}")),
                        Entry::Name(it) => {
                            (ERROR_PROC_NOT_FOUND, format!("`{}`", it.escape_ascii()))
                        }
                    };
                    return Err(refusal(
                        code,
                        &module.file_name,
                        format!("it does not export {what}"),
                    ));
                }
            }
        }
        let name = self.modules.get(&handle).map_or("a DLL", |it| &it.file_name);
        Err(refusal(ERROR_BAD_EXE_FORMAT, name, "its forwarders lead in a circle".into()))
    }

    fn gate_address(&mut self, library: &'static str, entry: Entry) -> Result<u32> {
        if self.gates.len() == MOST_GATES {
            let cause = format!("more than {MOST_GATES} of the OS's entries are imported");
            return Err(refusal(ERROR_NOT_ENOUGH_MEMORY, library, cause));
        }
        let entry = match entry {
            Entry::Ordinal(ordinal) => GateEntry::Ordinal(ordinal),
            Entry::Name(name) => GateEntry::Name(name.escape_ascii().to_string()),
        };
        Ok(*self.gate_addresses.entry((library, entry)).or_insert_with_key(|gate| {
            self.gates.push(gate.clone());
            GATES + self.gates.len() as u32 * GATE_SIZE
        }))
    }

    pub(super) fn gate(&self, address: u32) -> Option<&Gate> {
        let offset = address.checked_sub(GATES + GATE_SIZE)?;
        self.gates.get((offset / GATE_SIZE) as usize).filter(|_| offset.is_multiple_of(GATE_SIZE))
    }

    /// The modules that `roots` need, themselves included, each after those that it imports.
    pub(super) fn needed_by(&self, roots: impl IntoIterator<Item = u32>) -> Vec<u32> {
        let (mut order, mut seen) = (Vec::new(), BTreeSet::new());
        let mut path: Vec<_> = roots.into_iter().map(|it| (it, false)).collect();
        while let Some((handle, is_done)) = path.pop() {
            if is_done {
                order.push(handle);
            } else if let Some(module) = self.modules.get(&handle).filter(|_| seen.insert(handle)) {
                path.push((handle, true));
                path.extend(module.needs.iter().rev().map(|&it| (it, false)));
            }
        }
        order
    }

    pub(super) fn remove(&mut self, handle: u32, memory: &mut Memory) {
        let Some(module) = self.modules.remove(&handle) else { return };
        self.handles.remove(&module.file_name);
        for (extent, _) in module.extents() {
            self.objects.remove(&extent.start);
            memory.release(extent.start, extent.end - extent.start);
        }
    }

    /// The handle of the module whose object covers an address, and the object's index.
    pub(super) fn object_at(&self, address: u32) -> Option<(u32, usize)> {
        let (_, &(end, handle, index)) = self.objects.range(..=address).next_back()?;
        (address < end).then_some((handle, index))
    }

    /// Returns how many bytes that read.
    pub(super) fn load_page(&mut self, address: u32, bytes: &mut PageBytes) -> Option<u32> {
        let (handle, object) = self.object_at(address)?;
        let (module, before) = (&self.modules[&handle], self.reads.bytes);
        match module.load_page(object, address, &mut self.reads) {
            Ok(page) => *bytes = page,
            Err(error) => {
                self.page_error = Some(format!("in {}, {error}", module.file_name));
                return None;
            }
        }
        Some((self.reads.bytes - before) as u32)
    }

    pub(super) fn frame(&self, address: u32) -> Frame {
        let Some((handle, index)) = self.object_at(address) else { return Frame::unknown(address) };
        let module = &self.modules[&handle];
        let noun = match module.is_library() {
            true => format!("{} object", module.file_name),
            false => "object".to_owned(),
        };
        Frame::in_segment(
            address,
            &noun,
            index as u32 + 1,
            address - module.bases[index],
            module.map,
        )
    }
}

fn refusal(code: ErrorCode, module: &str, cause: String) -> Refusal {
    Refusal { code, module: module.to_owned(), cause }
}
