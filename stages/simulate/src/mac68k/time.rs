//! The clock, which advances with the instructions run.

use segue_formats::macbinary::mac_date;

use super::traps::Table;
use super::{Mac, NO_ERROR, Stop, low_memory};
use crate::clock::START_TIME;

const TICKS_PER_SECOND: u64 = 60;
/// About a Mac Plus's pace.
const INSTRUCTIONS_PER_TICK: u64 = 10_000;

pub(super) const TRAPS: Table = &[(0xA039, read_date_time), (0xA03B, delay), (0xA975, tick_count)];

impl Mac<'_> {
    pub(super) fn ticks(&self) -> u64 {
        self.machine.costs.instructions / INSTRUCTIONS_PER_TICK + self.ticks_waited
    }

    fn date(&self) -> u32 {
        mac_date(START_TIME + (self.ticks() / TICKS_PER_SECOND) as i64)
    }

    pub(super) fn update_clock(&mut self) {
        self.set_global(low_memory::TICKS, &(self.ticks() as u32).to_be_bytes());
        self.set_global(low_memory::TIME, &self.date().to_be_bytes());
    }
}

fn read_date_time(mac: &mut Mac, _: u16) -> Result<(), Stop> {
    mac.machine.write_u32(mac.machine.a(0), mac.date())?;
    mac.set_status(NO_ERROR);
    Ok(())
}

fn delay(mac: &mut Mac, _: u16) -> Result<(), Stop> {
    let ticks = (mac.machine.a(0) as i32).max(0);
    mac.ticks_waited = mac.ticks_waited.saturating_add(ticks as u64).min(u64::MAX / 4);
    mac.update_clock();
    mac.machine.set_d(0, mac.ticks() as u32);
    Ok(())
}

fn tick_count(mac: &mut Mac, _: u16) -> Result<(), Stop> {
    mac.return_u32(mac.ticks() as u32)
}
