//! Keeps constants with the code that uses them, when the near globals would overflow.
//!
//! Only those that hold no pointer, and that no data points at, can go: code is not relocated.
//! A program may keep a pointer to one, so their segments must never move. That is why no more
//! go than must.

use std::cmp::Reverse;

use petgraph::unionfind::UnionFind;
use segue_model::Diagnostic;
use segue_model::options::CodeModel;

use super::globals::{NEAR_LIMIT, alignment, arrange};
use crate::layout::{Bundle, Group, M68K_ALIGNMENT};
use crate::placement::room_for;
use crate::program::{PieceId, PieceKind, Program};

/// The padding that can come between the four runs of globals.
const PADDING: u64 = 4;

/// All the code, and as many constants as leave `spare` bytes free in the near globals. A constant
/// is in one bundle with all its users, which keeps it in their reach.
pub(super) fn bundles(
    program: &Program,
    model: CodeModel,
    spare: u32,
    largest_bundle: u32,
) -> Vec<Bundle> {
    let (mut members, mut globals): (Vec<_>, Vec<_>) =
        program.ids().partition(|&id| program[id].kind == PieceKind::Code);
    let room = u64::from(NEAR_LIMIT.saturating_sub(spare));
    if model == CodeModel::Far || arrange(program, &mut globals) <= room {
        return members.into_iter().map(|id| vec![id]).collect();
    }

    let padded = |id: PieceId| u64::from(program[id].size.next_multiple_of(alignment(program, id)));
    let mut size = PADDING + globals.iter().map(|&id| padded(id)).sum::<u64>();
    let mut ties = Ties::new(program);
    for (constant, users) in candidates(program) {
        if size > room && ties.tie(constant, &users, largest_bundle) {
            size -= padded(constant);
            members.push(constant);
        }
    }

    let mut positions = vec![None; program.pieces.len()];
    let mut bundles: Vec<Bundle> = Vec::new();
    for id in members {
        let position = *positions[ties.sets.find_mut(id.index())].get_or_insert(bundles.len());
        bundles.resize(bundles.len().max(position + 1), Vec::new());
        bundles[position].push(id);
    }
    bundles
}

/// Each with its users. Those of resident code come first, as they cost nothing; then the largest.
fn candidates(program: &Program) -> Vec<(PieceId, Vec<PieceId>)> {
    let mut users = vec![Vec::new(); program.pieces.len()];
    for user in program.ids() {
        for id in program.references(user).iter().filter_map(|it| it.target.piece()) {
            users[id.index()].push(user);
        }
    }
    let mut candidates: Vec<_> = program.ids().zip(users).collect();
    candidates.retain(|(id, users)| {
        let piece = &program[*id];
        piece.kind == PieceKind::Constant
            && program.references(*id).is_empty()
            && !users.is_empty()
            && users.iter().all(|&it| program[it].kind == PieceKind::Code)
    });
    let is_resident =
        |&id: &PieceId| program[id].segment.is_some_and(|it| program.segments[it].resident);
    candidates
        .sort_by_cached_key(|it| (!it.1.iter().any(is_resident), Reverse(program[it.0].size)));
    candidates
}

/// Sets of pieces, with each set's size and named segment at the index of its representative.
struct Ties {
    sets: UnionFind<usize>,
    sizes: Vec<u64>,
    segments: Vec<Option<usize>>,
}

impl Ties {
    fn new(program: &Program) -> Self {
        Self {
            sets: UnionFind::new(program.pieces.len()),
            sizes: program.ids().map(|id| room_for(program, id, M68K_ALIGNMENT).into()).collect(),
            segments: program.pieces.iter().map(|it| it.segment).collect(),
        }
    }

    /// False if the set would be too large, or belong to two segments.
    fn tie(&mut self, constant: PieceId, users: &[PieceId], largest: u32) -> bool {
        let mut sets: Vec<usize> =
            users.iter().chain([&constant]).map(|id| self.sets.find_mut(id.index())).collect();
        sets.sort_unstable();
        sets.dedup();
        let size = sets.iter().map(|&it| self.sizes[it]).sum();
        let mut named = sets.iter().filter_map(|&it| self.segments[it]);
        let segment = named.next();
        if size > largest.into() || named.any(|it| Some(it) != segment) {
            return false;
        }
        for set in sets {
            self.sets.union(constant.index(), set);
        }
        let joined = self.sets.find_mut(constant.index());
        (self.sizes[joined], self.segments[joined]) = (size, segment);
        true
    }
}

/// Makes the segments that hold constants resident, with a warning if any was not.
pub(super) fn make_resident(program: &Program, groups: &mut [Group]) -> Option<Diagnostic> {
    let mut names = Vec::new();
    for group in groups.iter_mut().filter(|it| !it.resident) {
        if group.pieces().any(|id| program[id].kind != PieceKind::Code) {
            group.resident = true;
            names.push(format!("`{}`", group.name));
        }
    }
    let message = format!(
        "to fit the globals in 32 KB, constants are kept in {}, which must now stay loaded",
        names.join(", ")
    );
    let help = "never pass their functions to `UnloadSeg`, or write `model \"far\"`";
    (!names.is_empty()).then(|| Diagnostic::warning(message).setting("model").help(help))
}
