//! The link map: where each function and variable went.
//!
//! As text it has a `segue map 1` line, a line for each limit, then each segment's line followed by
//! its symbols':
//!
//! ```text
//! limit 12 of 4092 jump-table entries
//! segment 1 code address 0x00000000 size 1204 name Main
//!   0x00000004      120  main  (src/main.c)
//! ```
//!
//! Other lines are commentary. The simulator reads the map for symbols, and for nothing else.

use compact_str::CompactString;
use serde::{Deserialize, Serialize};

use crate::module::SegmentKind;

const FIRST_LINE: &str = "segue map 1";
const KINDS: [(SegmentKind, &str); 4] = [
    (SegmentKind::Code, "code"),
    (SegmentKind::Constant, "constant"),
    (SegmentKind::Data, "data"),
    (SegmentKind::Stack, "stack"),
];

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Map {
    pub segments: Vec<MapSegment>,
    pub limits: Vec<Limit>,
    /// Lines of commentary.
    pub summary: Vec<String>,
}

/// How full one of the platform's limits is.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limit {
    /// What is counted, such as "bytes of globals".
    pub name: String,
    pub used: u32,
    pub most: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct MapSegment {
    /// As the shipped file numbers it: a code resource's id, an LX object's or a PE section's
    /// number. The 68k's globals are 0.
    pub number: u32,
    pub name: String,
    pub kind: SegmentKind,
    /// As [`crate::module::Segment::address`].
    pub address: u32,
    pub size: u32,
    /// In order of offset.
    pub symbols: Vec<MapSymbol>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct MapSymbol {
    /// From the first byte of the resource, object or section, any header included.
    pub offset: u32,
    pub size: u32,
    /// Demangled.
    pub name: CompactString,
    pub file: CompactString,
}

impl Map {
    /// The symbol that covers an offset in the segment of this number.
    pub fn symbol_at(&self, number: u32, offset: u32) -> Option<&MapSymbol> {
        let symbols = &self.segments.iter().find(|it| it.number == number)?.symbols;
        let after = symbols.partition_point(|it| it.offset <= offset);
        symbols[..after].last().filter(|it| offset - it.offset < it.size)
    }

    /// Reads the text form, less its commentary. `None` if the text is no map.
    pub fn parse(text: &str) -> Option<Self> {
        let mut lines = text.lines();
        if lines.next()? != FIRST_LINE {
            return None;
        }
        let mut map = Self::default();
        for line in lines {
            if let Some(fields) = line.strip_prefix("segment ") {
                map.segments.push(parse_segment(fields)?);
            } else if let Some(fields) = line.strip_prefix("limit ") {
                map.limits.push(parse_limit(fields)?);
            } else if let Some(fields) = line.strip_prefix("  0x") {
                map.segments.last_mut()?.symbols.push(parse_symbol(fields)?);
            }
        }
        Some(map)
    }
}

fn parse_limit(line: &str) -> Option<Limit> {
    let (used, rest) = line.split_once(" of ")?;
    let (most, name) = rest.split_once(' ')?;
    Some(Limit { name: name.to_owned(), used: used.parse().ok()?, most: most.parse().ok()? })
}

fn parse_segment(line: &str) -> Option<MapSegment> {
    let fields: Vec<&str> = line.splitn(8, ' ').collect();
    let [number, kind, "address", address, "size", size, "name", name] = fields[..] else {
        return None;
    };
    Some(MapSegment {
        number: number.parse().ok()?,
        name: name.to_owned(),
        kind: KINDS.iter().find(|it| it.1 == kind)?.0,
        address: u32::from_str_radix(address.strip_prefix("0x")?, 16).ok()?,
        size: size.parse().ok()?,
        symbols: Vec::new(),
    })
}

fn parse_symbol(line: &str) -> Option<MapSymbol> {
    let (offset, rest) = line.split_once(' ')?;
    let (size, rest) = rest.trim_start().split_once("  ")?;
    let (name, file) = rest.strip_suffix(')')?.split_once("  (")?;
    Some(MapSymbol {
        offset: u32::from_str_radix(offset, 16).ok()?,
        size: size.parse().ok()?,
        name: name.into(),
        file: file.into(),
    })
}

impl Map {
    /// The text form, in UTF-8.
    pub fn to_bytes(&self) -> Vec<u8> {
        let symbols = self.segments.iter().flat_map(|it| &it.symbols);
        let room: usize = symbols.map(|it| 32 + it.name.len() + it.file.len()).sum();
        let mut out = Vec::with_capacity(room + 4096);
        let add = |out: &mut Vec<u8>, line: &str| out.extend([line, "\n"].concat().as_bytes());
        add(&mut out, FIRST_LINE);
        for Limit { name, used, most } in &self.limits {
            add(&mut out, &format!("limit {used} of {most} {name}"));
        }
        for line in &self.summary {
            add(&mut out, &format!("# {line}"));
        }
        for MapSegment { number, name, kind, address, size, symbols } in &self.segments {
            let kind = KINDS.iter().find(|it| it.0 == *kind).map_or("", |it| it.1);
            let place = format!("address {address:#010x} size {size}");
            add(&mut out, &format!("\nsegment {number} {kind} {place} name {name}"));
            symbols.iter().for_each(|it| it.write_line(&mut out));
        }
        out
    }
}

impl MapSymbol {
    /// Padding numbers through `write!` would take a fifth of a large link.
    fn write_line(&self, out: &mut Vec<u8>) {
        let mut start = *b"  0x00000000           ";
        for (place, digit) in start[4..12].iter_mut().rev().enumerate() {
            *digit = b"0123456789abcdef"[(self.offset >> (4 * place) & 15) as usize];
        }
        let mut digits = itoa::Buffer::new();
        let size = digits.format(self.size);
        out.extend_from_slice(&start);
        out.truncate(out.len() - 2 - size.len().min(8));
        out.extend_from_slice(size.as_bytes());
        out.extend_from_slice(b"  ");
        out.extend_from_slice(self.name.as_bytes());
        out.extend_from_slice(b"  (");
        out.extend_from_slice(self.file.as_bytes());
        out.extend_from_slice(b")\n");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample() -> Map {
        let symbol = |offset, size, name: &str| MapSymbol {
            offset,
            size,
            name: name.into(),
            file: "my src/a (1).cpp".into(),
        };
        let segment = MapSegment {
            number: 2,
            name: "Two words".to_owned(),
            kind: SegmentKind::Code,
            address: 0,
            size: 40,
            symbols: vec![symbol(4, 10, "f(int, char (*)())"), symbol(20, 20, "g")],
        };
        let limits = vec![Limit { name: "bytes of globals".to_owned(), used: 8, most: 32768 }];
        Map { segments: vec![segment], limits, summary: Vec::new() }
    }

    #[test]
    fn text_reads_back() {
        assert_eq!(Map::parse(str::from_utf8(&sample().to_bytes()).unwrap()), Some(sample()));
        assert_eq!(Map::parse("Archive member included"), None);
    }

    #[test]
    fn an_offset_finds_only_the_symbol_that_covers_it() {
        let map = sample();
        assert_eq!(map.symbol_at(2, 39).map(|it| &*it.name), Some("g"));
        assert_eq!(map.symbol_at(2, 14), None);
        assert_eq!(map.symbol_at(1, 4), None);
    }
}
