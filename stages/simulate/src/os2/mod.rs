//! OS/2 Warp: runs an LX program and its DLLs on the 486, with a model of DOSCALLS.
//!
//! Each of the OS's calls has an unmapped address of its own, its gate. A jump there stops the
//! processor, and the model does the call's work.

mod allocation;
mod doscalls;
mod files;
mod libraries;
mod loader;
mod module;
mod queries;
mod start;
mod threads;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ops::Range;

use segue_formats::lx;
use segue_model::Diagnostic;

use crate::console::LineEnd;
use crate::cpu::i386::{EAX, ECX, EDX, ESP, Machine, Model, Stop};
use crate::error_codes::{ERROR_FILE_NOT_FOUND, NO_ERROR};
use crate::gc_meter::GcMeter;
use crate::paging::{EXECUTE, Memory, PAGE, Reason, Violation};
use crate::recorder::{Division, Recorder};
use crate::{Costs, Fault, Frame, Report, Run};
use doscalls::{Done, Ending, System};
use loader::{GATES, Gate, GateEntry, Loader, PROGRAM, Refusal};
use module::Module;

/// What a call leaves in the registers that it need not keep.
const JUNK: u32 = 0xCDCD_CDCD;
/// The most calls from the OS into the program that may be under way at once.
const DEEPEST_NESTING: usize = 64;

pub(crate) fn run(run: Run) -> Result<Report, Diagnostic> {
    let loader = RefCell::new(Loader::new(run.libraries));
    let pages = |address, page: &mut _| loader.borrow_mut().load_page(address, page);
    let mut memory = Memory::new(Box::new(pages));
    memory.set_page_pool(run.page_pool);
    memory.watch_reads(run.profile);

    let refuse = |cause: String| Diagnostic::error(format!("cannot load this LX file: {cause}"));
    let mut loading = loader.borrow_mut();
    let program = Module::read(run.program, 0, run.map, &mut loading.reads)
        .map_err(|error| refuse(error.to_string()))?;
    loading.add(program, &mut memory).map_err(|it| refuse(it.cause))?;
    let program = &loading.modules[&PROGRAM];
    let frame = start::prepare(program, &mut memory).map_err(|it| refuse(it.to_string()))?;
    let (entry, stack) = (program.address_of(program.executable.entry), start::stack_of(program));
    loading.link(PROGRAM, &mut memory).map_err(|refusal| {
        let help = match refusal.code {
            ERROR_FILE_NOT_FOUND => {
                "put the DLL in the program's folder, or name its target in `links`"
            }
            _ => "use the DLL that the program was linked against",
        };
        Diagnostic::error(refusal.to_string()).help(help)
    })?;
    drop(loading);

    let is_486 = loader.borrow().modules.values().any(|it| it.executable.cpu == lx::CPU_486);
    let mut machine = Machine::new(if is_486 { Model::I486 } else { Model::I386 }, memory, GATES);
    machine.cpu.registers[ESP] = stack.end;
    machine.cpu.recorder = Recorder::of(&run, Division::Pages);
    machine.cpu.gc = GcMeter::new(run.profile);
    let mut process = Process {
        loader: &loader,
        machine,
        system: System::new(run.files),
        stack,
        budget: run.budget,
        entered: Vec::new(),
        initialised: Vec::new(),
        loads: BTreeMap::new(),
        resource_uses: BTreeMap::new(),
    };
    process.watch_collector(PROGRAM);
    let end = process.live(entry, &frame);
    let (Process { mut machine, system, .. }, reads) = (process, loader.borrow().reads);
    let profile =
        machine.cpu.recorder.take().map(|it| machine.cpu.memory.finish(*it, machine.instructions));
    let costs = Costs {
        instructions: machine.instructions,
        far_calls: machine.cpu.far_calls,
        code_loads: machine.cpu.memory.code_loads,
        bytes_read: reads.bytes,
        sectors_read: Some(reads.sectors),
        resident_code: machine.cpu.memory.peak_code(),
        heap_peak: system.heap_peak,
    };
    let (files, console) = system.files.finish();
    let report = Report::new(end, console.map(|text| LineEnd::CrLf.to_host(&text)), files, costs);
    Ok(Report { profile, gc: machine.cpu.gc.finish(), ..report })
}

impl std::fmt::Display for Refusal {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "OS/2 cannot load {} (error {}): {}", self.module, self.code.0, self.cause)
    }
}

struct Process<'run, 'a> {
    /// The memory borrows it to load a page, so nothing may touch one while it holds a borrow.
    loader: &'run RefCell<Loader<'a>>,
    machine: Machine<'run>,
    system: System,
    stack: Range<u32>,
    budget: u64,
    /// The modules that the OS has called, and that have yet to return.
    entered: Vec<u32>,
    /// The handles of DLLs, in the order of their initialisation.
    initialised: Vec<u32>,
    /// By handle: the calls of `DosLoadModule` less those of `DosFreeModule`.
    loads: BTreeMap<u32, u32>,
    /// The same for resources, by address.
    resource_uses: BTreeMap<u32, u32>,
}

impl Process<'_, '_> {
    /// Initialises the DLLs, runs the program and its exit list, and terminates the DLLs.
    fn live(&mut self, entry: u32, frame: &[u32]) -> Result<i32, Fault> {
        let ending = match self.initialise(PROGRAM) {
            Ok(Ok(())) => self.call_program(entry, frame),
            Ok(Err(refusal)) => return Err(Fault::new(refusal.to_string(), Vec::new())),
            Err(ending) => Err(ending),
        };
        let status = match ending {
            Ok(status) => status as i32,
            Err(ending) => self.status_after(ending)?,
        };
        loop {
            self.machine.cpu.registers[ESP] = self.stack.end;
            self.machine.cpu.calls = Default::default();
            let outcome = if let Some(routine) = self.system.threads.next_exit_routine() {
                self.call_program(routine, &[GATES, 0]).map(drop)
            } else if let Some(&handle) = self.initialised.last() {
                self.terminate(handle)
            } else {
                return Ok(status);
            };
            outcome.or_else(|ending| self.status_after(ending).map(drop))?;
        }
    }

