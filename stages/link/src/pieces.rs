//! Makes a piece of each live node, in link order. Equal literals become one.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use segue_layout::Lists;
use segue_model::object::{Atom, Relocation};

use crate::both;
use crate::nodes::{Nodes, Spot};
use crate::piece::{Made, Piece, PieceKind, Source};
use crate::prepared::Shape;
use crate::program::{PieceId, Reference, Target};
use crate::select::Selection;

/// The piece of a node that has none.
pub(crate) const DEAD: PieceId = PieceId(u32::MAX);

/// What is no atom, and needs a piece. Link order has them after the atoms, in this order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Extra<'a> {
    Common {
        name: &'a str,
        input: usize,
        size: u32,
        alignment: u32,
    },
    /// The constructors or the destructors: each part is an input and an atom.
    List {
        name: &'static str,
        parts: Vec<(usize, u32)>,
    },
}

#[derive(Clone, Copy, PartialEq)]
enum Origin {
    Atom { input: u32, atom: u32 },
    Extra(u32),
}

/// Its atom is read only if another has the same fingerprint.
struct Literal<'a> {
    fingerprint: u32,
    atom: &'a Atom,
}

impl PartialEq for Literal<'_> {
    fn eq(&self, Self { fingerprint, atom }: &Self) -> bool {
        self.fingerprint == *fingerprint
            && (self.atom.alignment, &self.atom.bytes) == (atom.alignment, &atom.bytes)
    }
}

impl Eq for Literal<'_> {}

impl Hash for Literal<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u32(self.fingerprint);
    }
}

/// What a later link can take over, if its marks are the same.
pub(crate) struct Numbering {
    /// By piece.
    origins: Vec<Origin>,
    /// By piece.
    pub(crate) references: Arc<Lists<Reference>>,
    /// By node.
    pub(crate) ids: Vec<PieceId>,
}

/// What marking found.
pub(crate) struct Found<'a, 's> {
    pub(crate) selection: &'s Selection<'a>,
    pub(crate) nodes: &'s Nodes<'s>,
    pub(crate) extras: Vec<Extra<'a>>,
    /// By input and symbol, what those lead to that have no [`Spot`]. An undefined one is missing.
    pub(crate) irregular_targets: FxHashMap<(usize, u32), Target>,
}

