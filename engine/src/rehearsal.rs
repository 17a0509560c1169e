//! What `segue build` does for a link while the compiler is still at work on an edit.
//!
//! It reads the files of the target's last link, and links them again. The linker then has all
//! that it would have in `watch`.

use rustc_hash::FxHashSet;

use crate::database::Db;
use crate::objects::Stored;
use crate::queries::target::{TargetInput, ready_made};

fn last_files(db: &dyn Db, target: TargetInput) -> Option<&[Stored]> {
    Some(db.shared().memory.get()?.last.links.get(target.name(db))?)
}

pub fn preload(db: &dyn Db, target: TargetInput) {
    let Some(files) = last_files(db, target) else { return };
    let objects = target.units(db).iter().flat_map(|it| &it.objects);
    let lent: FxHashSet<_> =
        objects.flat_map(|it| ready_made(db, it.1, target.attempt(db))).collect();
    let files = files.iter().filter(|it| !it.is_ready_made || lent.contains(&it.digest));
    let shared = db.shared();
    shared.objects.with(target.name(db), |it| it.preload(&shared.store, files));
}

pub fn link(db: &dyn Db, target: TargetInput) {
    let (shared, options) = (db.shared(), target.link_options(db));
    // Exports and the imports of other targets' DLLs are known only after the compiles.
    let has_all_options = !options.shape.is_dll && target.dlls(db).is_empty();
    let Some(files) = last_files(db, target).filter(|_| has_all_options) else { return };
    shared.objects.with(target.name(db), |objects| {
        if objects.has(files)
            && let Ok(inputs) = objects.inputs(&shared.store, files)
        {
            objects.linker.rehearse(&inputs, options);
        }
    });
}
