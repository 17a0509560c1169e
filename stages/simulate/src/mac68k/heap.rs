//! The application's heap zone.
//!
//! Blocks and master pointers lie in the program's memory. The record of them is kept here, out
//! of its reach, and block headers are unmapped, so that an overrun is a fault. As in the real
//! Memory Manager, fixed blocks go as low as they can, and room for a block is sought by
//! compacting, then by growing the zone, then by purging.

use std::collections::{BTreeMap, BTreeSet};

use crate::cpu::m68k::{Access, Machine};

/// A master pointer's high byte.
pub(super) const LOCKED: u8 = 0x80;
pub(super) const PURGEABLE: u8 = 0x40;
pub(super) const RESOURCE: u8 = 0x20;

const HEADER_SIZE: u32 = 8;
const MASTERS_PER_BLOCK: u32 = 64;
/// What looking at one block costs, in bytes of the OS's work.
const SEARCH_COST: u32 = 16;
/// Under stress, these keep a segment from coming back to where it was.
const HEADROOM_STEP: u32 = 38;
const MOST_HEADROOM: u32 = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Owner {
    Pointer,
    Handle(u32),
    MasterPointers,
}

#[derive(Clone, Copy, Debug)]
struct Block {
    size: u32,
    owner: Owner,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Master {
    /// `None` if the handle is empty.
    pub(super) address: Option<u32>,
    pub(super) flags: u8,
}

/// A stretch of the zone between blocks that cannot move.
#[derive(Clone, Copy, Debug)]
struct Stretch {
    start: u32,
    end: u32,
    free: u32,
}

#[derive(Debug, Default)]
pub(super) struct Heap {
    start: u32,
    pub(super) end: u32,
    /// How far the zone may grow.
    pub(super) limit: u32,
    pub(super) peak: u32,
    pub(super) grow_zone: Option<u32>,
    pub(super) is_stressed: bool,
    /// A resource's handle has changed since the segments were last looked at.
    pub(super) has_changed_resource: bool,
    /// What the last block that was moved high under stress left free above it.
    headroom: u32,
    pub(super) used: u32,
    /// By the address of their contents.
    blocks: BTreeMap<u32, Block>,
    masters: BTreeMap<u32, Master>,
    spare_masters: BTreeSet<u32>,
}

/// The bytes that a block takes, header included. Sizes from the program may be anything.
fn footprint(size: u32) -> u32 {
    HEADER_SIZE + size.clamp(4, 1 << 30).next_multiple_of(2)
}

impl Heap {
    pub(super) fn new(start: u32) -> Self {
        Self { start, end: start, limit: start, ..Self::default() }
    }

    pub(super) fn free_bytes(&self) -> u32 {
        self.end - self.start - self.used
    }

    /// The largest block that compaction would make room for.
    pub(super) fn largest_block(&self, machine: &mut Machine) -> u32 {
        let free = self.stretches(machine).iter().map(|it| it.free).max();
        free.unwrap_or(0).saturating_sub(HEADER_SIZE)
    }

    pub(super) fn pointer_size(&self, address: u32) -> Option<u32> {
        self.blocks.get(&address).filter(|it| it.owner == Owner::Pointer).map(|it| it.size)
    }

    pub(super) fn master(&self, handle: u32) -> Option<Master> {
        self.masters.get(&handle).copied()
    }

    /// The address and size of a handle's block.
    pub(super) fn contents(&self, handle: u32) -> Option<(u32, u32)> {
        let address = self.master(handle)?.address?;
        Some((address, self.blocks[&address].size))
    }

    pub(super) fn new_pointer(&mut self, machine: &mut Machine, size: u32) -> Option<u32> {
        self.allocate(machine, Block { size, owner: Owner::Pointer }, true)
    }

    pub(super) fn more_masters(&mut self, machine: &mut Machine) -> Option<()> {
        let size = 4 * MASTERS_PER_BLOCK;
        let start = self.allocate(machine, Block { size, owner: Owner::MasterPointers }, true)?;
        machine.memory.protect(start, size, Access::Unmapped);
        self.spare_masters.extend((start..start + size).step_by(4));
        Some(())
    }

    pub(super) fn new_empty_handle(&mut self, machine: &mut Machine) -> Option<u32> {
        if self.spare_masters.is_empty() {
            self.more_masters(machine)?;
        }
        let handle = self.spare_masters.pop_first()?;
        self.set_master(machine, handle, Master::default());
        Some(handle)
    }

    pub(super) fn new_handle(&mut self, machine: &mut Machine, size: u32) -> Option<u32> {
        let handle = self.new_empty_handle(machine)?;
        if self.reallocate(machine, handle, size, 0).is_none() {
            self.dispose_handle(machine, handle);
            return None;
        }
        Some(handle)
    }