impl<'a> Found<'a, '_> {
    /// `is_alive` is by node.
    pub(crate) fn pieces(&self, is_alive: &[bool]) -> (Vec<Piece<'a>>, Numbering) {
        let (origins, ids) = self.link_order(is_alive);
        let (references, pieces) = both(
            origins.len(),
            || Arc::new(self.all_references(&origins, &ids)),
            || origins.iter().map(|&it| self.piece(it)).collect(),
        );
        (pieces, Numbering { origins, references, ids })
    }

    /// As [`Self::pieces`], where only the references of the `changed` inputs can differ.
    pub(crate) fn pieces_again(
        &self,
        mut numbering: Numbering,
        changed: &[usize],
    ) -> (Vec<Piece<'a>>, Numbering) {
        let Numbering { origins, references, ids } = &mut numbering;
        let references = Arc::make_mut(references);
        for &input in changed {
            let nodes = self.nodes.firsts[input] as usize..self.nodes.firsts[input + 1] as usize;
            for (atom, id) in (0..).zip(&ids[nodes]) {
                if origins.get(id.index()) == Some(&Origin::Atom { input: input as u32, atom }) {
                    let new: Vec<_> = self.references(input, atom, 0, ids).collect();
                    references[id.index()].copy_from_slice(&new);
                }
            }
        }
        (origins.iter().map(|&it| self.piece(it)).collect(), numbering)
    }

    /// The pieces that no program can hold, with the reason.
    pub(crate) fn refusals(&self, ids: &[PieceId]) -> Vec<(PieceId, &'a str)> {
        let mut all = Vec::new();
        for (input, prepared) in self.selection.prepared.iter().enumerate() {
            for &atom in &prepared.refused {
                let id = ids[(self.nodes.firsts[input] + atom) as usize];
                all.extend(self.atom(input, atom).refusal.as_deref().map(|it| (id, it)));
            }
        }
        all.retain(|it| it.0 != DEAD);
        all
    }

    fn atom(&self, input: usize, atom: u32) -> &'a Atom {
        &self.selection.taken[input].object.atoms[atom as usize]
    }

    fn link_order(&self, is_alive: &[bool]) -> (Vec<Origin>, Vec<PieceId>) {
        let mut ids = vec![DEAD; is_alive.len()];
        let mut origins = Vec::with_capacity(ids.len());
        let mut literals = FxHashMap::default();
        literals.reserve(self.selection.prepared.iter().map(|it| it.literals.len()).sum());
        for (input, bounds) in self.nodes.firsts.windows(2).enumerate() {
            let prepared = self.selection.prepared[input];
            let mut own_literals = prepared.literals.iter().peekable();
            for (atom, node) in (0..).zip(bounds[0] as usize..bounds[1] as usize) {
                let is_literal = own_literals.next_if_eq(&&atom).is_some();
                if !is_alive[node] {
                    continue;
                }
                let next = PieceId(origins.len() as u32);
                ids[node] = next;
                if is_literal {
                    let fingerprint = prepared.shapes[atom as usize].fingerprint;
                    let literal = Literal { fingerprint, atom: self.atom(input, atom) };
                    ids[node] = *literals.entry(literal).or_insert(next);
                }
                if ids[node] == next {
                    origins.push(Origin::Atom { input: input as u32, atom });
                }
            }
        }
        let mut extras: Vec<_> = self.extras.iter().zip(0..).collect();
        extras.sort();
        for (_, index) in extras {
            ids[(self.nodes.count() + index) as usize] = PieceId(origins.len() as u32);
            origins.push(Origin::Extra(index));
        }
        (origins, ids)
    }

    fn piece(&self, origin: Origin) -> Piece<'a> {
        let (index, atom) = match origin {
            Origin::Atom { input, atom } => (input as usize, atom),
            Origin::Extra(index) => return self.extra_piece(&self.extras[index as usize]),
        };
        let (input, prepared) = (self.selection.taken[index], self.selection.prepared[index]);
        let Shape { kind, alignment, size, fingerprint, is_shared, is_annotated } =
            prepared.shapes[atom as usize];
        let source = Source::Atom { input, prepared, atom };
        Piece { kind, alignment, size, fingerprint, is_shared, is_annotated, segment: None, source }
    }

    fn extra_piece(&self, extra: &Extra<'a>) -> Piece<'a> {
        match *extra {
            Extra::Common { name, input, size, alignment } => {
                let file = &self.selection.taken[input].name;
                let made = Made { label: Some(name), file, ..Made::default() };
                Piece::made(PieceKind::Zero, alignment, size, made)
            }
            Extra::List { name, ref parts } => {
                let bytes = parts.iter().flat_map(|it| &self.atom(it.0, it.1).bytes);
                let made =
                    Made { section: name, bytes: bytes.copied().collect(), ..Made::default() };
                Piece::made(PieceKind::Constant, 4, made.bytes.len() as u32, made)
            }
        }
    }

    fn all_references(&self, origins: &[Origin], ids: &[PieceId]) -> Lists<Reference> {
        let most = self.selection.prepared.iter().map(|it| it.relocations.items().len()).sum();
        let mut all = Lists::with_capacity(origins.len(), most);
        for &origin in origins {
            match origin {
                Origin::Atom { input, atom } => {
                    all.push(self.references(input as usize, atom, 0, ids));
                }
                Origin::Extra(index) => match &self.extras[index as usize] {
                    Extra::Common { .. } => all.push([]),
                    Extra::List { parts, .. } => {
                        let mut end = 0;
                        all.push(parts.iter().flat_map(|&(input, atom)| {
                            let start = end;
                            end += self.atom(input, atom).bytes.len() as u32;
                            self.references(input, atom, start, ids)
                        }));
                    }
                },
            }
        }
        all
    }

    /// For an atom that lies `at` bytes into its piece.
    fn references(
        &self,
        input: usize,
        atom: u32,
        at: u32,
        ids: &[PieceId],
    ) -> impl Iterator<Item = Reference> {
        let relocations = &self.selection.prepared[input].relocations[atom as usize];
        relocations.iter().map(move |it: &Relocation| {
            let irregular = || self.irregular_targets.get(&(input, it.symbol)).copied();
            let target = self.nodes.spot(input, it.symbol).map(Spot::target).or_else(irregular);
            let target = match target.unwrap_or(Target::Absolute(0)) {
                Target::Piece { id, offset, thumb } => {
                    let offset = offset.wrapping_add(it.addend);
                    Target::Piece { id: ids[id.index()], offset, thumb }
                }
                Target::Import { index, addend } => {
                    Target::Import { index, addend: addend.wrapping_add(it.addend) }
                }
                Target::Absolute(value) => Target::Absolute(value.wrapping_add_signed(it.addend)),
            };
            Reference { offset: at + it.offset, kind: it.kind, usage: it.usage, target }
        })
    }
}
