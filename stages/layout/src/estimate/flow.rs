//! One function's flow of control, and how often each stretch of it is likely to run.
//!
//! A backward branch alone is no sign of a loop, since compilers move rare code to the end of a
//! function and jump back from it. Loops are therefore found as cycles of blocks.

use super::spread::damped;

/// How often a loop is taken to turn. Loops nested more deeply than the table add nothing.
const TURNS: [f32; 3] = [1.0, 4.0, 16.0];
/// No block is taken to run less often than this, not even one that reports an error.
const RAREST: f32 = 1.0 / 128.0;

/// An instruction that does more than go on to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Step {
    pub(super) start: u32,
    /// After any table or constants that follow it.
    pub(super) end: u32,
    pub(super) control: Control,
}

/// A target is an offset, and one outside the function leaves it. A callee is a piece, if known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Control {
    Next,
    Branch(u32),
    Jump(u32),
    /// Through a table or a register, to any block that nothing else leads to.
    Dispatch,
    Call(Option<usize>),
    /// A return, or a call that does the returning.
    Leave(Option<usize>),
}

pub(super) struct Block {
    pub(super) start: u32,
    /// That of its last instruction.
    pub(super) control: Control,
    /// The block that it jumps to.
    target: usize,
}

/// The blocks are in order of offset. Two more nodes follow them: the way out, and the table that
/// every dispatch is taken to share.
pub(super) struct Flow {
    pub(super) blocks: Vec<Block>,
    /// The function that it calls with its last instruction, which therefore cannot return.
    pub(super) last_callee: Option<usize>,
}

/// The edges between a [`Flow`]'s nodes.
struct Paths {
    starts: Vec<usize>,
    successors: Vec<usize>,
}

impl Paths {
    fn from(&self, node: usize) -> &[usize] {
        &self.successors[self.starts[node]..self.starts[node + 1]]
    }

    /// What the first node reaches, each before its successors unless a loop leads back to it.
    fn order(&self) -> Vec<usize> {
        let mut order = postorder(self.starts.len() - 1, [0], |it| self.from(it).iter().copied());
        order.reverse();
        order
    }
}

/// What the roots reach, each after its successors unless a cycle prevents that.
pub(super) fn postorder<S: Iterator<Item = usize>>(
    count: usize,
    roots: impl IntoIterator<Item = usize>,
    successors: impl Fn(usize) -> S,
) -> Vec<usize> {
    let (mut is_seen, mut order, mut path) = (vec![false; count], Vec::new(), Vec::new());
    for root in roots {
        if !std::mem::replace(&mut is_seen[root], true) {
            path.push((root, successors(root)));
        }
        while let Some((node, rest)) = path.last_mut() {
            match rest.find(|&it| !std::mem::replace(&mut is_seen[it], true)) {
                Some(next) => path.push((next, successors(next))),
                None => {
                    order.push(*node);
                    path.pop();
                }
            }
        }
    }
    order
}

impl Flow {
    pub(super) fn new(steps: &[Step], size: u32) -> Self {
        let target_of = |control| match control {
            Control::Branch(target) | Control::Jump(target) => Some(target),
            _ => None,
        };
        let targets = steps.iter().filter_map(|it| target_of(it.control));
        let mut starts: Vec<u32> = steps.iter().map(|it| it.end).chain(targets).collect();
        starts.retain(|&it| it < size);
        starts.push(0);
        starts.sort_unstable();
        starts.dedup();
        let block = |&start| Block { start, control: Control::Next, target: 0 };
        let mut blocks: Vec<Block> = starts.iter().map(block).collect();
        let mut index = 0;
        for step in steps {
            index += starts[index + 1..].iter().take_while(|&&it| it <= step.start).count();
            blocks[index].control = step.control;
            if let Some(target) = target_of(step.control) {
                blocks[index].target = starts.partition_point(|&it| it < target);
            }
        }
        let last_callee = match steps.last() {
            Some(&Step { end, control: Control::Call(callee), .. }) if end >= size => callee,
            _ => None,
        };
        Self { blocks, last_callee }
    }

    /// `stops` says of each piece whether it never returns.
    fn successors(&self, index: usize, stops: &[bool]) -> [Option<usize>; 2] {
        let (block, next, out) = (&self.blocks[index], index + 1, self.blocks.len());
        match block.control {
            Control::Call(Some(callee)) | Control::Leave(Some(callee))
                if stops.get(callee) == Some(&true) =>
            {
                [None, None]
            }
            Control::Next | Control::Call(_) => [Some(next), None],
            Control::Branch(_) => [Some(next), Some(block.target)],
            Control::Jump(_) => [Some(block.target), None],
            Control::Dispatch => [Some(out + 1), None],
            Control::Leave(_) => [Some(out), None],
        }
    }

