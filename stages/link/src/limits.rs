//! The error for a platform's limit: it names the limit and the biggest contributors.

use std::cmp::Reverse;

use segue_model::Diagnostic;
use segue_model::map::Limit;
use segue_model::module::SegmentKind;
use segue_model::text::grouped;

use crate::placement::Placement;
use crate::program::{PieceId, Program};

/// Of one kind, in one link.
pub(crate) const MOST_ERRORS: usize = 20;
const MOST_CONTRIBUTORS: usize = 8;

/// Says that `what` exceeds the limit of `holder`, and lists the largest members. The caller adds
/// the cure.
pub(crate) fn too_many_bytes(
    what: &str,
    used: u64,
    holder: &str,
    limit: u32,
    program: &Program,
    members: &[PieceId],
) -> Diagnostic {
    let (used, limit) = (grouped(used), grouped(limit));
    Diagnostic::error(format!("{what}: {used} bytes, and the limit of {holder} is {limit}")).notes(
        largest(members.iter().map(|&id| {
            let piece = &program[id];
            (u64::from(piece.size), format!("`{}` in {}", piece.name(), piece.file()))
        })),
    )
}

/// A line for each of the largest amounts.
pub(crate) fn largest(amounts: impl IntoIterator<Item = (u64, String)>) -> Vec<String> {
    let mut amounts: Vec<_> = amounts.into_iter().collect();
    amounts.sort_by_key(|it| Reverse(it.0));
    let lines = amounts.iter().map(|(amount, name)| format!("{:>10}  {name}", grouped(*amount)));
    lines.take(MOST_CONTRIBUTORS).collect()
}

pub(crate) fn usage(what: &str, used: u32, most: u32) -> Limit {
    Limit { name: what.to_owned(), used, most }
}

/// How full each code resource is. `most` gives the limit of one of a given size.
pub(crate) fn resource_usage(placement: &Placement, most: impl Fn(u32) -> u32) -> Vec<Limit> {
    let code = placement.segments.iter().filter(|it| it.kind == SegmentKind::Code);
    code.map(|it| usage(&format!("bytes in segment {}", it.name), it.size, most(it.size))).collect()
}