    /// Gives a handle a new block, and returns its address. One that is to be locked goes low.
    pub(super) fn reallocate(
        &mut self,
        machine: &mut Machine,
        handle: u32,
        size: u32,
        flags: u8,
    ) -> Option<u32> {
        self.empty(machine, handle);
        let block = Block { size, owner: Owner::Handle(handle) };
        let address = self.allocate(machine, block, flags & LOCKED != 0)?;
        self.set_flags(machine, handle, flags);
        Some(address)
    }

    pub(super) fn set_flags(&mut self, machine: &mut Machine, handle: u32, flags: u8) {
        if let Some(master) = self.master(handle).filter(|it| it.address.is_some()) {
            self.set_master(machine, handle, Master { flags, ..master });
        }
    }

    pub(super) fn change_flags(&mut self, machine: &mut Machine, handle: u32, set: u8, clear: u8) {
        let flags = self.master(handle).unwrap_or_default().flags;
        self.set_flags(machine, handle, flags & !clear | set);
    }

    /// Frees a handle's block, and keeps the handle.
    pub(super) fn empty(&mut self, machine: &mut Machine, handle: u32) {
        if let Some((address, _)) = self.contents(handle) {
            self.release(machine, address);
            self.set_master(machine, handle, Master::default());
        }
    }

    pub(super) fn dispose_handle(&mut self, machine: &mut Machine, handle: u32) {
        self.empty(machine, handle);
        self.masters.remove(&handle);
        self.spare_masters.insert(handle);
        machine.memory.protect(handle, 4, Access::Freed);
    }

    pub(super) fn release(&mut self, machine: &mut Machine, address: u32) {
        if let Some(block) = self.blocks.remove(&address) {
            self.used -= footprint(block.size);
            machine.memory.fill_with_junk(address, block.size);
            machine.memory.protect(address, block.size, Access::Freed);
        }
    }

    /// Changes a block's size. Only an unlocked handle's may move for it.
    pub(super) fn resize(&mut self, machine: &mut Machine, address: u32, size: u32) -> Option<()> {
        let old = self.blocks[&address];
        let contents = machine.memory.bytes(address, old.size.min(size)).to_vec();
        let mut target = address;
        if !self.widen(machine, address, footprint(size)) {
            let Owner::Handle(handle) = old.owner else { return None };
            let flags = self.master(handle).filter(|it| it.flags & LOCKED == 0)?.flags;
            // It must outlast the search for its new place.
            self.set_flags(machine, handle, flags & !PURGEABLE);
            let room = self.make_room(machine, footprint(size), false);
            self.set_flags(machine, handle, flags);
            target = room? + HEADER_SIZE;
            self.release(machine, self.contents(handle)?.0);
        } else {
            self.release(machine, address);
        }
        self.insert(machine, target, Block { size, ..old });
        machine.memory.put(target, &contents);
        Some(())
    }

    /// Moves an unlocked handle's block up to the next that cannot move.
    pub(super) fn move_high(&mut self, machine: &mut Machine, address: u32) {
        let stretches = self.stretches(machine);
        let Some(&stretch) = stretches.iter().find(|it| (it.start..it.end).contains(&address))
        else {
            return;
        };
        let block = self.blocks[&address];
        let contents = machine.memory.bytes(address, block.size).to_vec();
        self.release(machine, address);
        self.slide_down(machine, stretch);
        if self.is_stressed {
            self.headroom = (self.headroom + HEADROOM_STEP) % MOST_HEADROOM;
        }
        let target =
            stretch.end - self.headroom.min(stretch.free) - footprint(block.size) + HEADER_SIZE;
        self.insert(machine, target, block);
        machine.memory.put(target, &contents);
    }

    pub(super) fn compact(&mut self, machine: &mut Machine) {
        for stretch in self.stretches(machine) {
            self.slide_down(machine, stretch);
        }
    }

    /// Moves every block that can move, and far if there is room.
    pub(super) fn scramble(&mut self, machine: &mut Machine) {
        for stretch in self.stretches(machine) {
            let before = self.blocks_in(stretch);
            self.slide_down(machine, stretch);
            let packed = self.blocks_in(stretch);
            let moves_all = |by: &u32| before.iter().zip(&packed).all(|(a, b)| a.0 != b.0 + by);
            let distances = [0, stretch.free, stretch.free / 4 * 2, stretch.free / 8 * 2];
            self.slide_up(machine, stretch, distances.into_iter().find(moves_all).unwrap_or(0));
        }
    }

