//! A Macintosh with a 68000 and 24-bit addresses, running one application in its partition.
//!
//! Each manager has a file, with a table of the traps that it serves. Trap numbers, parameter
//! blocks, low-memory addresses and error codes are those of Multiversal Interfaces
//! (github.com/autc04/multiversal, `defs/*.yaml`); behaviour is Inside Macintosh's.

mod caches;
mod event_manager;
mod far_segments;
mod file_manager;
mod grow_zone;
mod heap;
mod heap_watch;
mod launch;
mod low_memory;
mod memory_manager;
mod menu_manager;
mod patches;
mod quickdraw;
mod quickdraw_drawing;
mod quickdraw_regions;
mod quickdraw_text;
mod resource_manager;
mod segment_loader;
mod strings;
mod time;
mod toolbox;
mod traps;
mod window_frames;
mod window_manager;

use segue_formats::{macbinary, resource_fork};
use segue_model::Diagnostic;

use self::file_manager::Volume;
use self::heap::Heap;
use self::resource_manager::Resources;
use self::toolbox::Toolbox;
use self::traps::Traps;
use crate::console::{self, LineEnd};
use crate::cpu::m68k::{Event, Machine};
use crate::{Fault, Report, Run};

struct Mac<'a> {
    machine: Machine<'a>,
    traps: Traps,
    patches: patches::Patches,
    heap: Heap,
    watch: heap_watch::HeapWatch,
    resources: Resources<'a>,
    volume: Volume,
    toolbox: Toolbox<'a>,
    /// Its address and size.
    jump_table: (u32, u32),
    /// Ticks spent in `Delay`, and in waiting for the user.
    ticks_waited: u64,
}

/// Why the application runs no further.
enum Stop {
    Exit,
    /// For events, after the script's end.
    Waiting,
    Fault(Fault),
}

impl From<Fault> for Stop {
    fn from(fault: Fault) -> Self {
        Self::Fault(fault)
    }
}

/// An `OSErr`.
type Status = i16;
const NO_ERROR: Status = 0;

pub(crate) fn run(run: Run) -> Result<Report, Diagnostic> {
    let file = macbinary::read(run.program).map_err(unloadable)?;
    let fork = resource_fork::read(file.resource_fork).map_err(unloadable)?;
    let mut mac = launch::prepare(&file.name, fork, run)?;
    let outcome = mac.enter().and_then(|()| mac.run_to_return());
    let (screen, is_waiting) = (mac.screen(), matches!(outcome, Err(Stop::Waiting)));
    let end = match outcome {
        Err(Stop::Waiting) => Err(mac.machine.fault("the program still waits for events")),
        Ok(()) | Err(Stop::Exit) => Ok(0),
        Err(Stop::Fault(fault)) => Err(fault),
    };
    let (profile, gc) = (mac.machine.take_profile(), mac.machine.gc.finish());
    let costs = crate::Costs { heap_peak: mac.heap.peak.into(), ..mac.machine.costs };
    let report = console::report(end, mac.volume.into_files(), LineEnd::Cr, costs);
    Ok(Report { segments: mac.watch.segments, screen, is_waiting, profile, gc, ..report })
}

fn unloadable(cause: impl ToString) -> Diagnostic {
    Diagnostic::error(cause.to_string()).help("a Mac would not launch this file; build it again")
}

impl Mac<'_> {
    /// Serves traps until the function that the OS last called returns.
    fn run_to_return(&mut self) -> Result<(), Stop> {
        loop {
            self.watch_segments();
            match self.machine.run()? {
                Event::LineA(word) => {
                    self.stress_heap(word);
                    self.dispatch(word)?;
                }
                Event::Trap(number) => {
                    return Err(self.fault(format!("trap #{number} has no handler on a Mac")));
                }
                Event::Returned => return Ok(()),
            }
        }
    }

    fn fault(&self, cause: impl Into<String>) -> Stop {
        self.machine.fault(cause).into()
    }

    fn unmodelled(&self, call: &str) -> Stop {
        Fault::unmodelled(call, self.machine.backtrace()).into()
    }

    /// An OS trap's result.
    fn set_status(&mut self, status: Status) {
        self.machine.set_d(0, status as u32);
    }

    /// Fills the room that the caller of a Toolbox function left for its result.
    fn return_u32(&mut self, value: u32) -> Result<(), Stop> {
        Ok(self.machine.write_u32(self.machine.a(7), value)?)
    }

    fn return_u16(&mut self, value: u16) -> Result<(), Stop> {
        Ok(self.machine.write_u16(self.machine.a(7), value)?)
    }

    fn pascal_string(&self, address: u32) -> Result<&[u8], Stop> {
        let length = self.machine.read_u8(address)?;
        Ok(self.machine.read(address.wrapping_add(1), length.into())?)
    }
}
