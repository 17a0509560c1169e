//! The files that stand in for a console and an exit status where the OS has neither.
//!
//! The runtime writes `NAME.stdout`, `NAME.stderr` and `NAME.status` through real calls. The
//! last holds a decimal number; a program that leaves none has exited with 0.

use crate::{Costs, Fault, Files, Report};

#[derive(Clone, Copy, Debug)]
pub(crate) enum LineEnd {
    Lf,
    /// The runtime swaps CR and LF, so swapping again loses nothing.
    Cr,
    CrLf,
}

impl LineEnd {
    pub(crate) fn to_host(self, text: &[u8]) -> Vec<u8> {
        let converted = text.iter().enumerate().filter_map(|(index, &byte)| match (self, byte) {
            (Self::Cr, b'\r') => Some(b'\n'),
            (Self::Cr, b'\n') => Some(b'\r'),
            (Self::CrLf, b'\r') if text.get(index + 1) == Some(&b'\n') => None,
            _ => Some(byte),
        });
        converted.collect()
    }
}

/// The report of a run that ended as `end`, with the console taken out of `files`. A status
/// file outranks the status that the OS saw.
pub(crate) fn report(
    end: Result<i32, Fault>,
    mut files: Files,
    line_end: LineEnd,
    costs: Costs,
) -> Report {
    let mut take = |suffix: &str| {
        let name = files.keys().find(|name| name.ends_with(suffix))?.clone();
        files.remove(&name).map(|text| line_end.to_host(&text))
    };
    let stdout = take(".stdout").unwrap_or_default();
    let stderr = take(".stderr").unwrap_or_default();
    let status = take(".status").and_then(|text| str::from_utf8(&text).ok()?.trim().parse().ok());
    let end = end.map(|seen| status.unwrap_or(seen));
    Report::new(end, [stdout, stderr], files, costs)
}
