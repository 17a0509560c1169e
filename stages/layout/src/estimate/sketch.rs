//! The estimate for a program that is too large to read.

use super::spread::{ADDRESS, Use, weigh};
use super::{Site, Weights};
use crate::Lists;

/// All that a rough estimate goes by. It reads no code, and takes each call to be made once.
#[derive(PartialEq, Eq)]
pub struct Sketch {
    uses: Lists<RoughUse>,
    is_pointed_at: Vec<bool>,
}

impl Sketch {
    /// Each piece is whether it is code, and its sites. `site_count` is that of all pieces.
    pub fn new(
        pieces: impl ExactSizeIterator<Item = (bool, impl Iterator<Item = Site>)>,
        site_count: usize,
    ) -> Self {
        let mut is_pointed_at = vec![false; pieces.len()];
        let mut uses = Lists::with_capacity(pieces.len(), site_count);
        for (user, (is_code, sites)) in pieces.enumerate() {
            uses.push(sites.filter_map(|Site { target, is_call, .. }| {
                *is_pointed_at.get_mut(target)? |= !is_call & (target != user);
                is_code.then_some(RoughUse((target as u32) << 1 | u32::from(is_call)))
            }));
        }
        Self { uses, is_pointed_at }
    }

    /// As [`weights`], and ten times as fast.
    pub fn weights(&self) -> Weights {
        weigh(&self.uses, &self.is_pointed_at)
    }
}

/// A piece, above a bit that is set for a call.
#[derive(PartialEq, Eq)]
struct RoughUse(u32);

impl Use for RoughUse {
    fn target(&self) -> usize {
        self.0 as usize >> 1
    }

    fn is_call(&self) -> bool {
        self.0 & 1 == 1
    }

    fn times(&self) -> f32 {
        if self.is_call() { 1.0 } else { ADDRESS }
    }
}
