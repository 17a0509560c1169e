//! Stores an executable's pages in as few bytes or sectors as the options allow.
//! `expand.rs` has the layout of packed pages.

mod matches;
mod records;
#[cfg(test)]
mod tests;
mod tokens;

use foldhash::HashMap;
use rayon::prelude::*;
use segue_model::options::Compression;
use segue_model::page_layout::{Goal, PageLayout};

use super::*;
use crate::Result;

const PAGE: usize = PAGE_SIZE as usize;
const SECTOR: usize = 512;

/// The pages of the last executable written, so that the next packs only those that differ.
#[derive(Default)]
pub struct PageCache {
    pages: HashMap<Job, Stored>,
    /// How many pages the last executable had to have packed.
    pub misses: usize,
}

/// All that decides how a page is stored.
#[derive(PartialEq, Eq, Hash)]
struct Job {
    bytes: Box<PageBytes>,
    compression: Compression,
    goal: Goal,
}

#[derive(Clone)]
struct Stored {
    kind: PageKind,
    bytes: Vec<u8>,
}

enum Packed<'a> {
    /// But for its last zeros.
    AsItIs(&'a [u8]),
    By {
        job: Job,
        stored: Stored,
        is_new: bool,
    },
}

/// Writes `executable` with its pages, of whatever kind, stored afresh. Once its fixups are
/// applied, each page loads as it did. `layout` replaces the executable's page shift.
pub fn write_packed(
    executable: &Executable,
    compression: Compression,
    layout: PageLayout,
    cache: &mut PageCache,
) -> Result<Vec<u8>> {
    write::check_names(executable)?;
    write_afresh(executable, compression, layout, cache)
}

/// [`write_packed`] for a file of another linker, whose names may be longer than IBM allows.
pub(super) fn write_afresh(
    executable: &Executable,
    compression: Compression,
    layout: PageLayout,
    cache: &mut PageCache,
) -> Result<Vec<u8>> {
    let mut is_code = vec![false; executable.pages.len()];
    for object in executable.objects.iter().filter(|it| it.flags & object_flags::EXECUTABLE != 0) {
        is_code[object.pages.clone()].fill(true);
    }
    let packed = executable.pages.par_iter().zip(&is_code).map(|(page, &is_code)| {
        let compression = match compression {
            Compression::Exepack1 if is_code => Compression::None,
            other => other,
        };
        let is_plain = page.kind == PageKind::Raw && page.stored.len() <= PAGE;
        if compression == Compression::None && is_plain && page.fixups.is_empty() {
            return Ok(Packed::AsItIs(&page.stored[..used_size(page.stored)]));
        }
        let mut bytes = Box::new(expand(page.kind, page.stored)?);
        clear_fields(&mut bytes, &page.fixups, executable.flags);
        let job = Job { bytes, compression, goal: layout.goal };
        let known = cache.pages.get(&job);
        let stored = known.cloned().unwrap_or_else(|| job.run());
        Ok(Packed::By { job, stored, is_new: known.is_none() })
    });
    let packed: Vec<_> = packed.collect::<Result<_>>()?;

    let mut result = executable.clone();
    result.page_shift = layout.alignment.ilog2();
    for (page, packed) in result.pages.iter_mut().zip(&packed) {
        let (kind, bytes) = match packed {
            Packed::AsItIs([]) => (PageKind::Zero, &[][..]),
            Packed::AsItIs(bytes) => (PageKind::Raw, *bytes),
            Packed::By { stored, .. } => (stored.kind, &stored.bytes[..]),
        };
        (page.kind, page.stored) = match kind {
            _ if page.kind == PageKind::Invalid => continue,
            // A loader need not look for fixups in a page that it does not read.
            PageKind::Zero if !page.fixups.is_empty() => (PageKind::Raw, &[0][..]),
            _ => (kind, bytes),
        };
    }
    result.pages.par_iter_mut().for_each(|page| fixup::sort(&mut page.fixups));
    let file = write::write_placed(&result, |index, position| {
        let size = result.pages[index].stored.len();
        let straddles = (position % SECTOR + size).div_ceil(SECTOR) > size.div_ceil(SECTOR);
        let moves =
            (layout.sector_code && is_code[index]) || (layout.goal == Goal::Sectors && straddles);
        if moves { position.next_multiple_of(SECTOR) } else { position }
    });
    *cache = PageCache::default();
    for packed in packed {
        if let Packed::By { job, stored, is_new } = packed {
            cache.misses += usize::from(is_new);
            cache.pages.insert(job, stored);
        }
    }
    file
}

/// Zeroes the addresses that the loader always overwrites, so that they match one another.
fn clear_fields(bytes: &mut PageBytes, fixups: &[Fixup], flags: u32) {
    // The links of a chain are in its fields.
    if fixups.iter().any(|it| it.chained) {
        return;
    }
    for fixup in fixups {
        let is_address = matches!(fixup.source, Source::Offset32 | Source::Relative32);
        let applied = match fixup.target {
            Target::Import { .. } => module_flags::EXTERNAL_FIXUPS_APPLIED,
            Target::Internal(_) | Target::Exported(_) => module_flags::INTERNAL_FIXUPS_APPLIED,
        };
        if is_address && flags & applied == 0 {
            let within = |offset: i16| offset.clamp(0, PAGE as i16) as usize;
            bytes[within(fixup.offset)..within(fixup.offset + 4)].fill(0);
        }
    }
}

/// The size without the last zeros.
fn used_size(page: &[u8]) -> usize {
    page.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)
}

impl Job {
    fn run(&self) -> Stored {
        let used = used_size(&*self.bytes);
        if used == 0 {
            return Stored { kind: PageKind::Zero, bytes: Vec::new() };
        }
        let mut best = Stored { kind: PageKind::Raw, bytes: self.bytes[..used].to_vec() };
        // A packed page must be smaller than this to be worth expanding.
        let mut limit = match self.goal {
            Goal::Size => used.min(LARGEST_PACKED_PAGE + 1),
            Goal::Sectors => used.next_multiple_of(SECTOR) - SECTOR + 1,
        };
        if self.compression == Compression::Exepack2 {
            let bytes = tokens::encode(&self.bytes);
            if bytes.len() < limit {
                limit = bytes.len();
                best = Stored { kind: PageKind::Exepack2, bytes };
            }
        }
        if matches!(self.compression, Compression::Exepack1 | Compression::Exepack2)
            && let Some(bytes) = records::encode(&self.bytes, limit)
        {
            best = Stored { kind: PageKind::Exepack1, bytes };
        }
        best
    }
}