    /// Purges the lowest block that may be, if there is one.
    pub(super) fn purge_one(&mut self, machine: &mut Machine) -> Option<()> {
        let handle = self.blocks.values().find_map(|block| match block.owner {
            Owner::Handle(handle) => {
                (self.masters[&handle].flags & (LOCKED | PURGEABLE) == PURGEABLE).then_some(handle)
            }
            _ => None,
        })?;
        self.empty(machine, handle);
        Some(())
    }

    /// Makes room for a block as low as can be, as `ReserveMem` does.
    pub(super) fn reserve(&mut self, machine: &mut Machine, size: u32) -> Option<()> {
        self.make_room(machine, footprint(size), true).map(drop)
    }

    fn allocate(&mut self, machine: &mut Machine, block: Block, low: bool) -> Option<u32> {
        let address = self.make_room(machine, footprint(block.size), low)? + HEADER_SIZE;
        self.insert(machine, address, block);
        Some(address)
    }

    fn insert(&mut self, machine: &mut Machine, address: u32, block: Block) {
        machine.memory.protect(address - HEADER_SIZE, footprint(block.size), Access::Unmapped);
        machine.memory.protect(address, block.size, Access::Writable);
        machine.charge(block.size);
        self.used += footprint(block.size);
        self.peak = self.peak.max(self.used);
        self.record(machine, address, block);
    }

    fn record(&mut self, machine: &mut Machine, address: u32, block: Block) {
        self.blocks.insert(address, block);
        if let Owner::Handle(handle) = block.owner {
            let master = Master { address: Some(address), ..self.masters[&handle] };
            self.set_master(machine, handle, master);
        }
    }

    fn set_master(&mut self, machine: &mut Machine, handle: u32, master: Master) {
        self.masters.insert(handle, master);
        self.has_changed_resource |= master.flags & RESOURCE != 0;
        let value = u32::from(master.flags) << 24 | master.address.unwrap_or(0);
        machine.memory.put(handle, &value.to_be_bytes());
        machine.memory.protect(handle, 4, Access::ReadOnly);
    }

    /// The start of `needed` free bytes.
    fn make_room(&mut self, machine: &mut Machine, needed: u32, low: bool) -> Option<u32> {
        if !low && let Some(start) = self.first_gap(machine, needed) {
            return Some(start);
        }
        loop {
            let stretches = self.stretches(machine);
            match stretches.iter().find(|it| it.free >= needed) {
                Some(&stretch) if low => {
                    self.slide_up(machine, stretch, needed);
                    return Some(stretch.start);
                }
                Some(&stretch) => return Some(self.slide_down(machine, stretch)),
                None => {}
            }
            let grown = self.end + needed - stretches.last()?.free;
            if grown <= self.limit {
                self.end = grown;
            } else {
                self.purge_one(machine)?;
            }
        }
    }

    /// Tries to clear `needed` bytes from the header of the block at `address`.
    fn widen(&mut self, machine: &mut Machine, address: u32, needed: u32) -> bool {
        let held = footprint(self.blocks[&address].size);
        let (start, extra) = (address - HEADER_SIZE + held, needed.saturating_sub(held));
        let mut above = self.stretch_from(machine, start);
        let shortfall = extra.saturating_sub(above.free);
        if shortfall > 0 {
            if above.end < self.end || self.end + shortfall > self.limit {
                return false;
            }
            self.end += shortfall;
            above.end = self.end;
        }
        self.slide_up(machine, above, extra);
        true
    }

    fn first_gap(&self, machine: &mut Machine, needed: u32) -> Option<u32> {
        let mut start = self.start;
        for (&address, block) in &self.blocks {
            machine.charge(SEARCH_COST);
            if address - HEADER_SIZE - start >= needed {
                break;
            }
            start = address - HEADER_SIZE + footprint(block.size);
        }
        (self.end - start >= needed).then_some(start)
    }

    /// From `start`, which no block straddles, up to the next block that cannot move.
    fn stretch_from(&self, machine: &mut Machine, start: u32) -> Stretch {
        let (mut end, mut taken) = (self.end, 0);
        for (&address, block) in self.blocks.range(start..) {
            machine.charge(SEARCH_COST);
            match block.owner {
                Owner::Handle(handle) if self.masters[&handle].flags & LOCKED == 0 => {
                    taken += footprint(block.size);
                }
                _ => {
                    end = address - HEADER_SIZE;
                    break;
                }
            }
        }
        Stretch { start, end, free: end - start - taken }
    }

    fn stretches(&self, machine: &mut Machine) -> Vec<Stretch> {
        let first = self.stretch_from(machine, self.start);
        let next = |last: &Stretch| {
            let fixed = self.blocks.get(&(last.end + HEADER_SIZE))?;
            Some(self.stretch_from(machine, last.end + footprint(fixed.size)))
        };
        std::iter::successors(Some(first), next).collect()
    }

