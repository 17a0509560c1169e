//! From places in preprocessed text to places in the user's files.
//!
//! Line markers keep files and lines right. Columns are lost, since the preprocessor drops
//! comments and blanks and expands macros. Matching the tokens of the two lines finds them again.

use std::collections::HashMap;

use segue_model::{Diagnostic, Origin};
use similar::{Algorithm, DiffOp};

use super::tokens::{self, Kind, Token};
use crate::{Job, messages};

/// A longer line keeps the column that the compiler gave.
const MOST_TOKENS: usize = 2000;

/// The file and line that each line of preprocessed text comes from.
pub(super) struct Lines<'a>(Vec<(usize, &'a [u8], u32)>);

impl<'a> Lines<'a> {
    pub fn of(text: &'a [u8]) -> Self {
        let (mut lines, mut offset) = (Vec::new(), 0);
        let (mut file, mut number) = (&text[..0], 1_u32);
        for line in text.split_inclusive(|&it| it == b'\n') {
            if let Some(marker) = marker(line) {
                (file, number) = marker;
            } else {
                lines.push((offset, file, number));
                number = number.saturating_add(1);
            }
            offset += line.len();
        }
        Self(lines)
    }

    /// The place of a byte, with its column as the preprocessed text has it.
    pub fn origin(&self, job: &Job, offset: usize) -> Origin {
        let after = self.0.partition_point(|it| it.0 <= offset);
        let (start, file, line) = self.0.get(after.wrapping_sub(1)).copied().unwrap_or_default();
        Origin { file: name(job, file), line, column: (offset - start) as u32 + 1, width: 0 }
    }
}

fn marker(line: &[u8]) -> Option<(&[u8], u32)> {
    let rest = line.strip_prefix(b"# ")?;
    let (first, last) =
        (rest.iter().position(|&it| it == b'"')?, rest.iter().rposition(|&it| it == b'"')?);
    Some((rest.get(first + 1..last)?, str::from_utf8(&rest[..first]).ok()?.trim().parse().ok()?))
}

/// As messages give it. A marker spells it as a C string.
fn name(job: &Job, mut spelled: &[u8]) -> String {
    let mut name = Vec::new();
    loop {
        let (byte, rest) = match spelled {
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', rest @ ..] => {
                ((a & 3) << 6 | (b & 7) << 3 | (c & 7), rest)
            }
            [b'\\', byte, rest @ ..] | [byte, rest @ ..] => (*byte, rest),
            [] => break,
        };
        name.push(byte);
        spelled = rest;
    }
    let name = job.with_aliases(&String::from_utf8_lossy(&name));
    name.strip_prefix("./").unwrap_or(&name).to_owned()
}

/// Corrects the columns of messages about `text`, those in their notes too.
pub(super) fn restore(job: &Job, text: &[u8], diagnostics: &mut [Diagnostic]) {
    if diagnostics.is_empty() {
        return;
    }
    let (mut names, mut expanded) = (HashMap::new(), HashMap::<_, Vec<_>>::new());
    for (start, file, line) in Lines::of(text).0 {
        let name: &String = names.entry(file).or_insert_with(|| name(job, file));
        let bytes = text[start..].split(|&it| it == b'\n').next();
        expanded.entry((name.clone(), line)).or_default().extend(bytes);
    }
    let mut files = HashMap::new();
    let mut correct = |origin: &mut Origin| {
        let lines = expanded.get(&(origin.file.clone(), origin.line))?;
        // A header that is read twice gives a line twice.
        let line = lines.iter().find(|it| it.trim_ascii_end().len() >= origin.column as usize);
        let file = files.entry(origin.file.clone()).or_insert_with(|| written(job, &origin.file));
        let (start, end) = *file.1.get((origin.line as usize).checked_sub(1)?)?;
        let column = origin.column.checked_sub(1)? as usize;
        origin.column = matching_column(line?, column, &file.0[start..end])? as u32 + 1;
        Some(())
    };
    for diagnostic in diagnostics {
        diagnostic.origin.as_mut().and_then(&mut correct);
        for note in &mut diagnostic.notes {
            if let Some((place, rest)) = note.split_once(": ")
                && let Some(mut origin) = messages::origin(place)
                && correct(&mut origin).is_some()
            {
                *note = format!("{}:{}:{}: {rest}", origin.file, origin.line, origin.column);
            }
        }
    }
}

/// A file with its comments blanked, and where each of its lines starts and ends.
fn written(job: &Job, name: &str) -> (Vec<u8>, Vec<(usize, usize)>) {
    let text = job.read_named(name);
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text);
    let mut blanked = Vec::new();
    for token in tokens::of_source(text) {
        if token.kind == Kind::Space {
            let blank = |it| if matches!(it, '\r' | '\n') { it as u8 } else { b' ' };
            blanked.extend(String::from_utf8_lossy(token.text).chars().map(blank));
        } else {
            blanked.extend(token.text);
        }
    }
    let lines = line_spans(&blanked).collect();
    (blanked, lines)
}

fn line_spans(text: &[u8]) -> impl Iterator<Item = (usize, usize)> {
    let is_end = |&at: &usize| match text[at..] {
        [b'\r', b'\n', ..] => false,
        [byte, ..] => matches!(byte, b'\r' | b'\n'),
        [] => true,
    };
    let ends = (0..=text.len()).filter(is_end);
    ends.scan(0, |start, end| Some((std::mem::replace(start, end + 1), end)))
}

/// The place of a byte of a file as it was written.
pub(crate) fn in_source(file: String, text: &[u8], offset: usize) -> Origin {
    let (line, (start, _)) = (1..).zip(line_spans(&text[..offset])).last().unwrap_or_default();
    let before = String::from_utf8_lossy(&text[start..offset]);
    let column = before.trim_start_matches('\u{feff}').chars().count() as u32 + 1;
    Origin { file, line, column, width: 0 }
}

/// From a byte of `expanded` to a character of `written`. What a macro made leads to its name.
fn matching_column(expanded: &[u8], offset: usize, written: &[u8]) -> Option<usize> {
    fn solid(line: &[u8]) -> Option<Vec<Token<'_>>> {
        let all = tokens::of_source(line).filter(|it| it.kind != Kind::Space);
        Some(all.take(MOST_TOKENS).collect::<Vec<_>>()).filter(|it| it.len() < MOST_TOKENS)
    }
    // Translation changes what literals hold.
    fn keys<'a>(tokens: &[Token<'a>]) -> Vec<(Kind, &'a [u8])> {
        tokens.iter().map(|it| (it.kind, if it.is_literal() { &[] } else { it.text })).collect()
    }
    let (new, old) = (solid(expanded)?, solid(written)?);
    let index = new.iter().rposition(|it| it.offset <= offset)?;
    let steps = similar::capture_diff_slices(Algorithm::Myers, &keys(&old), &keys(&new));
    let start = match *steps.iter().find(|it| it.new_range().contains(&index))? {
        DiffOp::Equal { old_index, new_index, .. } => {
            let token = old[old_index + index - new_index];
            token.offset + (offset - new[index].offset).min(token.text.len())
        }
        other => old.get(other.old_range().start).or(old.last())?.offset,
    };
    Some(String::from_utf8_lossy(&written[..start]).chars().count())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_are_found_between_macros() {
        let written = b"\tf(NULL,   \"\x8E\", bad,  TRUE);";
        let expanded = r#" f(((void*)0), "\216", bad, 1);"#;
        let column = |it| matching_column(expanded.as_bytes(), expanded.find(it).unwrap(), written);
        assert_eq!(["bad", "void", "1)", ";"].map(column), [16, 3, 22, 27].map(Some));
    }
}
