//! The life of DLLs: their entry points, and COREDLL's calls that load and free them.

use std::collections::BTreeSet;

use segue_model::object::ImportEntry;

use super::files::{self, MAX_PATH};
use super::system::{self, module_key};
use super::{Halt, Process};
use crate::error_codes::*;

const DLL_PROCESS_DETACH: u32 = 0;
const DLL_PROCESS_ATTACH: u32 = 1;
const MOST_NESTED_ENTRIES: usize = 64;
const LONGEST_EXPORT: u32 = 1024;

impl Process<'_> {
    /// Starts the DLLs that a module needs, then the module if it is one. Gives the name of a
    /// DLL that declines.
    pub(super) fn attach(&mut self, base: u32, is_implicit: bool) -> Result<Option<String>, Halt> {
        let Some(module) = self.modules.get_mut(&base).filter(|it| !it.is_started) else {
            return Ok(None);
        };
        module.is_started = true;
        let (name, needs) = (module.file_name, module.needs.clone());
        for dll in needs {
            if let Some(declining) = self.attach(dll, is_implicit)? {
                return Ok(Some(declining));
            }
        }
        if base != self.exe && self.modules.contains_key(&base) {
            if self.notify(base, DLL_PROCESS_ATTACH, is_implicit)? == 0 {
                return Ok(Some(name.to_owned()));
            }
            self.attached.push(base);
        }
        Ok(None)
    }

    /// Tells the DLLs that the process ends, the last to start first.
    pub(super) fn detach_all(&mut self) -> Result<(), Halt> {
        while let Some(base) = self.attached.pop() {
            self.notify(base, DLL_PROCESS_DETACH, true)?;
        }
        Ok(())
    }

    /// Calls a DLL's entry point, if it has one.
    fn notify(&mut self, base: u32, reason: u32, is_implicit: bool) -> Result<u32, Halt> {
        let entry = self.modules[&base].image.entry;
        if entry == 0 {
            return Ok(1);
        }
        if self.notified.len() == MOST_NESTED_ENTRIES {
            let cause = format!("entry points of DLLs are nested {MOST_NESTED_ENTRIES} deep");
            return Err(Halt::Misuse(cause));
        }
        self.notified.push(base);
        let result = self.call(base.wrapping_add(entry), &[base, reason, is_implicit.into()])?;
        self.notified.pop();
        Ok(result)
    }

    /// The modules that the program holds, or that run, and all that those need.
    fn in_use(&self) -> BTreeSet<u32> {
        let open = self.modules.iter().filter(|it| it.1.opens > 0).map(|it| *it.0);
        let mut pending: Vec<_> = open.chain([self.exe]).chain(self.notified.clone()).collect();
        let mut used = BTreeSet::new();
        while let Some(base) = pending.pop() {
            if used.insert(base) {
                pending.extend(self.modules.get(&base).into_iter().flat_map(|it| &it.needs));
            }
        }
        used
    }

    fn unload_unused(&mut self) -> Result<(), Halt> {
        loop {
            let used = self.in_use();
            let Some(last) = self.attached.iter().rposition(|it| !used.contains(it)) else {
                let unused: Vec<_> =
                    self.modules.keys().copied().filter(|it| !used.contains(it)).collect();
                unused.into_iter().for_each(|base| self.unload(base));
                return Ok(());
            };
            let base = self.attached.remove(last);
            self.notify(base, DLL_PROCESS_DETACH, false)?;
        }
    }
}

pub(super) fn load_library(process: &mut Process) -> Result<u32, Halt> {
    let [path] = process.arguments()?;
    let path = process.wide_text(path, MAX_PATH)?;
    if !files::may_name_a_dll(&path) {
        return process.fail(ERROR_MOD_NOT_FOUND, 0);
    }
    let error = match process.load_dll(&path) {
        Ok(handle) if system::name_of(handle).is_some() => return Ok(handle),
        Ok(base) => {
            process.module_mut(base).opens += 1;
            if process.attach(base, false)?.is_none() {
                return Ok(base);
            }
            process.modules.entry(base).and_modify(|it| it.opens = it.opens.saturating_sub(1));
            ERROR_DLL_INIT_FAILED
        }
        Err(refusal) => refusal.code,
    };
    process.unload_unused()?;
    process.fail(error, 0)
}

pub(super) fn free_library(process: &mut Process) -> Result<u32, Halt> {
    let [handle] = process.arguments()?;
    match process.modules.get_mut(&handle) {
        Some(module) if module.opens > 0 => module.opens -= 1,
        Some(module) => {
            let name = module.file_name;
            return Err(Halt::Misuse(format!("FreeLibrary of {name} without a LoadLibraryW")));
        }
        None if system::name_of(handle).is_some() => {}
        None => return process.fail(ERROR_INVALID_HANDLE, 0),
    }
    process.unload_unused()?;
    Ok(1)
}

pub(super) fn get_module_handle(process: &mut Process) -> Result<u32, Halt> {
    let key = match process.arguments()? {
        [0] => return Ok(process.exe),
        [name] => module_key(&process.wide_text(name, MAX_PATH)?),
    };
    let handle = process.base_of(&key).or_else(|| system::handle_of(&key));
    handle.map_or_else(|| process.fail(ERROR_MOD_NOT_FOUND, 0), Ok)
}

pub(super) fn get_proc_address<const WIDE: bool>(process: &mut Process) -> Result<u32, Halt> {
    let [handle, name] = process.arguments()?;
    let entry = match u16::try_from(name) {
        Ok(ordinal) => ImportEntry::Ordinal(ordinal),
        Err(_) if WIDE => ImportEntry::Name(process.wide_text(name, LONGEST_EXPORT)?),
        Err(_) => {
            let bytes = process.memory.read_c_string(name, LONGEST_EXPORT)?;
            ImportEntry::Name(String::from_utf8_lossy(&bytes).into_owned())
        }
    };
    if let Some(dll) = system::name_of(handle) {
        // Programs ask in order to learn what the device has, and this one has only the models.
        let address = process.system.address_of_model(dll, &entry);
        return address.map_or_else(|| process.fail(ERROR_PROC_NOT_FOUND, 0), Ok);
    }
    let Some(name) = process.modules.get(&handle).map(|it| it.file_name.to_owned()) else {
        return process.fail(ERROR_INVALID_HANDLE, 0);
    };
    let address = process.export_of(handle, name, entry);
    // A forwarder may have loaded another.
    for dll in process.modules[&handle].needs.clone() {
        process.attach(dll, false)?;
    }
    process.unload_unused()?;
    address.or_else(|refusal| process.fail(refusal.code, 0))
}