    fn blocks_in(&self, stretch: Stretch) -> Vec<(u32, Block)> {
        let blocks = self.blocks.range(stretch.start..stretch.end);
        blocks.map(|(&address, &block)| (address, block)).collect()
    }

    /// Packs a stretch's blocks at its start, and returns where they end.
    fn slide_down(&mut self, machine: &mut Machine, stretch: Stretch) -> u32 {
        let mut next = stretch.start;
        for (address, block) in self.blocks_in(stretch) {
            self.move_block(machine, address, next + HEADER_SIZE, block);
            next += footprint(block.size);
        }
        next
    }

    /// Clears a stretch's first `needed` bytes, moving only the blocks that are in the way.
    fn slide_up(&mut self, machine: &mut Machine, stretch: Stretch, needed: u32) {
        let mut next = stretch.start + needed + HEADER_SIZE;
        let mut moves = Vec::new();
        for (address, block) in self.blocks_in(stretch) {
            if address >= next {
                break;
            }
            moves.push((address, next, block));
            next += footprint(block.size);
        }
        for (from, to, block) in moves.into_iter().rev() {
            self.move_block(machine, from, to, block);
        }
    }

    fn move_block(&mut self, machine: &mut Machine, from: u32, to: u32, block: Block) {
        if from != to {
            machine.memory.relocate(from - HEADER_SIZE, to - HEADER_SIZE, footprint(block.size));
            machine.charge(block.size);
            self.blocks.remove(&from);
            self.record(machine, to, block);
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::Run;
    use crate::cpu::m68k::Memory;

    fn zone(size: u32) -> (Heap, Machine<'static>) {
        let run = Run::bare(0);
        let machine = Machine::new(Memory::new(0x1000 + size, 24), "CODE", &run);
        (Heap { limit: 0x1000 + size, ..Heap::new(0x1000) }, machine)
    }

    #[test]
    fn room_is_found_by_moving_and_then_by_purging_but_never_under_a_lock() {
        let (mut heap, mut machine) = zone(4000);
        let machine = &mut machine;
        let [first, second, third] = [(); 3].map(|()| heap.new_handle(machine, 1000).unwrap());
        heap.dispose_handle(machine, first);
        heap.set_flags(machine, second, LOCKED | PURGEABLE);
        assert_eq!(heap.new_pointer(machine, 1500), None);

        let before = machine.read_u32(second).unwrap() & 0xFF_FFFF;
        heap.set_flags(machine, second, PURGEABLE);
        assert!(heap.new_pointer(machine, 1500).unwrap() < before);
        assert!(machine.read_u32(second).unwrap() & 0xFF_FFFF > before);

        assert!(heap.new_pointer(machine, 1000).is_some());
        assert_eq!(machine.read_u32(second), Ok(0));
        assert_ne!(machine.read_u32(third), Ok(0));
    }

    proptest! {
        #[test]
        fn every_block_keeps_its_bytes_and_its_bounds(
            steps in prop::collection::vec((0..8, 0..12usize, 0..900u32), 0..150),
        ) {
            let (mut heap, mut machine) = zone(5000);
            let machine = &mut machine;
            let mut live: Vec<(u32, u32)> = Vec::new();
            for (action, pick, size) in steps {
                let chosen = live.get(pick).map(|it| (it.0, heap.contents(it.0).unwrap().0));
                let filled = match (action, chosen) {
                    (0, Some((handle, _))) => {
                        heap.dispose_handle(machine, handle);
                        live.remove(pick);
                        None
                    }
                    (1, Some((handle, address))) => heap.resize(machine, address, size).map(|()| {
                        let start = machine.read_u32(handle).unwrap();
                        let kept = machine.read(start, size.min(live.remove(pick).1)).unwrap();
                        assert!(kept.iter().all(|&byte| byte == handle as u8));
                        handle
                    }),
                    (2..=5, Some((handle, address))) => {
                        heap.set_flags(machine, handle, if action == 2 { LOCKED } else { 0 });
                        match action {
                            3 => heap.move_high(machine, address),
                            4 => heap.compact(machine),
                            5 => drop(heap.new_pointer(machine, size / 8)),
                            _ => heap.scramble(machine),
                        }
                        None
                    }
                    _ => heap.new_handle(machine, size),
                };
                if let Some(handle) = filled {
                    let start = machine.read_u32(handle).unwrap();
                    machine.writable(start, size).unwrap().fill(handle as u8);
                    live.push((handle, size));
                }
                for &(handle, size) in &live {
                    let start = machine.read_u32(handle).unwrap();
                    let bytes = machine.read(start, size).unwrap();
                    prop_assert!(bytes.iter().all(|&byte| byte == handle as u8));
                    prop_assert!(machine.read_u8(start + size).is_err());
                }
            }
        }
    }
}
