//! Chooses the library members that a link takes. Their order among the objects does not
//! matter: any input can draw on any library.

use std::collections::VecDeque;

use rustc_hash::FxHashSet;
use segue_model::object::{Binding, Object};
use segue_model::options::LinkOptions;

use crate::names::Names;
use crate::prepared::{Prepared, Shelf};
use crate::{Input, Memory, builtin, entry_symbol};

pub(crate) struct Selection<'a> {
    pub(crate) offered: &'a [&'a Input],
    /// In the order given.
    pub(crate) taken: Vec<&'a Input>,
    /// For each that is taken.
    pub(crate) prepared: Vec<&'a Prepared>,
    pub(crate) names: &'a Names,
    pub(crate) memory: &'a Memory,
    /// Sorted.
    pub(crate) missing: Vec<&'a str>,
}

pub(crate) fn select<'a>(
    inputs: &'a [&'a Input],
    shelf: &'a mut Shelf,
    memory: &'a Memory,
    options: &LinkOptions,
) -> Selection<'a> {
    inputs.iter().for_each(|it| shelf.prepare(&it.object));
    let exports = options.shape.exports.iter().map(|it| &*it.symbol);
    let roots = [entry_symbol(options)].into_iter().chain(exports);
    let roots = roots.chain(builtin::runtime_parts(options));
    let (names, objects) = shelf.contents();
    let mut needed: VecDeque<_> = roots.map(|it| names.add(it)).collect();
    let names = &*names;
    let prepared: Vec<&Prepared> = inputs.iter().map(|it| objects.of(it)).collect();

    let mut offers: Vec<Option<u32>> = vec![None; names.count()];
    let mut is_known = vec![false; names.count()];
    for name in builtin::LIST_ENDS.into_iter().filter_map(|it| names.find(it)) {
        is_known[name.index()] = true;
    }
    for (index, (input, prepared)) in (0..).zip(inputs.iter().zip(&prepared)) {
        for (name, ..) in &prepared.definitions {
            if input.lazy {
                let offer = offers[name.index()].get_or_insert(index);
                if is_last_resort(inputs[*offer as usize]) && !is_last_resort(input) {
                    *offer = index;
                }
            } else {
                is_known[name.index()] = true;
            }
        }
    }
    let mut is_taken: Vec<bool> = inputs.iter().map(|it| !it.lazy).collect();
    let own = prepared.iter().zip(&is_taken).filter(|it| *it.1);
    needed.extend(own.flat_map(|it| &it.0.needs).filter(|it| !is_known[it.index()]));

    let imports: FxHashSet<&str> = options.imports.iter().map(|it| &*it.symbol).collect();
    let mut missing = Vec::new();
    while let Some(name) = needed.pop_front() {
        if std::mem::replace(&mut is_known[name.index()], true) {
            continue;
        }
        let (offer, name) = (offers[name.index()].map(|it| it as usize), names.text(name));
        if let Some(index) = offer {
            is_taken[index] = true;
            prepared[index].definitions.iter().for_each(|it| is_known[it.0.index()] = true);
            needed.extend(&prepared[index].needs);
        }
        if offer.is_none_or(|it| is_last_resort(inputs[it])) && !imports.contains(name) {
            missing.push(name);
        }
    }
    missing.sort_unstable();
    let all = inputs.iter().copied().zip(prepared).zip(is_taken);
    let (taken, prepared) = all.filter(|it| it.1).map(|it| it.0).unzip();
    Selection { offered: inputs, taken, prepared, names, memory, missing }
}

/// All of an object that [`select`] reads.
pub fn outline(object: &Object) -> Vec<u8> {
    let mut outline = Vec::with_capacity(16 * object.symbols.len());
    outline.push(is_from_coredll(object).into());
    for symbol in object.symbols.iter().filter(|it| it.binding != Binding::Local) {
        outline.extend([symbol.binding as u8, symbol.definition.is_undefined().into()]);
        outline.extend((symbol.name.len() as u32).to_le_bytes());
        outline.extend(symbol.name.as_bytes());
    }
    outline
}

/// `coredll.lib` offers a C library too. The runtime's must win, since its headers are in use, so
/// such a name still counts as missing.
fn is_last_resort(input: &Input) -> bool {
    is_from_coredll(&input.object)
}

fn is_from_coredll(object: &Object) -> bool {
    let module = object.imports.first().and_then(|it| it.module.split('.').next());
    module.is_some_and(|it| it.eq_ignore_ascii_case("COREDLL"))
}
