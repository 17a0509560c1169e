//! A little-endian 32-bit address space of 4 KiB pages, each filled when it is first touched.
//!
//! One table entry per page holds its frame and the accesses that need no further thought, so
//! an ordinary read or write costs one look-up. Everything else goes through [`Memory::touch`].
//!
//! With a page pool, only so many pages of code are present at once. The one that has gone
//! longest without running is discarded for a new one, and is loaded again if it is needed.

use std::fmt;
use std::ops::Range;

use segue_model::profile::{CHUNK_SIZE, Profile};

use crate::growing::{GrowingBytes, growing};
use crate::recorder::Recorder;

pub(crate) const PAGE: u32 = 4096;
const PAGE_BYTES: usize = PAGE as usize;
const PAGES: usize = 1 << 20;

/// The most pages that a program may touch, so that no run exhausts the host.
const MOST_FRAMES: usize = (1 << 30) / PAGE_BYTES;

const JUNK: u8 = 0xCD;

/// Permissions, to be combined with `|`.
pub(crate) const READ: u8 = 1;
pub(crate) const WRITE: u8 = 2;
pub(crate) const EXECUTE: u8 = 4;
/// Stands in the table for [`READ`], so that a read takes the slow way and is noted.
const WATCHED: u8 = 8;

/// What a committed page holds when it is first touched.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fill {
    Zero,
    Junk,
    /// Whatever the [`Loader`] puts there.
    File,
    /// As `File`, but outside the page pool: it is never discarded.
    Resident,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum State {
    Free,
    Reserved,
    /// A touch commits it as stack, and makes a guard of the reserved page below.
    Guard,
    /// Lies below a stack, and is never committed.
    StackEnd,
    Committed(Fill, u8),
}

/// Fills the zeroed page at an address. Returns how many bytes of the file that read, or `None`
/// if the page cannot be loaded.
pub(crate) type Loader<'a> = Box<dyn FnMut(u32, &mut [u8; PAGE_BYTES]) -> Option<u32> + 'a>;

/// An access that the memory refused. It displays as the cause of a fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Violation {
    pub(crate) address: u32,
    /// [`READ`], [`WRITE`] or [`EXECUTE`].
    pub(crate) access: u8,
    pub(crate) reason: Reason,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reason {
    Unmapped,
    Uncommitted,
    Code,
    Forbidden,
    StackOverflow,
    Unloadable,
    Exhausted,
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let address = self.address;
        let access = match self.access {
            READ => "read of",
            WRITE => "write to",
            _ => "jump to",
        };
        match self.reason {
            Reason::Unmapped => write!(f, "{access} unmapped address {address:#010x}"),
            Reason::Uncommitted => write!(f, "{access} uncommitted memory at {address:#010x}"),
            Reason::Code => write!(f, "{access} code at {address:#010x}"),
            Reason::Forbidden => write!(f, "{access} protected memory at {address:#010x}"),
            Reason::StackOverflow => write!(f, "stack overflow: {access} {address:#010x}"),
            Reason::Unloadable => write!(f, "the page at {address:#010x} cannot be loaded"),
            Reason::Exhausted => write!(f, "the program touched over 1 GiB of memory"),
        }
    }
}

pub(crate) struct Memory<'a> {
    /// By page: the frame's offset in `frames`, with the permissions in the low bits. It is 0
    /// until the page is touched.
    table: Box<[u32; PAGES]>,
    states: Vec<State>,
    frames: GrowingBytes,
    free_frames: Vec<u32>,
    loader: Loader<'a>,
    /// The most pages of code that may be present.
    pool_size: Option<usize>,
    /// Those that are, if there is a limit. The last ran last.
    pool: Vec<usize>,
    /// For a profile: the addresses in pages of code that were read since the last report.
    reads: Option<Vec<u32>>,
    /// Executable pages that the loader filled.
    pub(crate) code_loads: u64,
    /// The executable pages that are present, and the most that were.
    code_present: u64,
    code_peak: u64,
    /// What the loader read for all pages. An OS model adds what it reads itself.
    pub(crate) bytes_read: u64,
}

