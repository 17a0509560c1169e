//! A stage's outputs, which the next stage reads from memory while they are written to the store.

use std::ops::Deref;
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};

use rustc_hash::FxHashMap;
use segue_model::Diagnostic;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Digest, Store, encode, sealed};

/// Bytes that are cheap to share, with their digest.
#[derive(Clone)]
pub struct Blob {
    pub digest: Digest,
    bytes: Arc<Vec<u8>>,
}

impl Blob {
    pub fn new(bytes: Vec<u8>) -> Self {
        // A second thread pays from about this size.
        let digest = match bytes.len() < 1 << 20 {
            true => blake3::hash(&bytes),
            false => blake3::Hasher::new().update_rayon(&bytes).finalize(),
        };
        Self { digest, bytes: Arc::new(bytes) }
    }
}

impl Deref for Blob {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.bytes
    }
}

/// When what is handed on is written.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Pace {
    #[default]
    AtOnce,
    /// On another thread.
    Meanwhile,
    /// By [`Store::finish_writing`].
    Later,
}

#[derive(Default)]
pub(super) struct Handover {
    blobs: Mutex<FxHashMap<Digest, Blob>>,
    writers: Mutex<Vec<Writer>>,
    pace: Mutex<Pace>,
}

enum Writer {
    Done(Result<(), Diagnostic>),
    Running(JoinHandle<Result<(), Diagnostic>>),
    PutOff(Box<dyn FnOnce() -> Result<(), Diagnostic> + Send>),
}

impl Handover {
    pub(super) fn get(&self, digest: Digest) -> Option<Blob> {
        self.blobs.lock().unwrap().get(&digest).cloned()
    }
}

impl Store {
    /// As [`Self::get`], without a copy of what has been handed on.
    pub fn blob(&self, digest: Digest) -> Result<Blob, Diagnostic> {
        let read = || Ok(Blob { digest, bytes: Arc::new(self.get(digest)?) });
        self.handover.get(digest).map_or_else(read, Ok)
    }

    pub fn pace(&self) -> Pace {
        *self.handover.pace.lock().unwrap()
    }

    pub fn set_pace(&self, pace: Pace) {
        *self.handover.pace.lock().unwrap() = pace;
    }

    /// Writes the blobs, and then the record that names them. [`Self::finish_writing`] tells how
    /// that went.
    pub fn hand_on(self: &Arc<Self>, mut blobs: Vec<Blob>, key: Digest, record: &impl Serialize) {
        let mut known = self.handover.blobs.lock().unwrap();
        blobs.retain(|it| known.insert(it.digest, it.clone()).is_none());
        drop(known);
        let (store, record) = (self.clone(), sealed(&encode(record)));
        let write = move || {
            blobs.iter().try_for_each(|it| store.keep(&store.path("blobs", it.digest), it))?;
            store.keep(&store.path("records", key), &record)
        };
        let writer = match self.pace() {
            Pace::AtOnce => Writer::Done(write()),
            Pace::Meanwhile => (thread::Builder::new().name("store".into()).spawn(write.clone()))
                .map_or_else(|_| Writer::Done(write()), Writer::Running),
            Pace::Later => Writer::PutOff(Box::new(write)),
        };
        self.handover.writers.lock().unwrap().push(writer);
    }

    /// The record of this key. If there is none, it is made and handed on.
    pub fn recall_or<T: Serialize + DeserializeOwned, E>(
        self: &Arc<Self>,
        key: Digest,
        make: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        let hand_on = |value: &T| self.hand_on(Vec::new(), key, value);
        self.record(key).map_or_else(|| make().inspect(hand_on), Ok)
    }

    /// Waits until all that was handed on is in the store.
    pub fn finish_writing(&self) -> Result<(), Diagnostic> {
        let writers = std::mem::take(&mut *self.handover.writers.lock().unwrap());
        let results = writers.into_iter().map(|writer| match writer {
            Writer::Done(result) => result,
            Writer::Running(thread) => thread.join().expect("writing does not panic"),
            Writer::PutOff(write) => write(),
        });
        let first_failure = results.fold(Ok(()), Result::and);
        self.handover.blobs.lock().unwrap().clear();
        first_failure
    }
}
