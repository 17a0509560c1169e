//! Objects and libraries, parsed once and kept in memory from link to link.

use std::sync::{Arc, Mutex};

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use segue_formats::objects::{self, Contents};
use segue_link::{Input, Linker};
use segue_model::object::Object;
use segue_model::{Diagnostic, cancellation};
use serde::{Deserialize, Serialize};

use crate::action::Item;
use crate::store::{Digest, Store};

/// An object or a library in the store.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stored {
    pub name: String,
    pub unit: String,
    pub digest: Digest,
    /// It is linked only if it is needed.
    pub lazy: bool,
    /// It was not compiled here, and `name` is its own and not its source's.
    pub is_ready_made: bool,
}

impl Stored {
    /// As an input of the link. Its name stands for every field but the digest and the unit.
    pub fn item(&self) -> Item {
        match (self.is_ready_made, self.lazy) {
            (true, _) => Item::file(&self.name, self.digest),
            (false, false) => Item::product(format!("the object of {}", self.name), self.digest),
            (false, true) => {
                Item::product(format!("the library object of {}", self.name), self.digest)
            }
        }
    }
}

/// The contents of a file.
struct Parsed {
    digest: Digest,
    /// Each with its member name if it is in a library.
    objects: Vec<(Option<String>, Arc<Object>)>,
    /// Covers all of them that decides which library members a link needs.
    outline: Digest,
}

/// By target.
#[derive(Default)]
pub struct ObjectCache(Mutex<FxHashMap<String, Arc<Mutex<Objects>>>>);

impl ObjectCache {
    pub fn with<T>(&self, target: &str, act: impl FnOnce(&mut Objects) -> T) -> T {
        let objects = self.0.lock().unwrap().entry(target.to_owned()).or_default().clone();
        act(&mut objects.lock().unwrap())
    }
}

/// Holds one version of each file of a target, so it does not grow with edits.
#[derive(Default)]
pub struct Objects {
    by_name: FxHashMap<String, Arc<Parsed>>,
    pub linker: Linker,
}

impl Objects {
    /// Reads files on one thread, and leaves it to a link to report any that cannot be read.
    pub fn preload<'a>(&mut self, store: &Store, files: impl Iterator<Item = &'a Stored>) {
        for file in files.take_while(|_| !cancellation::is_requested()) {
            tracing::debug!(file.name, "read ahead of the link");
            let _ = self.read(store, std::slice::from_ref(file));
        }
    }

    /// Whether all of them have been read.
    pub fn has(&self, files: &[Stored]) -> bool {
        files.iter().all(|it| self.known(it).is_some())
    }

    fn known(&self, file: &Stored) -> Option<&Arc<Parsed>> {
        self.by_name.get(&file.name).filter(|it| it.digest == file.digest)
    }

    pub fn inputs(
        &mut self,
        store: &Store,
        files: &[Stored],
    ) -> Result<Vec<Input>, Vec<Diagnostic>> {
        let mut inputs = Vec::with_capacity(files.len());
        for (file, parsed) in files.iter().zip(self.read(store, files)?) {
            inputs.extend(parsed.objects.iter().map(|(member, object)| Input {
                name: match member {
                    Some(member) => format!("{}({member})", file.name),
                    None => file.name.clone(),
                },
                unit: file.unit.clone(),
                object: object.clone(),
                lazy: file.lazy || member.is_some(),
            }));
        }
        Ok(inputs)
    }

    /// Files with equal outlines need the same library members.
    pub fn outlines(
        &mut self,
        store: &Store,
        files: &[Stored],
    ) -> Result<Vec<Digest>, Vec<Diagnostic>> {
        Ok(self.read(store, files)?.iter().map(|it| it.outline).collect())
    }

    fn read(
        &mut self,
        store: &Store,
        files: &[Stored],
    ) -> Result<Vec<Arc<Parsed>>, Vec<Diagnostic>> {
        let mut all: Vec<_> = files.iter().map(|it| self.known(it).cloned()).collect();
        let new: Vec<usize> = (0..all.len()).filter(|&it| all[it].is_none()).collect();
        let parse = |&at: &usize| self.parse(store, &files[at].name, files[at].digest);
        // Waking the pool costs more than parsing the one object that an edit has changed.
        let parsed: Vec<_> = match new.len() {
            0 | 1 => new.iter().map(parse).collect(),
            _ => new.par_iter().map(parse).collect(),
        };
        let mut errors = Vec::new();
        for (position, parsed) in new.into_iter().zip(parsed) {
            all[position] = parsed.map_err(|error| errors.push(error)).ok();
            let name = files[position].name.clone();
            self.by_name.extend(all[position].clone().map(|it| (name, it)));
        }
        all.into_iter().collect::<Option<_>>().ok_or(errors)
    }

    fn parse(&self, store: &Store, name: &str, digest: Digest) -> Result<Arc<Parsed>, Diagnostic> {
        let contents = objects::read(&store.get(digest)?).map_err(|error| {
            Diagnostic::error(format!("cannot link {name}: {error}"))
                .in_file(name)
                .help("make the file again, or take it out of the recipe")
        })?;
        let objects: Vec<_> = match contents {
            Contents::Object(object) => vec![(None, Arc::new(object))],
            Contents::Library(members) => {
                members.into_iter().map(|(name, object)| (Some(name), Arc::new(object))).collect()
            }
        };
        let mut outline = blake3::Hasher::new();
        for (member, object) in &objects {
            self.linker.prepare(object);
            let bytes = segue_link::outline(object);
            outline.update(&[member.is_some().into()]).update(&bytes.len().to_le_bytes());
            outline.update(&bytes);
        }
        Ok(Arc::new(Parsed { digest, objects, outline: outline.finalize() }))
    }
}