impl<'a> Memory<'a> {
    pub(crate) fn new(loader: Loader<'a>) -> Self {
        Self {
            table: vec![0; PAGES].try_into().expect("the length is PAGES"),
            states: vec![State::Free; PAGES],
            // No page has frame 0, so an entry of 0 can mean none.
            frames: growing(&[0; PAGE_BYTES]),
            free_frames: Vec::new(),
            loader,
            pool_size: None,
            pool: Vec::new(),
            reads: None,
            code_loads: 0,
            code_present: 0,
            code_peak: 0,
            bytes_read: 0,
        }
    }

    /// Limits the code that is present to so many bytes. No code has been touched yet.
    pub(crate) fn set_page_pool(&mut self, bytes: Option<u32>) {
        // One instruction may span two pages.
        self.pool_size = bytes.map(|it| (it / PAGE).max(2) as usize);
    }

    /// Makes [`Self::report_to`] tell of reads in pages of code. None has been touched yet.
    pub(crate) fn watch_reads(&mut self, is_on: bool) {
        self.reads = is_on.then(Vec::new);
    }

    #[inline(always)]
    pub(crate) fn has_page_pool(&self) -> bool {
        self.pool_size.is_some()
    }

    /// Notes that the code at an address is about to run, and brings it in.
    #[inline]
    pub(crate) fn enter(&mut self, address: u32) -> Result<(), Violation> {
        self.load::<1>(address, EXECUTE)?;
        if let Some(place) = self.pool.iter().rposition(|&it| it == page(address)) {
            self.pool[place..].rotate_left(1);
        }
        Ok(())
    }

    /// The most bytes that pages of code have held.
    pub(crate) fn peak_code(&self) -> u64 {
        self.code_peak * u64::from(PAGE)
    }

    #[inline]
    pub(crate) fn report_to(&mut self, recorder: &mut Recorder, instructions: u64) {
        if let Some(reads) = self.reads.as_mut().filter(|it| !it.is_empty()) {
            reads.drain(..).for_each(|address| recorder.read(address));
        }
        recorder.gauges.read(instructions, self.code_loads, self.code_present * u64::from(PAGE));
    }

    /// Ends a profile with a last reading.
    pub(crate) fn finish(&mut self, mut recorder: Recorder, instructions: u64) -> Profile {
        self.report_to(&mut recorder, instructions);
        recorder.finish(instructions)
    }

    /// Whether nothing is reserved or committed in a range that fits the address space.
    pub(crate) fn is_free(&self, address: u32, size: u32) -> bool {
        address.checked_add(size).is_some()
            && self.states[pages(address, size)].iter().all(|&it| it == State::Free)
    }

    /// The lowest free address in `within` for `size` bytes. `within.start` is a multiple of
    /// `alignment`, and that of the page size.
    pub(crate) fn find_free(&self, within: Range<u32>, size: u32, alignment: u32) -> Option<u32> {
        let mut address = within.start;
        while address.checked_add(size)? <= within.end {
            let Some(taken) = pages(address, size).rfind(|&it| self.states[it] != State::Free)
            else {
                return Some(address);
            };
            address = (taken as u32 * PAGE + 1).checked_next_multiple_of(alignment)?;
        }
        None
    }

    /// Takes addresses without making them usable. What they held is lost.
    pub(crate) fn reserve(&mut self, address: u32, size: u32) {
        self.reset(address, size, State::Reserved);
    }

    /// Makes every page that a range overlaps usable. What they held is lost.
    pub(crate) fn commit(&mut self, address: u32, size: u32, permissions: u8, fill: Fill) {
        self.reset(address, size, State::Committed(fill, permissions));
    }

    /// Whether every page that a range overlaps is committed, or every one is not.
    pub(crate) fn all_committed_is(&self, address: u32, size: u32, committed: bool) -> bool {
        let states = &self.states[pages(address, size)];
        states.iter().all(|it| matches!(it, State::Committed(..)) == committed)
    }

    pub(crate) fn release(&mut self, address: u32, size: u32) {
        self.reset(address, size, State::Free);
    }

    /// Makes a stack of junk that grows through a guard page, so a frame that skips a page
    /// faults. The free pages just below it report a stack overflow.
    pub(crate) fn guarded_stack(&mut self, address: u32, size: u32) {
        self.reserve(address, size);
        if let Some(top) = pages(address, size).last() {
            self.states[top] = State::Guard;
        }
        self.mark_stack_end(address);
    }

