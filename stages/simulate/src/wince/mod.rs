//! Windows CE on ARM: one process with one thread, its DLLs, and COREDLL.

mod allocation;
mod c_library;
mod code_page;
mod coredll;
mod device;
mod files;
mod heap;
mod helpers;
mod libraries;
mod loader;
mod pages;
mod resources;
mod system;

use std::collections::BTreeMap;
use std::ops::Range;

use segue_formats::pe::{self, Image};
use segue_model::Diagnostic;
use segue_model::device::Device;

use crate::console::{self, LineEnd};
use crate::cpu::arm::{Cpu, DecodedCode, Stop};
use crate::disk::{Case, Disk};
use crate::error_codes::{ErrorCode, NO_ERROR};
use crate::gc_meter::GcMeter;
use crate::paging::{EXECUTE, Fill, Memory, READ, Reason, Violation};
use crate::recorder::{Division, Recorder};
use crate::{Costs, Fault, Frame, Library, Report, Run};
use heap::Heap;
use loader::Module;
use pages::Pages;
use system::System;

/// What a register holds when the OS owes the program nothing there.
const JUNK: u32 = 0xDEAD_C0DF;
const SW_SHOWNORMAL: u32 = 1;

/// Where the inline `GetCurrentThreadId` and `GetCurrentProcessId` read, and what they find.
const IDS: [(u32, u32); 2] = [(0xFFFF_C808, 0x23F5_6A2E), (0xFFFF_C80C, 0x63F4_1D7A)];

struct Process<'a> {
    device: Device,
    cpu: Cpu,
    code: DecodedCode,
    budget: u64,
    /// The budget, less the OS's work on files and on the heap.
    limit: u64,
    memory: Memory<'a>,
    pages: Pages,
    libraries: &'a [Library],
    /// The EXE's base.
    exe: u32,
    /// By base, which is also a module's handle.
    modules: BTreeMap<u32, Module<'a>>,
    /// The DLLs that have started, in that order.
    attached: Vec<u32>,
    /// The DLLs whose entry points are running.
    notified: Vec<u32>,
    system: System,
    /// The part that the program may use.
    stack: Range<u32>,
    disk: Disk,
    /// The share mode of each open handle, by the disk's number for it.
    sharing: Vec<Option<files::Sharing>>,
    heap: Heap,
    /// What the current call returns in r1.
    second_result: Option<u32>,
    last_error: ErrorCode,
    milliseconds_slept: u64,
}

/// What keeps a call from returning.
enum Halt {
    Exit(i32),
    Stop(Stop),
    /// The call, or the use of it, that has no model.
    Unmodelled(String),
    /// A use that would corrupt a real process.
    Misuse(String),
}

impl From<Violation> for Halt {
    fn from(violation: Violation) -> Self {
        Self::Stop(violation.into())
    }
}

pub(crate) fn run(run: Run) -> Result<Report, Diagnostic> {
    let unloadable = |cause: String, help| {
        Diagnostic::error(format!("Windows CE would not load this file: {cause}")).help(help)
    };
    let malformed = |error: segue_formats::Error| {
        unloadable(error.to_string(), "name a program that `segue build` wrote for this device")
    };
    let device = run.device.unwrap_or(device::NEWEST);
    let image = Image::read(run.program).map_err(malformed)?;
    device::check(device, &image, false).map_err(malformed)?;
    let stack = loader::stack_of(&image).map_err(malformed)?;
    let (pages, recorder) = (Pages::default(), Recorder::of(&run, Division::Pages));
    let mut process = Process {
        device,
        cpu: Cpu::default(),
        code: DecodedCode::default(),
        budget: run.budget,
        limit: run.budget,
        memory: Memory::new(pages.loader()),
        pages,
        libraries: run.libraries,
        exe: image.base,
        modules: BTreeMap::new(),
        attached: Vec::new(),
        notified: Vec::new(),
        system: System::default(),
        heap: Heap::new(stack.end..pe::PROCESS_SIZE),
        stack,
        disk: Disk::new(run.files, Case::Insensitive),
        sharing: Vec::new(),
        second_result: None,
        last_error: NO_ERROR,
        milliseconds_slept: 0,
    };
    process.cpu.recorder = recorder;
    process.cpu.gc = GcMeter::new(run.profile);
    process.memory.set_page_pool(run.page_pool);
    process.memory.watch_reads(run.profile);
    process.load(files::PROGRAM, image, run.map, process.exe).map_err(|refusal| {
        unloadable(refusal.cause, "put the DLLs that it was linked with in the program's folder")
    })?;
    let halt = process.run();
    let end = process.outcome(halt);
    let costs = Costs {
        instructions: process.cpu.instructions,
        far_calls: process.cpu.far_calls,
        code_loads: process.memory.code_loads,
        bytes_read: process.memory.bytes_read,
        sectors_read: None,
        resident_code: process.memory.peak_code(),
        heap_peak: process.heap.peak.into(),
    };
    let profile = process.cpu.recorder.map(|it| process.memory.finish(*it, costs.instructions));
    let report = console::report(end, process.disk.into_files(), LineEnd::CrLf, costs);
    Ok(Report { profile, gc: process.cpu.gc.finish(), ..report })
}

