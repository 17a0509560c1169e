//! Diagnostics as people read them, with the line that each is about.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use rustc_hash::FxHashMap;
use segue_model::{Diagnostic, Origin, Severity, lines};

use crate::files::read_file;
use crate::location::Roots;

pub struct Printer<'a> {
    roots: &'a Roots,
    /// The lines of each file that has been named.
    files: FxHashMap<String, Vec<String>>,
}

impl<'a> Printer<'a> {
    pub fn new(roots: &'a Roots) -> Self {
        Self { roots, files: FxHashMap::default() }
    }

    /// With colours, which `anstream` drops where they are not wanted.
    pub fn render(&mut self, diagnostic: &Diagnostic) -> String {
        let level = match diagnostic.severity {
            Severity::Note => Level::NOTE,
            Severity::Warning => Level::WARNING,
            Severity::Error => Level::ERROR,
        };
        let mut group = Group::with_title(level.primary_title(&diagnostic.message));
        if let Some(origin) = &diagnostic.origin {
            group = match self.line(origin) {
                Some(line) => group.element(
                    Snippet::source(line)
                        .path(&origin.file)
                        .line_start(origin.line as usize)
                        .annotation(AnnotationKind::Primary.span(span(line, origin))),
                ),
                None if origin.line == 0 => {
                    group.element(annotate_snippets::Origin::path(&origin.file))
                }
                None => group.element(
                    annotate_snippets::Origin::path(&origin.file).line(origin.line as usize),
                ),
            };
        }
        let notes = diagnostic.notes.iter().map(|note| Level::NOTE.message(printable(note)));
        let help = diagnostic.help.iter().map(|help| Level::HELP.message(printable(help)));
        Renderer::styled().render(&[group.elements(notes.chain(help))])
    }

    fn line(&mut self, origin: &Origin) -> Option<&str> {
        let position = origin.line.checked_sub(1)? as usize;
        let lines = self.files.entry(origin.file.clone()).or_insert_with(|| {
            let path = self.roots.resolve_name(&origin.file);
            let bytes = path.and_then(|path| read_file(&path).ok()).unwrap_or_default();
            lines::all(&String::from_utf8_lossy(&bytes)).map(str::to_owned).collect()
        });
        lines.get(position).map(String::as_str).filter(|line| !line.is_empty())
    }
}

/// The bytes to underline: the whole line if no column is known.
fn span(line: &str, origin: &Origin) -> Range<usize> {
    let Some(first) = (origin.column as usize).checked_sub(1) else {
        return line.len() - line.trim_start().len()..line.len();
    };
    let offset = |characters| line.char_indices().nth(characters).map_or(line.len(), |it| it.0);
    offset(first)..offset(first + origin.width.max(1) as usize)
}

/// Notes quote programs and files, whose control characters must not reach the terminal.
fn printable(text: &str) -> String {
    let shown = |character: char| match character {
        '\n' | '\t' => character.to_string(),
        _ if character.is_control() => character.escape_debug().to_string(),
        _ => character.to_string(),
    };
    text.chars().map(shown).collect()
}