    /// Makes the free pages just below `address`, up to 64 KiB, report a stack overflow.
    pub(crate) fn mark_stack_end(&mut self, address: u32) {
        let below = self.states[..page(address)].iter_mut().rev().take(16);
        below.take_while(|it| **it == State::Free).for_each(|it| *it = State::StackEnd);
    }

    fn reset(&mut self, address: u32, size: u32, state: State) {
        for page in pages(address, size) {
            self.states[page] = state;
            self.discard(page);
        }
        self.pool.retain(|&page| self.table[page] != 0);
    }

    fn discard(&mut self, page: usize) {
        if self.table[page] != 0 {
            self.code_present -= u64::from(self.table[page] & u32::from(EXECUTE) != 0);
            self.free_frames.push(std::mem::take(&mut self.table[page]) & !(PAGE - 1));
        }
    }

    fn join_pool(&mut self, page: usize) {
        let Some(size) = self.pool_size else { return };
        if self.pool.len() == size {
            let oldest = self.pool.remove(0);
            self.discard(oldest);
        }
        self.pool.push(page);
    }

    /// Where an address lies in `frames`, if its page is present, allows `access` and holds all
    /// `size` bytes.
    #[inline(always)]
    fn locate(&self, address: u32, size: usize, access: u8) -> Option<usize> {
        let entry = self.table[page(address)];
        let offset = (address % PAGE) as usize;
        (entry & u32::from(access) != 0 && offset <= PAGE_BYTES - size)
            .then_some((entry & !(PAGE - 1)) as usize | offset)
    }

    /// As [`Self::locate`], for a read in a page that is watched.
    fn locate_watched(&mut self, address: u32, size: usize, access: u8) -> Option<usize> {
        let at = self.locate(address, size, WATCHED).filter(|_| access == READ)?;
        let reads = self.reads.as_mut()?;
        // A loop within one chunk of code may read for ever, with no report.
        if reads.len() == reads.capacity().max(PAGE_BYTES) {
            reads.sort_unstable();
            reads.dedup_by_key(|it| *it / CHUNK_SIZE);
            reads.reserve(reads.len());
        }
        reads.push(address);
        Some(at)
    }

    /// Brings in the page of an address, and says where the address lies in `frames`.
    fn touch(&mut self, address: u32, access: u8) -> Result<usize, Violation> {
        let found = self.locate(address, 1, access);
        if let Some(at) = found.or_else(|| self.locate_watched(address, 1, access)) {
            return Ok(at);
        }
        let refuse = |reason| Violation { address, access, reason };
        let page = page(address);
        let (fill, permissions) = match self.states[page] {
            State::Committed(fill, permissions) => (fill, permissions),
            State::Guard => (Fill::Junk, READ | WRITE),
            State::Free => return Err(refuse(Reason::Unmapped)),
            State::Reserved => return Err(refuse(Reason::Uncommitted)),
            State::StackEnd => return Err(refuse(Reason::StackOverflow)),
        };
        if permissions & access == 0 {
            let is_code = permissions & EXECUTE != 0;
            return Err(refuse(if is_code { Reason::Code } else { Reason::Forbidden }));
        }
        let frame = self.take_frame().ok_or(refuse(Reason::Exhausted))?;
        let bytes = self.frames[frame..].first_chunk_mut().expect("a frame is a page long");
        bytes.fill(if fill == Fill::Junk { JUNK } else { 0 });
        if matches!(fill, Fill::File | Fill::Resident) {
            let read = (self.loader)(page as u32 * PAGE, bytes);
            self.bytes_read += u64::from(read.ok_or(refuse(Reason::Unloadable))?);
            self.code_loads += u64::from(permissions & EXECUTE != 0);
            if fill == Fill::File && permissions & (EXECUTE | WRITE) == EXECUTE {
                self.join_pool(page);
            }
        }
        if self.states[page] == State::Guard {
            self.states[page] = State::Committed(fill, permissions);
            if let Some(below @ State::Reserved) = self.states[..page].last_mut() {
                *below = State::Guard;
            }
        }
        self.code_present += u64::from(permissions & EXECUTE != 0);
        self.code_peak = self.code_peak.max(self.code_present);
        let is_watched =
            self.reads.is_some() && (fill, permissions) == (Fill::File, READ | EXECUTE);
        self.table[page] =
            frame as u32 | u32::from(if is_watched { WATCHED | EXECUTE } else { permissions });
        self.locate_watched(address, 1, access);
        Ok(frame | (address % PAGE) as usize)
    }

