//! Dead-code removal: follows references from the entry point, the exports and the constructors.
//! Only live code can need a symbol.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use segue_layout::Lists;
use segue_model::object::{Atom, AtomKind, Binding, Definition, IMPORT_PREFIX, Import, Symbol};
use segue_model::options::LinkOptions;
use segue_model::why::Root;
use segue_model::{Diagnostic, Platform};

use crate::marks::{Marks, Walk};
use crate::nodes::{IRREGULAR, Nodes};
use crate::pieces::{DEAD, Extra, Found};
use crate::prepared::Prepared;
use crate::program::{Exported, PieceId, PieceKind, Program, Target};
use crate::resolve::Symbols;
use crate::select::Selection;
use crate::wince::sections::is_table_row;
use crate::{Input, builtin, entry_symbol, refusals, rough_order, undefined};

/// A longer chain of aliases is taken for a circle, and leaves its name undefined.
const MOST_ALIASES: usize = 64;

/// Until the pieces are made, a [`PieceId`] here holds the number of a node.
struct Marker<'a, 's> {
    inputs: &'s [&'a Input],
    prepared: &'s [&'a Prepared],
    symbols: &'s Symbols<'a>,
    nodes: &'s Nodes<'s>,
    offered_imports: FxHashMap<&'a str, &'a Import>,
    /// `__imp_NAME` stands for the slot of an import.
    has_slots: bool,
    /// The nodes that follow the atoms.
    extras: Vec<Extra<'a>>,
    /// By node.
    is_alive: Vec<bool>,
    walk: Walk,
    irregular_targets: FxHashMap<(usize, u32), Target>,
    /// Commons, imports and the ends of lists.
    named: FxHashMap<&'a str, Target>,
    imports: Vec<Import>,
    /// Who needs each undefined name.
    undefined: BTreeMap<&'a str, Vec<PieceId>>,
}

/// How marking went, for those who explain a link.
pub(crate) struct Trail<'a> {
    /// See [`Nodes::firsts`].
    firsts: Vec<u32>,
    named: FxHashMap<&'a str, Target>,
    roots: Vec<(PieceId, Root)>,
    /// By node.
    ids: Vec<PieceId>,
}

impl Trail<'_> {
    pub(crate) fn roots(&self) -> impl Iterator<Item = (PieceId, Root)> {
        self.roots.iter().map(|&(id, root)| (self.ids[id.index()], root))
    }

    pub(crate) fn is_alive(&self, input: usize, atom: usize) -> bool {
        self.ids[self.firsts[input] as usize + atom] != DEAD
    }

    /// The piece that holds a symbol of this input, and its offset there. `None` if it is dead.
    pub(crate) fn place_of(&self, input: usize, symbol: &Symbol) -> Option<(PieceId, u32)> {
        let (node, offset) = match symbol.definition {
            Definition::InAtom { atom, offset, .. } => (self.firsts[input] + atom, offset),
            _ => (self.named.get(&*symbol.name)?.piece()?.0, 0),
        };
        Some((self.ids[node as usize], offset)).filter(|it| it.0 != DEAD)
    }
}

