//! The rules of eMbedded Visual C++ for which clang has no switch when it writes ELF.

mod enums;
mod loops;
mod statements;

use std::ops::Range;

use segue_model::source_form::Dialect;

use super::Fault;
use super::tokens::{self, Kind, Token};
use crate::{Job, Language};

/// The tokens to drop, or the place between two, and what to write there.
type Edit = (Range<usize>, &'static str);

pub(super) fn applies_to(job: &Job) -> bool {
    job.form.dialect == Some(Dialect::Evc) && job.language.is_c_or_cxx()
}

pub(super) fn translate(job: &Job, text: &[u8], faults: &mut Vec<Fault>) -> Vec<u8> {
    if !applies_to(job) {
        return text.to_vec();
    }
    let code = Code::of(text);
    let mut edits = Vec::new();
    if !job.flags.iter().any(|it| it == "-fshort-enums") {
        enums::make_signed(&code, &mut edits, faults);
    }
    if job.language == Language::CPlusPlus {
        loops::widen_scopes(&code, &mut edits, faults);
    }
    edits.sort_by_key(|it| (it.0.start, it.0.end));
    let (mut rewritten, mut done) = (Vec::new(), 0);
    for (range, addition) in edits {
        for index in range.start..range.end.max(range.start + 1) {
            let token = code.tokens[index];
            rewritten.extend(&text[done.min(token.offset)..token.offset]);
            done = done.max(token.offset + if range.is_empty() { 0 } else { token.text.len() });
        }
        rewritten.extend(addition.as_bytes());
    }
    rewritten.extend(&text[done..]);
    rewritten
}

/// The tokens that the parser will see, less those of the C++ library, which keeps today's rules.
#[derive(Default)]
struct Code<'a> {
    tokens: Vec<Token<'a>>,
    /// For an opening bracket, the index of the closing one. For any other token, its own.
    ends: Vec<usize>,
    /// For each token, the index of the innermost open bracket.
    parents: Vec<Option<usize>>,
    /// How often a token was read, as a measure of work.
    #[cfg(test)]
    reads: std::cell::Cell<usize>,
}

impl<'a> Code<'a> {
    fn of(text: &'a [u8]) -> Self {
        let mut code = Self::default();
        let (mut open, mut is_system, mut library_depth) = (Vec::new(), false, 0);
        for token in tokens::of_preprocessed(text) {
            if token.kind == Kind::Directive && token.text.starts_with(b"# ") {
                let flags = token.text.rsplit(|&it| it == b'"').next().unwrap_or_default();
                is_system = flags.contains(&b'3');
            }
            if library_depth > 0 {
                library_depth += i32::from(token.text == b"{") - i32::from(token.text == b"}");
            }
            if library_depth > 0 || matches!(token.kind, Kind::Space | Kind::Directive) {
                continue;
            }
            let index = code.tokens.len();
            code.tokens.push(token);
            code.ends.push(index);
            code.parents.push(open.last().copied());
            match token.text {
                b"(" | b"[" | b"{" => open.push(index),
                b")" | b"]" | b"}" => open.pop().into_iter().for_each(|it| code.ends[it] = index),
                _ => {}
            }
            let last = [2, 1, 0].map(|back| code.at(index.wrapping_sub(back)));
            if is_system && matches!(last, [b"namespace", b"std", b"{"]) {
                library_depth = 1;
            }
        }
        code
    }

    /// Empty beyond either end.
    fn at(&self, index: usize) -> &'a [u8] {
        #[cfg(test)]
        self.reads.set(self.reads.get() + 1);
        self.tokens.get(index).map_or(&[], |it| it.text)
    }

    fn before(&self, index: usize) -> &'a [u8] {
        self.at(index.wrapping_sub(1))
    }

    fn is_word(&self, index: usize) -> bool {
        self.tokens.get(index).is_some_and(|it| it.kind == Kind::Word)
    }

    /// The token after this one, or after all that it opens.
    fn after(&self, index: usize) -> usize {
        self.ends.get(index).unwrap_or(&index) + 1
    }

    /// The tokens of a range, with each pair of brackets as its first token alone.
    fn level(&self, range: Range<usize>) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(range.start), |&it| Some(self.after(it)))
            .take_while(move |&it| it < range.end)
    }

    fn places_of(&self, word: &'static str) -> impl Iterator<Item = usize> {
        (0..self.tokens.len()).filter(move |&it| self.at(it) == word.as_bytes())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn twice_the_nesting_or_length_takes_twice_the_work() {
        // What is repeated before the middle and after it, and the edits and warnings for each.
        for (before, middle, after, results) in [
            ("for (int i;;) ", ";", "", 0),
            ("for (int i;;) ", "; i++;", "", 1),
            ("for (int i;;) ", ";", "it.i;", 0),
            ("for (int i;;); { it.i; ", "", "}", 0),
            ("if (a) for (int i;;);", "", "", 0),
            ("for (int i;;) try {} catch (...) {}", "", "", 0),
            ("if (a) for (int i;;);", "return a", "* i, i", 1),
            ("enum { A = sizeof(", "int", ") }", 3),
        ] {
            let reads = |count: usize| {
                let text =
                    format!("f() {{ {}{middle}{} }}", before.repeat(count), after.repeat(count));
                let (code, mut edits, mut faults) = (Code::of(text.as_bytes()), vec![], vec![]);
                enums::make_signed(&code, &mut edits, &mut faults);
                loops::widen_scopes(&code, &mut edits, &mut faults);
                assert_eq!(
                    (edits.len() + faults.len()) / count,
                    results,
                    "{before}{middle}{after}"
                );
                code.reads.get()
            };
            assert!(reads(1000) < reads(500) * 21 / 10, "{before}{middle}{after}");
        }
    }
}
