//! What builds have asked of the disk, and the answers that they got.
//!
//! Until [`start`] is called, as in every command but `watch`, nothing is kept.

use std::collections::BTreeSet;
use std::collections::hash_map::Entry;
use std::mem;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Condvar, Mutex, MutexGuard, OnceLock};
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use rustc_hash::{FxHashMap, FxHashSet};

use super::layout::Layout;
use crate::files::{Stamp, look};
use crate::interrupt;
use crate::patterns::{self, Search};
use crate::snapshot::questions;
use crate::store::Digest;

static FOLLOWED: OnceLock<Followed> = OnceLock::new();

/// Its paths are absolute.
pub struct Followed {
    /// Folders that only segue writes.
    own: Vec<Utf8PathBuf>,
    state: Mutex<State>,
    has_changes: Condvar,
    on_growth: Box<dyn Fn() + Send + Sync>,
}

#[derive(Default)]
struct State {
    answers: FxHashMap<(Utf8PathBuf, Question), Known>,
    /// Paths whose answers have changed since the latest build began.
    changes: BTreeSet<Utf8PathBuf>,
    /// The same since the latest [`take_doubts`].
    doubts: FxHashSet<Utf8PathBuf>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Question {
    Contents,
    /// For programs, which are too large to read again.
    Stamp,
    IsFolder,
    Matches(String),
}

#[derive(PartialEq)]
enum Answer {
    Contents(Option<Digest>),
    Stamp(Option<Stamp>),
    IsFolder(bool),
    Matches(Result<Vec<Utf8PathBuf>, String>),
}

struct Known {
    answer: Answer,
    /// While a file has this stamp, its contents need no reading.
    stamp: Option<Stamp>,
    /// Nothing is at the path, or a file with no other name, so only an event with this name matters.
    is_plain: bool,
    /// The folders that a pattern's search went through.
    listed: Vec<Utf8PathBuf>,
}

/// `on_growth` is called when there is more to follow.
pub fn start(
    own: Vec<Utf8PathBuf>,
    on_growth: impl Fn() + Send + Sync + 'static,
) -> &'static Followed {
    let (state, has_changes) = Default::default();
    FOLLOWED.get_or_init(|| Followed { own, state, has_changes, on_growth: Box::new(on_growth) })
}

pub fn is_started() -> bool {
    FOLLOWED.get().is_some()
}

/// `None` is a place where no file can be read.
pub fn contents(path: &Utf8Path, digest: Option<Digest>) {
    note(path, || (Question::Contents, Answer::Contents(digest)));
}

/// Writes a file that builds also read. That is no change to build again for.
pub fn write_own(path: &Utf8Path, bytes: &[u8]) -> std::io::Result<()> {
    // Held meanwhile, so that no scan comes between the write and the note.
    let state = interested_in(path).map(Followed::lock);
    crate::store::write_if_different(path, bytes)?;
    if let Some(mut state) = state {
        let known = Known::of(Answer::Contents(Some(blake3::hash(bytes))));
        state.answers.insert((path.to_owned(), Question::Contents), known);
    }
    Ok(())
}

/// Tells which paths may have changed since this was last called. If the latest scan is out of
/// date, another build will follow.
pub fn take_doubts() -> impl Fn(&Utf8Path) -> bool {
    let doubts = FOLLOWED.get().map(|it| mem::take(&mut it.lock().doubts)).unwrap_or_default();
    // A name is much quicker to look for than a path.
    let names: FxHashSet<_> = doubts.iter().map(|it| last_name(it).to_owned()).collect();
    move |path| {
        interested_in(path).is_none() || names.contains(last_name(path)) && doubts.contains(path)
    }
}

fn last_name(path: &Utf8Path) -> &str {
    let text = path.as_str();
    match &text[text.bytes().rposition(|it| it == b'/').map_or(0, |it| it + 1)..] {
        "" | "." => path.file_name().unwrap_or_default(),
        name => name,
    }
}

