//! The Time Manager. Time passes as instructions run and in waits for events, so every run
//! is the same.

use segue_formats::prc::UNIX_EPOCH;

use super::System;
use super::traps::{Reply, Trap};
use crate::Fault;
use crate::clock::START_TIME;

pub(super) const TICKS_PER_SECOND: u16 = 100;
/// About what a 16 MHz DragonBall manages.
const INSTRUCTIONS_PER_TICK: u64 = 15_000;

pub(super) const TRAPS: &[Trap] =
    &[(0xA0F5, tim_get_seconds), (0xA0F7, tim_get_ticks), (0xA2E9, sys_ticks_per_second)];

fn ticks(system: &System) -> u64 {
    system.machine.costs.instructions / INSTRUCTIONS_PER_TICK + system.events.ticks_waited
}

fn tim_get_seconds(system: &mut System) -> Result<Reply, Fault> {
    let elapsed = ticks(system) / u64::from(TICKS_PER_SECOND);
    Ok(Reply::Long((START_TIME + UNIX_EPOCH + elapsed as i64) as u32))
}

fn tim_get_ticks(system: &mut System) -> Result<Reply, Fault> {
    Ok(Reply::Long(ticks(system) as u32))
}

fn sys_ticks_per_second(_: &mut System) -> Result<Reply, Fault> {
    Ok(Reply::Word(TICKS_PER_SECOND))
}
