//! The static call graph, and clusters of pieces that use each other.

use std::collections::BinaryHeap;

use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;
use segue_layout::Lists;
use segue_layout::partition::Problem;
use segue_model::code_graph::Edge;

use crate::estimates;
use crate::program::{PieceId, Program};

/// Nodes are positions in the list that it was made from. Each stands for one or more pieces.
pub(crate) struct CallGraph {
    /// Each node's references, in order: the node referred to, and a weight.
    edges: Lists<(u32, u32)>,
}

impl CallGraph {
    pub(crate) fn new(program: &Program, members: &[&[PieceId]]) -> Self {
        let mut nodes = vec![None; program.pieces.len()];
        for (node, pieces) in (0u32..).zip(members) {
            pieces.iter().for_each(|id| nodes[id.index()] = Some(node));
        }
        let (nodes, weights) =
            (&nodes, program.weights.get_or_init(|| estimates::weights(program)));
        let edges = (0..).zip(members).map(|(node, pieces)| {
            let uses = pieces.iter().flat_map(|id| &weights[id.index()]);
            let edges =
                uses.filter_map(|&(target, weight)| Some((nodes[target as usize]?, weight)));
            edges.filter(move |it| it.0 != node)
        });
        Self { edges: edges.collect() }
    }

    pub(crate) fn edges(&self) -> Vec<Edge> {
        let mut all = Vec::new();
        self.for_each_edge(|it| all.push(it));
        all
    }

    /// References from one node to another make one edge.
    pub(crate) fn for_each_edge(&self, mut visit: impl FnMut(Edge)) {
        let mut sorted = Vec::new();
        for (from, edges) in self.edges.iter().enumerate() {
            edges.clone_into(&mut sorted);
            sorted.sort_unstable();
            for same in sorted.chunk_by(|a, b| a.0 == b.0) {
                let weight = same.iter().map(|it| u64::from(it.1)).sum();
                visit(Edge { from, to: same[0].0 as usize, weight });
            }
        }
    }

    /// Every node, depth first from `root`, which puts a function soon after its first caller.
    pub(crate) fn depth_first(&self, root: usize) -> Vec<usize> {
        let count = self.edges.count();
        let (mut seen, mut order) = (vec![false; count], Vec::with_capacity(count));
        let mut pending: Vec<u32> = (0..count as u32).rev().chain([root as u32]).collect();
        while let Some(node) = pending.pop().map(|it| it as usize) {
            if !std::mem::replace(&mut seen[node], true) {
                order.push(node);
                pending.extend(self.edges[node].iter().rev().map(|it| it.0));
            }
        }
        order
    }

    /// The nodes of each segment, in order. Node 0's segment comes first.
    pub(crate) fn partition(&self, sizes: &[u32], capacity: u32) -> Vec<Vec<usize>> {
        let problem = Problem { sizes, edges: &self.edges(), fixed: &[(0, 0)], capacity };
        let mut segments = Vec::new();
        for (node, part) in problem.partition_quickly().into_iter().enumerate() {
            segments.resize(segments.len().max(part + 1), Vec::new());
            segments[part].push(node);
        }
        segments
    }

    /// Joins clusters, those with the most weight per byte between them first, while they fit
    /// `capacity`. Gives the node that stands for each node's cluster.
    pub(crate) fn cluster(&self, sizes: &[u32], capacity: u32) -> Vec<usize> {
        let mut sizes: Vec<u64> = sizes.iter().map(|&it| it.into()).collect();
        let mut ties = vec![FxHashMap::<usize, u64>::default(); sizes.len()];
        for (from, edges) in self.edges.iter().enumerate() {
            for (to, weight) in edges.iter().map(|it| (it.0 as usize, u64::from(it.1))) {
                *ties[from].entry(to).or_default() += weight;
                *ties[to].entry(from).or_default() += weight;
            }
        }
        let density = |weight: u64, size: u64| (weight << 20) / size.max(1);
        let mut queue = BinaryHeap::new();
        for (a, neighbours) in ties.iter().enumerate() {
            let later = neighbours.iter().filter(|it| *it.0 > a);
            queue.extend(later.map(|(&b, &weight)| (density(weight, sizes[a] + sizes[b]), a, b)));
        }

        let mut clusters = UnionFind::new(sizes.len());
        while let Some((queued, a, b)) = queue.pop() {
            let (a, b) = (clusters.find_mut(a), clusters.find_mut(b));
            let size = sizes[a] + sizes[b];
            if a == b || size > u64::from(capacity) {
                continue;
            }
            // An entry goes stale as its clusters grow. Slack bounds how often it is queued again.
            let current = density(ties[a][&b], size);
            if current + current / 4 < queued {
                queue.push((current, a, b));
                continue;
            }
            clusters.union(a, b);
            let (kept, gone) = if clusters.find_mut(a) == a { (a, b) } else { (b, a) };
            sizes[kept] = size;
            ties[kept].remove(&gone);
            for (other, weight) in std::mem::take(&mut ties[gone]) {
                if other != kept {
                    ties[other].remove(&gone);
                    *ties[other].entry(kept).or_default() += weight;
                    let total = ties[kept].entry(other).or_default();
                    *total += weight;
                    if *total > weight {
                        queue.push((density(*total, size + sizes[other]), kept, other));
                    }
                }
            }
        }
        clusters.into_labeling()
    }
}
