//! The life of a DLL, and the DOSCALLS for modules and their resources.

use segue_formats::lx::{Entry, Resource};
use segue_model::gc_use::{Collector, Location};

use super::Process;
use super::doscalls::{Arguments, Done, Ending};
use super::loader::{GATES, PROGRAM, Refusal, system_library};
use crate::error_codes::*;

const LONGEST_NAME: u32 = 260;
/// What mapping or unmapping modules costs, in instructions, besides one for each byte of tables.
const COST_OF_A_CHANGE: u64 = 100_000;

impl Process<'_, '_> {
    /// Calls the entry point of each DLL that a module needs and that has not had the call.
    pub(super) fn initialise(&mut self, root: u32) -> Result<Result<(), Refusal>, Ending> {
        let order = self.loader.borrow().needed_by([root]);
        for handle in order.into_iter().filter(|&it| it != PROGRAM) {
            if self.initialised.contains(&handle) {
                continue;
            }
            self.initialised.push(handle);
            self.watch_collector(handle);
            if self.enter_library(handle, 0)? == Some(0) {
                self.initialised.retain(|&it| it != handle);
                let name = self.loader.borrow().modules.get(&handle).map(|it| it.file_name.clone());
                let cause = "its initialisation returned 0".to_owned();
                let module = name.unwrap_or_default();
                return Ok(Err(Refusal { code: ERROR_INIT_ROUTINE_FAILED, module, cause }));
            }
        }
        Ok(Ok(()))
    }

    pub(super) fn watch_collector(&mut self, handle: u32) -> Option<()> {
        let loader = self.loader.borrow();
        let module = loader.modules.get(&handle)?;
        let Collector { statistics, collect } = Collector::in_map(module.map?)?;
        let place = |it: Location| {
            let base = module.bases.get(it.segment.checked_sub(1)? as usize)?;
            Some(base.wrapping_add(it.offset))
        };
        self.machine.cpu.gc.watch(handle, place(statistics)?, place(collect));
        Some(())
    }

    /// Tells a DLL of its end, if it has been initialised.
    pub(super) fn terminate(&mut self, handle: u32) -> Done {
        if let Some(place) = self.initialised.iter().position(|&it| it == handle) {
            self.initialised.remove(place);
            self.enter_library(handle, 1)?;
        }
        Ok(())
    }

    /// `None` if the DLL has no entry point.
    fn enter_library(&mut self, handle: u32, reason: u32) -> Result<Option<u32>, Ending> {
        let entry = self.loader.borrow().modules.get(&handle).and_then(|module| {
            Some(module.executable.entry)
                .filter(|it| it.object != 0)
                .map(|it| module.address_of(it))
        });
        entry.map(|entry| self.call_program(entry, &[GATES, handle, reason])).transpose()
    }

    /// Ends and unmaps the DLLs that neither the program nor a loaded DLL needs.
    fn unload_unused(&mut self) -> Done {
        let unused = |process: &Self| {
            let loader = process.loader.borrow();
            let roots = process.loads.iter().filter(|it| *it.1 > 0).map(|it| *it.0);
            let needed =
                loader.needed_by(roots.chain(process.entered.iter().copied()).chain([PROGRAM]));
            loader.modules.keys().copied().filter(|it| !needed.contains(it)).collect::<Vec<_>>()
        };
        let ending = unused(self);
        for handle in self.initialised.clone().into_iter().rev().filter(|it| ending.contains(it)) {
            self.terminate(handle)?;
        }
        // A DLL's termination may have loaded or freed others.
        let gone = unused(self);
        for &handle in &gone {
            self.loader.borrow_mut().remove(handle, &mut self.machine.cpu.memory);
            self.machine.cpu.gc.forget(handle);
        }
        if !gone.is_empty() {
            self.machine.forget_code();
            self.system.work += COST_OF_A_CHANGE;
        }
        Ok(())
    }

    /// The file that a module's name or a path stands for, and whether it was a path.
    fn file_name_at(&mut self, address: u32) -> Result<(String, bool), Ending> {
        let name = self.machine.cpu.memory.read_c_string(address, LONGEST_NAME)?;
        let name = String::from_utf8_lossy(&name).to_ascii_uppercase().replace('/', "\\");
        let own = name.strip_prefix("C:\\").or(name.strip_prefix(".\\")).unwrap_or(&name);
        let file = if own.contains('.') { own.to_owned() } else { format!("{own}.DLL") };
        Ok((file, own != name))
    }

    fn check_handle(&self, handle: u32) -> Result<(), ErrorCode> {
        let exists = self.loader.borrow().modules.contains_key(&handle);
        (exists || system_library(handle).is_some()).then_some(()).ok_or(ERROR_INVALID_HANDLE)
    }

