//! COREDLL's calls that allocate memory. They share one heap.

use super::coredll::Export;
use super::{Halt, JUNK, Process};
use crate::BYTES_PER_INSTRUCTION;
use crate::error_codes::*;
use crate::paging::{Fill, PAGE, READ, WRITE};

const LMEM_MOVEABLE: u32 = 2;
const LMEM_ZEROINIT: u32 = 0x40;

pub(super) const EXPORTS: &[Export] = &[
    (33, "LocalAlloc", local_alloc),
    (34, "LocalReAlloc", local_realloc),
    (35, "LocalSize", local_size),
    (36, "LocalFree", free),
    (1018, "free", free),
    (1041, "malloc", malloc),
    (1054, "realloc", realloc),
    (1346, "calloc", calloc),
    // `delete`, `new`, `new[]` and `delete[]`.
    (1094, "??3@YAXPAX@Z", free),
    (1095, "??2@YAPAXI@Z", malloc),
    (1456, "??_U@YAPAXI@Z", malloc),
    (1457, "??_V@YAXPAX@Z", free),
];

fn local_alloc(process: &mut Process) -> Result<u32, Halt> {
    let [flags, size] = process.arguments()?;
    if flags & !LMEM_ZEROINIT != 0 {
        return Err(Halt::Unmodelled(format!("LocalAlloc with flags {flags:#x}")));
    }
    allocate_filled(process, size, flags == LMEM_ZEROINIT)
}

fn local_realloc(process: &mut Process) -> Result<u32, Halt> {
    let [block, size, flags] = process.arguments()?;
    if flags & !LMEM_ZEROINIT != LMEM_MOVEABLE {
        return Err(Halt::Unmodelled(format!("LocalReAlloc with flags {flags:#x}")));
    }
    reallocate(process, block, size, flags & LMEM_ZEROINIT != 0)
}

/// Microsoft's `atexit` asks for the size of its table before it has one.
fn local_size(process: &mut Process) -> Result<u32, Halt> {
    match process.arguments()? {
        [0] => Ok(0),
        [block] => size_of(process, block),
    }
}

fn malloc(process: &mut Process) -> Result<u32, Halt> {
    allocate(process, process.cpu.registers[0])
}

fn calloc(process: &mut Process) -> Result<u32, Halt> {
    let [count, size] = process.arguments()?;
    allocate_filled(process, count.saturating_mul(size), true)
}

fn realloc(process: &mut Process) -> Result<u32, Halt> {
    match process.arguments()? {
        [block, 0] if block != 0 => release(process, block),
        [block, size] => reallocate(process, block, size, false),
    }
}

fn allocate_filled(process: &mut Process, size: u32, zeroed: bool) -> Result<u32, Halt> {
    let block = allocate(process, size)?;
    if block != 0 && zeroed {
        fill(process, block, size, 0, Fill::Zero)?;
    }
    Ok(block)
}

/// A block of junk, or 0.
fn allocate(process: &mut Process, size: u32) -> Result<u32, Halt> {
    let Some(block) = process.heap.allocate(size, process.heap_ceiling()) else {
        return process.fail(ERROR_NOT_ENOUGH_MEMORY, 0);
    };
    let (mapped_end, end) = (process.heap.mapped_end, (block + size).next_multiple_of(PAGE));
    if end > mapped_end {
        process.memory.commit(mapped_end, end - mapped_end, READ | WRITE, Fill::Junk);
        process.heap.mapped_end = end;
    }
    Ok(block)
}

fn size_of(process: &Process, block: u32) -> Result<u32, Halt> {
    let misuse = || Halt::Misuse(format!("{block:#010x} is no live block of the heap"));
    process.heap.size_of(block).ok_or_else(misuse)
}

fn free(process: &mut Process) -> Result<u32, Halt> {
    release(process, process.cpu.registers[0])
}

fn release(process: &mut Process, block: u32) -> Result<u32, Halt> {
    if block != 0 {
        let size = size_of(process, block)?;
        process.heap.release(block);
        fill(process, block, size, JUNK as u8, Fill::Junk)?;
    }
    Ok(0)
}

/// The block always moves, so that a stale pointer shows.
fn reallocate(process: &mut Process, old: u32, size: u32, zeroed: bool) -> Result<u32, Halt> {
    let kept = if old == 0 { 0 } else { size_of(process, old)?.min(size) };
    let new = allocate_filled(process, size, zeroed)?;
    if new != 0 {
        let bytes = process.memory.read_bytes(old, kept)?;
        process.memory.write_bytes(new, &bytes)?;
        process.cpu.instructions += u64::from(kept / 4);
        release(process, old)?;
    }
    Ok(new)
}

/// Overwrites a block. Its whole pages are left for their first touch to fill.
fn fill(process: &mut Process, block: u32, size: u32, byte: u8, pages: Fill) -> Result<(), Halt> {
    process.charge(size / PAGE * BYTES_PER_INSTRUCTION);
    let end = block + size;
    let first_page = block.next_multiple_of(PAGE).min(end);
    let last_page = (end - end % PAGE).max(first_page);
    process.memory.commit(first_page, last_page - first_page, READ | WRITE, pages);
    for part in [block..first_page, last_page..end] {
        process.memory.write_bytes(part.start, &vec![byte; part.len()])?;
    }
    Ok(())
}