pub(crate) fn mark<'a>(
    selection: &Selection<'a>,
    symbols: &Symbols<'a>,
    options: &'a LinkOptions,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<(Program<'a>, Trail<'a>)> {
    let inputs = &selection.taken[..];
    // An object with no symbols is a list of what the OS exports. The recipe's imports win over it.
    let lists = inputs.iter().filter(|it| it.object.symbols.is_empty());
    let imports = options.imports.iter().chain(lists.flat_map(|it| &it.object.imports));
    let nodes = Nodes::new(selection, symbols);
    let mut marker = Marker {
        inputs,
        prepared: &selection.prepared,
        symbols,
        nodes: &nodes,
        offered_imports: imports.rev().map(|it| (&*it.symbol, it)).collect(),
        has_slots: options.platform == Platform::Wince,
        extras: Vec::new(),
        is_alive: vec![false; nodes.count() as usize],
        walk: Walk::default(),
        irregular_targets: FxHashMap::default(),
        named: FxHashMap::default(),
        imports: Vec::new(),
        undefined: BTreeMap::new(),
    };
    let start = entry_symbol(options);
    let Some(entry) = marker.entry(start) else {
        let error = Diagnostic::error(format!("no section of code begins with `{start}`"));
        let file = symbols.find(start).map(|it| format!("defined in {}", inputs[it.input].name));
        diagnostics.push(error.notes(file).help("the name is the runtime's: rename yours"));
        return None;
    };
    let mut roots = vec![(entry, Root::Entry)];
    marker.add_roots(options.platform, &mut roots);
    let (mut exports, mut forwarders, mut unexportable) = (Vec::new(), Vec::new(), Vec::new());
    for export in &options.shape.exports {
        match marker.exported(&export.symbol) {
            Some(Target::Piece { id, offset, thumb }) => {
                exports.push(Exported { export, id, offset, thumb });
                roots.push((id, Root::Export));
            }
            Some(Target::Import { index, .. }) if options.platform == Platform::Os2 => {
                forwarders.push((export.clone(), index));
            }
            _ => unexportable.push(export),
        }
    }
    diagnostics.extend(undefined::export_errors(&unexportable, symbols));
    let earlier = selection.memory.marks.lock().unwrap().take();
    let mut earlier = earlier.and_then(|it| Some((it.changes(inputs, options)?, it)));
    match &mut earlier {
        Some((_, marks)) => marker.repeat(std::mem::take(&mut marks.walk)),
        None => marker.follow_all(),
    }

    let Marker { is_alive, walk, extras, irregular_targets, imports, named, .. } = marker;
    let found = Found { selection, nodes: &nodes, extras, irregular_targets };
    let (pieces, numbering) = match earlier {
        Some((changed, marks)) => found.pieces_again(marks.numbering, &changed),
        None => found.pieces(&is_alive),
    };
    let (references, ids) = (numbering.references.clone(), numbering.ids.clone());
    let to_piece = |id: &mut PieceId| *id = ids[id.index()];
    marker.undefined.values_mut().flatten().for_each(to_piece);
    exports.iter_mut().map(|it| &mut it.id).for_each(to_piece);
    let program = Program {
        pieces,
        references,
        folded: BTreeMap::new(),
        imports,
        exports,
        forwarders,
        entry: ids[entry.index()],
        segments: Vec::new(),
        wishes: None,
        machine: options.platform.machine(),
        weights: Default::default(),
        rough_graphs: rough_order::Graphs::new(&selection.memory.rough_graphs),
    };
    diagnostics.extend(undefined::errors(&marker.undefined, &program.pieces, symbols, options));
    let as_found: Vec<_> = walk.queue.iter().map(|&it| ids[it as usize]).collect();
    let refused = found.refusals(&ids);
    diagnostics.extend(refusals::errors(&refused, &program, &as_found, options.platform));
    let objects = inputs.iter().map(|it| it.object.clone()).collect();
    let marks = Marks { objects, options: options.clone(), walk, numbering };
    *selection.memory.marks.lock().unwrap() = Some(marks);
    Some((program, Trail { firsts: nodes.firsts, named, roots, ids }))
}

