//! Keeps the store within its limit, and clears away what killed builds have left.
//!
//! An entry's modification time is its last use. The length of `tally` is the store's size in
//! blocks: each write appends to it, which needs no lock, so one `stat` says whether to trim.
//! It errs on the high side, and a trim sets it right.
//!
//! Builds share a lock on `lock`. One that ends alone may remove anything; one that ends in
//! company spares what the others may be using. Nothing here is needed for a right result, so
//! errors are ignored, and a store that cannot be written still serves what it has.

use std::env;
use std::fs::{self, File, Metadata};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;
use std::time::{Duration, SystemTime};

use camino::Utf8Path;
use rustix::fs::{AtFlags, CWD, Timespec, Timestamps, UTIME_NOW, utimensat};
use segue_model::Diagnostic;
use walkdir::{DirEntry, WalkDir};

use super::Store;
use crate::files::read_with_metadata;

pub(super) const DEFAULT_LIMIT: u64 = 4 << 30;

/// Most entries are small, and take a whole block of the disk.
const BLOCK: u64 = 4096;

/// Uses this close together count as one, which saves a write for each entry of each build.
const USE_TICK: Duration = Duration::from_secs(60);

/// How long another build is given to finish with what it has touched.
const GRACE: Duration = Duration::from_secs(3600);

pub(super) fn chosen_limit() -> Result<u64, Diagnostic> {
    let Some(text) = env::var_os("SEGUE_CACHE_SIZE").filter(|it| !it.is_empty()) else {
        return Ok(DEFAULT_LIMIT);
    };
    let bytes = text.to_str().and_then(segue_schema::parse_size);
    bytes.and_then(|it| it.try_into().ok()).ok_or_else(|| {
        Diagnostic::error(format!("SEGUE_CACHE_SIZE is `{}`", text.display()))
            .help("set it to a size such as 500MiB or 20GiB")
    })
}

/// Notes the use of an entry, and says whether it is there.
pub(super) fn mark_used(path: &Utf8Path) -> bool {
    let Ok(metadata) = path.metadata() else { return false };
    if age(modified(&metadata), SystemTime::now()) >= USE_TICK {
        touch(path);
    }
    true
}

/// Reads an entry, and notes its use.
pub(super) fn read_entry(path: &Utf8Path) -> Option<Vec<u8>> {
    let (bytes, metadata) = read_with_metadata(path).ok()?;
    if age(modified(&metadata), SystemTime::now()) >= USE_TICK {
        touch(path);
    }
    Some(bytes)
}

pub fn touch(path: &Utf8Path) -> bool {
    let now = Timespec { tv_sec: 0, tv_nsec: UTIME_NOW };
    let times = Timestamps { last_access: now, last_modification: now };
    utimensat(CWD, path.as_std_path(), &times, AtFlags::empty()).is_ok()
}

impl Store {
    /// Starts a build, after any trim that is under way.
    pub fn enter(&self) {
        let _ = fs::create_dir_all(&self.root);
        let lock = self.open_own("lock").filter(|it| it.lock_shared().is_ok());
        *self.lock.lock().unwrap() = lock;
    }

    /// Ends a build, and tidies up.
    pub fn leave(&self) {
        self.is_wary.store(false, Ordering::Relaxed);
        self.loans.release_held();
        let lock = self.lock.lock().unwrap().take();
        let is_alone = lock.as_ref().is_some_and(|it| it.unlock().is_ok() && it.try_lock().is_ok());
        let grace = if is_alone { Duration::ZERO } else { GRACE };
        // By a clock other than the file system's, the work of running builds could look old.
        let clock = self.root.join("lock");
        let Some(Ok(now)) = touch(&clock).then(|| clock.metadata()) else { return };
        let now = modified(&now);

        // A package is put together on its shelf, which several stores may share by a link.
        let unpacking = self.entries("packages", 3);
        let unpacking = unpacking.filter(|it| it.file_name().as_encoded_bytes().starts_with(b"."));
        let scratch = self.entries("scratch", 1).map(|it| (it, grace));
        for (entry, grace) in scratch.chain(unpacking.map(|it| (it, GRACE))) {
            if entry.metadata().is_ok_and(|it| age(modified(&it), now) >= grace) {
                remove(entry.path());
            }
        }
        if self.tally().is_none_or(|blocks| blocks > self.limit / BLOCK) {
            self.trim(grace, now);
        }
    }

