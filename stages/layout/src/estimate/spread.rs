//! Spreads counts of calls from callers to callees, and makes weights of them.

use super::Weights;
use super::flow::postorder;
use crate::Lists;

/// How often a function is taken to be entered by ways that no call shows.
const UNSEEN_CALLS: f32 = 0.25;
const UNSEEN_CALLS_OF_A_ROOT: f32 = 1.0;
const UNSEEN_CALLS_BY_POINTER: f32 = 2.0;
/// How many times a recursive function runs for each call from outside.
const RECURSIONS: f32 = 4.0;
/// What taking an address is worth, in calls.
pub(super) const ADDRESS: f32 = 0.05;
/// The weight of one call.
const SCALE: f32 = 1024.0;
/// Keeps any sum of weights far from overflow.
const HEAVIEST: f32 = 1e7;

pub(super) trait Use {
    fn target(&self) -> usize;
    fn is_call(&self) -> bool;
    /// For each call of the user.
    fn times(&self) -> f32;
}

pub(super) struct CountedUse {
    target: u32,
    times: f32,
    is_call: bool,
}

impl CountedUse {
    pub(super) fn new(target: usize, times: f32, is_call: bool) -> Self {
        Self { target: target.try_into().unwrap_or(u32::MAX), times, is_call }
    }
}

impl Use for CountedUse {
    fn target(&self) -> usize {
        self.target as usize
    }

    fn is_call(&self) -> bool {
        self.is_call
    }

    fn times(&self) -> f32 {
        self.times
    }
}

pub(super) fn weigh(uses: &Lists<impl Use>, is_pointed_at: &[bool]) -> Weights {
    let counts = counts(uses, is_pointed_at);
    uses.map(|user, it| {
        let weight = (SCALE * counts[user] * it.times().sqrt()).clamp(1.0, HEAVIEST);
        (it.target() as u32, weight as u32)
    })
}

/// The power 3/4. Unlike `powf`, square roots give the same bits on every host.
pub(super) fn damped(count: f32) -> f32 {
    (count * count.sqrt()).sqrt()
}

/// What each function passes on to its calls.
fn counts(uses: &Lists<impl Use>, is_pointed_at: &[bool]) -> Vec<f32> {
    let all = 0..uses.count();
    let calls = |caller: usize| uses[caller].iter().filter(|it| it.is_call());
    let mut is_called = vec![false; all.len()];
    uses.items().iter().for_each(|it| is_called[it.target()] |= it.is_call());
    let unseen = |piece: usize| match (is_pointed_at[piece], is_called[piece]) {
        (true, _) => UNSEEN_CALLS_BY_POINTER,
        (false, true) => UNSEEN_CALLS,
        (false, false) => UNSEEN_CALLS_OF_A_ROOT,
    };
    let mut counts: Vec<f32> = all.clone().map(unseen).collect();

    let roots = all.clone().filter(|&it| !is_called[it]).chain(all.clone());
    let order = postorder(all.len(), roots, |it| calls(it).map(Use::target));
    let mut ranks = vec![0u32; all.len()];
    (0..).zip(&order).for_each(|(rank, &piece)| ranks[piece] = rank);
    let mut recurs = vec![false; all.len()];
    for caller in all {
        calls(caller).for_each(|it| recurs[it.target()] |= ranks[it.target()] >= ranks[caller]);
    }
    for &caller in order.iter().rev() {
        let count = damped(counts[caller] * if recurs[caller] { RECURSIONS } else { 1.0 });
        counts[caller] = count;
        for call in calls(caller).filter(|it| ranks[it.target()] < ranks[caller]) {
            counts[call.target()] += count * call.times();
        }
    }
    counts
}
