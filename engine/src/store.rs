//! The store that all projects and processes share.
//!
//! ```text
//! v1/blobs/ab/cdef...     bytes, named for their BLAKE3 digest
//! v1/records/ab/cdef...   what an action gave, named for its key: a digest, then that postcard value
//! v1/files/DIGEST/        files that a compiler must open by name: the runtime, the gcc plugin
//! v1/scratch/             work in progress
//! v1/lock, v1/tally       who is at work, and how much is kept: see `upkeep`
//! ```
//!
//! Every file appears by a rename and is checked when it is read, so neither a crash nor a
//! second process can mislead a build. Damage costs only the work of making the file again.

mod drafts;
mod handover;
mod loans;
mod upkeep;

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{env, fs, io};

use camino::{Utf8Path, Utf8PathBuf};
use segue_model::Diagnostic;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tempfile::TempDir;

pub use self::drafts::{
    remove_abandoned_drafts, unwritable_output, write_blob_out, write_derived, write_if_different,
    write_output,
};
use self::handover::Handover;
pub use self::handover::{Blob, Pace};
use self::loans::Loans;
pub use self::upkeep::touch;
use self::upkeep::{mark_used, read_entry};
use crate::files::{Stamp, digest_file};

/// Changes with the layout, or with the meaning of any record.
const VERSION: &str = "v1";

pub type Digest = blake3::Hash;

/// The digest of a value, for use as a key. A key starts with a word that says what it is for.
pub fn key(value: &impl Serialize) -> Digest {
    blake3::hash(&encode(value))
}

pub fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("plain data can be serialized")
}

/// Bytes led by their digest.
pub fn sealed(bytes: &[u8]) -> Vec<u8> {
    [blake3::hash(bytes).as_bytes(), bytes].concat()
}

/// The reverse of [`sealed`], or `None` after damage.
pub fn unsealed(bytes: &[u8]) -> Option<&[u8]> {
    let (digest, rest) = bytes.split_first_chunk::<{ blake3::OUT_LEN }>()?;
    (blake3::hash(rest) == *digest).then_some(rest)
}

pub struct Store {
    root: Utf8PathBuf,
    /// In bytes.
    limit: u64,
    /// Locked, and shared with other builds, from [`Self::enter`] to [`Self::leave`].
    lock: Mutex<Option<fs::File>>,
    damaged: AtomicBool,
    /// This build has met damage, so a blob's name no longer vouches for it.
    is_wary: AtomicBool,
    pub loans: Loans,
    handover: Handover,
}

impl Store {
    /// The user's store.
    pub fn open() -> Result<Self, Diagnostic> {
        let chosen = env::var_os("SEGUE_CACHE_DIR").filter(|it| !it.is_empty()).map(Into::into);
        let folder = chosen.or_else(|| Some(dirs::cache_dir()?.join("segue")));
        let folder = folder.and_then(|it| Utf8PathBuf::try_from(it).ok()).ok_or_else(|| {
            Diagnostic::error("there is no cache folder with a UTF-8 path")
                .help("set SEGUE_CACHE_DIR to a folder for the store")
        })?;
        let limit = upkeep::chosen_limit()?;
        Ok(Self { limit, ..Self::open_in(&folder)? })
    }

    pub fn open_in(folder: &Utf8Path) -> Result<Self, Diagnostic> {
        let root = folder.join(VERSION);
        let root = fs::create_dir_all(root.join("scratch"))
            .and_then(|()| root.canonicalize_utf8())
            .map_err(|error| unwritable(&root, &error))?;
        let (lock, damaged, is_wary, loans, handover) = Default::default();
        let store =
            Self { root, limit: upkeep::DEFAULT_LIMIT, lock, damaged, is_wary, loans, handover };
        store.enter();
        Ok(store)
    }

    pub fn root(&self) -> &Utf8Path {
        &self.root
    }

    pub fn put(&self, bytes: &[u8]) -> Result<Digest, Diagnostic> {
        let digest = blake3::hash(bytes);
        self.keep(&self.path("blobs", digest), bytes)?;
        Ok(digest)
    }

    pub fn contains(&self, digest: Digest) -> bool {
        if self.handover.get(digest).is_some() {
            return true;
        }
        let path = self.path("blobs", digest);
        let is_wary = self.is_wary.load(Ordering::Relaxed);
        mark_used(&path) && (!is_wary || digest_file(&path) == Some(digest))
    }

