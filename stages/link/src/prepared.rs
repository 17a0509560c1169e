//! What the linker works out from one object alone, and so can keep from link to link.

use std::cmp::Reverse;
use std::hash::BuildHasher;
use std::sync::{Arc, Mutex};

use rustc_hash::{FxBuildHasher, FxHashMap};
use segue_layout::Lists;
use segue_model::object::{Atom, AtomKind, Binding, Definition, Object, Relocation, Symbol};
use segue_model::{Machine, gc};

use crate::names::{Hashed, NameId, Names};
use crate::piece::PieceKind;
use crate::wince::sections::is_table_row;
use crate::{Input, segment_rules};

/// Where a symbol leads, as far as its own object shows.
#[derive(Clone, Copy)]
pub(crate) enum Lead {
    Global(NameId),
    Own { atom: u32, offset: u32, thumb: bool },
    Other,
}

/// The fields of an atom's [`crate::piece::Piece`].
#[derive(Clone, Copy)]
pub(crate) struct Shape {
    pub(crate) kind: PieceKind,
    pub(crate) alignment: u32,
    pub(crate) size: u32,
    pub(crate) fingerprint: u32,
    pub(crate) is_shared: bool,
    pub(crate) is_annotated: bool,
}

impl Shape {
    fn of(atom: &Atom) -> Self {
        Self {
            kind: atom.kind.into(),
            alignment: atom.alignment,
            size: atom.size,
            fingerprint: FxBuildHasher.hash_one(&atom.bytes) as u32,
            is_shared: atom.group.is_some(),
            is_annotated: segment_rules::is_annotation(&atom.section),
        }
    }
}

/// Small tables that spare a link from searching the object's own, which are ten times as large.
pub(crate) struct Prepared {
    /// Keeps the address by which this is found from being reused.
    object: Arc<Object>,
    /// By symbol.
    pub(crate) leads: Vec<Lead>,
    /// The global symbols that it defines.
    pub(crate) definitions: Vec<(NameId, Binding, Definition)>,
    /// A weak reference is no need.
    pub(crate) needs: Vec<NameId>,
    pub(crate) groups: Vec<NameId>,
    /// The symbols that name a GC model.
    pub(crate) gc_marks: Vec<u32>,
    /// By atom.
    pub(crate) shapes: Vec<Shape>,
    /// By atom.
    pub(crate) relocations: Lists<Relocation>,
    /// By atom, the best symbol for each place that has a name, in order of offset.
    pub(crate) labels: Lists<u32>,
    /// By atom, the offsets of Thumb functions. Only ARM has them.
    pub(crate) thumb_labels: Option<Lists<u32>>,
    pub(crate) literals: Vec<u32>,
    /// The atoms that have a refusal.
    pub(crate) refused: Vec<u32>,
    /// The atoms that may be alive though nothing refers to them.
    pub(crate) possible_roots: Vec<u32>,
}

impl Prepared {
    fn new(object: &Arc<Object>, names: &Mutex<Names>) -> Self {
        let mut leads = Vec::with_capacity(object.symbols.len());
        let mut definitions = Vec::with_capacity(object.atoms.len());
        let (mut needs, mut gc_marks) = (Vec::with_capacity(object.symbols.len()), Vec::new());
        let globals = object.symbols.iter().filter(|it| it.binding != Binding::Local);
        let mut texts = Vec::with_capacity(object.symbols.len() + object.groups.len());
        texts.extend(globals.map(|it| Hashed::new(&it.name)));
        texts.extend(object.groups.iter().map(|it| Hashed::new(it)));
        let mut ids = names.lock().unwrap().add_all(&texts).into_iter();
        for (index, Symbol { name, binding, definition }) in (0..).zip(&object.symbols) {
            gc_marks.extend(gc::is_mark(name).then_some(index));
            leads.push(match (binding, *definition) {
                (Binding::Local, Definition::InAtom { atom, offset, thumb }) => {
                    Lead::Own { atom, offset, thumb }
                }
                (Binding::Local, _) => Lead::Other,
                _ => {
                    let name = ids.next().expect("each global has one");
                    if !definition.is_undefined() {
                        definitions.push((name, *binding, *definition));
                    } else if *binding == Binding::Global {
                        needs.push(name);
                    }
                    Lead::Global(name)
                }
            });
        }
        let atoms = |is_wanted: fn(&Atom) -> bool| {
            (0..).zip(&object.atoms).filter(|it| is_wanted(it.1)).map(|it| it.0).collect()
        };
        let count = object.atoms.iter().map(|it| it.relocations.len()).sum();
        let mut relocations = Lists::with_capacity(object.atoms.len(), count);
        object.atoms.iter().for_each(|it| relocations.push(it.relocations.iter().copied()));
        let (labels, thumb_labels) = labels(object);
        Self {
            object: object.clone(),
            leads,
            definitions,
            needs,
            groups: ids.collect(),
            gc_marks,
            shapes: object.atoms.iter().map(Shape::of).collect(),
            relocations,
            labels,
            thumb_labels,
            literals: atoms(|it| it.kind == AtomKind::Literal),
            refused: atoms(|it| it.refusal.is_some()),
            possible_roots: atoms(may_be_a_root),
        }
    }
}

