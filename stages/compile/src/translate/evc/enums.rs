//! Microsoft's enums are `int`. clang's are unsigned unless they have a negative member.

use segue_model::Diagnostic;

use super::{Code, Edit, Fault};

/// Unlike `: int`, this agrees with an earlier `enum tag;`.
const AS_INT: &str = " __attribute__((__mode__(__SI__))) ";

/// An enum that states a type or has GNU's attributes is not from eVC, and stays as it is.
pub(super) fn make_signed(code: &Code, edits: &mut Vec<Edit>, faults: &mut Vec<Fault>) {
    let longs = Vec::from_iter((0..code.tokens.len()).filter(|&it| has_64_bits(code.at(it))));
    for keyword in code.places_of("enum") {
        let mut body = keyword + 1;
        while code.at(body) == b"__declspec" {
            body = code.after(body + 1);
        }
        body += usize::from(code.is_word(body));
        let end = code.after(body) - 1;
        if code.at(body) != b"{" || code.at(end + 1) == b"__attribute__" {
            continue;
        }
        edits.push((keyword + 1..keyword + 1, AS_INT));
        let long = longs.get(longs.partition_point(|&it| it < body));
        if let Some(&long) = long.filter(|&&it| it < end) {
            let warning =
                Diagnostic::warning("as in eVC, the values of this enum keep only 32 bits")
                    .help("write the value with 32 bits, or declare the enum `: long long`");
            faults.push((code.tokens[long].offset, warning));
        }
        // Each value is cast, since Microsoft takes 0x80000000 for a negative one.
        let is_assignment = |&it: &usize| {
            code.at(it) == b"="
                && code.at(it + 1) != b"="
                && (code.is_word(it - 1) || matches!(code.before(it), b")" | b"]"))
        };
        let signs = Vec::from_iter(code.level(body + 1..end).filter(is_assignment).chain([end]));
        for pair in signs.windows(2) {
            let (value, limit) = (pair[0] + 1, pair[1]);
            // A comma before a `>` is among a template's arguments.
            let angle = code.level(value..limit).filter(|&it| code.at(it) == b">").last();
            let comma = code.level(angle.unwrap_or(value)..limit).find(|&it| code.at(it) == b",");
            let stop = comma.unwrap_or(limit);
            edits.extend([(value..value, "(int)("), (stop..stop, ")")]);
        }
    }
}

fn has_64_bits(token: &[u8]) -> bool {
    if !token.first().is_some_and(u8::is_ascii_digit) {
        return token.eq_ignore_ascii_case(b"__int64");
    }
    let word = String::from_utf8_lossy(token).to_ascii_lowercase();
    let digits = word.trim_end_matches(['u', 'l']);
    let value = digits.strip_prefix("0x").map_or(digits.parse(), |it| u64::from_str_radix(it, 16));
    word.contains("ll") || word.ends_with("i64") || value.is_ok_and(|it| it > u32::MAX.into())
}
