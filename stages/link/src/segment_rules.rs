//! Gives functions to named segments, as the recipe's rules and the sources' annotations say.
//!
//! From the strongest: a rule's `symbols`, its `files`, its `units`, an annotation. Among equals
//! the later rule wins.
//!
//! An annotation is a section called `.seg.NAME.N`, where `N` keeps functions apart and `$XX` in
//! `NAME` stands for a byte. A section whose name starts with `.resident` holds code that works
//! only in the main segment, so no rule moves it.

use globset::{GlobBuilder, GlobSetBuilder};
use rustc_hash::FxHashMap;
use segue_model::Diagnostic;
use segue_model::segmentation::{MAIN, SegmentRule, Segmentation, is_same_segment};
use segue_model::why::Reason;

use crate::program::{MAIN_SEGMENT, NamedSegment, Piece, PieceId, PieceKind, Program};
use crate::symbol_patterns::SymbolPatterns;

const ANNOTATION_PREFIX: &str = ".seg.";
const PINNED_PREFIX: &str = ".resident";

pub(crate) fn assign(
    program: &mut Program,
    segmentation: &Segmentation,
    diagnostics: &mut Vec<Diagnostic>,
) {
    let rules = &segmentation.rules;
    let mut names = Names { segmentation, segments: Vec::new(), indexes: FxHashMap::default() };
    names.index(MAIN);
    let rule_segments: Vec<usize> = rules.iter().map(|it| names.index(&it.name)).collect();
    let mut matcher = match Matcher::new(rules) {
        Ok(matcher) => matcher,
        Err(error) => return diagnostics.push(error),
    };

    let mut annotated = Vec::new();
    for id in program.ids() {
        let piece = &program[id];
        let is_free = rules.is_empty() && !piece.is_annotated && id != program.entry;
        if piece.kind != PieceKind::Code || is_free {
            continue;
        }
        let annotation = annotation(piece.section());
        let segment = if is_pinned(program, id) {
            Some(MAIN_SEGMENT)
        } else if let Some((rule, _)) = matcher.rule_for(piece) {
            Some(rule_segments[rule])
        } else {
            annotation.as_deref().map(|name| names.index(name))
        };
        program.pieces[id.index()].segment = segment;
        annotated.extend(annotation.filter(|it| annotated.last() != Some(it)));
    }
    program.segments = names.segments;

    diagnostics.extend(matcher.unmatched());
    diagnostics.extend(idle_names(segmentation, &annotated));
}

/// What makes [`assign`] give a function to a segment, if anything does.
pub(crate) fn reasons<'p>(
    program: &'p Program,
    segmentation: &'p Segmentation,
) -> impl Fn(PieceId) -> Option<Reason> {
    let rules = &segmentation.rules;
    let mut matcher = Matcher::new(rules).expect("the link has read the patterns");
    let claims: Vec<_> = program.pieces.iter().map(|it| matcher.rule_for(it)).collect();
    move |id| match claims[id.index()] {
        _ if is_pinned(program, id) => Some(Reason::StartUp),
        Some((rule, node)) => Some(Reason::Rule { segment: rules[rule].name.clone(), node }),
        None => annotation(program[id].section()).map(|segment| Reason::Annotation { segment }),
    }
}

pub(crate) fn is_annotation(section: &str) -> bool {
    section.starts_with(ANNOTATION_PREFIX) || section.starts_with(PINNED_PREFIX)
}

fn is_pinned(program: &Program, id: PieceId) -> bool {
    id == program.entry || program[id].section().starts_with(PINNED_PREFIX)
}

struct Names<'a> {
    segmentation: &'a Segmentation,
    segments: Vec<NamedSegment>,
    /// By name in lower case.
    indexes: FxHashMap<String, usize>,
}

impl Names<'_> {
    fn index(&mut self, name: &str) -> usize {
        let name = self.segmentation.renamed(name);
        *self.indexes.entry(name.to_ascii_lowercase()).or_insert_with(|| {
            let resident = self.segmentation.is_resident(name);
            self.segments.push(NamedSegment { name: name.to_owned(), resident });
            self.segments.len() - 1
        })
    }
}

fn annotation(section: &str) -> Option<String> {
    let rest = section.strip_prefix(ANNOTATION_PREFIX)?;
    let escaped = rest.rsplit_once('.').map_or(rest, |it| it.0);
    let mut parts = escaped.split('$');
    let mut name = parts.next()?.as_bytes().to_vec();
    for part in parts {
        let byte = part.get(..2).and_then(|it| u8::from_str_radix(it, 16).ok());
        name.push(byte.unwrap_or(b'$'));
        name.extend(part[if byte.is_some() { 2 } else { 0 }..].bytes());
    }
    (!name.is_empty()).then(|| String::from_utf8_lossy(&name).into_owned())
}

/// A pattern of a rule, and whether it has matched.
struct Pattern<'a> {
    rule: usize,
    text: &'a str,
    has_matched: bool,
}