    fn paths(&self, stops: &[bool]) -> Paths {
        let (out, table) = (self.blocks.len(), self.blocks.len() + 1);
        let (mut starts, mut successors) = (vec![0], Vec::with_capacity(2 * table));
        for block in 0..out {
            successors.extend(self.successors(block, stops).into_iter().flatten());
            starts.push(successors.len());
        }
        starts.push(successors.len());
        let mut is_entered = vec![false; table + 1];
        successors.iter().for_each(|&it| is_entered[it] = true);
        successors.extend((1..out).filter(|&it| !is_entered[it]).chain([out]));
        starts.push(successors.len());
        Paths { starts, successors }
    }

    pub(super) fn can_return(&self, stops: &[bool]) -> bool {
        let (mut is_seen, mut pending) = (vec![false; self.blocks.len()], vec![0]);
        while let Some(node) = pending.pop() {
            match is_seen.get_mut(node) {
                // The way out, or the table, which leads there.
                None => return true,
                Some(true) => {}
                Some(is_seen) => {
                    *is_seen = true;
                    pending.extend(self.successors(node, stops).into_iter().flatten());
                }
            }
        }
        false
    }

    /// How often each block runs for one call of the function.
    pub(super) fn frequencies(&self, stops: &[bool]) -> Vec<f32> {
        let (out, table) = (self.blocks.len(), self.blocks.len() + 1);
        let paths = self.paths(stops);
        let order = paths.order();
        let mut ranks = vec![usize::MAX; table + 1];
        order.iter().enumerate().for_each(|(rank, &node)| ranks[node] = rank);
        let depths = loop_depths(&paths, &order, &ranks);
        // Every path from such a block ends in a call that never returns: it reports an error.
        let mut is_doomed = vec![false; table + 1];
        for &node in order.iter().rev().filter(|&&it| it != out) {
            is_doomed[node] = paths.from(node).iter().all(|&it| is_doomed[it]);
        }

        // Of the turns of the loops around it, the share in which each block runs.
        let mut shares = vec![0.0f32; table + 1];
        shares[0] = 1.0;
        for &node in &order {
            let is_rare = |next: usize| is_doomed[next] && !is_doomed[node];
            let leaves_loop = |next: usize| depths[next] < depths[node];
            let rivals = paths.from(node).iter().filter(|&&it| !is_rare(it) && !leaves_loop(it));
            let rivals = rivals.count().max(1) as f32;
            let odds = if node == table { 1.0 / damped(rivals) } else { 1.0 / rivals };
            for &next in paths.from(node).iter().filter(|&&it| ranks[it] > ranks[node]) {
                if !is_rare(next) {
                    let share = shares[node] * if leaves_loop(next) { 1.0 } else { odds };
                    shares[next] = (shares[next] + share).min(1.0);
                }
            }
        }
        let turns = |block: usize| TURNS[usize::from(depths[block]).min(TURNS.len() - 1)];
        (0..out).map(|it| shares[it].max(RAREST) * turns(it)).collect()
    }
}

/// How many loops each node is in.
fn loop_depths(paths: &Paths, order: &[usize], ranks: &[usize]) -> Vec<u8> {
    /// Bounds the cost of deeper nests.
    const DEEPEST: u8 = 8;
    let mut depths = vec![0; ranks.len()];
    let edges = order.iter().flat_map(|&from| paths.from(from).iter().map(move |&to| (to, from)));
    if edges.clone().all(|(to, from)| ranks[to] > ranks[from]) {
        return depths;
    }
    let mut edges: Vec<(usize, usize)> = edges.collect();
    edges.sort_unstable();
    let predecessors = |node: usize| {
        let first = edges.partition_point(|it| it.0 < node);
        edges[first..].iter().take_while(move |it| it.0 == node).map(|it| it.1)
    };
    let mut headers = vec![usize::MAX; ranks.len()];
    for &header in order {
        let is_within = |node: &usize| ranks[*node] >= ranks[header];
        let mut pending: Vec<usize> = predecessors(header).filter(is_within).collect();
        if !pending.is_empty() {
            (headers[header], depths[header]) = (header, DEEPEST.min(depths[header] + 1));
        }
        while let Some(node) = pending.pop() {
            if headers[node] != header && depths[node] < DEEPEST {
                (headers[node], depths[node]) = (header, depths[node] + 1);
                pending.extend(predecessors(node).filter(is_within));
            }
        }
    }
    depths
}
