//! Puts pieces into segments, remembers where each went, and writes the map.

use segue_model::map::{Limit, Map, MapSegment, MapSymbol};
use segue_model::module::{Fixup, FixupTarget, Module, Place, Segment, SegmentKind};
use segue_model::text::demangle;

use crate::program::{Piece, PieceId, PieceKind, Program};
use crate::{Linked, both, builtin};

pub(crate) struct Placement<'p> {
    program: &'p Program<'p>,
    pub(crate) segments: Vec<Segment>,
    maps: Vec<MapSegment>,
    places: Vec<Place>,
}

/// The most that these pieces can take, in any order, at multiples of `least_alignment`.
/// Callers compare it with their limit before they place anything.
pub(crate) fn most_bytes(program: &Program, members: &[PieceId], least_alignment: u32) -> u64 {
    members.iter().map(|&id| u64::from(room_for(program, id, least_alignment))).sum()
}

pub(crate) fn room_for(program: &Program, id: PieceId, least_alignment: u32) -> u32 {
    let piece = &program[id];
    let size = piece.size.checked_next_multiple_of(least_alignment).unwrap_or(u32::MAX);
    size.saturating_add(piece.alignment.saturating_sub(least_alignment))
}

/// Gives what the map lists for a piece that lies at `offset`.
pub(crate) fn map_symbols(piece: &Piece, offset: u32, mut list: impl FnMut(MapSymbol)) {
    let mut add = |start: u32, end: u32, name: &str| {
        let (name, file) = (name.into(), piece.file().into());
        list(MapSymbol { offset: offset + start, size: end - start, name, file });
    };
    let mut labels = piece.labels();
    let Some(mut last) = labels.next() else {
        if piece.size > 0 && !piece.section().is_empty() {
            add(0, piece.size, piece.section());
        }
        return;
    };
    for label in labels {
        add(last.0, label.0, &demangle(last.1));
        last = label;
    }
    add(last.0, piece.size, &demangle(last.1));
}

impl<'p> Placement<'p> {
    pub(crate) fn new(program: &'p Program<'p>) -> Self {
        let places = vec![Place::default(); program.pieces.len()];
        Self { program, segments: Vec::new(), maps: Vec::new(), places }
    }

    /// Starts a segment at address 0 and gives its index. `number` is the shipped file's.
    pub(crate) fn add_segment(&mut self, name: &str, kind: SegmentKind, number: u32) -> u32 {
        let (name, symbols) = (name.to_owned(), Vec::new());
        self.maps.push(MapSegment {
            number,
            name: name.clone(),
            kind,
            address: 0,
            size: 0,
            symbols,
        });
        let (bytes, fixups) = (Vec::new(), Vec::new());
        self.segments.push(Segment {
            name,
            kind,
            resident: false,
            attributes: Default::default(),
            address: 0,
            bytes,
            size: 0,
            fixups,
        });
        self.segments.len() as u32 - 1
    }

    /// Appends a piece to a segment. Zeros take no bytes unless something follows them.
    pub(crate) fn place(&mut self, segment: u32, id: PieceId, alignment: u32) -> Place {
        let piece = &self.program[id];
        let place = self.append(segment, piece.bytes(), piece.size, alignment);
        self.places[id.index()] = place;
        map_symbols(piece, place.offset, |it| self.maps[segment as usize].symbols.push(it));
        place
    }

