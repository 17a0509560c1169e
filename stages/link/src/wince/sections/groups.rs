//! Groups: the pieces whose sections have one name, suffix and all.

use std::collections::BTreeMap;

use segue_model::Diagnostic;
use segue_model::object::{Atom, AtomKind};
use segue_model::options::LinkOptions;
use segue_model::segmentation::is_same_segment;

use crate::layout::order;
use crate::program::{Piece, PieceId, PieceKind, Program};
use crate::symbol_patterns::SymbolPatterns;

/// The sections that ELF compilers extend with `.NAME`, and what CE calls them.
const STEMS: [(&str, &str); 7] = [
    (".text", ".text"),
    (".seg", ".text"),
    (".resident", ".text"),
    (".rodata", ".rdata"),
    (".data.rel.ro", ".rdata"),
    (".data", ".data"),
    (".bss", ".bss"),
];
const MOST_NAMES: usize = 8;

fn usual_name(section: &str) -> Option<&'static str> {
    let extends = |stem| section.strip_prefix(stem).is_some_and(|it| it.starts_with('.'));
    STEMS.iter().find(|it| section == it.0 || extends(it.0)).map(|it| it.1)
}

pub(crate) fn group_name<'a>(piece: &Piece<'a>) -> &'a str {
    let is_nameless = piece.section().is_empty() || piece.section().starts_with('(');
    match piece.kind {
        _ if !is_nameless => usual_name(piece.section()).unwrap_or(piece.section()),
        PieceKind::Code => ".text",
        PieceKind::Constant => ".rdata",
        PieceKind::Data => ".data",
        PieceKind::Zero => ".bss",
    }
}

/// Whether it may be a row of a table that the program walks from `name$a` to `name$z`, so that
/// nothing need refer to it.
pub(crate) fn is_table_row(atom: &Atom) -> bool {
    matches!(atom.kind, AtomKind::Constant | AtomKind::Data | AtomKind::Zero)
        && atom.group.is_none()
        && atom.section.contains('$')
        && usual_name(&atom.section).is_none()
}

/// In order of name, and so of suffix.
pub(super) fn groups<'a>(
    program: &Program<'a>,
    options: &'a LinkOptions,
    diagnostics: &mut Vec<Diagnostic>,
) -> BTreeMap<&'a str, Vec<PieceId>> {
    let mut groups = in_link_order(program, options);
    if let Some(text) = groups.get_mut(".text").filter(|it| it.contains(&program.entry)) {
        *text = order(program, text, options.segmentation.strategy);
    }
    put_in_order(program, &options.sections.order, &mut groups, diagnostics);
    groups
}

/// What the strategy orders: the group `.text`, or only the entry piece if that is elsewhere.
pub(crate) fn movable_code(program: &Program, options: &LinkOptions) -> Vec<PieceId> {
    let text = in_link_order(program, options).remove(".text");
    text.filter(|it| it.contains(&program.entry)).unwrap_or_else(|| vec![program.entry])
}

fn in_link_order<'a>(
    program: &Program<'a>,
    options: &'a LinkOptions,
) -> BTreeMap<&'a str, Vec<PieceId>> {
    let homes: Vec<Option<&str>> = (program.segments.iter())
        .map(|segment| {
            let mut homes = options.sections.homes.iter().rev();
            homes.find(|it| is_same_segment(&it.0, &segment.name)).map(|it| &*it.1)
        })
        .collect();
    let mut groups = BTreeMap::<&str, Vec<PieceId>>::new();
    for id in program.ids() {
        let home = program[id].segment.and_then(|it| homes[it]);
        groups.entry(home.unwrap_or_else(|| group_name(&program[id]))).or_default().push(id);
    }
    groups
}

/// Moves what the patterns match to the front of its group.
fn put_in_order(
    program: &Program,
    patterns: &[String],
    groups: &mut BTreeMap<&str, Vec<PieceId>>,
    diagnostics: &mut Vec<Diagnostic>,
) {
    if patterns.is_empty() {
        return;
    }
    let matcher = SymbolPatterns::new(patterns.iter().map(String::as_str));
    let mut has_matched = vec![false; patterns.len()];
    let ranks: Vec<usize> = (program.ids())
        .map(|id| {
            let mut matches = matcher.matches(&program[id]);
            matches.extend(program.folded(id).iter().flat_map(|it| matcher.matches_symbol(it)));
            matches.iter().for_each(|&it| has_matched[it] = true);
            matches.into_iter().min().unwrap_or(usize::MAX)
        })
        .collect();
    groups.values_mut().for_each(|members| members.sort_by_key(|id| ranks[id.index()]));

    let idle: Vec<_> = patterns.iter().zip(has_matched).filter(|it| !it.1).map(|it| it.0).collect();
    if !idle.is_empty() {
        let mut names: Vec<_> = idle.iter().take(MOST_NAMES).map(|it| format!("`{it}`")).collect();
        names
            .extend((idle.len() > MOST_NAMES).then(|| format!("{} more", idle.len() - MOST_NAMES)));
        diagnostics.push(
            Diagnostic::warning(format!("`order`: nothing matches {}", names.join(", ")))
                .setting("order")
                .note("code that is unused, or inlined everywhere, has no place")
                .help("spell each as the map does, or take it out"),
        );
    }
}
