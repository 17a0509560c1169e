//! A stage's outputs, which the next stage reads from memory while they are written to the store.

use std::ops::Deref;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};

use rustc_hash::FxHashMap;
use segue_model::Diagnostic;
use serde::Serialize;

use super::{Digest, Store, encode, sealed};

/// Bytes that are cheap to share, with their digest.
#[derive(Clone)]
pub struct Blob {
    pub digest: Digest,
    bytes: Arc<Vec<u8>>,
}

impl Blob {
    pub fn new(bytes: Vec<u8>) -> Self {
        Self { digest: blake3::hash(&bytes), bytes: Arc::new(bytes) }
    }
}

impl Deref for Blob {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.bytes
    }
}

#[derive(Default)]
pub(super) struct Handover {
    blobs: Mutex<FxHashMap<Digest, Blob>>,
    writers: Mutex<Vec<Writer>>,
    puts_off: AtomicBool,
}

enum Writer {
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

    /// From now on, only [`Self::finish_writing`] writes what is handed on.
    pub fn put_off_writing(&self) {
        self.handover.puts_off.store(true, Ordering::Relaxed);
    }

    /// Starts to write the blobs, and then the record that names them.
    pub fn hand_on(self: &Arc<Self>, mut blobs: Vec<Blob>, key: Digest, record: &impl Serialize) {
        let mut known = self.handover.blobs.lock().unwrap();
        blobs.retain(|it| known.insert(it.digest, it.clone()).is_none());
        drop(known);
        let (store, record) = (self.clone(), sealed(&encode(record)));
        let write = move || {
            blobs.iter().try_for_each(|it| store.keep(&store.path("blobs", it.digest), it))?;
            store.keep(&store.path("records", key), &record)
        };
        let start = || thread::Builder::new().name("store".into()).spawn(write.clone()).ok();
        let thread = (!self.handover.puts_off.load(Ordering::Relaxed)).then(start).flatten();
        let writer = thread.map_or_else(|| Writer::PutOff(Box::new(write)), Writer::Running);
        self.handover.writers.lock().unwrap().push(writer);
    }

    /// Waits until all that was handed on is in the store.
    pub fn finish_writing(&self) -> Result<(), Diagnostic> {
        let writers = std::mem::take(&mut *self.handover.writers.lock().unwrap());
        let results = writers.into_iter().map(|writer| match writer {
            Writer::Running(thread) => thread.join().expect("writing does not panic"),
            Writer::PutOff(write) => write(),
        });
        let first_failure = results.fold(Ok(()), Result::and);
        self.handover.blobs.lock().unwrap().clear();
        first_failure
    }
}
