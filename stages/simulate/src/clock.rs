//! The simulated date, which owes nothing to the host's.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;

/// The time at which every run starts, in seconds since 1970: noon on 1 January 2000.
pub(crate) const START_TIME: i64 = 946_728_000;

/// The date and time so far into a run.
pub(crate) fn date_after(milliseconds: u64) -> DateTime {
    let now =
        Timestamp::from_millisecond((START_TIME * 1000).saturating_add_unsigned(milliseconds));
    TimeZone::UTC.to_datetime(now.unwrap_or(Timestamp::MAX))
}
