//! How far a program has moved on from its layout file.

use rustc_hash::FxHashMap;
use segue_model::segmentation::is_same_segment;
use segue_model::text::grouped;
use segue_model::{Diagnostic, Platform};

use super::Wishes;
use crate::Linked;
use crate::program::{MAIN_SEGMENT, PieceKind, Program};

/// The share of the code, or of the file's symbols, that may be out of step. Without some, every
/// edit would bring a warning.
const TOLERATED_PERCENT: u64 = 5;

/// Notes in the map how well the file fits, and gives a warning if it fits badly.
pub(crate) fn review(
    program: &Program,
    wishes: &Wishes,
    platform: Platform,
    linked: &mut Linked,
) -> Option<Diagnostic> {
    let has_segments = matches!(platform, Platform::Mac68k | Platform::Palm);
    let is_ordered = |index: usize, name: &str| match has_segments {
        true => {
            !program.segments[MAIN_SEGMENT + 1..].iter().any(|it| is_same_segment(&it.name, name))
        }
        false => index == linked.module.entry.segment as usize,
    };
    let mut homes = FxHashMap::default();
    for (index, segment) in linked.map.segments.iter().enumerate() {
        if is_ordered(index, &segment.name) {
            homes.extend(segment.symbols.iter().map(|it| ((&*it.name, &*it.file), index)));
        }
    }

    let (mut total, mut new_count, mut new_bytes) = (0, 0u64, 0);
    let mut shares = FxHashMap::<usize, FxHashMap<usize, u64>>::default();
    for (piece, slot) in program.pieces.iter().zip(&wishes.slots) {
        let is_fixed = has_segments && piece.segment.is_some();
        if piece.kind != PieceKind::Code || piece.symbol().is_none() || is_fixed {
            continue;
        }
        let Some(&home) = homes.get(&(&*piece.name(), piece.file())) else { continue };
        let size = u64::from(piece.size);
        total += size;
        match slot {
            Some(slot) => *shares.entry(slot.group).or_default().entry(home).or_default() += size,
            None => (new_count, new_bytes) = (new_count + 1, new_bytes + size),
        }
    }
    let split_off = |sizes: &FxHashMap<usize, u64>| {
        sizes.values().sum::<u64>() - sizes.values().max().unwrap_or(&0)
    };
    let split_bytes: u64 = shares.values().map(split_off).sum();

    let (missing, listed) = (wishes.missing as u64, wishes.listed as u64);
    let account = format!(
        "new functions: {} ({} bytes); missing symbols: {} of {}; split from their groups: {} bytes",
        grouped(new_count),
        grouped(new_bytes),
        grouped(missing),
        grouped(listed),
        grouped(split_bytes),
    );
    linked.map.summary.push(format!("layout file: {account}"));
    let is_much = |part: u64, whole: u64| part * 100 > whole * TOLERATED_PERCENT;
    (is_much(new_bytes + split_bytes, total) || is_much(missing, listed))
        .then(|| super::warning("the layout file is stale").note(account))
}