struct Matcher<'a> {
    rules: &'a [SegmentRule],
    symbols: (Vec<Pattern<'a>>, SymbolPatterns<'a>),
    files: (Vec<Pattern<'a>>, globset::GlobSet),
    /// The rule for each file met so far.
    file_rules: FxHashMap<&'a str, Option<usize>>,
}

impl<'a> Matcher<'a> {
    fn new(rules: &'a [SegmentRule]) -> Result<Self, Diagnostic> {
        let patterns = |of: fn(&SegmentRule) -> &[String]| -> Vec<Pattern> {
            let texts = rules.iter().enumerate().flat_map(|(rule, it)| {
                of(it).iter().map(move |text| Pattern { rule, text, has_matched: false })
            });
            texts.collect()
        };
        let (symbols, files) = (patterns(|it| &it.symbols), patterns(|it| &it.files));
        let refuse = |error: globset::Error| {
            Diagnostic::error(error.to_string())
                .setting("segmentation")
                .help("write a pattern like \"src/*.c\"")
        };
        let mut globs = GlobSetBuilder::new();
        for pattern in &files {
            let text = pattern.text.trim_start_matches("./");
            globs.add(GlobBuilder::new(text).literal_separator(true).build().map_err(refuse)?);
        }
        let symbol_patterns = SymbolPatterns::new(symbols.iter().map(|it| it.text));
        Ok(Self {
            rules,
            symbols: (symbols, symbol_patterns),
            files: (files, globs.build().map_err(refuse)?),
            file_rules: FxHashMap::default(),
        })
    }

    /// With the node of the rule that matches.
    fn rule_for(&mut self, piece: &Piece<'a>) -> Option<(usize, &'static str)> {
        if self.rules.is_empty() {
            return None;
        }
        let (patterns, matcher) = &mut self.symbols;
        let by_symbol = latest(patterns, matcher.matches(piece));
        let (patterns, globs) = &mut self.files;
        let by_file = *self.file_rules.entry(piece.file()).or_insert_with(|| {
            // A library's name stands for all its members.
            let library = piece.file().strip_suffix(')').and_then(|it| it.rsplit_once('('));
            let names = [piece.file()].into_iter().chain(library.map(|it| it.0));
            latest(patterns, names.flat_map(|it| globs.matches(it)).collect())
        });
        let by_unit =
            || self.rules.iter().rposition(|it| it.units.iter().any(|it| it == piece.unit()));
        let by_name = by_symbol.zip(Some("symbols")).or(by_file.zip(Some("files")));
        by_name.or_else(|| by_unit().zip(Some("units")))
    }

    fn unmatched(&self) -> impl Iterator<Item = Diagnostic> {
        let symbols = self.symbols.0.iter().map(|it| (it, "function"));
        let files = self.files.0.iter().map(|it| (it, "file with code"));
        symbols.chain(files).filter(|it| !it.0.has_matched).map(|(pattern, what)| {
            let (name, text) = (&self.rules[pattern.rule].name, pattern.text);
            Diagnostic::warning(format!("segment `{name}`: no {what} matches `{text}`"))
                .setting("segmentation")
                .note("code that is unused, or inlined everywhere, is in no segment")
                .help("spell it as the map does, or take the pattern out")
        })
    }
}

fn latest(patterns: &mut [Pattern], matches: Vec<usize>) -> Option<usize> {
    let mark = |index: usize| {
        patterns[index].has_matched = true;
        patterns[index].rule
    };
    matches.into_iter().map(mark).max()
}

/// Warnings for names that the recipe renames or sets up, and that nothing fills.
fn idle_names(segmentation: &Segmentation, annotated: &[String]) -> Vec<Diagnostic> {
    let Segmentation { rules, renames, .. } = segmentation;
    let has_members =
        |it: &&SegmentRule| [&it.symbols, &it.files, &it.units].iter().any(|it| !it.is_empty());
    let mut filled = vec![MAIN];
    filled.extend(annotated.iter().map(String::as_str));
    filled.extend(rules.iter().filter(has_members).map(|it| &*it.name));
    let is_in = |names: &[&str], name: &str| names.iter().any(|it| is_same_segment(it, name));
    let mut idle = Vec::new();
    for rename in renames {
        if is_in(&filled, &rename.from) {
            filled.push(&rename.to);
        } else {
            idle.push(&rename.from);
        }
    }
    idle.extend(rules.iter().map(|it| &it.name).filter(|it| !is_in(&filled, it)));
    let warning = |name| {
        Diagnostic::warning(format!("no rule or annotation puts code in a segment called `{name}`"))
            .setting("segmentation")
            .help("correct the name, or take it out")
    };
    idle.into_iter().map(warning).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_annotation_is_read_from_its_section() {
        assert_eq!(annotation(".seg.AInit.12").as_deref(), Some("AInit"));
        assert_eq!(annotation(".seg.$25_Two$20words.0").as_deref(), Some("%_Two words"));
        assert_eq!(annotation(".seg.a$z").as_deref(), Some("a$z"));
        assert_eq!(annotation(".seg..1"), None);
        assert_eq!(annotation(".text.f"), None);
    }
}
