//! What marking found in the last link, and whether that still holds.
//!
//! It does if each object has the same symbols as before, and each atom refers to the same ones.
//! An edit within a function, that adds no call and no string, is of that kind.

use std::sync::Arc;

use segue_model::object::{Atom, AtomKind, Object};
use segue_model::options::LinkOptions;

use crate::Input;
use crate::pieces::Numbering;

pub(crate) struct Marks {
    pub(crate) objects: Vec<Arc<Object>>,
    pub(crate) options: LinkOptions,
    pub(crate) walk: Walk,
    pub(crate) numbering: Numbering,
}

#[derive(Default)]
pub(crate) struct Walk {
    /// The live nodes, the nearest to a root first.
    pub(crate) queue: Vec<u32>,
    /// The references that were not plain, in the order met: an input, its symbol and the user.
    pub(crate) irregular: Vec<(usize, u32, u32)>,
}

impl Marks {
    /// If they hold for these inputs, the positions of those that are not the very same objects.
    pub(crate) fn changes(&self, inputs: &[&Input], options: &LinkOptions) -> Option<Vec<usize>> {
        if self.objects.len() != inputs.len() || self.options != *options {
            return None;
        }
        let pair = |it: usize| (&self.objects[it], &inputs[it].object);
        let changed: Vec<_> =
            (0..inputs.len()).filter(|&it| !Arc::ptr_eq(pair(it).0, pair(it).1)).collect();
        changed.iter().all(|&it| mark_alike(pair(it).0, pair(it).1)).then_some(changed)
    }
}

fn mark_alike(old: &Object, new: &Object) -> bool {
    (&old.symbols, &old.groups, &old.imports) == (&new.symbols, &new.groups, &new.imports)
        && old.atoms.len() == new.atoms.len()
        && old.atoms.iter().zip(&new.atoms).all(|(old, new)| old == new || refer_alike(old, new))
}

/// Literals are merged by their bytes, and lists are joined, so those may not differ at all.
fn refer_alike(old: &Atom, new: &Atom) -> bool {
    use AtomKind::{Code, Constant, Data, Zero};
    let [old_symbols, new_symbols] = [old, new].map(|it| it.relocations.iter().map(|it| it.symbol));
    matches!(old.kind, Code | Constant | Data | Zero)
        && (old.kind, &old.section, old.group) == (new.kind, &new.section, new.group)
        && old.retained == new.retained
        && old_symbols.eq(new_symbols)
}
