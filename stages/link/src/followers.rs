//! Template instances, inline functions and constants belong to no one place in the source. Each
//! goes to the named segment that holds all its users, while there is room.

use std::collections::VecDeque;

use segue_model::segmentation::Strategy;

use crate::layout::{Bundle, M68K_ALIGNMENT};
use crate::placement::most_bytes;
use crate::program::{MAIN_SEGMENT, PieceKind, Program};

pub(crate) fn can_follow(program: &Program, bundle: &Bundle) -> bool {
    let mut pieces = bundle.iter().map(|&id| &program[id]);
    pieces.all(|it| it.segment.is_none() && (it.is_shared || it.kind != PieceKind::Code))
}

/// Each bundle's named segment. Those with none are left to the strategy.
pub(crate) fn segments(
    program: &Program,
    bundles: &[Bundle],
    strategy: Strategy,
    capacity: u32,
) -> Vec<Option<usize>> {
    let given = |bundle: &Bundle| {
        let is_mains = strategy == Strategy::Manual && !can_follow(program, bundle);
        bundle.iter().find_map(|&id| program[id].segment).or(is_mains.then_some(MAIN_SEGMENT))
    };
    let mut segments: Vec<_> = bundles.iter().map(given).collect();
    if program.segments.len() == 1 {
        return segments;
    }

    let mut positions = vec![None; program.pieces.len()];
    for (position, bundle) in bundles.iter().enumerate() {
        bundle.iter().for_each(|id| positions[id.index()] = Some(position));
    }
    let used_by = |position: usize| {
        let references = bundles[position].iter().flat_map(|&id| program.references(id));
        let targets = references.filter_map(|it| positions[it.target.piece()?.index()]);
        targets.filter(move |&it| it != position)
    };
    let size = |position: usize| most_bytes(program, &bundles[position], M68K_ALIGNMENT);

    // For each bundle, how many uses are yet to be met, and the segment of the first.
    let mut uses = vec![(0, None); bundles.len()];
    let mut sizes = vec![0; program.segments.len()];
    let mut placed = VecDeque::new();
    for (position, segment) in segments.iter().enumerate() {
        used_by(position).for_each(|it| uses[it].0 += 1);
        if let &Some(segment) = segment {
            sizes[segment] += size(position);
            placed.push_back((position, segment));
        }
    }
    while let Some((user, segment)) = placed.pop_front() {
        for position in used_by(user) {
            let (unmet, first) = &mut uses[position];
            if *first.get_or_insert(segment) == segment {
                *unmet -= 1;
            }
            if *unmet == 0
                && segments[position].is_none()
                && can_follow(program, &bundles[position])
                && sizes[segment] + size(position) <= capacity.into()
            {
                sizes[segment] += size(position);
                segments[position] = Some(segment);
                placed.push_back((position, segment));
            }
        }
    }
    segments
}
