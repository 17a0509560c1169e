//! Walks the plan on plain threads, each with a clone of the database.
//!
//! The plan is a graph of steps. It grows as it runs: each round of symbol resolution asks for
//! more library sources, and only the last is followed by the link. Results stay in the database.

use std::any::Any;
use std::collections::VecDeque;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Condvar, Mutex};
use std::thread::{self, Scope};

use indicatif::ProgressBar;
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::FxHashMap;
use segue_model::cancellation;

use crate::database::{Database, Db};
use crate::queries::compile::{Compilation, compile, seems_unchanged};
use crate::queries::images::images;
use crate::queries::target::{self, Members, Round, TargetInput};
use crate::rehearsal;
use crate::store::Digest;

const STACK_SIZE: usize = 16 << 20;

#[derive(Clone, Copy)]
enum Step {
    /// Builds the plugin that this compile needs, as may others.
    Plugin(Compilation),
    Compile(Compilation),
    /// These two are the parts of a [`rehearsal`].
    Preload,
    Rehearse,
    Resolve {
        round: u32,
    },
    Link,
    Pack,
    Image,
}

struct Node {
    step: Step,
    /// The first target that asked for it.
    target: TargetInput,
    /// How many of the steps before it are not yet done.
    waiting: usize,
    is_done: bool,
}

#[derive(Default)]
struct Plan {
    /// An edge leads from a step to one that needs it.
    graph: DiGraph<Node, ()>,
    compiles: FxHashMap<Compilation, NodeIndex>,
    plugins: FxHashMap<Digest, NodeIndex>,
    /// Each target's last step, which is held back until its link has been planned.
    images: FxHashMap<TargetInput, NodeIndex>,
    ready: VecDeque<NodeIndex>,
}

impl Plan {
    fn add(&mut self, target: TargetInput, step: Step, after: &[NodeIndex]) -> NodeIndex {
        let node = self.graph.add_node(Node { step, target, waiting: 0, is_done: false });
        for &before in after {
            self.graph.add_edge(before, node, ());
            self.graph[node].waiting += usize::from(!self.graph[before].is_done);
        }
        if self.graph[node].waiting == 0 {
            self.release(node);
        }
        node
    }

    fn add_round(&mut self, db: &Database, target: TargetInput, round: u32, members: &Members) {
        let members = target::member_compilations(db, target, members);
        let compiles = self.add_compiles(db, target, &members);
        self.add(target, Step::Resolve { round }, &compiles);
    }

    /// A target's first round also waits for the objects of its DLLs, which settle their exports.
    fn start(&mut self, db: &Database, targets: &[TargetInput]) {
        let mut compiles = FxHashMap::default();
        for &target in targets {
            let all = target::compilations(db, target, &Members::new());
            let (unchanged, changed): (Vec<_>, _) =
                all.into_iter().partition(|&it| seems_unchanged(db, it));
            // These first, so that the compiler is at work while the others are checked.
            let mut nodes = self.add_compiles(db, target, &changed);
            let checks = self.add_compiles(db, target, &unchanged);
            if !changed.is_empty() && !unchanged.is_empty() {
                nodes.push(self.add(target, Step::Preload, &checks));
            }
            nodes.extend(checks);
            compiles.insert(target, nodes);
            let image = Node { step: Step::Image, target, waiting: 1, is_done: false };
            self.images.insert(target, self.graph.add_node(image));
        }
        for &target in targets {
            let (image, mut before) = (self.images[&target], compiles[&target].clone());
            for dll in target.dlls(db) {
                before.extend(&compiles[&dll.target]);
                self.graph.add_edge(self.images[&dll.target], image, ());
                self.graph[image].waiting += 1;
            }
            self.add(target, Step::Resolve { round: 0 }, &before);
        }
    }

    fn add_compiles(
        &mut self,
        db: &Database,
        target: TargetInput,
        all: &[Compilation],
    ) -> Vec<NodeIndex> {
        let mut compiles = Vec::new();
        for &compilation in all {
            let known = self.compiles.get(&compilation).copied();
            let node = known.unwrap_or_else(|| {
                let plugin = self.add_plugin(db, target, compilation);
                self.add(target, Step::Compile(compilation), plugin.as_slice())
            });
            self.compiles.insert(compilation, node);
            compiles.push(node);
        }
        compiles
    }

    fn add_plugin(
        &mut self,
        db: &Database,
        target: TargetInput,
        compilation: Compilation,
    ) -> Option<NodeIndex> {
        let plugin = compilation.command(db).plugin().filter(|it| it.path().is_none())?;
        let known = self.plugins.get(&plugin.identity).copied();
        let node = known.unwrap_or_else(|| self.add(target, Step::Plugin(compilation), &[]));
        self.plugins.insert(plugin.identity, node);
        Some(node)
    }

    /// Other steps go before compiles, since they lead to more work or to an output.
    fn release(&mut self, node: NodeIndex) {
        match self.graph[node].step {
            Step::Compile(_) => self.ready.push_back(node),
            _ => self.ready.push_front(node),
        }
    }

