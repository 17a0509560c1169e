//! What goes into a simulated run, and what comes out.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::LazyLock;

use segue_model::device::Device;
use segue_model::gc_use::GcUse;
use segue_model::map::Map;
use segue_model::options::Memory;
use segue_model::palm_launch::Launch;
use segue_model::profile::Profile;
use segue_model::script::Gesture;
use segue_model::text::without_template_arguments;

use crate::Bitmap;

/// About half a minute of simulation.
pub const DEFAULT_BUDGET: u64 = 2_000_000_000;

/// Files by name. They live in memory: a program never reaches the host's.
pub type Files = BTreeMap<String, Vec<u8>>;

/// A DLL that lies beside the program. It is read only if the program asks for it.
#[derive(Debug)]
pub struct Library {
    /// Such as `lua.dll`.
    pub file_name: String,
    pub contents: LazyLock<Contents, Box<dyn FnOnce() -> Contents + Send>>,
}

/// A DLL's bytes and its map, or why it cannot be read.
pub type Contents = Result<(Vec<u8>, Option<Map>), String>;

impl Library {
    pub fn new(file_name: &str, read: impl FnOnce() -> Contents + Send + 'static) -> Self {
        Self { file_name: file_name.to_owned(), contents: LazyLock::new(Box::new(read)) }
    }
}

#[derive(Clone, Debug)]
pub struct Run<'a> {
    /// The file that ships.
    pub program: &'a [u8],
    /// For the names in backtraces, and to find the collector.
    pub map: Option<&'a Map>,
    /// The DLLs that the program may load.
    pub libraries: &'a [Library],
    pub files: Files,
    pub script: &'a [Gesture],
    /// The most instructions to run. A run that is cancelled ends as if it had used them up.
    pub budget: u64,
    /// The Mac's heap moves and purges in every trap that may do so.
    pub stress: bool,
    /// Whether to record a [`Profile`], which names only what `map` does.
    pub profile: bool,
    /// Describes the device, where the program's file cannot: Palm's dynamic heap.
    pub memory: Option<Memory>,
    /// The bytes that pages of code may hold on OS/2 and Windows CE, if there is a limit.
    pub page_pool: Option<u32>,
    /// Palm OS's, as the upper half of the ROM's version.
    pub os_version: Option<u16>,
    /// Windows CE's. Without one it is the newest.
    pub device: Option<Device>,
    pub launch: Launch,
}

#[cfg(test)]
impl Run<'_> {
    /// With no program, for a test that fills a machine itself.
    pub(crate) fn bare(budget: u64) -> Self {
        Self {
            program: &[],
            map: None,
            libraries: &[],
            script: &[],
            files: [].into(),
            budget,
            os_version: None,
            launch: Default::default(),
            stress: false,
            profile: false,
            memory: None,
            page_pool: None,
            device: None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Report {
    /// The exit status, or what stopped the program.
    pub end: Result<i32, Fault>,
    /// With `\n` line ends.
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    /// As the program left them, less those that stand in for a console.
    pub files: Files,
    pub costs: Costs,
    /// As the program left it, if it used one.
    pub screen: Option<Bitmap>,
    /// What stopped the program is that it waited for events after the script's end.
    pub is_waiting: bool,
    pub segments: SegmentUse,
    pub profile: Option<Profile>,
    /// If a map names the runtime's collector.
    pub gc: Option<GcUse>,
}

impl Report {
    /// What every run has. An OS model adds the rest.
    pub(crate) fn new(
        end: Result<i32, Fault>,
        [stdout, stderr]: [Vec<u8>; 2],
        files: Files,
        costs: Costs,
    ) -> Self {
        Self {
            end,
            stdout,
            stderr,
            files,
            costs,
            screen: None,
            is_waiting: false,
            segments: SegmentUse::default(),
            profile: None,
            gc: None,
        }
    }
}

/// What became of a Mac application's segments.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SegmentUse {
    /// The names of those that were loaded when the most code was.
    pub peak: Vec<String>,
    pub peak_bytes: u64,
    /// How often one was loaded at another address than the time before.
    pub moves: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Costs {
    pub instructions: u64,
    /// Calls from one code resource to another, or from one page of code to another.
    pub far_calls: u64,
    /// Code resources loaded, or pages of code faulted in.
    pub code_loads: u64,
    /// Bytes of the program's file that the OS read.
    pub bytes_read: u64,
    /// On OS/2: the disk sectors that those reads touched.
    pub sectors_read: Option<u64>,
    /// The most bytes that locked code resources, or pages of code, held at one time.
    pub resident_code: u64,
    /// The most memory that the program had from the OS's allocator at one time.
    pub heap_peak: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    /// Such as "word read at odd address 0x00012345".
    pub cause: String,
    pub help: Option<String>,
    /// Innermost first.
    pub backtrace: Vec<Frame>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frame {
    pub address: u32,
    /// Such as "CODE 2 + 0x1a4".
    pub place: Option<String>,
    /// The function's name and file, and the offset in it.
    pub function: Option<(String, String, u32)>,
}

impl fmt::Display for Frame {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (&self.function, &self.place) {
            (Some((name, file, offset)), _) => {
                // A template of the C++ library can have a name of thousands of characters.
                let short = without_template_arguments(name).filter(|_| name.len() > 120);
                write!(f, "{} + {offset:#x} ({file})", short.as_ref().unwrap_or(name))
            }
            (None, Some(place)) => f.write_str(place),
            (None, None) => write!(f, "{:#010x}", self.address),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_long_name_loses_its_template_arguments() {
        let shown = |name: String| {
            let function = Some((name, "a.cpp".to_owned(), 4));
            Frame { address: 0, place: None, function }.to_string()
        };
        assert_eq!(shown("Box<int>::get()".into()), "Box<int>::get() + 0x4 (a.cpp)");
        let long = format!("Box<{}>::get()", "Item".repeat(40));
        assert_eq!(shown(long), "Box<>::get() + 0x4 (a.cpp)");
    }
}
