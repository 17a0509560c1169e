//! Numbers for the global names of a link.
//!
//! A general map would wait for memory at each name of a large link, while other threads wait for
//! it. This one is given the hashes of a whole object, and fetches their slots all at once.

use std::hash::BuildHasher;
use std::hint::black_box;

use compact_str::CompactString;
use rustc_hash::FxBuildHasher;

/// Stands for a global name. Its value depends on past links, so it must never decide an order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct NameId(u32);

impl NameId {
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Hashed<'a> {
    text: &'a str,
    /// Never 0.
    hash: u32,
}

impl<'a> Hashed<'a> {
    pub(crate) fn new(text: &'a str) -> Self {
        Self { text, hash: (FxBuildHasher.hash_one(text) as u32).max(1) }
    }
}

pub(crate) struct Names {
    texts: Vec<CompactString>,
    /// A hash and a name, at or after the slot that the hash's low bits give. At least half are
    /// free, and have the hash 0.
    slots: Vec<(u32, NameId)>,
}

const FREE: (u32, NameId) = (0, NameId(0));

impl Default for Names {
    fn default() -> Self {
        Self { texts: Vec::new(), slots: vec![FREE; 1024] }
    }
}

impl Names {
    pub(crate) fn add(&mut self, name: &str) -> NameId {
        self.add_all(&[Hashed::new(name)])[0]
    }

    pub(crate) fn add_all(&mut self, names: &[Hashed]) -> Vec<NameId> {
        self.reserve(names.len());
        let mask = self.slots.len() - 1;
        black_box(names.iter().fold(0, |all, it| all | self.slots[it.hash as usize & mask].0));
        let add = |&name: &Hashed| {
            self.search(name).unwrap_or_else(|free| {
                self.slots[free] = (name.hash, NameId(self.texts.len() as u32));
                self.texts.push(name.text.into());
                self.slots[free].1
            })
        };
        names.iter().map(add).collect()
    }

    pub(crate) fn find(&self, name: &str) -> Option<NameId> {
        self.search(Hashed::new(name)).ok()
    }

    pub(crate) fn text(&self, name: NameId) -> &str {
        &self.texts[name.index()]
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = &str> {
        self.texts.iter().map(|it| &**it)
    }

    pub(crate) fn count(&self) -> usize {
        self.texts.len()
    }

    /// The error is the free slot for it.
    fn search(&self, name: Hashed) -> Result<NameId, usize> {
        let mut slot = name.hash as usize;
        loop {
            slot &= self.slots.len() - 1;
            match self.slots[slot] {
                (0, _) => return Err(slot),
                (hash, id) if hash == name.hash && self.text(id) == name.text => return Ok(id),
                _ => slot += 1,
            }
        }
    }

    fn reserve(&mut self, more: usize) {
        let least = 2 * (self.texts.len() + more);
        if least <= self.slots.len() {
            return;
        }
        let mut slots = vec![FREE; least.next_power_of_two()];
        let mask = slots.len() - 1;
        for &used in self.slots.iter().filter(|it| it.0 != 0) {
            let mut slot = used.0 as usize & mask;
            while slots[slot].0 != 0 {
                slot = (slot + 1) & mask;
            }
            slots[slot] = used;
        }
        self.slots = slots;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_keep_their_numbers_as_the_table_grows() {
        let texts: Vec<_> = (0..5000).map(|it| format!("name{it}")).collect();
        let mut names = Names::default();
        let ids: Vec<_> = texts.iter().map(|it| names.add(it)).collect();
        assert_eq!(names.add_all(&Vec::from_iter(texts.iter().map(|it| Hashed::new(it)))), ids);
        assert!(ids.iter().map(|&it| names.text(it)).eq(&texts));
        assert_eq!((names.find("name7"), names.find("name")), (Some(ids[7]), None));
    }

    #[test]
    fn names_with_one_hash_stay_apart() {
        let twins = ["a", "b", "a"].map(|text| Hashed { text, hash: u32::MAX });
        assert_eq!(Names::default().add_all(&twins), [0, 1, 0].map(NameId));
    }
}
