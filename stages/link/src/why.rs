//! Explains symbols, by linking again and keeping what an ordinary link forgets.

mod chains;
mod definitions;
mod reasons;

use segue_model::options::LinkOptions;
use segue_model::text::{demangle, demangle_bare};
use segue_model::why::{Explanation, Mention, Reason};
use segue_model::{Diagnostic, Outcome};

use self::chains::Chains;
use self::reasons::Reasons;
use crate::program::{Piece, Program, Reference, Target};
use crate::select::Selection;
use crate::symbol_patterns::SymbolPatterns;
use crate::{Input, Linker, fold, lay_out_as_tuned, resolve, segment_rules, unfolded_program};

const MOST_SUGGESTIONS: usize = 5;

/// How many users or neighbours an explanation names.
const MOST_MENTIONS: usize = 5;

pub struct Answer {
    /// Those in the program come first.
    pub explanations: Vec<Explanation>,
    /// If nothing matches, the nearest names.
    pub suggestions: Vec<String>,
}

/// Explains each symbol that the pattern matches, as a rule's `symbols` would.
pub fn why(inputs: &[Input], options: &LinkOptions, pattern: &str) -> Outcome<Answer> {
    let mut diagnostics = Vec::new();
    let answer = Linker::default().with_selection(inputs, options, |selection| {
        let explanations = explain(selection, options, pattern, &mut diagnostics)?;
        let suggestions =
            if explanations.is_empty() { nearest(selection.offered, pattern) } else { vec![] };
        Some(Answer { explanations, suggestions })
    });
    Outcome::new(answer, diagnostics)
}

fn explain(
    selection: &Selection,
    options: &LinkOptions,
    pattern: &str,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Vec<Explanation>> {
    let patterns = SymbolPatterns::new([pattern]);
    let is_asked = |name: &str| !name.is_empty() && !patterns.matches_symbol(name).is_empty();
    let Selection { offered: inputs, taken, .. } = selection;
    let symbols = resolve::resolve(selection, options, diagnostics);
    let (mut program, trail) = unfolded_program(selection, &symbols, options, diagnostics)?;
    let found = definitions::find(inputs, taken, &symbols, &trail, is_asked);

    // Before folding, so that chains go through the functions that the sources name.
    let chains = Chains::new(&program, trail.roots());
    let traced = found.live.into_iter().map(|(symbol, id, offset)| {
        let (root, mut chain) = chains.to(id);
        let own = chain.pop();
        chain.push(symbol.clone());
        (symbol, id, offset, own, root, chain)
    });
    let traced: Vec<_> = traced.collect();
    let imported = imports(&program, &chains, is_asked);

    let survivors = if options.folds {
        fold::fold(&mut program, options.platform)
    } else {
        program.ids().collect()
    };
    let map = lay_out_as_tuned(&mut program, taken, options, diagnostics)?.map;
    let reasons = Reasons::new(&program, options, &map);
    let given = segment_rules::reasons(&program, &options.segmentation);
    let live = traced.into_iter().map(|(symbol, id, offset, own, root, chain)| {
        let id = survivors[id.index()];
        Explanation {
            symbol,
            root: Some(root),
            chain,
            folded_into: Some(mention(&program[id])).filter(|it| Some(it) != own.as_ref()),
            place: reasons.place(id, offset),
            reason: reasons.of(id, given(id)),
        }
    });
    let dropped = found.dropped.into_iter().map(|(symbol, reason)| absent(symbol, reason));
    Some(live.chain(imported).chain(dropped).collect())
}

fn imports(
    program: &Program,
    chains: &Chains,
    is_asked: impl Fn(&str) -> bool,
) -> Vec<Explanation> {
    let asked = (0..).zip(&program.imports).filter(|it| is_asked(&it.1.symbol));
    let explained = asked.filter_map(|(index, import)| {
        let is_it = |it: &Reference| matches!(it.target, Target::Import { index: other, .. } if other == index);
        let users = program.ids().filter(|&id| program.references(id).iter().any(is_it));
        let (root, mut chain) = users.map(|id| chains.to(id)).min_by_key(|it| it.1.len())?;
        let symbol = named(&import.symbol, &import.module);
        chain.push(symbol.clone());
        let reason = Reason::Import { module: import.module.clone() };
        Some(Explanation { root: Some(root), chain, ..absent(symbol, reason) })
    });
    explained.collect()
}

fn absent(symbol: Mention, reason: Reason) -> Explanation {
    Explanation { symbol, root: None, chain: Vec::new(), folded_into: None, place: None, reason }
}

fn mention(piece: &Piece) -> Mention {
    Mention { name: piece.name().into(), file: piece.file().into() }
}

fn named(symbol: &str, file: &str) -> Mention {
    Mention { name: demangle(symbol).into(), file: file.into() }
}

/// Names that are a few edits away, and then those that hold the text.
fn nearest(inputs: &[&Input], text: &str) -> Vec<String> {
    let text = text.split('(').next().unwrap_or(text).to_lowercase();
    let most_edits = (text.len() + 1) / 3;
    let symbols = inputs.iter().flat_map(|it| &it.object.symbols);
    let rank = |name: String| {
        let lower = name.to_lowercase();
        let is_near_in_length = lower.len().abs_diff(text.len()) <= most_edits;
        let edits = is_near_in_length.then(|| strsim::osa_distance(&lower, &text));
        let holds_it = text.len() > 2 && lower.contains(&text);
        Some((edits.filter(|&it| it <= most_edits).or(holds_it.then_some(lower.len()))?, name))
    };
    let defined = symbols.filter(|it| !it.name.is_empty() && !it.definition.is_undefined());
    let mut ranked: Vec<_> =
        defined.filter_map(|it| rank(demangle_bare(&it.name).into())).collect();
    ranked.sort();
    ranked.dedup();
    ranked.into_iter().take(MOST_SUGGESTIONS).map(|it| it.1).collect()
}
