//! Describes the live code to those who search for a better layout than the linker's own.

use segue_model::Platform;
use segue_model::code_graph::{CodeGraph, NamedSegment, Node, NodeSymbol, Room};
use segue_model::map::MapSymbol;
use segue_model::options::LinkOptions;

use crate::call_graph::CallGraph;
use crate::layout::{Bundle, Limits, M68K_ALIGNMENT, PAGE_SIZE};
use crate::placement::{map_symbols, room_for};
use crate::program::{PieceId, PieceKind, Program};
use crate::{followers, mac68k, palm, wince};

pub(crate) fn describe(program: &Program, options: &LinkOptions) -> CodeGraph {
    let segmentation = &options.segmentation;
    let in_segments = |(bundles, limits): (Vec<Bundle>, Limits)| {
        let capacity = limits.capacity(segmentation);
        let segments = followers::segments(program, &bundles, segmentation.strategy, capacity);
        (bundles, segments, Room::Segments { capacity, header: limits.header })
    };
    let in_pages = |code: Vec<PieceId>, start: u32| {
        let segments = code.iter().map(|&id| program[id].segment).collect();
        let room = Room::Pages { size: PAGE_SIZE, start: start % PAGE_SIZE };
        (code.into_iter().map(|id| vec![id]).collect(), segments, room)
    };
    let (bundles, segments, room) = match options.platform {
        Platform::Mac68k => in_segments(mac68k::divisible(program, options)),
        Platform::Palm => in_segments(palm::divisible(program)),
        Platform::Os2 => in_pages(program.of_kind(PieceKind::Code), 0),
        Platform::Wince => {
            in_pages(wince::sections::movable_code(program, options), options.section_alignment)
        }
    };

    let members: Vec<&[PieceId]> = bundles.iter().map(Vec::as_slice).collect();
    let nodes = members.iter().zip(segments);
    let named = program.segments.iter();
    CodeGraph {
        nodes: nodes.map(|(pieces, segment)| node(program, pieces, segment, options)).collect(),
        edges: CallGraph::new(program, &members).edges(),
        entry: members.iter().position(|it| it.contains(&program.entry)).unwrap_or(0),
        segments: (named.map(|it| NamedSegment { name: it.name.clone(), resident: it.resident }))
            .collect(),
        room,
    }
}

fn node(
    program: &Program,
    pieces: &[PieceId],
    segment: Option<usize>,
    options: &LinkOptions,
) -> Node {
    let (mut symbols, mut size) = (Vec::new(), 0u32);
    for &id in pieces {
        let piece = &program[id];
        map_symbols(piece, size, |it| symbols.push(it));
        size = size.saturating_add(match options.platform {
            Platform::Mac68k | Platform::Palm => room_for(program, id, M68K_ALIGNMENT),
            Platform::Os2 | Platform::Wince => room_for(program, id, piece.alignment),
        });
    }
    let first = &program[pieces[0]];
    // See `mac68k::constants`.
    let pins_a_constant = options.platform == Platform::Mac68k
        && pieces.iter().any(|&id| program[id].kind != PieceKind::Code);
    let symbol = |MapSymbol { name, file, offset, size }| NodeSymbol {
        name: name.into(),
        file: file.into(),
        offset,
        size,
    };
    Node {
        key: first.symbol().unwrap_or(first.section()).to_owned(),
        file: first.file().to_owned(),
        symbols: symbols.into_iter().map(symbol).collect(),
        size,
        is_code: first.kind == PieceKind::Code,
        segment,
        resident: pins_a_constant || segment.is_some_and(|it| program.segments[it].resident),
    }
}
