//! Which segment each function goes to on the 68k, and their order on paged systems.

use segue_model::Diagnostic;
use segue_model::segmentation::{Segmentation, Strategy, is_same_segment};

use crate::call_graph::CallGraph;
use crate::limits::too_many_bytes;
use crate::placement::most_bytes;
use crate::program::{MAIN_SEGMENT, PieceId, Program};
use crate::{estimates, followers};

pub(crate) const PAGE_SIZE: u32 = 4096;

/// The 68000 needs no more than even addresses, and its heaps promise no more.
pub(crate) const M68K_ALIGNMENT: u32 = 2;

/// Pieces that stay side by side: usually one function.
pub(crate) type Bundle = Vec<PieceId>;

/// The contents of a code resource.
pub(crate) struct Group {
    pub(crate) name: String,
    pub(crate) resident: bool,
    pub(crate) bundles: Vec<Bundle>,
    /// The strategy could have put less in it.
    pub(crate) can_shrink: bool,
}

impl Group {
    pub(crate) fn pieces(&self) -> impl Iterator<Item = PieceId> {
        self.bundles.iter().flatten().copied()
    }
}

/// Sizes of code resources, in bytes.
#[derive(Clone, Copy)]
pub(crate) struct Limits {
    pub(crate) header: u32,
    /// How full the strategy makes one, unless the recipe gives a `max-size`.
    pub(crate) usual: u32,
    /// What the platform allows.
    pub(crate) most: u32,
    /// What the strategy leaves free, for the linker's own additions.
    pub(crate) spare: u32,
}

impl Limits {
    /// What no resource may exceed.
    pub(crate) fn hard(&self, segmentation: &Segmentation) -> u32 {
        segmentation.max_size.map_or(self.most, |it| it.min(self.most))
    }

    /// How many bytes of pieces the strategy puts in a resource.
    pub(crate) fn capacity(&self, segmentation: &Segmentation) -> u32 {
        let usual = if segmentation.strategy == Strategy::Manual { self.most } else { self.usual };
        let limit = segmentation.max_size.unwrap_or(usual).min(self.most);
        limit.saturating_sub(self.header + self.spare)
    }

    /// The error for a segment of `size` bytes.
    pub(crate) fn exceeded(
        &self,
        program: &Program,
        segmentation: &Segmentation,
        what: &str,
        size: u64,
        members: &[PieceId],
        cure: &str,
    ) -> Diagnostic {
        let error =
            too_many_bytes(what, size, "a segment", self.hard(segmentation), program, members);
        if size <= self.most.into() {
            error.setting("segmentation").help(format!("write `segmentation max-size={size}`"))
        } else {
            error.help(cure)
        }
    }

    pub(crate) fn exceeded_by(
        &self,
        program: &Program,
        segmentation: &Segmentation,
        group: &Group,
        size: u64,
    ) -> Diagnostic {
        let what = format!("segment `{}` is too large", group.name);
        let cure = "give some of its code to another `segment`, or to `segmentation \"auto\"`";
        let members: Vec<_> = group.pieces().collect();
        self.exceeded(program, segmentation, &what, size, &members, cure).setting("segmentation")
    }
}

/// Divides the bundles among the main segment, the other named ones and as many more as it
/// takes, in that order. The entry piece's bundle comes first in the first.
pub(crate) fn partition(
    program: &Program,
    bundles: Vec<Bundle>,
    segmentation: &Segmentation,
    limits: Limits,
) -> Result<Vec<Group>, Diagnostic> {
    let size_of = |pieces: &[PieceId]| most_bytes(program, pieces, M68K_ALIGNMENT);
    let (header, hard) = (u64::from(limits.header), u64::from(limits.hard(segmentation)));
    let too_large: Vec<&Bundle> = bundles.iter().filter(|it| header + size_of(it) > hard).collect();
    if let Some(largest) = too_large.iter().map(|it| header + size_of(it)).max() {
        let culprits: Vec<PieceId> = too_large.into_iter().flatten().copied().collect();
        let what = "a function or constant fits in no segment";
        let cure = "give its unit `optimize \"s\"`, or split it";
        return Err(limits.exceeded(program, segmentation, what, largest, &culprits, cure));
    }

    let capacity = limits.capacity(segmentation);
    let segments = followers::segments(program, &bundles, segmentation.strategy, capacity);
    let (mut groups, mut free) = named_groups(program, bundles, &segments);
    for group in &groups {
        let size = header + group.bundles.iter().map(|it| size_of(it)).sum::<u64>();
        if size > hard {
            return Err(limits.exceeded_by(program, segmentation, group, size));
        }
    }

    // Node 0 is all that must be in the main segment, and node n + 1 is free bundle n.
    let main: Vec<PieceId> = groups[MAIN_SEGMENT].pieces().collect();
    let nodes: Vec<&[PieceId]> = [&main].into_iter().chain(&free).map(Vec::as_slice).collect();
    let sizes: Vec<u32> = nodes.iter().map(|it| size_of(it) as u32).collect();
    let fits_in_one = sizes.iter().map(|&it| u64::from(it)).sum::<u64>() <= capacity.into();
    let filled = if let Some(wishes) = &program.wishes {
        crate::tuned::fill(program, wishes, &nodes, &sizes, capacity)
    } else if fits_in_one || segmentation.strategy == Strategy::LinkOrder {
        fill_in_order(&sizes, capacity)
    } else {
        CallGraph::new(program, &nodes).partition(&sizes, capacity)
    };

    for nodes in filled {
        let can_shrink = nodes.len() > 1;
        let take = |&node: &usize| Some(std::mem::take(&mut free[node.checked_sub(1)?]));
        let bundles = nodes.iter().filter_map(take).collect();
        if nodes[0] == 0 {
            groups[MAIN_SEGMENT].bundles.extend::<Vec<_>>(bundles);
            groups[MAIN_SEGMENT].can_shrink |= can_shrink;
        } else {
            let name = unused_name(program, groups.len() + 1);
            groups.push(Group { name, resident: false, bundles, can_shrink });
        }
    }
    Ok(groups)
}