    /// Fills an empty segment, with each piece at its own alignment. Once it has found the places
    /// it reads the pieces in link order, which is how they lie in memory.
    pub(crate) fn place_all(&mut self, segment: u32, members: &[PieceId]) {
        let (program, mut end, mut filled) = (self.program, 0u32, 0);
        let mut is_member = vec![false; program.pieces.len()];
        for &id in members {
            let Piece { kind, size, alignment, .. } = program[id];
            let offset = end.next_multiple_of(alignment);
            (self.places[id.index()], end) = (Place { segment, offset }, offset + size);
            is_member[id.index()] = true;
            if kind != PieceKind::Zero && size > 0 {
                filled = end as usize;
            }
        }
        let in_link_order: Vec<_> = program.ids().filter(|id| is_member[id.index()]).collect();
        let offset = |id: PieceId| self.places[id.index()].offset;
        let copy = || {
            let mut bytes = vec![0; filled];
            for &id in &in_link_order {
                if let own @ [_, ..] = program[id].bytes() {
                    bytes[offset(id) as usize..][..own.len()].copy_from_slice(own);
                }
            }
            bytes
        };
        let list = || {
            let mut unordered = Vec::with_capacity(members.len());
            let mut lines = vec![0..0; program.pieces.len()];
            for &id in &in_link_order {
                let start = unordered.len() as u32;
                map_symbols(&program[id], offset(id), |symbol| unordered.push(symbol));
                lines[id.index()] = start..unordered.len() as u32;
            }
            let mut order = Vec::with_capacity(unordered.len());
            members.iter().for_each(|id| order.extend(lines[id.index()].clone()));
            order.into_iter().map(|it| std::mem::take(&mut unordered[it as usize])).collect()
        };
        let (symbols, bytes) = both(members.len(), list, copy);
        self.maps[segment as usize].symbols = symbols;
        (self.segments[segment as usize].bytes, self.segments[segment as usize].size) =
            (bytes, end);
    }

    /// Appends something of the linker's own, such as a header or a veneer.
    pub(crate) fn add_bytes(
        &mut self,
        segment: u32,
        name: &str,
        bytes: &[u8],
        alignment: u32,
    ) -> Place {
        let size = bytes.len() as u32;
        let place = self.append(segment, bytes, size, alignment);
        let (name, file) = (name.into(), builtin::NAME.into());
        self.maps[segment as usize].symbols.push(MapSymbol {
            offset: place.offset,
            size,
            name,
            file,
        });
        place
    }

    pub(crate) fn align(&mut self, segment: u32, alignment: u32) {
        self.append(segment, &[], 0, alignment);
    }

    fn append(&mut self, index: u32, bytes: &[u8], size: u32, alignment: u32) -> Place {
        let segment = &mut self.segments[index as usize];
        let offset = segment.size.next_multiple_of(alignment);
        if !bytes.is_empty() {
            segment.bytes.resize(offset as usize, 0);
            segment.bytes.extend_from_slice(bytes);
        }
        segment.size = offset + size;
        Place { segment: index, offset }
    }

    /// The place `offset` bytes into a piece that has been placed.
    pub(crate) fn place_of(&self, id: PieceId, offset: i32) -> Place {
        let start = self.places[id.index()];
        Place { offset: start.offset.wrapping_add_signed(offset), ..start }
    }

    pub(crate) fn address_of(&self, place: Place) -> u32 {
        self.segments[place.segment as usize].address.wrapping_add(place.offset)
    }

    pub(crate) fn write(&mut self, place: Place, bytes: &[u8]) {
        let segment = &mut self.segments[place.segment as usize];
        segment.bytes[place.offset as usize..][..bytes.len()].copy_from_slice(bytes);
    }

    pub(crate) fn add_fixup(&mut self, place: Place, relative: bool, target: FixupTarget) {
        let fixup = Fixup { offset: place.offset, relative, target };
        self.segments[place.segment as usize].fixups.push(fixup);
    }

    /// The module, with no jump table, and its map.
    pub(crate) fn finish(mut self, limits: Vec<Limit>, summary: Vec<String>) -> Linked {
        for (map, segment) in self.maps.iter_mut().zip(&mut self.segments) {
            (map.address, map.size) = (segment.address, segment.size);
            segment.fixups.sort_by_key(|it| it.offset);
        }
        let exports =
            self.program.exports.iter().map(|it| {
                (it.export.clone(), self.place_of(it.id, it.offset | i32::from(it.thumb)))
            });
        let entry = self.program.entry;
        let module = Module {
            exports: exports.collect(),
            forwarders: self.program.forwarders.clone(),
            stack_top: None,
            is_unbased: false,
            scopes: Vec::new(),
            entry: self.place_of(entry, self.program[entry].thumb_labels().contains(&0).into()),
            segments: self.segments,
            jump_table: Vec::new(),
            imports: self.program.imports.clone(),
        };
        Linked { module, map: Map { segments: self.maps, limits, summary } }
    }
}
