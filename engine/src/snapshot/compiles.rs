//! The compiles of the last build. One whose files are unchanged needs no record from the store.

use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;
use segue_model::Diagnostic;
use serde::{Deserialize, Serialize};

use super::{Links, Seen, Snapshot};
use crate::action::{Action, Item};
use crate::database::Db;
use crate::files::File;
use crate::objects::Stored;
use crate::store::Digest;

#[derive(Default, Serialize, Deserialize)]
pub struct Compiles {
    /// What actions call the files.
    names: Vec<String>,
    /// By a key that covers the command, the source's name and the paths of this machine.
    runs: FxHashMap<Digest, Run>,
}

#[derive(Serialize, Deserialize)]
struct Run {
    /// Positions among the snapshot's inputs.
    inputs: Vec<u32>,
    /// For each input that is a file, the position of its name.
    names: Vec<u32>,
    object: Digest,
    diagnostics: Vec<Diagnostic>,
}

/// A compile that has given its object, whether it ran or not.
pub struct Finished {
    pub key: Digest,
    /// With the places where no file was.
    pub inputs: Vec<File>,
    pub action: Arc<Action>,
    pub diagnostics: Vec<Diagnostic>,
}

/// A past compile that holds good.
pub struct Remembered {
    pub inputs: Vec<File>,
    pub items: Vec<Item>,
    pub object: Digest,
    pub diagnostics: Vec<Diagnostic>,
}

/// One build's view of the last, and its notes for the next.
pub struct Memory {
    pub last: Snapshot,
    /// For each of its inputs, as the build began.
    is_unchanged: Vec<bool>,
    finished: Mutex<Vec<Finished>>,
    links: Mutex<Links>,
}

impl Memory {
    pub fn new(last: Snapshot, is_unchanged: Vec<bool>) -> Self {
        Self { last, is_unchanged, finished: Mutex::default(), links: Mutex::default() }
    }

    pub fn unchanged(&self) -> impl Iterator<Item = &Seen> {
        self.last.inputs.iter().zip(&self.is_unchanged).filter(|it| *it.1).map(|it| it.0)
    }

    /// A quick guess at whether [`Self::recall`] will answer.
    pub fn is_likely(&self, key: Digest) -> bool {
        self.last.compiles.runs.get(&key).is_some_and(|it| self.seems_whole(it))
    }

    /// Whether a file of one of the compiles has changed.
    pub fn is_outdated(&self) -> bool {
        !self.last.compiles.runs.values().all(|it| self.seems_whole(it))
    }

    fn seems_whole(&self, run: &Run) -> bool {
        run.inputs.iter().all(|&it| self.is_unchanged.get(it as usize) == Some(&true))
    }

    /// The calling query does not come to depend on the files.
    pub fn recall(&self, db: &dyn Db, key: Digest) -> Option<Remembered> {
        let Compiles { names, runs } = &self.last.compiles;
        let run = runs.get(&key)?;
        let mut names = run.names.iter().map(|it| names.get(*it as usize));
        let (mut inputs, mut items) = (Vec::with_capacity(run.inputs.len()), Vec::new());
        for &input in &run.inputs {
            let seen = self.last.inputs.get(input as usize)?;
            let (file, digest) = db.shared().files.input_and_digest(db, seen.path.as_ref());
            (digest == seen.sight.0).then(|| inputs.push(file))?;
            if let Some(digest) = digest {
                items.push(Item::file(names.next()??, digest));
            }
        }
        Some(Remembered { inputs, items, object: run.object, diagnostics: run.diagnostics.clone() })
    }

    pub fn note(&self, compile: Finished) {
        self.finished.lock().unwrap().push(compile);
    }

    pub fn note_link(&self, target: &str, files: &[Stored]) {
        self.links.lock().unwrap().insert(target.to_owned(), files.to_vec());
    }

    /// A target that did not get as far as its link keeps its earlier one.
    pub fn take_links(&self) -> Links {
        let mut links = std::mem::take(&mut *self.links.lock().unwrap());
        for (target, files) in &self.last.links {
            links.entry(target.clone()).or_insert_with(|| files.clone());
        }
        links
    }

    /// `positions` has the files that were steady through the build. Compiles of others are dropped.
    pub fn compiles(&self, positions: &FxHashMap<File, u32>) -> Compiles {
        let finished = self.finished.lock().unwrap();
        let (mut names, mut numbers) = (Vec::new(), FxHashMap::default());
        let mut runs = FxHashMap::default();
        for Finished { key, inputs, action, diagnostics } in finished.iter() {
            let Some(inputs) = inputs.iter().map(|it| positions.get(it).copied()).collect() else {
                continue;
            };
            let names = action.inputs.iter().map(|it| {
                *numbers.entry(it.name.as_str()).or_insert_with(|| {
                    names.push(it.name.clone());
                    names.len() as u32 - 1
                })
            });
            let (object, diagnostics) = (action.outputs[0].digest, diagnostics.clone());
            runs.insert(*key, Run { inputs, names: names.collect(), object, diagnostics });
        }
        Compiles { names, runs }
    }
}
