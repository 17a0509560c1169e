//! Gives each global name one definition, and each COMDAT group one copy.

use segue_model::Diagnostic;
use segue_model::object::{Binding, Definition};
use segue_model::options::LinkOptions;
use segue_model::text::demangle;

use crate::Input;
use crate::limits::MOST_ERRORS;
use crate::names::{NameId, Names};
use crate::select::Selection;

#[derive(Clone, Copy)]
pub(crate) struct Winner {
    pub(crate) input: usize,
    pub(crate) definition: Definition,
    strength: Strength,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Strength {
    Weak,
    Common,
    Strong,
}

pub(crate) struct Symbols<'a> {
    names: &'a Names,
    /// By name.
    pub(crate) winners: Vec<Option<Winner>>,
    /// For each input and each of its groups, whether an earlier copy replaces it.
    replaced_groups: Vec<Vec<bool>>,
}

impl Symbols<'_> {
    pub(crate) fn find(&self, name: &str) -> Option<Winner> {
        self.winners[self.names.find(name)?.index()]
    }

    /// In no fixed order.
    pub(crate) fn defined(&self) -> impl Iterator<Item = &str> {
        self.names.all().zip(&self.winners).filter(|it| it.1.is_some()).map(|it| it.0)
    }

    pub(crate) fn is_replaced(&self, input: usize, group: Option<u32>) -> bool {
        group.is_some_and(|it| self.replaced_groups[input][it as usize])
    }
}

pub(crate) fn resolve<'a>(
    selection: &Selection<'a>,
    options: &LinkOptions,
    diagnostics: &mut Vec<Diagnostic>,
) -> Symbols<'a> {
    let Selection { taken: inputs, prepared, names, .. } = selection;
    let mut is_met = vec![false; names.count()];
    let mut meet = |group: &NameId| std::mem::replace(&mut is_met[group.index()], true);
    let replaced_groups =
        prepared.iter().map(|it| it.groups.iter().map(&mut meet).collect()).collect();
    let mut symbols = Symbols { names, winners: vec![None; names.count()], replaced_groups };
    let mut errors = Vec::new();
    for (index, input) in inputs.iter().enumerate() {
        if input.object.machine != options.platform.machine() {
            errors.push(wrong_machine(input, options));
        }
        let has_replaced_groups = symbols.replaced_groups[index].contains(&true);
        for &(name, binding, definition) in &prepared[index].definitions {
            let strength = match definition {
                Definition::InAtom { atom, .. }
                    if has_replaced_groups
                        && symbols.is_replaced(index, input.object.atoms[atom as usize].group) =>
                {
                    continue;
                }
                Definition::Common { .. } => Strength::Common,
                _ if binding == Binding::Weak => Strength::Weak,
                _ => Strength::Strong,
            };
            let rival = Winner { input: index, definition, strength };
            match &mut symbols.winners[name.index()] {
                place @ None => *place = Some(rival),
                Some(holder) => {
                    if !contest(holder, rival) && errors.len() < MOST_ERRORS {
                        errors.push(duplicate(names.text(name), inputs[holder.input], input));
                    }
                }
            }
        }
    }
    diagnostics.extend(errors.into_iter().take(MOST_ERRORS));
    symbols
}

/// Leaves the better definition in `holder`. False if they clash.
fn contest(holder: &mut Winner, rival: Winner) -> bool {
    match (&mut holder.definition, rival.definition) {
        (Definition::Common { size, alignment }, Definition::Common { size: s, alignment: a }) => {
            *size = s.max(*size);
            *alignment = a.max(*alignment);
        }
        _ if rival.strength > holder.strength => *holder = rival,
        _ if rival.strength == Strength::Strong => return false,
        _ => {}
    }
    true
}

fn duplicate(name: &str, first: &Input, second: &Input) -> Diagnostic {
    let help = if first.lazy || second.lazy {
        "the library's copy came in with its other symbols: define those too, or rename yours"
    } else {
        "keep one definition and declare it `extern` elsewhere, or make each `static`"
    };
    Diagnostic::error(format!("duplicate symbol `{}`", demangle(name)))
        .note(format!("defined in {}", first.name))
        .note(format!("defined in {}", second.name))
        .help(help)
}

fn wrong_machine(input: &Input, options: &LinkOptions) -> Diagnostic {
    let (found, platform) = (input.object.machine, options.platform);
    Diagnostic::error(format!(
        "{} holds {found} code, and {platform} needs {}",
        input.name,
        platform.machine()
    ))
    .help("put each platform's objects in a unit of its own, and list the target's `units`")
}