    /// Adds a write to the tally. If there is none, the next trim counts everything.
    pub(super) fn count(&self, bytes: u64) {
        if let Ok(mut tally) = File::options().append(true).open(self.root.join("tally")) {
            let _ = tally.write_all(&vec![0; bytes.div_ceil(BLOCK) as usize]);
        }
    }

    fn tally(&self) -> Option<u64> {
        Some(self.root.join("tally").metadata().ok()?.len())
    }

    /// Removes the entries that have gone unused the longest.
    fn trim(&self, grace: Duration, now: SystemTime) {
        let tally_before = self.tally().unwrap_or(0);
        let all = || {
            let kinds = [("blobs", 2), ("records", 2), ("files", 1)].into_iter();
            kinds.flat_map(|(kind, depth)| self.entries(kind, depth)).filter_map(weigh)
        };
        // The paths come from a second walk, since `watch` would keep the memory of a list of them.
        let mut uses: Vec<_> = all().map(|(used, size, _)| (used, size)).collect();
        let mut blocks: u64 = uses.iter().map(|(_, size)| size).sum();
        let limit = self.limit / BLOCK;
        // The slack lets many builds pass before the next trim.
        let goal = if blocks > limit || tally_before > limit { limit - limit / 5 } else { limit };
        uses.sort_unstable();
        let (mut left, mut newest_to_go) = (blocks, None);
        for (used, size) in uses {
            if left <= goal || age(used, now) < grace {
                break;
            }
            (left, newest_to_go) = (left - size, Some(used));
        }
        if let Some(newest) = newest_to_go {
            let removed = all().filter(|(used, _, path)| *used <= newest && remove(path));
            blocks = blocks.saturating_sub(removed.map(|(_, size, _)| size).sum());
        }
        tracing::debug!(bytes = blocks * BLOCK, "trimmed the store");
        let written_meanwhile = self.tally().unwrap_or(0).saturating_sub(tally_before);
        if let Some(tally) = self.open_own("tally") {
            let _ = tally.set_len(blocks + written_meanwhile);
        }
    }

    fn entries(&self, folder: &str, depth: usize) -> impl Iterator<Item = DirEntry> + use<> {
        WalkDir::new(self.root.join(folder)).min_depth(depth).max_depth(depth).into_iter().flatten()
    }

    fn open_own(&self, name: &str) -> Option<File> {
        File::options().read(true).append(true).create(true).open(self.root.join(name)).ok()
    }
}

/// An entry's last use, its size in blocks, and its path.
fn weigh(entry: DirEntry) -> Option<(SystemTime, u64, PathBuf)> {
    let metadata = entry.metadata().ok()?;
    let blocks = if metadata.is_dir() {
        let inside = WalkDir::new(entry.path()).into_iter().flatten().flat_map(|it| it.metadata());
        inside.filter(Metadata::is_file).map(|it| it.len().div_ceil(BLOCK)).sum()
    } else {
        metadata.len().div_ceil(BLOCK)
    };
    Some((modified(&metadata), blocks, entry.into_path()))
}

fn remove(path: &Path) -> bool {
    fs::remove_file(path).or_else(|_| fs::remove_dir_all(path)).is_ok()
}

fn modified(metadata: &Metadata) -> SystemTime {
    metadata.modified().unwrap_or(SystemTime::UNIX_EPOCH)
}

/// Another clock may have dated a file in the future, which must not keep it for ever.
fn age(time: SystemTime, now: SystemTime) -> Duration {
    now.duration_since(time).unwrap_or_else(|ahead| ahead.duration())
}