impl Process<'_> {
    fn run(&mut self) -> Halt {
        let halt = self.run_thread().map_or_else(|halt| halt, |status| Halt::Exit(status as i32));
        // Unlike on the desktop, `TerminateProcess` too notifies the DLLs (ee482850).
        match halt {
            Halt::Exit(_) => self.detach_all().err().unwrap_or(halt),
            _ => halt,
        }
    }

    fn run_thread(&mut self) -> Result<u32, Halt> {
        let Range { start, end } = self.stack;
        self.memory.guarded_stack(start, end - start);
        for (address, id) in IDS {
            self.pages.change(address, |_| id);
            self.memory.commit(address, 4, READ, Fill::Resident);
        }
        // The command line is empty: on CE it does not hold the program's name.
        let command_line = end - 4;
        self.memory.write_u32(command_line, 0)?;
        self.cpu.model = self.device.cpu;
        self.cpu.system_start = system::RETURN;
        self.cpu.registers = [JUNK; 16];
        // CE aligns the stack to 4 bytes and no more.
        self.cpu.registers[Cpu::SP] = end - 0x104;
        self.cpu.stack_limit = start;
        if let Some(dll) = self.attach(self.exe, true)? {
            return Err(Halt::Misuse(format!("the entry point of {dll} refused to start it")));
        }
        let entry = self.exe.wrapping_add(self.modules[&self.exe].image.entry);
        self.call(entry, &[self.exe, 0, command_line, SW_SHOWNORMAL])
    }

    /// Runs a function of the program, with at most four arguments, until it returns.
    fn call(&mut self, mut address: u32, arguments: &[u32]) -> Result<u32, Halt> {
        let (registers, caller) = (self.cpu.registers, self.cpu.address);
        self.cpu.registers[..arguments.len()].copy_from_slice(arguments);
        self.cpu.registers[Cpu::LR] = system::RETURN;
        loop {
            self.cpu.resume_at(address).map_err(Halt::Stop)?;
            if let Some(recorder) = &mut self.cpu.recorder {
                recorder.gauges.heap = self.heap.used.into();
            }
            let stop = self.cpu.run(&mut self.memory, &mut self.code, self.limit);
            let Stop::Memory(Violation { access: EXECUTE, .. }) = stop else {
                return Err(Halt::Stop(stop));
            };
            if self.cpu.address == system::RETURN {
                let result = self.cpu.registers[0];
                (self.cpu.registers, self.cpu.address) = (registers, caller);
                return Ok(result);
            }
            address = self.enter_system(stop)?;
        }
    }

    /// Serves a jump out of the program, if it leads to the OS. Gives the address to return to.
    fn enter_system(&mut self, stop: Stop) -> Result<u32, Halt> {
        let call = match self.cpu.address {
            coredll::TERMINATE_PROCESS_TRAP => coredll::terminate_process,
            address => {
                let function = self.system.function_at(address).ok_or(Halt::Stop(stop))?;
                function.call.ok_or_else(|| Halt::Unmodelled(function.to_string()))?
            }
        };
        self.cpu.registers[0] = call(self)?;
        // A call is an instruction at least, or one that returns to itself would never end.
        self.cpu.instructions += 1;
        let gaps = self.disk.take_bytes_cleared();
        self.charge(gaps);
        if self.cpu.instructions > self.limit {
            return Err(Halt::Stop(Stop::OutOfBudget));
        }
        let address = self.cpu.registers[Cpu::LR];
        self.cpu.registers[1] = self.second_result.take().unwrap_or(JUNK);
        for scratch in [2, 3, 12, Cpu::LR] {
            self.cpu.registers[scratch] = JUNK;
        }
        self.cpu.clobber_flags();
        Ok(address)
    }

    /// Takes the OS's work on this many bytes out of the budget.
    fn charge(&mut self, bytes: u32) {
        self.limit = self.limit.saturating_sub((bytes / crate::BYTES_PER_INSTRUCTION).into());
    }

    /// The UTF-16 before the first NUL, but no more than `limit` units.
    fn wide_text(&mut self, address: u32, limit: u32) -> Result<String, Halt> {
        let address = Self::aligned(address, 2, false)?;
        let mut units = Vec::new();
        for index in 0..limit {
            match self.memory.read_u16(address.wrapping_add(2 * index))? {
                0 => break,
                unit => units.push(unit),
            }
        }
        Ok(String::from_utf16_lossy(&units))
    }

    /// A call's first arguments: four in registers, the rest on the stack.
    fn arguments<const N: usize>(&mut self) -> Result<[u32; N], Halt> {
        let mut arguments = [0; N];
        for (index, argument) in arguments.iter_mut().enumerate() {
            *argument = match index.checked_sub(4) {
                None => self.cpu.registers[index],
                Some(word) => {
                    let stack = self.cpu.registers[Cpu::SP];
                    self.memory.read_u32(stack.wrapping_add(4 * word as u32))?
                }
            };
        }
        Ok(arguments)
    }

    /// Checks a pointer through which the OS would move values of `size` bytes.
    fn aligned(address: u32, size: u32, write: bool) -> Result<u32, Halt> {
        match address % size {
            0 => Ok(address),
            _ => Err(Halt::Stop(Stop::Unaligned { address, size, write })),
        }
    }

    /// Sets the error that `GetLastError` gives, and returns the call's value for failure.
    fn fail(&mut self, error: ErrorCode, value: u32) -> Result<u32, Halt> {
        self.last_error = error;
        Ok(value)
    }

    fn outcome(&self, halt: Halt) -> Result<i32, Fault> {
        let addresses = self.cpu.calls.backtrace(self.cpu.address);
        let backtrace = addresses.map(|address| self.frame(address)).collect();
        let stack = &self.stack;
        Err(match halt {
            Halt::Exit(status) => return Ok(status),
            Halt::Unmodelled(call) => Fault::unmodelled(&call, backtrace),
            Halt::Misuse(cause) => Fault::new(cause, backtrace),
            Halt::Stop(Stop::OutOfBudget) => Fault::out_of_budget(self.budget, backtrace),
            Halt::Stop(
                Stop::StackOverflow | Stop::Memory(Violation { reason: Reason::StackOverflow, .. }),
            ) => Fault::stack_overflow(stack.end - stack.start, backtrace),
            Halt::Stop(Stop::Memory(Violation {
                reason: Reason::Uncommitted, address, ..
            })) if stack.contains(&address) => {
                let cause = format!("stack overflow: a frame skips a page, to {address:#010x}");
                Fault::new(cause, backtrace)
                    .help("raise `memory stack=`: beyond it, the stack grows only a page at a time")
            }
            Halt::Stop(stop @ Stop::Unaligned { .. }) => Fault::new(stop.to_string(), backtrace)
                .help("copy unaligned values with memcpy, or declare their struct packed"),
            Halt::Stop(stop @ (Stop::Refused { .. } | Stop::NeedsExchange { .. })) => {
                Fault::new(stop.to_string(), backtrace)
                    .help("compile this function for ARMv4T, or check the pointer that led here")
            }
            Halt::Stop(stop @ Stop::NoThumb) => Fault::new(stop.to_string(), backtrace)
                .help("compile this function for ARMv4, or build for `cpu \"armv4t\"`"),
            Halt::Stop(stop) => Fault::new(stop.to_string(), backtrace),
        })
    }

    fn frame(&self, address: u32) -> Frame {
        if let Some(function) = self.system.function_at(address) {
            return Frame { place: Some(function.to_string()), ..Frame::unknown(address) };
        }
        let Some((&base, module)) = self.modules.range(..=address).next_back() else {
            return Frame::unknown(address);
        };
        let dll = if base == self.exe { String::new() } else { format!("{} ", module.file_name) };
        let noun = dll + "section";
        let in_section = |(number, section): (u32, &pe::Section)| {
            let offset = address.checked_sub(base + section.address)?;
            (offset < section.size)
                .then(|| Frame::in_segment(address, &noun, number, offset, module.map))
        };
        (1..).zip(&module.image.sections).find_map(in_section).unwrap_or(Frame::unknown(address))
    }
}
