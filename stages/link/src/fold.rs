//! Makes one function of those whose code is the same.
//!
//! Two functions whose addresses the program may compare never become one. Callees are settled
//! before their callers, so one pass finds chains of equal functions. Functions that call each
//! other in a ring stay apart.

use rustc_hash::FxHashMap;
use segue_layout::Lists;
use segue_model::Platform;
use segue_model::object::{FunctionEntry, RelocationKind, Usage};

use crate::program::{Piece, PieceId, PieceKind, Program, Reference, Target};
use crate::wince::sections::group_name;

/// Vtables, and those that serve during construction. C++ shows a program no pointer in them.
const VTABLE_PREFIXES: [&str; 2] = ["_ZTV", "_ZTC"];

/// Stands for the function itself, in a recursive call.
const ITSELF: PieceId = PieceId(u32::MAX);

#[derive(PartialEq, Eq, Hash)]
struct Likeness<'p> {
    bytes: &'p [u8],
    alignment: u32,
    segment: Option<usize>,
    /// On Windows CE, where one may be pageable and another not.
    group: Option<&'p str>,
    functions: &'p [FunctionEntry],
    references: Vec<(u32, RelocationKind, Usage, Target)>,
}

/// Gives the piece that each has become.
pub(crate) fn fold(program: &mut Program, platform: Platform) -> Vec<PieceId> {
    let candidates = callees_first(program, may_have_a_twin(program));
    let mut has_identity = None;
    let mut firsts: FxHashMap<Likeness, PieceId> = FxHashMap::default();
    // The first function that behaves as each does, and the one that takes its place.
    let mut likes: Vec<PieceId> = program.ids().collect();
    let mut survivors = likes.clone();
    for id in candidates {
        let first = *firsts.entry(likeness(program, id, &likes, platform)).or_insert(id);
        if first == id {
            continue;
        }
        likes[id.index()] = first;
        let has_identity = has_identity.get_or_insert_with(|| identities(program));
        if !(has_identity[first.index()] && has_identity[id.index()]) {
            has_identity[first.index()] |= has_identity[id.index()];
            survivors[id.index()] = first;
        }
    }
    if program.ids().eq(survivors.iter().copied()) {
        survivors
    } else {
        replace(program, &survivors)
    }
}

/// Whether the program, or another module, may see each piece's address.
fn identities(program: &Program) -> Vec<bool> {
    let is_vtable = |piece: &Piece| {
        piece.kind == PieceKind::Constant
            && piece.labels().any(|it| VTABLE_PREFIXES.iter().any(|&p| it.1.starts_with(p)))
    };
    let mut is_seen = vec![false; program.pieces.len()];
    let users = program.pieces.iter().zip(program.references.iter());
    for reference in users.filter(|it| !it.1.is_empty() && !is_vtable(it.0)).flat_map(|it| it.1) {
        if let Some(id) = reference.target.piece().filter(|_| reference.usage == Usage::Address) {
            is_seen[id.index()] = true;
        }
    }
    program.exports.iter().for_each(|it| is_seen[it.id.index()] = true);
    is_seen
}

/// The functions, but for the entry point, whose bytes another may have too.
fn may_have_a_twin(program: &Program) -> Vec<PieceId> {
    let is_function = |it: &Piece| it.kind == PieceKind::Code && it.size > 0;
    let functions = program.ids().filter(|&id| id != program.entry && is_function(&program[id]));
    let mut left: Vec<_> = functions.map(|id| (id, program[id].fingerprint)).collect();
    // Each sieve lets a few through by chance, which costs only time.
    for turn in [0, 16] {
        let mut slots = vec![0u8; (4 * left.len()).next_power_of_two().max(4096)];
        let mask = slots.len() - 1;
        let slot = |it: &(_, u32)| it.1.rotate_right(turn) as usize & mask;
        left.iter().for_each(|it| slots[slot(it)] = slots[slot(it)].saturating_add(1));
        left.retain(|it| slots[slot(it)] > 1);
    }
    left.sort_unstable_by_key(|it| it.1);
    let twins = left.chunk_by(|a, b| a.1 == b.1).filter(|it| it.len() > 1);
    twins.flatten().map(|it| it.0).collect()
}

fn callees_first(program: &Program, mut wanted: Vec<PieceId>) -> Vec<PieceId> {
    let mut is_met = vec![true; program.pieces.len()];
    wanted.iter().for_each(|it| is_met[it.index()] = false);
    wanted.sort_unstable();
    let (mut order, mut pending) = (Vec::new(), Vec::new());
    for root in wanted {
        pending.push((root, false));
        while let Some((id, is_expanded)) = pending.pop() {
            if is_expanded {
                order.push(id);
            } else if !std::mem::replace(&mut is_met[id.index()], true) {
                pending.push((id, true));
                let callees = program.references(id).iter().filter_map(|it| it.target.piece());
                pending.extend(callees.filter(|it| !is_met[it.index()]).map(|it| (it, false)));
            }
        }
    }
    order
}

fn likeness<'p>(
    program: &'p Program,
    own: PieceId,
    likes: &[PieceId],
    platform: Platform,
) -> Likeness<'p> {
    let piece = &program[own];
    let references = program.references(own).iter().map(|it| {
        let mut target = it.target;
        if let (Target::Piece { id, .. }, Usage::Call) = (&mut target, it.usage) {
            *id = if *id == own { ITSELF } else { likes[id.index()] };
        }
        (it.offset, it.kind, it.usage, target)
    });
    let group = (platform == Platform::Wince).then(|| group_name(piece));
    Likeness {
        functions: piece.functions(),
        group,
        bytes: piece.bytes(),
        alignment: piece.alignment,
        segment: piece.segment,
        references: references.collect(),
    }
}

fn replace(program: &mut Program, survivors: &[PieceId]) -> Vec<PieceId> {
    let mut ids = survivors.to_vec();
    let kept = program.ids().filter(|id| survivors[id.index()] == *id);
    (0..).zip(kept).for_each(|(new, old)| ids[old.index()] = PieceId(new));
    let new_id = |id: PieceId| ids[survivors[id.index()].index()];

    for id in program.ids().filter(|id| survivors[id.index()] != *id) {
        let (name, is_shared) = (program[id].symbol(), program[id].is_shared);
        program.folded.entry(new_id(id)).or_default().extend(name);
        program.pieces[survivors[id.index()].index()].is_shared &= is_shared;
    }
    let aimed_anew = |mut reference: Reference| {
        if let Target::Piece { id, .. } = &mut reference.target {
            *id = new_id(*id);
        }
        reference
    };
    let mut references = Lists::with_capacity(ids.len(), program.references.items().len());
    for id in program.ids().filter(|id| survivors[id.index()] == *id) {
        references.push(program.references(id).iter().copied().map(aimed_anew));
    }
    program.references = references.into();
    let mut old = program.ids();
    program.pieces.retain(|_| old.next().is_some_and(|id| survivors[id.index()] == id));
    program.exports.iter_mut().for_each(|it| it.id = new_id(it.id));
    program.entry = new_id(program.entry);
    survivors.iter().map(|&id| new_id(id)).collect()
}
