//! Code that runs at interrupt time cannot wait for a segment to be loaded, so all that it
//! reaches must be resident.

use std::collections::VecDeque;

use segue_model::Diagnostic;
use segue_model::segmentation::Segmentation;

use crate::limits::MOST_ERRORS;
use crate::program::{MAIN_SEGMENT, PieceId, PieceKind, Program};
use crate::symbol_patterns::SymbolPatterns;

/// Sends what the roots reach to the main segment, unless it has been given to another.
pub(crate) fn keep_resident(
    program: &mut Program,
    segmentation: &Segmentation,
    diagnostics: &mut Vec<Diagnostic>,
) {
    if segmentation.interrupt_roots.is_empty() {
        return;
    }
    // Each piece's user on a shortest path from a root. A root's is itself.
    let mut reached_from = vec![None; program.pieces.len()];
    let mut pending = VecDeque::from(roots(program, &segmentation.interrupt_roots, diagnostics));
    for &root in &pending {
        reached_from[root.index()] = Some(root);
    }
    let mut strays = Vec::new();
    while let Some(id) = pending.pop_front() {
        let piece = &mut program.pieces[id.index()];
        if piece.kind == PieceKind::Code {
            let segment = *piece.segment.get_or_insert(MAIN_SEGMENT);
            if !program.segments[segment].resident {
                strays.push((id, segment));
            }
        }
        // A pointer in data counts as a call, since it may be one.
        for next in program.references(id).iter().filter_map(|it| it.target.piece()) {
            if reached_from[next.index()].is_none() {
                reached_from[next.index()] = Some(id);
                pending.push_back(next);
            }
        }
    }
    strays.truncate(MOST_ERRORS);
    diagnostics.extend(strays.iter().map(|&(id, segment)| {
        not_resident(program, id, &program.segments[segment].name, &reached_from)
    }));
}

fn roots(program: &Program, texts: &[String], diagnostics: &mut Vec<Diagnostic>) -> Vec<PieceId> {
    let patterns = SymbolPatterns::new(texts.iter().map(String::as_str));
    let mut has_matched = vec![false; texts.len()];
    let mut roots = program.of_kind(PieceKind::Code);
    roots.retain(|&id| {
        let matches = patterns.matches(&program[id]);
        matches.iter().for_each(|&it| has_matched[it] = true);
        !matches.is_empty()
    });
    // Not a warning: a misspelt root would leave its code unchecked.
    diagnostics.extend(texts.iter().zip(has_matched).filter(|it| !it.1).map(|(text, _)| {
        Diagnostic::error(format!("no function matches the interrupt root `{text}`"))
            .setting("segmentation")
            .note("a function that nothing refers to is not linked")
            .help("spell it as the map does, or take it out")
    }));
    roots
}

fn not_resident(
    program: &Program,
    id: PieceId,
    segment: &str,
    reached_from: &[Option<PieceId>],
) -> Diagnostic {
    let user = |it: &PieceId| reached_from[it.index()].filter(|user| user != it);
    let chain: Vec<_> = std::iter::successors(Some(id), user).collect();
    let links = chain.iter().rev().enumerate().map(|(depth, &it)| {
        let (name, file) = (program[it].name(), program[it].file());
        format!("{} `{name}` in {file}", if depth == 0 { "the root" } else { "reaches" })
    });
    let name = program[id].name();
    Diagnostic::error(format!(
        "`{name}` may run at interrupt time, but its segment `{segment}` is not resident"
    ))
    .setting("segmentation")
    .notes(links)
    .help(format!("write `segment \"{segment}\" resident=#true`, or move the function"))
}
