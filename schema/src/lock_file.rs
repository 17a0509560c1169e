//! The text of `segue.lock`.
//!
//! ```text
//! segue lock 1
//! crate NAME VERSION sha256:DIGEST
//! git URL REVISION COMMIT blake3:DIGEST
//! ```
//!
//! A pin is one line and the lines are sorted, so that branches merge well. Words are quoted as
//! in a shell.

use std::collections::BTreeMap;
use std::fmt;

use segue_model::{Diagnostic, Origin, lines};
use serde::{Deserialize, Serialize};

use crate::PackageSource;

pub const LOCK_FILE: &str = "segue.lock";
const HEADING: &str = "segue lock ";
const VERSION: u32 = 1;
const NOTICE: &str = "# Written by segue. Commit it, and move its pins with `segue update`.";

pub type Pins = BTreeMap<Source, Pin>;

/// What identifies a package's files. Both are in lower-case hex.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pin {
    /// A crate has none.
    pub commit: Option<String>,
    pub digest: String,
}

/// What a recipe asks for.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    Crate { name: String, version: String },
    Git { url: String, revision: String },
}

impl Source {
    /// A folder has no pin.
    pub fn of(source: &PackageSource) -> Option<Self> {
        match source.clone() {
            PackageSource::Crate { name, version, .. } => Some(Self::Crate { name, version }),
            PackageSource::Git { url, revision } => Some(Self::Git { url, revision }),
            PackageSource::Path(_) => None,
        }
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Crate { name, version } => write!(f, "{name} {version}"),
            Self::Git { url, revision } => write!(f, "{url} {revision}"),
        }
    }
}

pub fn write(pins: &Pins) -> String {
    let mut text = format!("{HEADING}{VERSION}\n{NOTICE}\n");
    let word = |it| shlex::try_quote(it).expect("recipes allow no NUL in a source");
    for (source, Pin { commit, digest }) in pins {
        text += &match source {
            Source::Crate { name, version } => format!("crate {name} {version} sha256:{digest}\n"),
            Source::Git { url, revision } => {
                let commit = commit.as_deref().unwrap_or_default();
                format!("git {} {} {commit} blake3:{digest}\n", word(url), word(revision))
            }
        };
    }
    text
}

pub enum Refusal {
    Damaged(Diagnostic),
    /// Not even `update` may replace it.
    TooNew(Diagnostic),
}

pub fn parse(bytes: &[u8]) -> Result<Pins, Refusal> {
    let error = |line, message: &str| {
        Diagnostic::error(format!("{LOCK_FILE} {message}"))
            .at(Origin { line, ..Origin::file(LOCK_FILE) })
    };
    let damaged = |line, message: &str| {
        let help = "restore the file, or run `segue update` to pin everything afresh";
        Refusal::Damaged(error(line, message).help(help))
    };
    let text = str::from_utf8(bytes).map_err(|_| damaged(0, "is not UTF-8"))?;
    let mut lines = lines::statements(text);
    if let Some((number, _)) = lines.clone().find(|it| it.1.starts_with("<<<<<<<")) {
        return Err(damaged(number, "holds the marks of a merge conflict"));
    }
    let (number, first) = lines.next().unwrap_or_default();
    match first.strip_prefix(HEADING).and_then(|it| it.parse().ok()) {
        Some(VERSION) => {}
        Some(later) if later > VERSION => {
            let message = format!("has version {later}, and this segue reads {VERSION}");
            return Err(Refusal::TooNew(error(number, &message).help("install a newer segue")));
        }
        _ => return Err(damaged(number, &format!("does not start with `{HEADING}{VERSION}`"))),
    }
    let mut pins = Pins::new();
    for (number, line) in lines {
        let (source, pin) =
            pin(line).ok_or_else(|| damaged(number, "has a line that is no pin"))?;
        if pins.insert(source.clone(), pin.clone()).is_some_and(|earlier| earlier != pin) {
            return Err(damaged(number, &format!("pins `{source}` twice")));
        }
    }
    Ok(pins)
}

/// Commits and digests become paths in the store and arguments of git, so only hex will do.
fn pin(line: &str) -> Option<(Source, Pin)> {
    let hex = |word: &str, prefix, length| {
        let is_hex = |it: &&str| it.len() == length && it.bytes().all(|it| it.is_ascii_hexdigit());
        word.strip_prefix(prefix).filter(is_hex).map(str::to_ascii_lowercase)
    };
    match &shlex::split(line).filter(|_| !line.contains('\0'))?[..] {
        [kind, name, version, digest] if kind == "crate" => Some((
            Source::Crate { name: name.clone(), version: version.clone() },
            Pin { commit: None, digest: hex(digest, "sha256:", 64)? },
        )),
        [kind, url, revision, commit, digest] if kind == "git" => Some((
            Source::Git { url: url.clone(), revision: revision.clone() },
            Pin { commit: Some(hex(commit, "", 40)?), digest: hex(digest, "blake3:", 64)? },
        )),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample() -> Pins {
        let pin = |commit| Pin { commit, digest: "d".repeat(64) };
        let url = "../Zoë's \"house\" #1".to_owned();
        Pins::from([
            (Source::Crate { name: "lua-src".into(), version: "1.0.0+b".into() }, pin(None)),
            (Source::Git { url, revision: "#v1".into() }, pin(Some("c".repeat(40)))),
        ])
    }

    #[test]
    fn pins_survive_the_ways_that_files_are_saved() {
        let text = write(&sample());
        let ends = ["\n", "\r\n", "\r", " \n\n"].map(|it| text.replace('\n', it));
        for text in ends.into_iter().chain([format!("\u{feff}{}", text.trim_end())]) {
            assert_eq!(parse(text.as_bytes()).ok(), Some(sample()), "{text}");
        }
    }

    #[test]
    fn damage_is_named_with_its_line() {
        let text = write(&sample());
        let other = text.lines().last().unwrap().replace("dd", "ee");
        for (text, line, phrase) in [
            (String::new(), 0, "does not start with"),
            (text.replace("ccc", "../"), 4, "no pin"),
            (text.replace("sha256", "md5"), 3, "no pin"),
            (text.replace("#v1", "#v\0"), 4, "no pin"),
            (format!("{text}{other}"), 5, "twice"),
            (format!("{text}<<<<<<< HEAD\n"), 5, "merge conflict"),
        ] {
            let Err(Refusal::Damaged(error)) = parse(text.as_bytes()) else { panic!("{text}") };
            assert!(error.message.contains(phrase), "{error:?}");
            assert_eq!(error.origin.unwrap().line, line);
        }
    }
}