fn may_be_a_root(atom: &Atom) -> bool {
    matches!(atom.kind, AtomKind::Constructors { .. } | AtomKind::Destructors { .. })
        || atom.retained
        || is_table_row(atom)
}

fn labels(object: &Object) -> (Lists<u32>, Option<Lists<u32>>) {
    let mut all = Vec::with_capacity(object.atoms.len());
    for (index, symbol) in (0..).zip(&object.symbols).filter(|it| !it.1.name.is_empty()) {
        if let Definition::InAtom { atom, offset, thumb } = symbol.definition {
            // Formats list their global symbols last, and those name best.
            all.push((atom, offset, Reverse(index), thumb));
        }
    }
    all.sort_unstable();
    let mut labels = Lists::with_capacity(object.atoms.len(), all.len());
    let mut thumb_labels = (object.machine == Machine::Arm).then(|| Lists::with_capacity(0, 0));
    let mut rest = &all[..];
    for atom in 0..object.atoms.len() as u32 {
        let own;
        (own, rest) = rest.split_at(rest.iter().take_while(|it| it.0 == atom).count());
        labels.push(own.chunk_by(|a, b| a.1 == b.1).map(|same| same[0].2.0));
        if let Some(thumb_labels) = &mut thumb_labels {
            thumb_labels.push(own.iter().filter(|it| it.3).map(|it| it.1));
        }
    }
    (labels, thumb_labels)
}

/// Prepared objects, by address. Several threads may add to it.
#[derive(Default)]
pub(crate) struct Shelf {
    names: Mutex<Names>,
    objects: Mutex<Objects>,
}

#[derive(Default)]
pub(crate) struct Objects(FxHashMap<usize, Prepared>);

impl Shelf {
    pub(crate) fn prepare(&self, object: &Arc<Object>) {
        if !self.objects.lock().unwrap().0.contains_key(&address(object)) {
            let prepared = Prepared::new(object, &self.names);
            self.objects.lock().unwrap().0.insert(address(object), prepared);
        }
    }

    pub(crate) fn contents(&mut self) -> (&mut Names, &Objects) {
        (self.names.get_mut().unwrap(), self.objects.get_mut().unwrap())
    }

    /// Forgets the objects that nobody else holds, and in time their names.
    pub(crate) fn tidy(&mut self) {
        let objects = &mut self.objects.get_mut().unwrap().0;
        objects.retain(|_, it| Arc::strong_count(&it.object) > 1);
        let in_use: usize = objects.values().map(|it| it.leads.len() + it.groups.len()).sum();
        if self.names.get_mut().unwrap().count() > 2 * in_use {
            *self = Self::default();
        }
    }
}

impl Objects {
    pub(crate) fn of(&self, input: &Input) -> &Prepared {
        &self.0[&address(&input.object)]
    }
}

fn address(object: &Arc<Object>) -> usize {
    Arc::as_ptr(object).addr()
}