/// The named segments that hold something, and the bundles that are left to the strategy.
fn named_groups(
    program: &Program,
    bundles: Vec<Bundle>,
    segments: &[Option<usize>],
) -> (Vec<Group>, Vec<Bundle>) {
    let empty = program.segments.iter().map(|it| Group {
        name: it.name.clone(),
        resident: it.resident,
        bundles: Vec::new(),
        can_shrink: false,
    });
    let (mut groups, mut free): (Vec<_>, _) = (empty.collect(), Vec::new());
    for (bundle, &segment) in bundles.into_iter().zip(segments) {
        match segment {
            Some(segment) => {
                groups[segment].can_shrink |= followers::can_follow(program, &bundle);
                groups[segment].bundles.push(bundle);
            }
            None => free.push(bundle),
        }
    }
    groups[MAIN_SEGMENT].bundles.sort_by_key(|it| !it.contains(&program.entry));
    groups.retain(|it| !it.bundles.is_empty());
    (groups, free)
}

fn unused_name(program: &Program, position: usize) -> String {
    let mut name = format!("Seg{position}");
    while program.segments.iter().any(|it| is_same_segment(&it.name, &name)) {
        name.push('_');
    }
    name
}

/// Orders code for a system that loads it a page at a time. The entry piece comes first, and each
/// named segment is one run, after the main one and the code that has none.
pub(crate) fn order(program: &Program, members: &[PieceId], strategy: Strategy) -> Vec<PieceId> {
    let mut runs = vec![Vec::new(); program.segments.len()];
    runs[MAIN_SEGMENT].push(program.entry);
    for &id in members.iter().filter(|&&id| id != program.entry) {
        runs[program[id].segment.unwrap_or(MAIN_SEGMENT)].push(id);
    }
    if strategy == Strategy::Auto {
        let runs = runs.iter_mut().filter(|it| !it.is_empty());
        runs.for_each(|run| {
            *run = match &program.wishes {
                Some(wishes) => crate::tuned::order(program, wishes, run),
                None => in_order_of_use(program, run),
            }
        });
    }
    runs.concat()
}

/// The first member stays first.
fn in_order_of_use(program: &Program, members: &[PieceId]) -> Vec<PieceId> {
    let sizes: Vec<u32> = members.iter().map(|&id| program[id].size).collect();
    if estimates::is_rough(program) {
        let graph = program.rough_graphs.of(program, members);
        gathered(members, &graph.cluster(&sizes, PAGE_SIZE), &graph.first_uses)
    } else {
        let graph = CallGraph::new(program, &members.chunks(1).collect::<Vec<_>>());
        gathered(members, &graph.cluster(&sizes, PAGE_SIZE), &graph.depth_first(0))
    }
}

/// `nodes` are positions among the members, in order of first use.
fn gathered(members: &[PieceId], clusters: &[usize], nodes: &[usize]) -> Vec<PieceId> {
    // Clusters lie in the order of their first uses.
    let mut counts = vec![0u32; nodes.len()];
    clusters.iter().for_each(|&it| counts[it] += 1);
    let (mut next_places, mut end) = (vec![None; nodes.len()], 0);
    let mut ordered = members.to_vec();
    for &node in nodes {
        let place = next_places[clusters[node]].get_or_insert_with(|| {
            end += counts[clusters[node]];
            end - counts[clusters[node]]
        });
        ordered[*place as usize] = members[node];
        *place += 1;
    }
    ordered
}