    /// A resource's address and size. Like the OS, this relies on the table's order.
    fn resource(&self, [handle, kind, id, ..]: Arguments) -> Result<(u32, u32), Ending> {
        let (loader, handle) = (self.loader.borrow(), if handle == 0 { PROGRAM } else { handle });
        let module = loader.modules.get(&handle).ok_or(ERROR_INVALID_HANDLE)?;
        let resources = &module.executable.resources;
        let found =
            resources.binary_search_by_key(&(kind, id), |it| (it.kind.into(), it.id.into()));
        let Resource { location, size, .. } = resources[found.or(Err(ERROR_INVALID_PARAMETER))?];
        Ok((module.address_of(location), size))
    }
}

pub(super) fn load(process: &mut Process, [text, size, name, result, ..]: Arguments) -> Done {
    let (name, by_path) = process.file_name_at(name)?;
    let (mut loader, memory) = (process.loader.borrow_mut(), &mut process.machine.cpu.memory);
    let (known, read_before) = (loader.handle_of(&name), loader.reads.bytes);
    let mut outcome = known.map(Ok).unwrap_or_else(|| {
        process.system.work += COST_OF_A_CHANGE;
        let handle = loader.open(&name, by_path, memory)?;
        loader.link(handle, memory).map(|()| handle)
    });
    process.system.work += loader.reads.bytes - read_before;
    drop(loader);
    if let Ok(handle) = outcome {
        *process.loads.entry(handle).or_default() += 1;
        if let Err(refusal) = process.initialise(handle)? {
            process.loads.entry(handle).and_modify(|it| *it = it.saturating_sub(1));
            outcome = Err(refusal);
        }
    }
    match outcome {
        Ok(handle) => Ok(process.machine.cpu.memory.write_u32(result, handle)?),
        Err(Refusal { code, module, .. }) => {
            process.unload_unused()?;
            if let Some(room) = (size as usize).checked_sub(1) {
                let name = module.trim_end_matches(".DLL").as_bytes();
                let name = [&name[..name.len().min(room)], b"\0"].concat();
                process.machine.cpu.memory.write_bytes(text, &name)?;
            }
            Err(code.into())
        }
    }
}

pub(super) fn free(process: &mut Process, [handle, ..]: Arguments) -> Done {
    process.check_handle(handle)?;
    let loads = process.loads.remove(&handle).filter(|&it| it > 0).ok_or(ERROR_INVALID_ACCESS)?;
    if loads > 1 {
        process.loads.insert(handle, loads - 1);
    }
    process.unload_unused()
}

pub(super) fn query_entry(process: &mut Process, arguments: Arguments) -> Done {
    let [handle, ordinal, name, result, ..] = arguments;
    process.check_handle(handle)?;
    let memory = &mut process.machine.cpu.memory;
    let name = (ordinal == 0).then(|| memory.read_c_string(name, LONGEST_NAME)).transpose()?;
    let entry = name.as_deref().map_or(Entry::Ordinal(ordinal), Entry::Name);
    let found = process.loader.borrow_mut().find_entry(handle, entry, false);
    Ok(memory.write_u32(result, found.map_err(|it| it.code)?)?)
}

pub(super) fn query_handle(process: &mut Process, [name, result, ..]: Arguments) -> Done {
    let (name, _) = process.file_name_at(name)?;
    let handle = process.loader.borrow().handle_of(&name).ok_or(ERROR_MOD_NOT_FOUND)?;
    Ok(process.machine.cpu.memory.write_u32(result, handle)?)
}

pub(super) fn query_name(process: &mut Process, [handle, size, result, ..]: Arguments) -> Done {
    let own = process.loader.borrow().modules.get(&handle).map(|it| it.file_name.clone());
    let name = own.or_else(|| system_library(handle).map(|it| format!("OS2\\DLL\\{it}.DLL")));
    let path = format!("C:\\{}\0", name.ok_or(ERROR_INVALID_HANDLE)?);
    if path.len() > size as usize {
        return Err(ERROR_BAD_LENGTH.into());
    }
    Ok(process.machine.cpu.memory.write_bytes(result, path.as_bytes())?)
}

/// The resource's pages are read when they are touched.
pub(super) fn get_resource(process: &mut Process, arguments: Arguments) -> Done {
    let (address, _) = process.resource(arguments)?;
    *process.resource_uses.entry(address).or_default() += 1;
    Ok(process.machine.cpu.memory.write_u32(arguments[3], address)?)
}

pub(super) fn query_resource_size(process: &mut Process, arguments: Arguments) -> Done {
    let (_, size) = process.resource(arguments)?;
    Ok(process.machine.cpu.memory.write_u32(arguments[3], size)?)
}

pub(super) fn free_resource(process: &mut Process, [address, ..]: Arguments) -> Done {
    let uses = process.resource_uses.get_mut(&address).filter(|it| **it > 0);
    *uses.ok_or(ERROR_ACCESS_DENIED)? -= 1;
    Ok(())
}
