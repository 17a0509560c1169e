//! Where a live piece went, and which of the linker's choices put it there.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use segue_model::Platform;
use segue_model::code_graph::{CodeGraph, MAIN_SEGMENT, Node, Room};
use segue_model::map::{Map, MapSegment, MapSymbol};
use segue_model::options::LinkOptions;
use segue_model::segmentation::Strategy;
use segue_model::text::demangle;
use segue_model::why::{Mention, Place, Reason};

use super::MOST_MENTIONS;
use crate::code_graph;
use crate::program::{PieceId, PieceKind, Program};
use crate::symbol_patterns::SymbolPatterns;

pub(super) struct Reasons<'p> {
    program: &'p Program<'p>,
    options: &'p LinkOptions,
    graph: CodeGraph,
    /// By name and file.
    nodes: FxHashMap<(String, String), usize>,
    places: FxHashMap<(&'p str, &'p str), (&'p MapSegment, &'p MapSymbol)>,
    /// For each node, the weights of its edges in both directions.
    ties: Vec<BTreeMap<usize, u64>>,
    order: SymbolPatterns<'p>,
    fits_in_one: bool,
    /// Empty but on the Mac.
    collector_code: BTreeSet<PieceId>,
    /// On the 68k, the number of the segment that each group of the layout file became.
    group_segments: FxHashMap<usize, u32>,
}

impl<'p> Reasons<'p> {
    pub(super) fn new(program: &'p Program, options: &'p LinkOptions, map: &'p Map) -> Self {
        let graph = code_graph::describe(program, options);
        let mut nodes = FxHashMap::default();
        for (index, node) in graph.nodes.iter().enumerate() {
            nodes.extend(node.symbols.iter().map(|it| ((it.name.clone(), it.file.clone()), index)));
        }
        let mut places = FxHashMap::default();
        for segment in &map.segments {
            places.extend(segment.symbols.iter().map(|it| ((&*it.name, &*it.file), (segment, it))));
        }
        let mut ties = vec![BTreeMap::new(); graph.nodes.len()];
        for edge in &graph.edges {
            *ties[edge.from].entry(edge.to).or_default() += edge.weight;
            *ties[edge.to].entry(edge.from).or_default() += edge.weight;
        }
        let shared = graph.nodes.iter().filter(|it| it.segment.is_none_or(|it| it == MAIN_SEGMENT));
        let size: u64 = shared.map(|it| u64::from(it.size)).sum();
        let fits_in_one =
            matches!(graph.room, Room::Segments { capacity, .. } if size <= capacity.into());
        let order = SymbolPatterns::new(options.sections.order.iter().map(String::as_str));
        let group_segments = FxHashMap::default();
        let reasons = Self {
            program,
            options,
            graph,
            nodes,
            places,
            ties,
            order,
            fits_in_one,
            collector_code: match options.platform {
                Platform::Mac68k => crate::gc::collector_code(program),
                _ => BTreeSet::new(),
            },
            group_segments,
        };
        Self { group_segments: reasons.group_segments(), ..reasons }
    }

    /// The first group shares the main segment. What overflows comes after all the groups.
    fn group_segments(&self) -> FxHashMap<usize, u32> {
        let (Some(wishes), Room::Segments { .. }) = (&self.program.wishes, self.graph.room) else {
            return FxHashMap::default();
        };
        let listed = self.program.ids().filter_map(|id| {
            let node = &self.graph.nodes[self.node(id)?];
            node.segment.is_none().then_some((wishes.group_of(id)?, node))
        });
        let mut segments = FxHashMap::<usize, u32>::default();
        for (group, node) in listed.chain([(0, &self.graph.nodes[self.graph.entry])]) {
            if let Some((number, _)) = self.home(node) {
                segments.entry(group).and_modify(|it| *it = number.min(*it)).or_insert(number);
            }
        }
        segments
    }

    fn node(&self, id: PieceId) -> Option<usize> {
        let piece = &self.program[id];
        self.nodes.get(&(piece.name().into(), piece.file().into())).copied()
    }

    /// Of the symbol at this offset in a piece.
    pub(super) fn place(&self, id: PieceId, offset: u32) -> Option<Place> {
        let piece = &self.program[id];
        let name = demangle(piece.labels().rfind(|it| it.0 <= offset)?.1);
        let (segment, symbol) = *self.places.get(&(&*name, piece.file()))?;
        let (offset, size) = (symbol.offset, symbol.size);
        Some(Place { segment: segment.name.clone(), number: segment.number, offset, size })
    }

    /// `given` is what the rules and annotations say of the piece.
    pub(super) fn of(&self, id: PieceId, given: Option<Reason>) -> Reason {
        let (piece, strategy) = (&self.program[id], self.options.segmentation.strategy);
        let is_code = piece.kind == PieceKind::Code;
        let mut names =
            piece.labels().map(|it| it.1).chain(self.program.folded(id).iter().copied());
        if names.any(|it| !self.order.matches_symbol(it).is_empty()) {
            return Reason::Order;
        }
        if piece.segment == Some(MAIN_SEGMENT) && self.collector_code.contains(&id) {
            return Reason::Collector;
        }
        if piece.segment.is_some() {
            return given.unwrap_or(Reason::Interrupt);
        }
        let Some(index) = self.node(id) else {
            return if is_code { Reason::Section } else { Reason::Data };
        };
        let node = &self.graph.nodes[index];
        let is_alone = node.symbols.len() <= piece.labels().count();
        let wishes = self.program.wishes.as_ref();
        if !is_alone && (!is_code || node.segment.is_some()) {
            let others = node.symbols.iter().filter(|it| it.name != piece.name());
            let mentions =
                others.map(|it| Mention { name: it.name.clone(), file: it.file.clone() });
            Reason::Tied { neighbours: mentions.take(MOST_MENTIONS).collect() }
        } else if node.segment.is_some() && (piece.is_shared || !is_code) {
            Reason::Follower
        } else if strategy == Strategy::Manual {
            Reason::Manual
        } else if strategy == Strategy::LinkOrder {
            Reason::LinkOrder
        } else if let Some(group) = wishes.and_then(|it| it.group_of(id)) {
            let segments = self.group_segments.get(&group).zip(self.home(node));
            let overflowed = segments.is_some_and(|(&wished, (actual, _))| wished != actual);
            let role = self.options.layout[group].role.name();
            Reason::LayoutFile { group: group + 1, role, overflowed }
        } else if self.fits_in_one && wishes.is_none() {
            Reason::OneSegment
        } else {
            Reason::CallGraph { neighbours: self.neighbours(index), unlisted: wishes.is_some() }
        }
    }

    fn neighbours(&self, index: usize) -> Vec<Mention> {
        let home = self.home(&self.graph.nodes[index]);
        let mut ties: Vec<_> = self.ties[index].iter().collect();
        ties.sort_by_key(|it| Reverse(it.1));
        let near =
            ties.into_iter().map(|it| &self.graph.nodes[*it.0]).filter(|it| self.home(it) == home);
        let symbols = near.filter_map(|it| it.symbols.first()).take(MOST_MENTIONS);
        symbols.map(|it| Mention { name: it.name.clone(), file: it.file.clone() }).collect()
    }

    /// A segment's number, and on a paged system the page that the node starts in.
    fn home(&self, node: &Node) -> Option<(u32, u32)> {
        let first = node.symbols.first()?;
        let (segment, symbol) = *self.places.get(&(&*first.name, &*first.file))?;
        Some(match self.graph.room {
            Room::Segments { .. } => (segment.number, 0),
            Room::Pages { size, .. } => (segment.number, (segment.address + symbol.offset) / size),
        })
    }
}
