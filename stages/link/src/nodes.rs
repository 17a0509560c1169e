//! Numbers every atom of a link, and follows the plain kind of reference: to a place in an atom.
//!
//! Dead-code removal visits atoms in no useful order, and would miss the processor's cache at each.
//! So it walks a graph of these numbers, which is made by reading each object from start to end.

use segue_layout::Lists;
use segue_model::object::Definition;

use crate::builtin;
use crate::prepared::{Lead, Prepared};
use crate::program::{PieceId, Target};
use crate::resolve::Symbols;
use crate::select::Selection;

/// In [`Nodes::graph`], a reference that is not plain.
pub(crate) const IRREGULAR: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub(crate) struct Spot {
    pub(crate) node: u32,
    pub(crate) offset: u32,
    pub(crate) thumb: bool,
}

impl Spot {
    /// With a node's number where the piece's will be.
    pub(crate) fn target(self) -> Target {
        Target::Piece { id: PieceId(self.node), offset: self.offset as i32, thumb: self.thumb }
    }
}

pub(crate) struct Nodes<'s> {
    prepared: &'s [&'s Prepared],
    /// The node of each input's first atom, and then the count of atoms.
    pub(crate) firsts: Vec<u32>,
    /// By name.
    spots: Vec<Option<Spot>>,
}

impl<'s> Nodes<'s> {
    pub(crate) fn new(selection: &'s Selection, symbols: &Symbols) -> Self {
        let mut firsts = vec![0];
        for input in &selection.taken {
            firsts.push(firsts[firsts.len() - 1] + input.object.atoms.len() as u32);
        }
        let spots = symbols.winners.iter().map(|winner| {
            let winner = winner.as_ref()?;
            let Definition::InAtom { atom, offset, thumb } = winner.definition else { return None };
            Some(Spot { node: firsts[winner.input] + atom, offset, thumb })
        });
        let mut spots: Vec<_> = spots.collect();
        // These are the linker's, whoever else defines them.
        for name in builtin::LIST_ENDS.into_iter().filter_map(|it| selection.names.find(it)) {
            spots[name.index()] = None;
        }
        Self { prepared: &selection.prepared, firsts, spots }
    }

    pub(crate) fn count(&self) -> u32 {
        self.firsts[self.prepared.len()]
    }

    /// A node's input and atom.
    pub(crate) fn atom(&self, node: u32) -> (usize, u32) {
        let input = self.firsts.partition_point(|&it| it <= node) - 1;
        (input, node - self.firsts[input])
    }

    pub(crate) fn spot(&self, input: usize, symbol: u32) -> Option<Spot> {
        match self.prepared[input].leads[symbol as usize] {
            Lead::Global(name) => self.spots[name.index()],
            Lead::Own { atom, offset, thumb } => {
                Some(Spot { node: self.firsts[input] + atom, offset, thumb })
            }
            Lead::Other => None,
        }
    }

    /// For each node, the node of each of its relocations.
    pub(crate) fn graph(&self) -> Lists<u32> {
        let count = self.prepared.iter().map(|it| it.relocations.items().len()).sum();
        let (mut graph, mut nodes) = (Lists::with_capacity(self.count() as usize, count), vec![]);
        for (input, prepared) in self.prepared.iter().enumerate() {
            let node = |symbol| self.spot(input, symbol).map_or(IRREGULAR, |it| it.node);
            nodes.clear();
            nodes.extend((0..prepared.leads.len() as u32).map(node));
            graph.append(&prepared.relocations, |it| nodes[it.symbol as usize]);
        }
        graph
    }
}
