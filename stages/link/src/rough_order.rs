//! Clusters for a program that is too large for [`CallGraph::cluster`].
//!
//! Only the last step reads the functions' sizes. The rest is kept for the next link, since most
//! edits leave alone who calls whom.

use std::sync::{Arc, Mutex, OnceLock};

use petgraph::unionfind::UnionFind;
use segue_layout::estimate::Sketch;
use segue_model::code_graph::Edge;

use crate::call_graph::CallGraph;
use crate::program::{PieceId, Program};
use crate::{both, estimates};

/// The graphs of the last link.
#[derive(Default)]
pub(crate) struct Kept(Mutex<Option<(Sketch, Vec<Arc<RoughGraph>>)>>);

#[cfg(test)]
impl Kept {
    pub(crate) fn first(&self) -> Arc<RoughGraph> {
        self.0.lock().unwrap().as_ref().unwrap().1[0].clone()
    }
}

/// One link's use of them.
pub(crate) struct Graphs<'a> {
    kept: &'a Kept,
    /// Those of the last link that still hold.
    earlier: OnceLock<Vec<Arc<RoughGraph>>>,
}

/// Nodes are positions among the members.
pub(crate) struct RoughGraph {
    members: Vec<PieceId>,
    /// Two nodes and a weight.
    edges: Vec<(u32, u32, f32)>,
    pub(crate) first_uses: Vec<usize>,
}

impl<'a> Graphs<'a> {
    pub(crate) fn new(kept: &'a Kept) -> Self {
        Self { kept, earlier: OnceLock::new() }
    }

    pub(crate) fn of(&self, program: &Program, members: &[PieceId]) -> Arc<RoughGraph> {
        let mut kept = self.kept.0.lock().unwrap();
        let earlier = self.earlier.get_or_init(|| {
            let (last, sketch) = (kept.take(), estimates::sketch(program));
            let graphs = last.filter(|it| it.0 == sketch).map(|it| it.1);
            *kept = Some((sketch, Vec::new()));
            graphs.unwrap_or_default()
        });
        let (sketch, graphs) = kept.as_mut().expect("the first call has set it");
        let graph = earlier.iter().find(|it| it.members == members).cloned().unwrap_or_else(|| {
            program.weights.get_or_init(|| sketch.weights());
            Arc::new(RoughGraph::new(program, members))
        });
        graphs.push(graph.clone());
        graph
    }
}

impl RoughGraph {
    fn new(program: &Program, members: &[PieceId]) -> Self {
        let graph = CallGraph::new(program, &members.chunks(1).collect::<Vec<_>>());
        let mut edges = Vec::with_capacity(2 * members.len());
        let add = |Edge { from, to, weight }| edges.push((from as u32, to as u32, weight as f32));
        let (first_uses, ()) =
            both(members.len(), || graph.depth_first(0), || graph.for_each_edge(add));
        Self { members: members.to_vec(), edges, first_uses }
    }

    /// As [`CallGraph::cluster`], but edges keep the rank that they start with, so one sort does.
    pub(crate) fn cluster(&self, sizes: &[u32], capacity: u32) -> Vec<usize> {
        let rank = |&(from, to, weight): &(u32, u32, f32)| {
            let density = weight / (sizes[from as usize] as f32 + sizes[to as usize] as f32 + 1.0);
            // The top half of a float ranks it to within 1%.
            !(density.to_bits() >> 16) as u16
        };
        let ranked = sorted_by_rank(&self.edges, &self.edges.iter().map(rank).collect::<Vec<_>>());
        let (mut sizes, mut clusters) = (sizes.to_vec(), UnionFind::<u32>::new(sizes.len()));
        for (a, b) in ranked {
            let (a, b) = (clusters.find_mut(a), clusters.find_mut(b));
            let size = sizes[a as usize].saturating_add(sizes[b as usize]);
            if size <= capacity && clusters.union(a, b) {
                (sizes[a as usize], sizes[b as usize]) = (size, size);
            }
        }
        clusters.into_labeling().into_iter().map(|it| it as usize).collect()
    }
}

/// A stable counting sort.
fn sorted_by_rank(edges: &[(u32, u32, f32)], ranks: &[u16]) -> Vec<(u32, u32)> {
    let (mut places, mut end) = (vec![0u32; 1 << u16::BITS], 0);
    ranks.iter().for_each(|&rank| places[usize::from(rank)] += 1);
    places.iter_mut().for_each(|place| end += std::mem::replace(place, end));
    let mut sorted = vec![(0, 0); edges.len()];
    for (&(from, to, _), &rank) in edges.iter().zip(ranks) {
        sorted[places[usize::from(rank)] as usize] = (from, to);
        places[usize::from(rank)] += 1;
    }
    sorted
}