/// As [`patterns::matches`], but the latest scan's answer will do.
pub fn latest_matches(base: &Utf8Path, pattern: &str) -> Result<Vec<Utf8PathBuf>, String> {
    let known = interested_in(base).and_then(|followed| {
        let subject = (base.to_owned(), Question::Matches(pattern.to_owned()));
        match &followed.lock().answers.get(&subject)?.answer {
            Answer::Matches(found) => Some(found.clone()),
            _ => None,
        }
    });
    known.unwrap_or_else(|| patterns::matches(base, pattern))
}

/// For a file that a tool read at some time after `start`, on the file system's clock.
pub fn contents_since(path: &Utf8Path, start: Duration) {
    let Some(followed) = interested_in(path) else { return };
    let mut state = followed.lock();
    if let Entry::Vacant(slot) = state.answers.entry((path.to_owned(), Question::Contents)) {
        slot.insert(Known::of(Answer::Contents(look(path, None).0)));
        (followed.on_growth)();
        if Stamp::of_file(path).is_some_and(|it| it.changed >= start) {
            followed.announce(&mut state, vec![path.to_owned()]);
        }
    }
}

pub fn program(path: &Utf8Path) {
    note(path, || (Question::Stamp, Answer::Stamp(Stamp::of_file(path))));
}

/// Whether a folder is there, which is followed from now on.
pub fn is_folder(path: &Utf8Path) -> bool {
    let is_folder = path.is_dir();
    questions::note(|| (questions::Question::IsFolder(path.to_owned()), is_folder));
    note(path, || (Question::IsFolder, Answer::IsFolder(is_folder)));
    is_folder
}

pub fn matches(base: &Utf8Path, pattern: &str, found: &Result<Vec<Utf8PathBuf>, String>) {
    let question = || questions::Question::Matches { base: base.into(), pattern: pattern.into() };
    questions::note(|| (question(), found));
    note(base, || (Question::Matches(pattern.to_owned()), Answer::Matches(found.clone())));
}

fn interested_in(path: &Utf8Path) -> Option<&'static Followed> {
    FOLLOWED.get().filter(|it| !it.own.iter().any(|own| path.as_str().starts_with(own.as_str())))
}

/// A second answer that differs means that the disk changed under the build.
fn note(path: &Utf8Path, told: impl FnOnce() -> (Question, Answer)) {
    let Some(followed) = interested_in(path) else { return };
    let (question, answer) = told();
    let mut state = followed.lock();
    match state.answers.entry((path.to_owned(), question)) {
        Entry::Vacant(slot) => {
            slot.insert(Known::of(answer));
            (followed.on_growth)();
        }
        Entry::Occupied(mut slot) if slot.get().answer != answer => {
            let changes = differences(slot.key(), &slot.get().answer, &answer);
            slot.insert(Known::of(answer));
            (followed.on_growth)();
            followed.announce(&mut state, changes);
        }
        Entry::Occupied(_) => {}
    }
}

impl Followed {
    /// Asks every question again. A different answer cancels the work in flight.
    pub(super) fn scan(&self) {
        self.scan_where(self.lock(), |_, _| true);
    }

    /// Enough of a scan if only files at these real paths have come, gone or changed.
    pub(super) fn scan_for(&self, touched: &FxHashSet<PathBuf>) {
        let state = self.lock();
        let was_file = |path: &Path| {
            let subject = Utf8Path::from_path(path).map(|it| (it.to_owned(), Question::Contents));
            let known = subject.and_then(|it| state.answers.get(&it));
            known.is_some_and(|it| it.is_plain && it.answer != Answer::Contents(None))
        };
        let is_file = |path: &Path| path.symlink_metadata().is_ok_and(|it| is_plain_file(&it));
        // A new name for a followed file is seen only by a look at the file itself.
        let has_twin = |it: &PathBuf| it.metadata().is_ok_and(|it| it.nlink() > 1);
        if touched.iter().any(has_twin) {
            return self.scan_where(state, |_, _| true);
        }
        let are_edits = touched.iter().all(|it| was_file(it) && is_file(it));
        let names: FxHashSet<_> =
            touched.iter().filter_map(|it| it.file_name()?.to_str()).collect();
        self.scan_where(state, |(path, question), known| match question {
            Question::Matches(_) => !are_edits,
            _ => !known.is_plain || names.contains(last_name(path)),
        });
    }