    /// A blob that does not match its digest is removed, so the action that made it runs again.
    pub fn get(&self, digest: Digest) -> Result<Vec<u8>, Diagnostic> {
        if let Some(bytes) =
            self.loans.get(digest).or_else(|| Some(self.handover.get(digest)?.to_vec()))
        {
            return Ok(bytes);
        }
        let path = self.path("blobs", digest);
        read_entry(&path).filter(|bytes| blake3::hash(bytes) == digest).ok_or_else(|| {
            tracing::warn!(%path, "damaged");
            self.damaged.store(true, Ordering::Relaxed);
            self.is_wary.store(true, Ordering::Relaxed);
            let _ = fs::remove_file(&path);
            Diagnostic::error(format!("{path} is damaged or gone")).help("build again")
        })
    }

    /// Whether [`Self::get`] has met damage since this was last asked.
    pub fn take_damage(&self) -> bool {
        self.damaged.swap(false, Ordering::Relaxed)
    }

    pub fn record<T: DeserializeOwned>(&self, key: Digest) -> Option<T> {
        let path = self.path("records", key);
        let bytes = read_entry(&path)?;
        postcard::from_bytes(unsealed(&bytes)?).ok()
    }

    pub fn set_record(&self, key: Digest, value: &impl Serialize) -> Result<(), Diagnostic> {
        self.keep(&self.path("records", key), &sealed(&encode(value)))
    }

    /// A folder that holds these files. Any that is missing or damaged is written afresh.
    pub fn folder_of(&self, files: &[(&str, &[u8])]) -> Result<Utf8PathBuf, Diagnostic> {
        let digests: Vec<_> = files.iter().map(|(name, it)| (name, blake3::hash(it))).collect();
        let folder = self.root.join("files").join(&key(&digests).to_hex()[..32]);
        let stamps = files.iter().map(|it| Stamp::of_file(&folder.join(it.0)));
        let stamps: Option<Vec<_>> = stamps.map(|it| it.filter(|it| it.is_settled())).collect();
        // While the files have the stamps that they had when they were whole, they need no reading.
        let proof = stamps.map(|it| key(&("whole folder", &folder, it)));
        if proof.is_none_or(|it| self.record::<()>(it).is_none()) {
            files.iter().try_for_each(|(name, bytes)| self.write(&folder.join(name), bytes))?;
            // A store that cannot be written still serves what it has.
            let _ = proof.map(|it| self.set_record(it, &()));
        }
        // To touch a file would look like an edit to a build that is compiling it.
        mark_used(&folder);
        Ok(folder)
    }

    /// An empty folder and its path. The folder goes when it is dropped.
    pub fn scratch(&self) -> Result<(TempDir, Utf8PathBuf), Diagnostic> {
        let parent = self.root.join("scratch");
        let folder = fs::create_dir_all(&parent)
            .and_then(|()| TempDir::new_in(&parent))
            .map_err(|error| unwritable(&parent, &error))?;
        let path = folder.path().to_string_lossy().into_owned().into();
        Ok((folder, path))
    }

    /// The digest of a program. Programs are large, so it is remembered until the file changes.
    pub fn program_digest(&self, path: &Utf8Path) -> Option<Digest> {
        crate::watch::followed::program(path);
        let stamp = Stamp::of_file(path)?;
        let key = key(&("program", path, stamp));
        self.record(key).or_else(|| {
            let is_settled = stamp.is_settled();
            let digest = digest_file(path)?;
            if is_settled {
                // A store that cannot be written is reported by the first action that needs it.
                let _ = self.set_record(key, &digest);
            }
            Some(digest)
        })
    }

    fn path(&self, kind: &str, digest: Digest) -> Utf8PathBuf {
        let name = digest.to_hex();
        Utf8PathBuf::from(format!("{}/{kind}/{}/{}", self.root, &name[..2], &name[2..]))
    }

    fn keep(&self, path: &Utf8Path, bytes: &[u8]) -> Result<(), Diagnostic> {
        mark_used(path);
        self.write(path, bytes)
    }

    fn write(&self, path: &Utf8Path, bytes: &[u8]) -> Result<(), Diagnostic> {
        if drafts::holds(path, bytes) {
            return Ok(());
        }
        self.count(bytes.len() as u64);
        drafts::replace(path, bytes, &self.root.join("scratch"))
            .map_err(|error| unwritable(path, &error))
    }
}

fn unwritable(path: &Utf8Path, error: &io::Error) -> Diagnostic {
    Diagnostic::error(format!("cannot write {path}: {error}"))
        .help("make room there, or set SEGUE_CACHE_DIR to another folder")
}
