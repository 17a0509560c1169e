//! What the last `segue build` of some targets found on the disk, and what it made of that.
//!
//! `.segue/snapshots/v1/KEY` holds a digest, then a postcard [`Snapshot`]. It only saves work: one
//! that is missing, damaged or unwritable, or another segue's, is the same as none.

pub mod compiles;
pub mod questions;
mod survey;

use std::time::{SystemTime, UNIX_EPOCH};
use std::{env, fs};

use camino::{Utf8Path, Utf8PathBuf};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use segue_model::Diagnostic;
use serde::{Deserialize, Serialize};

use self::compiles::Compiles;
use self::questions::Question;
pub use self::survey::Seen;
use crate::files::look;
use crate::location::Roots;
use crate::objects::Stored;
use crate::report::BuiltTarget;
use crate::session::{Options, STATE_FOLDER};
use crate::store::{Digest, Store, encode, key, sealed, unsealed, write_derived};

/// In seconds. What a snapshot spares is not marked as used in the store, which would trim it.
const LIFETIME: u64 = 24 * 3600;

/// Variables that shells and make change from one command to the next.
const BOOKKEEPING: [&str; 7] = ["_", "OLDPWD", "PWD", "SHLVL", "MAKEFLAGS", "MAKELEVEL", "MFLAGS"];

#[derive(Serialize, Deserialize)]
pub struct Snapshot {
    /// Covers segue itself, and the paths of the project and the store.
    owner: Digest,
    /// When a build last went without a snapshot, in seconds since 1970.
    born: u64,
    /// Every file that was read, and every place where one was looked for.
    pub inputs: Vec<Seen>,
    pub compiles: Compiles,
    pub links: Links,
    /// The compilers to start as soon as a source is seen to have changed.
    pub clangs: Vec<Utf8PathBuf>,
    pub success: Option<Success>,
}

/// The files of each target's link, for a [`crate::rehearsal`].
pub type Links = FxHashMap<String, Vec<Stored>>;

/// A build that would do nothing if it ran again, and what it would report.
#[derive(Serialize, Deserialize)]
pub struct Success {
    /// From [`circumstances`].
    pub circumstances: Digest,
    pub outputs: Vec<Seen>,
    pub answers: Vec<(Question, Digest)>,
    pub targets: Vec<BuiltTarget>,
    pub diagnostics: Vec<Diagnostic>,
    pub roots: Roots,
    /// The summary's line for each output.
    pub lines: Vec<String>,
    pub target_count: usize,
}

/// Where the snapshot of a build is kept.
pub struct Slot {
    path: Utf8PathBuf,
    owner: Digest,
}

/// How the disk compares with a snapshot.
pub struct Comparison {
    /// For each input.
    pub is_unchanged: Vec<bool>,
    /// Nothing has changed, and the snapshot's success stands.
    pub is_current: bool,
}

/// All other variables count, so that none can be forgotten.
pub fn circumstances(options: &Options) -> Digest {
    let mut variables: Vec<_> =
        env::vars_os().filter(|it| !BOOKKEEPING.iter().any(|name| it.0 == *name)).collect();
    variables.sort_unstable();
    key(&(variables, options.install_tools, options.policy.locked, options.policy.offline))
}

impl Slot {
    /// `targets` are the names on the command line.
    pub fn new(project: &Utf8Path, store: &Store, own_digest: Digest, targets: &[String]) -> Self {
        let name = key(&targets).to_hex();
        Self {
            path: project.join(STATE_FOLDER).join("snapshots/v1").join(&name[..16]),
            owner: key(&(own_digest, project, store.root())),
        }
    }

    /// An empty snapshot, if none is usable.
    pub fn read(&self) -> Snapshot {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
        let decode = |bytes: Vec<u8>| {
            let bytes = unsealed(&bytes).filter(|it| it.starts_with(self.owner.as_bytes()))?;
            postcard::from_bytes(bytes).ok()
        };
        let kept = fs::read(&self.path).ok().and_then(decode);
        kept.filter(|it: &Snapshot| it.born.abs_diff(now) < LIFETIME).unwrap_or_else(|| {
            let (inputs, compiles, links, clangs, success) = Default::default();
            Snapshot { owner: self.owner, born: now, inputs, compiles, links, clangs, success }
        })
    }

    pub fn write(&self, snapshot: &Snapshot) {
        if let Err(error) = write_derived(&self.path, &sealed(&encode(snapshot))) {
            tracing::warn!(path = %self.path, %error, "cannot write");
        }
    }

    /// Brings the snapshot's stamps up to date. If nothing else has changed, they are saved here.
    pub fn compare(
        &self,
        snapshot: &mut Snapshot,
        circumstances: Digest,
        project: &Utf8Path,
        store: &Store,
    ) -> Comparison {
        let inputs = survey::survey(&mut snapshot.inputs);
        let success = snapshot.success.as_mut();
        let success = success.filter(|it| it.circumstances == circumstances && inputs.is_whole());
        let is_answer =
            |(question, answer): &(Question, _)| question.ask(project, store) == *answer;
        let outputs = success.and_then(|it| {
            let answers = || it.answers.par_iter().all(is_answer);
            let (are_same, outputs) = rayon::join(answers, || survey::survey(&mut it.outputs));
            (are_same && outputs.is_whole()).then_some(outputs)
        });
        if outputs.as_ref().is_some_and(|it| it.has_new_stamps || inputs.has_new_stamps) {
            self.write(snapshot);
        }
        Comparison { is_unchanged: inputs.is_unchanged, is_current: outputs.is_some() }
    }
}

impl Snapshot {
    /// Whether a file that was new to its build has changed once more. That is the usual edit, and
    /// is quicker to see than any other.
    pub fn is_edited_again(&self) -> bool {
        let new = self.inputs.iter().filter(|it| matches!(it.sight, (Some(_), None)));
        new.take(4).any(|it| look(it.path.as_ref(), None).0 != it.sight.0)
    }

    /// The one to follow this.
    pub fn next(
        &self,
        inputs: Vec<Seen>,
        compiles: Compiles,
        links: Links,
        clangs: Vec<Utf8PathBuf>,
        success: Option<Success>,
    ) -> Self {
        Self { owner: self.owner, born: self.born, inputs, compiles, links, clangs, success }
    }
}
