//! In eVC, the variable of `for (int i = 0; ...)` lives to the end of the block around the loop.
//!
//! A loop whose variable is named after it becomes `int i = 0; for (; ...)`. Any other stays, so
//! that sources for CeGCC may declare one name in loop after loop.

use std::collections::HashMap;

use segue_model::Diagnostic;

use super::statements::{self, stands_in_block};
use super::{Code, Edit, Fault};

/// clang knows whether an outer variable has the name. `crate::evc` rewords its warning.
const BEFORE: &str =
    r#"_Pragma("clang diagnostic push") _Pragma("clang diagnostic warning \"-Wshadow\"") "#;
const AFTER: &str = r#"; _Pragma("clang diagnostic pop") for (;"#;

struct Loop<'a> {
    keyword: usize,
    /// The `;` that ends its declaration.
    semicolon: usize,
    /// The first token after its body.
    end: usize,
    names: Vec<&'a [u8]>,
}

pub(super) fn widen_scopes(code: &Code, edits: &mut Vec<Edit>, faults: &mut Vec<Fault>) {
    let (ends, declared) = (statements::ends(code), statements::declared_names(code));
    let loop_at = |keyword: usize| Loop::at(code, keyword, ends[keyword], &declared);
    let loops = Vec::from_iter(code.places_of("for").filter_map(loop_at));
    let uses = Uses::of(code, &loops, &declared);
    // `#define for if (0); else for` is how programs ask for today's rule.
    for it in loops.iter().filter(|it| code.before(it.keyword) != b"else") {
        let Some(block) = code.parents[it.keyword] else { continue };
        let used = |name: &&[u8]| uses.first(name, it.end).filter(|&it| it < code.ends[block]);
        let Some(place) = it.names.iter().find_map(used) else { continue };
        if stands_in_block(code, it.keyword) {
            edits.push((it.keyword..it.keyword + 2, BEFORE));
            edits.push((it.semicolon..it.semicolon + 1, AFTER));
        } else {
            let name = String::from_utf8_lossy(code.at(place));
            let warning = Diagnostic::warning(format!(
                "this `{name}` is not that of the `for` before it, as it may be in eVC"
            ));
            let help = "declare the variable before that loop, or put the loop in braces";
            faults.push((code.tokens[place].offset, warning.help(help)));
        }
    }
}

impl<'a> Loop<'a> {
    /// Nothing, unless the loop declares a variable.
    fn at(code: &Code<'a>, keyword: usize, end: usize, declared: &[bool]) -> Option<Self> {
        let head = keyword + 2..code.after(keyword + 1);
        let semicolon = code.level(head.clone()).find(|&it| code.at(it) == b";")?;
        let (mut names, mut angles, mut wants_name) = (Vec::new(), 0, true);
        for index in code.level(head.start..semicolon + 1) {
            match code.at(index) {
                b"<" if wants_name => angles += 1,
                b">" if angles > 0 => angles -= 1,
                b"=" | b"(" | b"[" | b"{" | b"," | b";" if wants_name && angles == 0 => {
                    if names.is_empty() && !declared[index - 1] {
                        return None;
                    }
                    names.extend(code.is_word(index - 1).then(|| code.before(index)));
                    wants_name = code.at(index) == b",";
                }
                b"," => wants_name = true,
                _ => {}
            }
        }
        (!names.is_empty()).then_some(Self { keyword, semicolon, end, names })
    }
}

/// For each name of a loop's variable, from the last mention to the first: its place, and the first
/// mention from there on that no later declaration accounts for.
struct Uses<'a>(HashMap<&'a [u8], Vec<(usize, Option<usize>)>>);

impl<'a> Uses<'a> {
    fn of(code: &Code<'a>, loops: &[Loop<'a>], declared: &[bool]) -> Self {
        let variables = loops.iter().flat_map(|it| it.names.iter().map(move |&name| (name, it)));
        let by_head: HashMap<_, _> =
            variables.clone().map(|(name, it)| ((name, it.keyword + 1), it)).collect();
        let mut uses = Self(variables.map(|(name, _)| (name, Vec::new())).collect());
        for place in (0..code.tokens.len()).rev() {
            let name = code.at(place);
            if !uses.0.contains_key(name) {
                continue;
            }
            let first = code.parents[place].and_then(|parent| {
                let from = match by_head.get(&(name, parent)) {
                    Some(other) if stands_in_block(code, other.keyword) => {
                        code.after(code.parents[other.keyword]?).max(other.end)
                    }
                    Some(other) => other.end,
                    None if is_member(code, place) => place + 1,
                    None if code.at(parent) == b"{" && declared[place] => {
                        code.after(parent).max(place + 1)
                    }
                    None => return Some(place),
                };
                uses.first(name, from)
            });
            uses.0.entry(name).or_default().push((place, first));
        }
        uses
    }

    fn first(&self, name: &[u8], from: usize) -> Option<usize> {
        let mentions = &self.0[name];
        mentions[..mentions.partition_point(|it| it.0 >= from)].last()?.1
    }
}

fn is_member(code: &Code, name: usize) -> bool {
    match [code.before(name - 1), code.before(name)] {
        [_, b"."] | [b":", b":"] => true,
        // `n-->i` compares.
        [b"-", b">"] => code.before(name - 2) != b"-",
        _ => false,
    }
}
