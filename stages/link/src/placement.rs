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
    /// Segments that are still to be filled, with their members.
    reserved: Vec<(u32, Vec<PieceId>)>,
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

/// The map's symbols for each segment.
fn list(
    program: &Program,
    places: &[Place],
    segments: &[(u32, Vec<PieceId>)],
) -> Vec<Vec<MapSymbol>> {
    let (mut all, mut starts) = (Vec::with_capacity(places.len()), vec![0]);
    for (piece, place) in program.pieces.iter().zip(places) {
        map_symbols(piece, place.offset, |symbol| all.push(symbol));
        starts.push(all.len() as u32);
    }
    let of_segment = |(_, members): &(u32, Vec<PieceId>)| {
        let mut order = Vec::with_capacity(members.len());
        members.iter().for_each(|id| order.extend(starts[id.index()]..starts[id.index() + 1]));
        order.into_iter().map(|it| std::mem::take(&mut all[it as usize])).collect()
    };
    segments.iter().map(of_segment).collect()
}

impl<'p> Placement<'p> {
    pub(crate) fn new(program: &'p Program<'p>) -> Self {
        let places = vec![Place::default(); program.pieces.len()];
        Self { program, segments: Vec::new(), maps: Vec::new(), places, reserved: Vec::new() }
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

    /// Gives each piece a place in an empty segment, at its own alignment, for [`Self::fill`].
    pub(crate) fn reserve(&mut self, segment: u32, members: Vec<PieceId>) {
        let (mut end, mut filled) = (0u32, 0);
        for &id in &members {
            let Piece { kind, size, alignment, .. } = self.program[id];
            let offset = end.next_multiple_of(alignment);
            (self.places[id.index()], end) = (Place { segment, offset }, offset + size);
            if kind != PieceKind::Zero && size > 0 {
                filled = end as usize;
            }
        }
        let Segment { bytes, size, .. } = &mut self.segments[segment as usize];
        (*bytes, *size) = (vec![0; filled], end);
        self.reserved.push((segment, members));
    }

    /// Once every piece has a place reserved, copies and relocates each, and lists it in the map.
    /// It goes in link order, which is how the pieces lie in memory.
    pub(crate) fn fill<E: Send>(
        &mut self,
        relocate: impl Fn(&mut Self, PieceId) -> Result<(), E> + Send,
    ) -> Result<(), E> {
        let (program, places) = (self.program, self.places.clone());
        let reserved = std::mem::take(&mut self.reserved);
        let this = &mut *self;
        let copy = move || {
            program.ids().try_for_each(|id| {
                if let bytes @ [_, ..] = program[id].bytes() {
                    this.write(this.place_of(id, 0), bytes);
                }
                relocate(this, id)
            })
        };
        let (lists, result) = both(places.len(), || list(program, &places, &reserved), copy);
        for ((segment, _), symbols) in reserved.into_iter().zip(lists) {
            self.maps[segment as usize].symbols = symbols;
        }
        result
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