    fn take_frame(&mut self) -> Option<usize> {
        self.free_frames.pop().map(|it| it as usize).or_else(|| {
            let frame = self.frames.len();
            (frame < MOST_FRAMES * PAGE_BYTES).then(|| {
                self.frames.resize(frame + PAGE_BYTES, 0);
                frame
            })
        })
    }

    /// Reads `N` bytes at any alignment. `access` is [`READ`] or [`EXECUTE`].
    #[inline(always)]
    pub(crate) fn load<const N: usize>(
        &mut self,
        address: u32,
        access: u8,
    ) -> Result<[u8; N], Violation> {
        match self.locate(address, N, access).and_then(|at| self.frames.get(at..at + N)) {
            Some(bytes) => Ok(bytes.try_into().expect("the length is N")),
            None => self.load_slowly(address, access),
        }
    }

    #[cold]
    #[inline(never)]
    fn load_slowly<const N: usize>(
        &mut self,
        address: u32,
        access: u8,
    ) -> Result<[u8; N], Violation> {
        if let Some(at) = self.locate_watched(address, N, access) {
            return Ok(*self.frames[at..].first_chunk().expect("the page holds them"));
        }
        let mut bytes = [0; N];
        for (index, byte) in bytes.iter_mut().enumerate() {
            let at = self.touch(address.wrapping_add(index as u32), access)?;
            *byte = self.frames[at];
        }
        Ok(bytes)
    }

    /// Writes `N` bytes at any alignment.
    #[inline(always)]
    pub(crate) fn store<const N: usize>(
        &mut self,
        address: u32,
        bytes: [u8; N],
    ) -> Result<(), Violation> {
        match self.locate(address, N, WRITE).and_then(|at| self.frames.get_mut(at..at + N)) {
            Some(place) => {
                place.copy_from_slice(&bytes);
                Ok(())
            }
            None => self.write_bytes(address, &{ bytes }),
        }
    }

    #[inline(always)]
    pub(crate) fn read_u8(&mut self, address: u32) -> Result<u8, Violation> {
        self.load(address, READ).map(u8::from_le_bytes)
    }

    #[inline(always)]
    pub(crate) fn read_u16(&mut self, address: u32) -> Result<u16, Violation> {
        self.load(address, READ).map(u16::from_le_bytes)
    }

    #[inline(always)]
    pub(crate) fn read_u32(&mut self, address: u32) -> Result<u32, Violation> {
        self.load(address, READ).map(u32::from_le_bytes)
    }

    /// Reads a word only if its page is present.
    pub(crate) fn peek_u32(&self, address: u32) -> Option<u32> {
        let at = self.locate(address, 4, READ)?;
        self.frames[at..].first_chunk().copied().map(u32::from_le_bytes)
    }

    #[inline(always)]
    pub(crate) fn write_u8(&mut self, address: u32, value: u8) -> Result<(), Violation> {
        self.store(address, [value])
    }

    #[inline(always)]
    pub(crate) fn write_u16(&mut self, address: u32, value: u16) -> Result<(), Violation> {
        self.store(address, value.to_le_bytes())
    }

    #[inline(always)]
    pub(crate) fn write_u32(&mut self, address: u32, value: u32) -> Result<(), Violation> {
        self.store(address, value.to_le_bytes())
    }

    /// Allocates only as it reads, so a wild `size` faults before it costs anything.
    pub(crate) fn read_bytes(&mut self, address: u32, size: u32) -> Result<Vec<u8>, Violation> {
        let mut bytes = Vec::new();
        while bytes.len() < size as usize {
            let at = self.touch(address.wrapping_add(bytes.len() as u32), READ)?;
            let count = (PAGE_BYTES - at % PAGE_BYTES).min(size as usize - bytes.len());
            bytes.extend_from_slice(&self.frames[at..at + count]);
        }
        Ok(bytes)
    }