    fn finish(&mut self, db: &Database, node: NodeIndex) {
        self.graph[node].is_done = true;
        let mut dependants = self.graph.neighbors(node).detach();
        while let Some(next) = dependants.next_node(&self.graph) {
            self.graph[next].waiting -= 1;
            if self.graph[next].waiting == 0 {
                self.release(next);
            }
        }
        let Node { step, target, .. } = self.graph[node];
        let is_held_up = |it: NodeIndex| self.graph[it].waiting > 0;
        if matches!(step, Step::Preload) && self.graph.neighbors(node).any(is_held_up) {
            self.add(target, Step::Rehearse, &[]);
        }
        let Step::Resolve { round } = step else { return };
        match target::round(db, target, round) {
            Ok(Round { members, is_last: false }) => self.add_round(db, target, round + 1, members),
            _ => {
                let link = self.add(target, Step::Link, &[node]);
                let pack = self.add(target, Step::Pack, &[link]);
                self.graph.add_edge(pack, self.images[&target], ());
            }
        }
    }
}

/// Brings the targets' queries up to date, at most `jobs` at a time. A failure stops only the
/// steps that need its result, so one build reports every error. Once cancelled, it starts no
/// more steps.
pub fn run(db: &Database, targets: &[TargetInput], jobs: usize, progress: &ProgressBar) {
    let mut plan = Plan::default();
    plan.start(db, targets);
    let state = Mutex::new(State { plan, workers: 0, busy: 0, panic: None });
    let crew = Crew { state, has_news: Condvar::new(), jobs, progress };
    thread::scope(|scope| crew.hire(scope, db, &mut crew.state.lock().unwrap()));
    if let Some(cause) = crew.state.into_inner().unwrap().panic {
        panic::resume_unwind(cause);
    }
}

/// Each worker takes its next step itself. Most steps are up to date, and cost less than handing
/// them to another thread would.
struct Crew<'a> {
    state: Mutex<State>,
    has_news: Condvar,
    jobs: usize,
    progress: &'a ProgressBar,
}

struct State {
    plan: Plan,
    workers: usize,
    busy: usize,
    panic: Option<Box<dyn Any + Send>>,
}

impl Crew<'_> {
    fn hire<'s>(&'s self, scope: &'s Scope<'s, '_>, db: &Database, state: &mut State) {
        state.workers += 1;
        let db = db.clone();
        let builder = thread::Builder::new().name(format!("worker {}", state.workers));
        let hired = builder.stack_size(STACK_SIZE).spawn_scoped(scope, || self.serve(scope, db));
        // If the system has no more threads to give, those at work can do it all.
        if hired.is_err() {
            state.workers -= 1;
            assert!(state.workers > 0, "a thread can be started");
        }
    }

    fn serve<'s>(&'s self, scope: &'s Scope<'s, '_>, mut db: Database) {
        while let Some((node, target, step)) = self.take(scope, &db) {
            let performed = panic::catch_unwind(AssertUnwindSafe(|| {
                if !self.progress.is_hidden() {
                    self.progress.set_message(describe(&db, target, step));
                }
                perform(&mut db, target, step);
            }));
            let mut state = self.state.lock().unwrap();
            let finish = AssertUnwindSafe(|| state.plan.finish(&db, node));
            if let Err(cause) = performed.and_then(|()| panic::catch_unwind(finish)) {
                state.panic = Some(cause);
            }
            state.busy -= 1;
            self.progress.inc(1);
        }
        self.has_news.notify_all();
    }

    /// Waits for a step, and finds a worker for the one after it. `None` at the end.
    fn take<'s>(
        &'s self,
        scope: &'s Scope<'s, '_>,
        db: &Database,
    ) -> Option<(NodeIndex, TargetInput, Step)> {
        let must_wait = |it: &mut State| it.plan.ready.is_empty() && it.busy > 0;
        let mut state = self.has_news.wait_while(self.state.lock().unwrap(), must_wait).unwrap();
        if cancellation::is_requested() || state.panic.is_some() {
            return None;
        }
        let node = state.plan.ready.pop_front()?;
        state.busy += 1;
        if !state.plan.ready.is_empty() {
            if state.busy < state.workers {
                self.has_news.notify_one();
            } else if state.workers < self.jobs {
                self.hire(scope, db, &mut state);
            }
        }
        self.progress.set_length(state.plan.graph.node_count() as u64);
        let Node { step, target, .. } = state.plan.graph[node];
        Some((node, target, step))
    }
}

fn perform(db: &mut Database, target: TargetInput, step: Step) {
    db.working_for = target.name(db).clone();
    match step {
        // The compiles report a failure.
        Step::Plugin(user) => _ = user.command(db).plugin().map(|it| it.build(&db.shared().store)),
        Step::Compile(compilation) => _ = compile(db, compilation),
        Step::Preload => rehearsal::preload(db, target),
        Step::Rehearse => rehearsal::link(db, target),
        Step::Resolve { round } => _ = target::round(db, target, round),
        Step::Link => _ = target::link(db, target),
        Step::Pack => _ = target::pack(db, target),
        Step::Image => _ = images(db, target),
    }
}

fn describe(db: &Database, target: TargetInput, step: Step) -> String {
    let name = target.name(db);
    match step {
        Step::Plugin(_) => format!("{name}: the gcc plugin"),
        Step::Compile(compilation) => format!("{name}: {}", compilation.source(db)),
        Step::Preload | Step::Rehearse | Step::Resolve { .. } | Step::Link => {
            format!("{name}: link")
        }
        Step::Pack => format!("{name}: pack"),
        Step::Image => format!("{name}: image"),
    }
}
