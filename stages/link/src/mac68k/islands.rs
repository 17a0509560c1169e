//! Lays out a segment that may be larger than 16-bit offsets reach.
//!
//! A call that cannot reach its function goes to an island: a 32-bit jump that changes no register
//! and needs no relocation. A near jump-table entry reaches only the first 32 KB, so the entry
//! points come first, and those that still do not fit get islands at the very start.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use segue_model::module::Place;
use segue_model::object::RelocationKind;

use super::{Layout, NEAR_SEGMENT_SIZE, Routine};
use crate::layout::{Bundle, Group, M68K_ALIGNMENT};
use crate::placement::most_bytes;
use crate::program::{PieceId, Program};

/// `pea 2(pc)`, which pushes the address of the `addi.l #distance,(sp)` that follows; then `rts`.
const ISLAND: [u8; 12] = [0x48, 0x7A, 0x00, 0x02, 0x06, 0x97, 0, 0, 0, 0, 0x4E, 0x75];
const ISLAND_SIZE: u32 = ISLAND.len() as u32;
const ISLAND_BASE: u32 = 4;
const ISLAND_DISTANCE: u32 = 6;

/// The code between two pools of islands. Even if it is all calls, its pool is in its reach.
const RUN_SIZE: u64 = 8_000;

/// The offsets of each routine's islands in its segment, in order.
#[derive(Default)]
pub(super) struct Islands(BTreeMap<Routine, Vec<u32>>);

impl Islands {
    /// Of the routine's own offset and its islands', the first that 16 bits reach from `site`.
    pub(super) fn route(&self, routine: Routine, own: u32, site: u32) -> Option<u32> {
        let islands = self.0.get(&routine).into_iter().flatten().copied();
        let reaches = |offset: &u32| i16::try_from(offset.wrapping_sub(site) as i32).is_ok();
        [own].into_iter().chain(islands).find(reaches)
    }

    pub(super) fn usage(&self) -> Option<String> {
        let count: usize = self.0.values().map(Vec::len).sum();
        (count > 0).then(|| format!("branch islands: {count}"))
    }
}

/// A pool of islands, and the code after it.
#[derive(Default)]
struct Stretch {
    pool: BTreeSet<Routine>,
    code: Vec<PieceId>,
}

pub(super) fn place(layout: &mut Layout, segment: u32, group: &Group) {
    let program = layout.program;
    let start = layout.placement.segments[segment as usize].size;
    let code: Vec<_> = group.pieces().collect();
    let stretches = if u64::from(start) + most_bytes(program, &code, M68K_ALIGNMENT)
        <= NEAR_SEGMENT_SIZE.into()
    {
        vec![Stretch { code, ..Stretch::default() }]
    } else {
        let mut stretches = divide(program, &entry_points_first(layout, group));
        while add_islands(layout, segment, start, &mut stretches) {}
        stretches
    };

    let mut islands = Vec::new();
    for Stretch { pool, code } in stretches {
        for routine in pool {
            let name = format!("(island to {})", program[routine.0].name());
            let place = layout.placement.add_bytes(segment, &name, &ISLAND, M68K_ALIGNMENT);
            islands.push((routine, place.offset));
        }
        for id in code {
            layout.placement.place(segment, id, M68K_ALIGNMENT);
        }
    }
    for (routine, offset) in islands {
        let target = layout.placement.place_of(routine.0, routine.1).offset;
        let distance = target.wrapping_sub(offset + ISLAND_BASE);
        let field = Place { segment, offset: offset + ISLAND_DISTANCE };
        layout.placement.write(field, &distance.to_be_bytes());
        layout.islands.0.entry(routine).or_default().push(offset);
    }
}

/// The smallest lead, so that the most fit.
fn entry_points_first<'g>(layout: &Layout, group: &'g Group) -> Vec<&'g Bundle> {
    let program = layout.program;
    let mut bundles: Vec<&Bundle> = group.bundles.iter().collect();
    bundles.sort_by_cached_key(|bundle| match bundle {
        _ if bundle.contains(&program.entry) => 0,
        _ if bundle.iter().any(|&id| layout.entries.within(id).next().is_some()) => {
            most_bytes(program, bundle, M68K_ALIGNMENT)
        }
        _ => u64::MAX,
    });
    bundles
}

/// The last stretch is only a pool.
fn divide(program: &Program, bundles: &[&Bundle]) -> Vec<Stretch> {
    let (mut stretches, mut current, mut size) = (Vec::new(), Stretch::default(), 0);
    for bundle in bundles {
        let own = most_bytes(program, bundle, M68K_ALIGNMENT);
        if size > 0 && size + own > RUN_SIZE {
            stretches.push(std::mem::take(&mut current));
            size = 0;
        }
        current.code.extend(*bundle);
        size += own;
    }
    stretches.extend([current, Stretch::default()]);
    stretches
}

/// Adds an island wherever one is lacking. True if it added any, which moves the code after them.
fn add_islands(layout: &Layout, segment: u32, start: u32, stretches: &mut [Stretch]) -> bool {
    let program = layout.program;
    let (mut islands, mut offsets) = (Islands::default(), FxHashMap::default());
    let (mut middles, mut end) = (Vec::new(), start);
    for stretch in stretches.iter() {
        for &routine in &stretch.pool {
            islands.0.entry(routine).or_default().push(end);
            end += ISLAND_SIZE;
        }
        let first = end;
        for &id in &stretch.code {
            offsets.insert(id, end);
            end += program[id].size.next_multiple_of(M68K_ALIGNMENT);
        }
        middles.push(first.midpoint(end));
    }
    let is_out_of_reach = |routine: Routine, site| {
        let own = offsets.get(&routine.0).map(|it| it.wrapping_add_signed(routine.1));
        own.is_some_and(|own| islands.route(routine, own, site).is_none())
    };

    let mut wanted = Vec::new();
    for (position, stretch) in stretches.iter().enumerate() {
        for &id in &stretch.code {
            if !layout.is_far(segment) {
                let distant = layout.entries.within(id).filter(|&it| is_out_of_reach(it, 0));
                wanted.extend(distant.map(|it| (0, it)));
            }
            for reference in program.references(id) {
                let site = offsets[&id] + reference.offset;
                if reference.kind == RelocationKind::M68kRelative16
                    && let Some(routine) = layout.homes.near_call(program, id, reference)
                    && is_out_of_reach(routine, site)
                {
                    // The first pool is kept for the entry points.
                    let is_before = position > 0 && site < middles[position];
                    wanted.push((position + usize::from(!is_before), routine));
                }
            }
        }
    }
    let add = |(position, routine): (usize, Routine)| stretches[position].pool.insert(routine);
    wanted.into_iter().map(add).filter(|&is_new| is_new).count() > 0
}
