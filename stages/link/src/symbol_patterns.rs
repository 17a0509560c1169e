//! Matches functions against a recipe's patterns, in which `*` and `?` are wildcards.

use rustc_hash::FxHashMap;
use segue_model::text::{demangle, demangle_bare};
use wildmatch::WildMatch;

use crate::program::Piece;

#[derive(Default)]
pub(crate) struct SymbolPatterns<'a> {
    /// A long list of plain names costs no more for each function than a short one.
    exact: FxHashMap<&'a str, Vec<usize>>,
    wild: Vec<(usize, WildMatch)>,
}

impl<'a> SymbolPatterns<'a> {
    pub(crate) fn new(patterns: impl IntoIterator<Item = &'a str>) -> Self {
        let mut all = Self::default();
        for (index, pattern) in patterns.into_iter().enumerate() {
            // Microsoft's decorated names, such as `?f@@YAXXZ`, are no patterns.
            if pattern.contains(['*', '?']) && !pattern.contains('@') {
                all.wild.push((index, WildMatch::new(pattern)));
            } else {
                all.exact.entry(pattern).or_default().push(index);
            }
        }
        all
    }

    /// The positions of the patterns that match a symbol of the piece, as it is mangled, in
    /// full, or without its parameters.
    pub(crate) fn matches(&self, piece: &Piece) -> Vec<usize> {
        piece.labels().flat_map(|it| self.matches_symbol(it.1)).collect()
    }

    pub(crate) fn matches_symbol(&self, symbol: &str) -> Vec<usize> {
        let mut found = Vec::new();
        if self.exact.is_empty() && self.wild.is_empty() {
            return found;
        }
        // gcc calls its copies of a function such things as `f.constprop.0`.
        let original = symbol.split('.').next().unwrap_or(symbol);
        for name in [symbol.into(), demangle(original), demangle_bare(original)] {
            found.extend(self.exact.get(&*name).into_iter().flatten());
            found.extend(self.wild.iter().filter(|it| it.1.matches(&name)).map(|it| it.0));
        }
        found
    }
}