fn fill_in_order(sizes: &[u32], capacity: u32) -> Vec<Vec<usize>> {
    let (mut segments, mut current, mut used) = (Vec::new(), Vec::new(), 0);
    for (node, &size) in sizes.iter().enumerate() {
        if used + size > capacity && node > 0 {
            segments.push(std::mem::take(&mut current));
            used = 0;
        }
        current.push(node);
        used += size;
    }
    segments.push(current);
    segments
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use proptest::prelude::{ProptestConfig, any, prop, prop_assert, prop_assert_eq, proptest};
    use proptest::test_runner::RngSeed;
    use segue_model::object::{RelocationKind, Usage};

    use super::*;
    use crate::program::{NamedSegment, Piece, PieceKind, Reference, Target};

    type Function = (u32, Vec<u32>, Option<usize>);

    /// Each function is a size, its callees and its segment. The last is the entry point.
    fn program(functions: &[Function]) -> Program<'static> {
        let count = functions.len() as u32;
        let call = |callee: &u32| Reference {
            offset: 0,
            kind: RelocationKind::M68kRelative16,
            usage: Usage::Call,
            target: Target::Piece { id: PieceId(callee % count), offset: 0, thumb: false },
        };
        let pieces = functions.iter().map(|(size, _, segment)| Piece {
            segment: *segment,
            ..Piece::made(PieceKind::Code, 2, *size, Default::default())
        });
        let mut pieces: Vec<_> = pieces.collect();
        pieces.last_mut().unwrap().segment = Some(MAIN_SEGMENT);
        let named = |name: &str| NamedSegment { name: name.to_owned(), resident: false };
        let segments = ["Main", "Seg3", "Other"].map(named).into();
        Program {
            pieces,
            references: Arc::new(functions.iter().map(|it| it.1.iter().map(call)).collect()),
            folded: Default::default(),
            imports: Vec::new(),
            exports: Vec::new(),
            forwarders: Vec::new(),
            entry: PieceId(count - 1),
            segments,
            wishes: None,
            machine: segue_model::Machine::M68k,
            weights: Default::default(),
            rough_graphs: crate::rough_order::Graphs::new(Box::leak(Box::default())),
        }
    }

    #[test]
    fn a_large_program_keeps_each_function_near_the_one_that_it_calls_most() {
        const HALF: u32 = 6000;
        // The chain comes first, so that an order of first uses alone would part the pairs.
        let caller = |it: u32| (100, vec![it + 1, it + HALF, it + HALF, it + HALF], None);
        let mut functions: Vec<Function> = (0..HALF).map(caller).collect();
        functions.extend((0..HALF).map(|_| (100, vec![], None)));
        functions.push((100, vec![0], None));
        let program = Program { machine: segue_model::Machine::I386, ..program(&functions) };
        assert!(estimates::is_rough(&program));

        let ordered = order(&program, &Vec::from_iter(program.ids()), Strategy::Auto);
        let mut addresses = vec![None; functions.len()];
        (0u32..).zip(&ordered).for_each(|(place, id)| addresses[id.index()] = Some(100 * place));
        let addresses: Vec<u32> = addresses.into_iter().map(Option::unwrap).collect();
        assert_eq!(ordered[0], program.entry);
        let (callers, callees) = addresses.split_at(HALF as usize);
        let near = callers.iter().zip(callees).filter(|it| it.0.abs_diff(*it.1) < PAGE_SIZE);
        assert!(near.count() > HALF as usize * 9 / 10);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn every_function_is_placed_once_within_the_limit_and_by_its_rule(
            functions in prop::collection::vec(
                (0..996u32, prop::collection::vec(any::<u32>(), 0..6), prop::option::weighted(0.1, 0..3usize)),
                1..60,
            ),
            strategy in prop::sample::select(&[Strategy::Auto, Strategy::LinkOrder][..]),
            limit in 1000..5000u32,
        ) {
            let program = program(&functions);
            let all: Vec<_> = program.ids().collect();
            let size = |ids: &[PieceId]| 4 + most_bytes(&program, ids, 2);
            let named = |segment| Vec::from_iter(program.ids().filter(|&id| program[id].segment == Some(segment)));
            let can_fit = (0..3).all(|it| size(&named(it)) <= limit.into());

            let segmentation = Segmentation { strategy, max_size: Some(limit), ..Default::default() };
            let limits = Limits { header: 4, usual: 32_000, most: 32_000, spare: 0 };
            let bundles = all.iter().map(|&id| vec![id]).collect();
            let Ok(groups) = partition(&program, bundles, &segmentation, limits) else {
                prop_assert!(!can_fit);
                return Ok(());
            };
            for group in &groups {
                let pieces: Vec<_> = group.pieces().collect();
                prop_assert!(!pieces.is_empty() && size(&pieces) <= limit.into());
                prop_assert_eq!(groups.iter().filter(|it| it.name == group.name).count(), 1);
                for segment in pieces.iter().filter_map(|&id| program[id].segment) {
                    prop_assert_eq!(&program.segments[segment].name, &group.name);
                }
            }
            for mut placed in [groups.iter().flat_map(Group::pieces).collect(), order(&program, &all, strategy)] {
                prop_assert_eq!(placed[0], program.entry);
                placed.sort();
                prop_assert_eq!(&placed, &all);
            }
        }
    }
}