    fn scan_where(
        &self,
        mut state: MutexGuard<State>,
        is_in_doubt: impl Fn(&(Utf8PathBuf, Question), &Known) -> bool,
    ) {
        let mut changes = Vec::new();
        for (subject, known) in state.answers.iter_mut().filter(|it| is_in_doubt(it.0, it.1)) {
            let now = known.ask_again(subject);
            if now.answer != known.answer {
                changes.extend(differences(subject, &known.answer, &now.answer));
            }
            *known = now;
        }
        if !changes.is_empty() {
            self.announce(&mut state, changes);
        }
    }

    /// Where a change could alter an answer of the latest scan.
    pub(super) fn layout(&self) -> Layout {
        let (mut paths, mut listed) = (Vec::new(), Vec::new());
        for ((path, question), known) in &self.lock().answers {
            paths.push(match question {
                Question::Matches(pattern) => path.join(pattern),
                _ => path.clone(),
            });
            listed.extend(known.listed.iter().cloned());
        }
        Layout::of(&paths, &listed)
    }

    /// Sleeps until something has changed, then lets work start again. `None` after a signal.
    pub fn next_changes(&self) -> Option<BTreeSet<Utf8PathBuf>> {
        let is_idle = |state: &mut State| state.changes.is_empty() && !interrupt::is_signalled();
        let mut state = self.has_changes.wait_while(self.lock(), is_idle).unwrap();
        interrupt::resume_work();
        (!interrupt::is_signalled()).then(|| mem::take(&mut state.changes))
    }

    /// Has [`Self::next_changes`] look for a signal.
    pub fn wake(&self) {
        let _state = self.lock();
        self.has_changes.notify_all();
    }

    fn announce(&self, state: &mut State, changes: Vec<Utf8PathBuf>) {
        state.doubts.extend(changes.iter().cloned());
        state.changes.extend(changes);
        interrupt::cancel_work();
        self.has_changes.notify_all();
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }
}

impl Known {
    fn of(answer: Answer) -> Self {
        Self { answer, stamp: None, is_plain: false, listed: Vec::new() }
    }

    fn ask_again(&self, (path, question): &(Utf8PathBuf, Question)) -> Self {
        match question {
            Question::Contents => {
                let Ok(entry) = path.symlink_metadata() else {
                    return Self { is_plain: true, ..Self::of(Answer::Contents(None)) };
                };
                let known = match self.answer {
                    Answer::Contents(digest) => Some((digest, self.stamp)),
                    _ => None,
                };
                let (digest, stamp) = look(path, known);
                Self {
                    stamp,
                    is_plain: is_plain_file(&entry),
                    ..Self::of(Answer::Contents(digest))
                }
            }
            Question::Stamp => Self::of(Answer::Stamp(Stamp::of_file(path))),
            Question::IsFolder => Self::of(Answer::IsFolder(path.is_dir())),
            Question::Matches(pattern) => {
                let Search { found, listed } = patterns::search(path, pattern);
                Self { listed, ..Self::of(Answer::Matches(found)) }
            }
        }
    }
}

fn is_plain_file(entry: &std::fs::Metadata) -> bool {
    entry.is_file() && entry.nlink() == 1
}

/// The paths to name for two answers that differ. There is at least one.
fn differences(
    (path, question): &(Utf8PathBuf, Question),
    old: &Answer,
    new: &Answer,
) -> Vec<Utf8PathBuf> {
    let (Question::Matches(pattern), Answer::Matches(old), Answer::Matches(new)) =
        (question, old, new)
    else {
        return vec![path.clone()];
    };
    let [old, new] = [old, new].map(|it| it.iter().flatten().collect::<BTreeSet<_>>());
    match old == new {
        true => vec![path.join(pattern)],
        false => old.symmetric_difference(&new).map(|it| path.join(it)).collect(),
    }
}