impl<'a> Marker<'a, '_> {
    fn keep(&mut self, node: u32) -> PieceId {
        if !std::mem::replace(&mut self.is_alive[node as usize], true) {
            self.walk.queue.push(node);
        }
        PieceId(node)
    }

    fn add(&mut self, extra: Extra<'a>) -> PieceId {
        self.extras.push(extra);
        self.is_alive.push(false);
        self.keep(self.is_alive.len() as u32 - 1)
    }

    fn entry(&mut self, name: &'a str) -> Option<PieceId> {
        let Target::Piece { id, offset: 0, .. } = self.global(name)? else { return None };
        let (input, atom) = self.nodes.atom(Some(id.0).filter(|&it| it < self.nodes.count())?);
        (self.prepared[input].shapes[atom as usize].kind == PieceKind::Code).then_some(id)
    }

    fn add_roots(&mut self, platform: Platform, roots: &mut Vec<(PieceId, Root)>) {
        let mut candidates = Vec::new();
        for (input, (file, prepared)) in self.inputs.iter().zip(self.prepared).enumerate() {
            let atoms = prepared.possible_roots.iter();
            candidates.extend(atoms.map(|&it| (input, it, &file.object.atoms[it as usize])));
        }
        candidates.retain(|(input, _, atom)| !self.symbols.is_replaced(*input, atom.group));

        for (name, root, [start, end]) in [
            ("(constructors)", Root::Constructors, builtin::CONSTRUCTORS),
            ("(destructors)", Root::Destructors, builtin::DESTRUCTORS),
        ] {
            let priority = |atom: &Atom| match (root, atom.kind) {
                (Root::Constructors, AtomKind::Constructors { priority })
                | (Root::Destructors, AtomKind::Destructors { priority }) => Some(priority),
                _ => None,
            };
            let mut parts: Vec<_> =
                candidates.iter().filter(|it| priority(it.2).is_some()).collect();
            parts.sort_by_key(|it| priority(it.2));
            let size: usize = parts.iter().map(|it| it.2.bytes.len()).sum();
            let parts = parts.iter().map(|it| (it.0, it.1)).collect();
            let id = self.add(Extra::List { name, parts });
            roots.push((id, root));
            self.named.insert(start, Target::Piece { id, offset: 0, thumb: false });
            self.named.insert(end, Target::Piece { id, offset: size as i32, thumb: false });
        }
        let is_kept = |it: &Atom| it.retained || (platform == Platform::Wince && is_table_row(it));
        for &(input, atom, _) in candidates.iter().filter(|it| is_kept(it.2)) {
            roots.push((self.keep(self.nodes.firsts[input] + atom), Root::Retained));
        }
    }

    fn defined(&mut self, name: &'a str, input: usize, definition: Definition) -> Option<Target> {
        Some(match definition {
            Definition::Undefined | Definition::Alias { .. } | Definition::Fallback { .. } => {
                return None;
            }
            Definition::Import { index } => {
                self.import(name, &self.inputs[input].object.imports[index as usize])
            }
            Definition::Absolute(value) => Target::Absolute(value),
            Definition::InAtom { atom, offset, thumb } => Target::Piece {
                id: self.keep(self.nodes.firsts[input] + atom),
                offset: offset as i32,
                thumb,
            },
            Definition::Common { size, alignment } => {
                let id = self.add(Extra::Common { name, input, size, alignment });
                let target = Target::Piece { id, offset: 0, thumb: false };
                self.named.insert(name, target);
                target
            }
        })
    }

    fn import(&mut self, name: &'a str, import: &Import) -> Target {
        self.imports.push(import.clone());
        let target = Target::Import { index: self.imports.len() as u32 - 1, addend: 0 };
        self.named.insert(name, target);
        target
    }

    fn without_aliases(&self, mut name: &'a str) -> Option<&'a str> {
        for _ in 0..MOST_ALIASES {
            let Some(winner) = self.symbols.find(name) else { return Some(name) };
            let Definition::Alias { symbol } = winner.definition else { return Some(name) };
            name = &self.inputs[winner.input].object.symbols[symbol as usize].name;
        }
        None
    }

    fn global(&mut self, name: &'a str) -> Option<Target> {
        if let Some(&target) = self.named.get(name) {
            return Some(target);
        }
        if let Some(winner) = self.symbols.find(name) {
            if let Definition::Alias { .. } = winner.definition {
                return self.global(self.without_aliases(name)?);
            }
            return self.defined(name, winner.input, winner.definition);
        }
        let offered = self.offered_imports.get(name).copied().or_else(|| self.slot_owner(name))?;
        Some(self.import(name, &Import { symbol: name.to_owned(), ..offered.clone() }))
    }

    /// A DLL that stands in for another links that one's import library, so for a forwarder the
    /// recipe's import wins.
    fn exported(&mut self, name: &'a str) -> Option<Target> {
        let winner = self.symbols.find(name).map(|it| it.definition);
        match (winner, self.offered_imports.get(name).copied()) {
            (Some(Definition::Import { .. }), Some(offered)) if !self.named.contains_key(name) => {
                Some(self.import(name, offered))
            }
            _ => self.global(name),
        }
    }

    /// The import that `__imp_NAME` points at, from the recipe or from an import library.
    fn slot_owner(&self, name: &str) -> Option<&'a Import> {
        let plain = name.strip_prefix(IMPORT_PREFIX).filter(|_| self.has_slots)?;
        let Some(winner) = self.symbols.find(plain) else {
            return self.offered_imports.get(plain).copied();
        };
        let Definition::Import { index } = winner.definition else { return None };
        Some(&self.inputs[winner.input].object.imports[index as usize])
    }

    fn lookup(&mut self, input: usize, symbol: &'a Symbol) -> Option<Target> {
        match symbol.binding {
            Binding::Local => self.defined(&symbol.name, input, symbol.definition),
            Binding::Global | Binding::Weak => self.global(&symbol.name),
        }
    }

    fn follow_irregular(&mut self, input: usize, index: u32, user: u32) {
        if self.irregular_targets.contains_key(&(input, index)) {
            return;
        }
        self.walk.irregular.push((input, index, user));
        let symbols = &self.inputs[input].object.symbols;
        let own @ Symbol { name, binding, definition } = &symbols[index as usize];
        let target = self.lookup(input, own).or_else(|| match *definition {
            Definition::Fallback { symbol } => self.lookup(input, &symbols[symbol as usize]),
            _ => (*binding == Binding::Weak).then_some(Target::Absolute(0)),
        });
        match target {
            Some(target) => _ = self.irregular_targets.insert((input, index), target),
            None => self.undefined.entry(name).or_default().push(PieceId(user)),
        }
    }

    fn follow(&mut self, graph: &Lists<u32>, node: u32, user: u32) {
        for (position, &next) in graph[node as usize].iter().enumerate() {
            if next == IRREGULAR {
                let (input, atom) = self.nodes.atom(node);
                let symbol = self.prepared[input].relocations[atom as usize][position].symbol;
                self.follow_irregular(input, symbol, user);
            } else {
                self.keep(next);
            }
        }
    }

    /// Does what [`Self::follow_all`] did in an earlier link, but for setting `is_alive`.
    fn repeat(&mut self, walk: Walk) {
        for &(input, symbol, user) in &walk.irregular {
            self.follow_irregular(input, symbol, user);
        }
        self.walk = walk;
    }

    fn follow_all(&mut self) {
        let (graph, mut done) = (self.nodes.graph(), 0);
        while let Some(&node) = self.walk.queue.get(done) {
            match node.checked_sub(self.nodes.count()).map(|it| &self.extras[it as usize]) {
                None => self.follow(&graph, node, node),
                Some(Extra::Common { .. }) => {}
                Some(Extra::List { parts, .. }) => {
                    for (input, atom) in parts.clone() {
                        self.follow(&graph, self.nodes.firsts[input] + atom, node);
                    }
                }
            }
            done += 1;
        }
    }
}
