//! What joins targets. A client's link depends on a DLL's [`interface`] and on nothing else of it.

use segue_model::{Diagnostic, Platform};
use std::collections::BTreeSet;

use segue_model::linkage::{Export, ExportRule};
use segue_model::object::{Import, ImportEntry};
use segue_model::options::LinkOptions;
use segue_model::ordinals::Ordinals;

use super::target::{Members, TargetInput, link_files};
use crate::database::Db;
use crate::store::key;

/// Another target's DLL, which is loaded with this target's program.
#[derive(Clone, PartialEq)]
pub struct Dll {
    pub target: TargetInput,
    pub file_name: String,
    /// What imports call it.
    pub module: String,
    /// `None` if only other DLLs import it.
    pub binding: Option<Binding>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Binding {
    ByName,
    ByOrdinal,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Interface {
    pub exports: Vec<Export>,
    /// What the ordinals file is to hold from now on.
    pub ordinals: Ordinals,
    /// The exports that a client can reach only through their slots, `__imp_NAME`.
    pub variables: BTreeSet<String>,
}

#[salsa::tracked]
pub fn interface(db: &dyn Db, target: TargetInput) -> Result<Interface, Vec<Diagnostic>> {
    target.attempt(db).number(db);
    let plan = target.exports(db);
    let LinkOptions { platform, shape, .. } = target.link_options(db);
    let is_on_wince = *platform == Platform::Wince;
    // A ready-made object may ask for exports itself, and so may the sources of a DLL for CE.
    let may_export = (is_on_wince && shape.is_dll)
        || plan.sources_may_export
        || !plan.rules.is_empty()
        || target.units(db).iter().any(|it| !it.objects.is_empty());
    let (names, variables) =
        if may_export { exported_names(db, target)? } else { Default::default() };
    let path = Ordinals::path(target.name(db));
    let numbered = segue_link::number_exports(&names, &plan.ordinals, &path);
    let (exports, ordinals) = numbered.map_err(|error| vec![error])?;
    Ok(Interface {
        exports,
        ordinals,
        variables: if is_on_wince { variables } else { BTreeSet::new() },
    })
}

/// With the names of the variables among them.
type ExportedNames = (Vec<ExportRule>, BTreeSet<String>);

/// The answer is kept in the store, so that a build with nothing to do parses no object.
fn exported_names(db: &dyn Db, target: TargetInput) -> Result<ExportedNames, Vec<Diagnostic>> {
    let (shared, rules) = (db.shared(), &target.exports(db).rules);
    let files = link_files(db, target, &Members::new())?;
    let key = key(&("exported names", shared.own_digest, rules, &files));
    shared.store.recall_or(key, || {
        let inputs = shared.objects.with(target.name(db), |it| it.inputs(&shared.store, &files))?;
        let names = segue_link::exported_names(&inputs, rules)?;
        let variables = segue_link::exported_variables(&inputs, &names);
        Ok((names, variables))
    })
}

/// The planned options, with the target's exports and those of its DLLs.
#[salsa::tracked]
pub fn link_options(db: &dyn Db, target: TargetInput) -> Result<LinkOptions, Vec<Diagnostic>> {
    let mut options = target.link_options(db).clone();
    options.shape.exports = interface(db, target).clone()?.exports;
    for dll in target.dlls(db) {
        let Some(binding) = dll.binding else { continue };
        // The DLL's own target reports its errors.
        let offered = interface(db, dll.target).as_ref().map_err(|_| Vec::new())?;
        options.linked_modules.push(dll.module.clone());
        options.imports.extend(offered.exports.iter().map(|export| Import {
            symbol: match offered.variables.contains(&export.name) {
                true => format!("__imp_{}", export.name),
                false => export.name.clone(),
            },
            module: dll.module.clone(),
            entry: match binding {
                Binding::ByName if !export.nameless => ImportEntry::Name(export.name.clone()),
                _ => ImportEntry::Ordinal(export.ordinal),
            },
        }));
    }
    Ok(options)
}