    fn status_after(&mut self, ending: Ending) -> Result<i32, Fault> {
        match ending {
            Ending::Exit(status) => Ok(status),
            Ending::Fault(fault) => Err(*fault),
            Ending::BadPointer(it) => Err(self.fault(it.into())),
            Ending::Error(_) | Ending::Unmodelled(_) => {
                unreachable!("`call` turns these into others")
            }
        }
    }

    /// Runs from `entry`, with `frame` on the stack, until that returns. Gives its result.
    fn call_program(&mut self, entry: u32, frame: &[u32]) -> Result<u32, Ending> {
        if self.entered.len() == DEEPEST_NESTING {
            let cause = format!("the loading of DLLs is nested more than {DEEPEST_NESTING} deep");
            return Err(Fault::new(cause, self.backtrace()).into());
        }
        let cpu = &mut self.machine.cpu;
        let saved = (std::mem::take(&mut cpu.registers), std::mem::replace(&mut cpu.eip, entry));
        let top = saved.0[ESP].wrapping_sub(size_of_val(frame) as u32);
        cpu.registers[ESP] = top;
        if let Err(violation) = cpu.memory.write_bytes(top, &start::bytes_of(frame)) {
            return Err(self.fault(violation.into()).into());
        }
        self.entered.push(self.loader.borrow().object_at(entry).map_or(PROGRAM, |it| it.0));
        let outcome = self.run_until_return();
        self.entered.pop();
        outcome?;
        let cpu = &mut self.machine.cpu;
        let result = cpu.registers[EAX];
        (cpu.registers, cpu.eip) = saved;
        Ok(result)
    }

    fn run_until_return(&mut self) -> Done {
        loop {
            if let Some(recorder) = &mut self.machine.cpu.recorder {
                recorder.gauges.heap = self.system.allocated;
            }
            let stop = self.machine.run(self.budget.saturating_sub(self.system.work));
            let gate = match stop {
                Stop::Memory(Violation { address: GATES, access: EXECUTE, .. }) => return Ok(()),
                Stop::Memory(Violation { address, access: EXECUTE, .. }) => {
                    self.loader.borrow().gate(address).cloned()
                }
                _ => None,
            };
            match (gate, stop) {
                (Some(gate), _) if self.system.work <= self.budget => self.call(&gate)?,
                (Some(_), _) | (_, Stop::Budget) => {
                    return Err(Fault::out_of_budget(self.budget, self.backtrace()).into());
                }
                (None, _) => return Err(self.fault(stop).into()),
            }
        }
    }

    fn call(&mut self, gate: &Gate) -> Done {
        let Some(call) = doscalls::find(gate) else {
            let name = match gate {
                (module, GateEntry::Ordinal(ordinal)) => format!("{module} ordinal {ordinal}"),
                (module, GateEntry::Name(name)) => format!("{module}.{name}"),
            };
            return Err(Fault::unmodelled(&name, self.backtrace()).into());
        };
        let code = match call.perform(self) {
            Ok(()) => NO_ERROR,
            Err(Ending::Error(code)) => code,
            Err(Ending::BadPointer(violation)) if violation.reason == Reason::Unloadable => {
                return Err(self.fault(violation.into()).into());
            }
            Err(Ending::BadPointer(violation)) => {
                let cause = format!("{} was given a bad pointer: {violation}", call.name);
                return Err(Fault::new(cause, self.backtrace()).into());
            }
            Err(Ending::Unmodelled(what)) => {
                let call = format!("{} {what}", call.name);
                return Err(Fault::unmodelled(&call, self.backtrace()).into());
            }
            Err(other) => return Err(other),
        };
        let cpu = &mut self.machine.cpu;
        (cpu.registers[EAX], cpu.registers[ECX], cpu.registers[EDX]) = (code.0, JUNK, JUNK);
        cpu.return_to_caller(0).map_err(|violation| self.fault(violation.into()).into())
    }

    fn fault(&mut self, stop: Stop) -> Fault {
        let (stack, backtrace) = (self.stack.clone(), self.backtrace());
        if let Stop::Memory(Violation { address, reason, .. }) = stop {
            let lowest_in_use = self.machine.cpu.registers[ESP].saturating_sub(PAGE);
            if (lowest_in_use..stack.start).contains(&address) {
                return Fault::stack_overflow(stack.end - stack.start, backtrace);
            }
            if reason == Reason::Uncommitted && stack.contains(&address) {
                let cause = format!("an access to {address:#010x} skipped the stack's guard page");
                return Fault::new(cause, backtrace)
                    .help("a frame of over 4 KiB must touch each of its pages, from the top down");
            }
        }
        let mut cause = self.machine.describe(stop);
        if let Some(reason) = self.loader.borrow_mut().page_error.take() {
            cause = format!("{cause}: {reason}");
        }
        let fault = Fault::new(cause, backtrace);
        match stop {
            Stop::TooNew => {
                fault.help("compile it without a `-march` or `-m` flag for a later CPU")
            }
            _ => fault,
        }
    }

    fn backtrace(&self) -> Vec<Frame> {
        let (cpu, loader) = (&self.machine.cpu, self.loader.borrow());
        let addresses = cpu.calls.backtrace(cpu.eip).filter(|&it| loader.gate(it).is_none());
        addresses.map(|it| loader.frame(it)).collect()
    }
}