    #[inline(never)]
    pub(crate) fn write_bytes(
        &mut self,
        mut address: u32,
        mut bytes: &[u8],
    ) -> Result<(), Violation> {
        while !bytes.is_empty() {
            let at = self.touch(address, WRITE)?;
            let (now, later) = bytes.split_at((PAGE_BYTES - at % PAGE_BYTES).min(bytes.len()));
            self.frames[at..at + now.len()].copy_from_slice(now);
            (address, bytes) = (address.wrapping_add(now.len() as u32), later);
        }
        Ok(())
    }

    /// The bytes before the first NUL, but no more than `limit`.
    pub(crate) fn read_c_string(&mut self, address: u32, limit: u32) -> Result<Vec<u8>, Violation> {
        let mut text = Vec::new();
        for offset in 0..limit {
            match self.read_u8(address.wrapping_add(offset))? {
                0 => break,
                byte => text.push(byte),
            }
        }
        Ok(text)
    }
}

#[inline(always)]
fn page(address: u32) -> usize {
    (address / PAGE) as usize
}

/// The pages that a range overlaps, up to the end of the address space.
fn pages(address: u32, size: u32) -> Range<usize> {
    let first = page(address);
    size.checked_sub(1).map_or(first..first, |it| first..page(address.saturating_add(it)) + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn memory() -> Memory<'static> {
        Memory::new(Box::new(|address, page| {
            page.fill((address / PAGE) as u8);
            Some(100)
        }))
    }

    #[test]
    fn a_page_is_loaded_once_when_it_is_first_touched() {
        let mut memory = memory();
        memory.commit(0x1000, 3 * PAGE, READ | EXECUTE, Fill::File);
        assert_eq!(memory.read_u32(0x1FFE), Ok(0x0202_0101));
        assert_eq!(memory.load(0x1000, EXECUTE), Ok([1]));
        assert_eq!((memory.code_loads, memory.bytes_read), (2, 200));
        assert_eq!(memory.write_u8(0x1000, 0).unwrap_err().reason, Reason::Code);
    }

    #[test]
    fn a_full_pool_discards_the_page_that_ran_longest_ago() {
        let mut memory = memory();
        memory.set_page_pool(Some(2 * PAGE));
        memory.commit(0x1000, 3 * PAGE, READ | EXECUTE, Fill::File);
        let loads = [1, 2, 1, 3, 1, 2, 3].map(|page| {
            memory.enter(page * PAGE).unwrap();
            memory.code_loads
        });
        assert_eq!(loads, [1, 2, 2, 3, 3, 4, 5]);
        assert_eq!((memory.read_u8(0x1000), memory.code_loads), (Ok(1), 6));
    }

    #[test]
    fn a_stack_grows_a_page_at_a_time_and_no_further_than_its_end() {
        let mut memory = memory();
        memory.guarded_stack(0x10000, 2 * PAGE);
        assert_eq!(memory.write_u32(0x10000, 0).unwrap_err().reason, Reason::Uncommitted);
        memory.write_u32(0x11000, 0).unwrap();
        memory.write_u32(0x10000, 0).unwrap();
        assert_eq!(memory.write_u32(0xFFFC, 0).unwrap_err().reason, Reason::StackOverflow);
    }

    #[test]
    fn released_memory_is_unmapped_and_comes_back_fresh() {
        let mut memory = memory();
        memory.commit(0x10000, 1, READ | WRITE, Fill::Zero);
        memory.write_bytes(0x10000, b"ab").unwrap();
        assert_eq!(memory.read_c_string(0x10000, 9).unwrap(), b"ab");
        assert_eq!(memory.read_bytes(0x10000, u32::MAX).unwrap_err().address, 0x11000);
        assert_eq!(memory.find_free(0x10000..0x40000, 1, 0x10000), Some(0x20000));
        memory.release(0x10000, 1);
        assert_eq!(memory.read_u8(0x10000).unwrap_err().reason, Reason::Unmapped);
        memory.commit(0x10000, 1, READ, Fill::Zero);
        assert_eq!(memory.read_u16(0x10000), Ok(0));
    }
}
