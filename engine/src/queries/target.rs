//! From a target's objects to its program: choosing library members, then link, pack and image.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Instant;

use salsa::Accumulator;
use segue_link::Linked;
use segue_model::module::Module;
use segue_model::options::{ImageOptions, LinkOptions, PackOptions};
use segue_model::text::demangle;
use segue_model::{Diagnostic, Origin, Outcome};
use serde::Serialize;

use crate::action::{Action, Item, Method, Performed, Tool};
use crate::database::{Attempt, Db};
use crate::files::{File, is_oversize};
use crate::objects::Stored;
use crate::plan::{ExportPlan, ImagePlan, IndexPlan, ResourceFiles, UnitPlan};
use crate::queries::compile::{Compilation, compile};
use crate::queries::index::{Index, index};
use crate::queries::linkage::{Dll, link_options};
use crate::report::Stage;
use crate::store::{Blob, Digest, key};

/// Each stage reads only its own options, so a change to one repeats no earlier stage.
#[salsa::input]
pub struct TargetInput {
    pub name: String,
    pub units: Vec<UnitPlan>,
    /// Without what only other queries know: see [`link_options`].
    pub link_options: LinkOptions,
    pub exports: ExportPlan,
    #[default]
    pub dlls: Vec<Dll>,
    pub pack_options: PackOptions,
    pub resource_files: ResourceFiles,
    pub image_options: ImageOptions,
    pub images: Vec<ImagePlan>,
    #[returns(copy)]
    pub attempt: Attempt,
}

/// Indexed sources, each as the position of its unit and its position in that unit's index.
pub type Members = BTreeSet<(usize, usize)>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Round {
    /// All that this round and those before it have asked for.
    pub members: Members,
    /// Whether this round asked for nothing more.
    pub is_last: bool,
}

/// What must be compiled to link the target with these members.
pub fn compilations(db: &dyn Db, target: TargetInput, members: &Members) -> Vec<Compilation> {
    let units = target.units(db).iter().enumerate();
    let of_unit = |(position, unit): (usize, &UnitPlan)| {
        [unit.sources.clone(), members_of(db, position, unit, members)].concat()
    };
    units.flat_map(of_unit).collect()
}

fn members_of(db: &dyn Db, position: usize, unit: &UnitPlan, all: &Members) -> Vec<Compilation> {
    let Some(plan) = &unit.index else { return Vec::new() };
    let Ok(index) = index(db, plan.file) else { return Vec::new() };
    let sources = all.range((position, 0)..(position + 1, 0)).map(|it| &index.sources[it.1].0);
    sources.map(|source| db.compilation(&plan.command, &plan.base.join(source))).collect()
}

/// A file that a stage takes as it is. The store gives its bytes from now on.
#[salsa::tracked]
pub fn ready_made(db: &dyn Db, file: File, attempt: Attempt) -> Result<Digest, Diagnostic> {
    attempt.number(db);
    let path = file.path(db);
    if let Some(digest) = file.digest(db).filter(|&it| !is_oversize(it)) {
        db.shared().store.loans.lend(digest, path);
        return Ok(digest);
    }
    let bytes = db.shared().files.read(db, path);
    let bytes = bytes.map_err(|error| Diagnostic::error(format!("cannot read {path}: {error}")))?;
    db.shared().store.put(&bytes)
}

/// The indexed sources alone.
pub fn member_compilations(
    db: &dyn Db,
    target: TargetInput,
    members: &Members,
) -> Vec<Compilation> {
    let units = target.units(db).iter().enumerate();
    units.flat_map(|(position, unit)| members_of(db, position, unit, members)).collect()
}

/// The files of a link, in order. The errors are empty if a compile failed, which has its own.
pub fn link_files(
    db: &dyn Db,
    target: TargetInput,
    members: &Members,
) -> Result<Vec<Stored>, Vec<Diagnostic>> {
    let compiled = |compilation: Compilation, unit: &UnitPlan, lazy| {
        let digest = compile(db, compilation).value.ok_or_else(Vec::new)?;
        Ok::<_, Vec<_>>(Stored {
            name: compilation.source(db).to_string(),
            unit: unit.name.clone(),
            digest,
            lazy,
            is_ready_made: false,
        })
    };
    let mut files = Vec::new();
    for (position, unit) in target.units(db).iter().enumerate() {
        for &source in &unit.sources {
            files.push(compiled(source, unit, false)?);
        }
        for (name, file) in &unit.objects {
            let digest =
                ready_made(db, *file, target.attempt(db)).clone().map_err(|it| vec![it])?;
            let (name, unit) = (name.clone(), unit.name.clone());
            files.push(Stored { name, unit, digest, lazy: false, is_ready_made: true });
        }
        for member in members_of(db, position, unit, members) {
            files.push(compiled(member, unit, true)?);
        }
    }
    Ok(files)
}

/// Asks which symbols the link still lacks, and adds the indexed sources that offer them.
#[salsa::tracked]
pub fn round(db: &dyn Db, target: TargetInput, number: u32) -> Result<Round, Vec<Diagnostic>> {
    target.attempt(db).number(db);
    let before = match number.checked_sub(1) {
        Some(previous) => round(db, target, previous).clone()?.members,
        None => Members::new(),
    };
    let mut indexes: Vec<(usize, &IndexPlan, &Index)> = Vec::new();
    for (position, unit) in target.units(db).iter().enumerate() {
        if let Some(plan) = &unit.index {
            indexes.push((position, plan, plan.read(db).map_err(|error| vec![error])?));
        }
    }

    let mut members = before.clone();
    let mut errors = Vec::new();
    for symbol in missing_symbols(db, target, &before)? {
        let offer = indexes.iter().find_map(|it| Some((it, *it.2.offers.get(&symbol)?)));
        let Some((&(unit, plan, index), source)) = offer else { continue };
        members.insert((unit, source));
        if before.contains(&(unit, source)) {
            let (path, line) = &index.sources[source];
            let (path, symbol) = (plan.base.join(path), demangle(&symbol));
            errors.push(
                Diagnostic::error(format!("{path} does not define `{symbol}`, as its index says"))
                    .at(Origin { line: *line, ..Origin::file(&plan.name) })
                    .help("correct the index, or the defines that leave the symbol out"),
            );
        }
    }
    if errors.is_empty() { Ok(Round { is_last: members == before, members }) } else { Err(errors) }
}

/// Covers what the target's own objects define and need. Most edits leave that alone, and so
/// repeat no round. It is kept in the store, so that a build with nothing to do parses no object.
#[salsa::tracked]
fn outline(db: &dyn Db, target: TargetInput) -> Result<Digest, Vec<Diagnostic>> {
    target.attempt(db).number(db);
    let (shared, files) = (db.shared(), link_files(db, target, &Members::new())?);
    let digests: Vec<_> = files.iter().map(|it| it.digest).collect();
    let all = shared.store.recall_or(key(&("outline", shared.own_digest, digests)), || {
        let outlines =
            shared.objects.with(target.name(db), |it| it.outlines(&shared.store, &files));
        outlines.map(|it| key(&it))
    })?;
    // These say where the members come among them.
    let counts = target.units(db).iter().map(|it| it.sources.len() + it.objects.len());
    Ok(key(&(all, Vec::from_iter(counts))))
}

fn missing_symbols(
    db: &dyn Db,
    target: TargetInput,
    members: &Members,
) -> Result<Vec<String>, Vec<Diagnostic>> {
    let (shared, own) = (db.shared(), outline(db, target).clone()?);
    let objects = member_compilations(db, target, members).into_iter();
    let objects: Option<Vec<_>> = objects.map(|it| compile(db, it).value).collect();
    let objects = objects.ok_or_else(Vec::new)?;
    let options = link_options(db, target).as_ref().map_err(Vec::clone)?;
    let key = key(&("missing symbols", shared.own_digest, options, own, members, objects));
    shared.store.recall_or(key, || {
        let files = link_files(db, target, members)?;
        shared.objects.with(target.name(db), |it| {
            let inputs = it.inputs(&shared.store, &files)?;
            Ok(it.linker.missing_symbols(&inputs, options))
        })
    })
}

/// The members that the link needs in the end.
pub fn final_members(db: &dyn Db, target: TargetInput) -> Result<&Members, Vec<Diagnostic>> {
    let mut number = 0;
    loop {
        match round(db, target, number).as_ref().map_err(Vec::clone)? {
            Round { members, is_last: true } => return Ok(members),
            _ => number += 1,
        }
    }
}

/// The module and the map.
#[salsa::tracked]
pub fn link(db: &dyn Db, target: TargetInput) -> Outcome<[Digest; 2]> {
    target.attempt(db).number(db);
    let files = match final_members(db, target).and_then(|it| link_files(db, target, it)) {
        Ok(files) => files,
        Err(errors) => return Outcome::new(None, errors),
    };
    let (shared, options) = (db.shared(), link_options(db, target).as_ref());
    let options = options.expect("the rounds have read them");
    for Stored { name, digest, .. } in &files {
        tracing::debug!(name, %digest, "an object of the link");
    }
    if let Some(memory) = shared.memory.get() {
        memory.note_link(target.name(db), &files);
    }
    let inputs = files.iter().map(Stored::item).collect();
    stage(db, target, Stage::Link, options, inputs, ["the module", "the map"], || {
        let linked = shared.objects.with(target.name(db), |it| {
            let inputs = it.inputs(&shared.store, &files)?;
            Ok::<_, Vec<_>>(it.linker.link(&inputs, options))
        })?;
        Ok(convert(linked, |Linked { module, map }| {
            let room = module.segments.iter().map(|it| it.bytes.len() + 16 * it.fixups.len());
            let room = Vec::with_capacity(room.sum::<usize>() + 4096);
            let encode = || postcard::to_extend(&module, room).expect("it is plain data");
            rayon::join(|| Blob::new(encode()), move || Blob::new(map.to_bytes())).into()
        }))
    })
}

/// The executable.
#[salsa::tracked]
pub fn pack(db: &dyn Db, target: TargetInput) -> Outcome<[Digest; 1]> {
    let Some([module, _]) = link(db, target).value else { return Outcome::new(None, Vec::new()) };
    let options = target.pack_options(db);
    let mut files = Vec::new();
    for (name, &file) in target.resource_files(db) {
        match ready_made(db, file, target.attempt(db)) {
            Ok(digest) => files.push(Item::file(name, *digest)),
            Err(error) => return Err(error.clone()).into(),
        }
    }
    let inputs = [vec![Item::product("the module", module)], files.clone()].concat();
    stage(db, target, Stage::Pack, options, inputs, ["the executable"], || {
        let read = |it: Item| Ok((it.name, db.shared().store.get(it.digest)?));
        let files = files.into_iter().map(read).collect::<Result<_, _>>().map_err(|it| vec![it])?;
        let bytes = db.shared().store.blob(module).map_err(|error| vec![error])?;
        let module: Module = postcard::from_bytes(&bytes).expect("this build of segue wrote it");
        let (name, caches) = (target.name(db), &db.shared().pages);
        let mut pages = caches.lock().unwrap().remove(name).unwrap_or_default();
        let packed = segue_pack::pack(&module, options, &files, &mut pages);
        if pages.misses > 0 {
            tracing::info!(name, count = pages.misses, "packed pages");
        }
        caches.lock().unwrap().insert(name.clone(), pages);
        Ok(convert(packed, |bytes| [Blob::new(bytes)]))
    })
}

/// The one file that holds the program.
#[salsa::tracked]
pub fn image(db: &dyn Db, target: TargetInput) -> Outcome<[Digest; 1]> {
    let Some([executable]) = pack(db, target).value else { return Outcome::new(None, Vec::new()) };
    let options = target.image_options(db);
    let inputs = vec![Item::product("the executable", executable)];
    stage(db, target, Stage::Image, options, inputs, ["the program"], || {
        let executable = db.shared().store.blob(executable).map_err(|error| vec![error])?;
        Ok(convert(segue_image::program(&executable, options), |it| match it {
            Cow::Borrowed(_) => [executable.clone()],
            Cow::Owned(bytes) => [Blob::new(bytes)],
        }))
    })
}

/// An action that a target has one of, which bears the program's name.
fn stage<const N: usize>(
    db: &dyn Db,
    target: TargetInput,
    stage: Stage,
    options: &impl Serialize,
    inputs: Vec<Item>,
    output_names: [&str; N],
    run: impl FnOnce() -> Result<Outcome<[Blob; N]>, Vec<Diagnostic>>,
) -> Outcome<[Digest; N]> {
    let slot = (stage, target.link_options(db).program_name.as_str());
    stage_of(db, target, slot, options, inputs, output_names, run)
}

/// One of segue's own actions. The same options and inputs make its key and its description, so
/// whatever can make it run can be explained.
pub(super) fn stage_of<const N: usize>(
    db: &dyn Db,
    target: TargetInput,
    (stage, subject): (Stage, &str),
    options: &impl Serialize,
    inputs: Vec<Item>,
    output_names: [&str; N],
    run: impl FnOnce() -> Result<Outcome<[Blob; N]>, Vec<Diagnostic>>,
) -> Outcome<[Digest; N]> {
    let outcome = recall_or_run(db, target, (stage, subject), &(options, &inputs), run);
    let outputs = output_names.iter().zip(outcome.value.into_iter().flatten());
    let action = Action {
        stage,
        subject: subject.to_owned(),
        method: Method::new(Tool::segue(db.shared().own_digest), options),
        inputs,
        discovers_inputs: false,
        outputs: outputs.map(|(name, digest)| Item::product(name, digest)).collect(),
    };
    Performed(Arc::new(action)).accumulate(db);
    outcome
}

/// Finds a stage's outputs in the store, or else runs it. Failures are never stored.
fn recall_or_run<const N: usize>(
    db: &dyn Db,
    target: TargetInput,
    (stage, subject): (Stage, &str),
    inputs: &impl Serialize,
    run: impl FnOnce() -> Result<Outcome<[Blob; N]>, Vec<Diagnostic>>,
) -> Outcome<[Digest; N]> {
    target.attempt(db).number(db);
    let store = &db.shared().store;
    let key = key(&("stage", stage, db.shared().own_digest, inputs));
    if let Some((outputs, diagnostics)) = store.record::<(Vec<Digest>, _)>(key)
        && outputs.iter().all(|&it| store.contains(it))
        && let Ok(outputs) = outputs.try_into()
    {
        return Outcome::new(Some(outputs), diagnostics);
    }

    let start = Instant::now();
    let Outcome { value, diagnostics } = run().unwrap_or_else(|errors| Outcome::new(None, errors));
    db.note_ran(stage, subject, start);
    let digests = value.map(|outputs| {
        let digests = outputs.each_ref().map(|it| it.digest);
        store.hand_on(outputs.into(), key, &(&digests[..], &diagnostics));
        digests
    });
    Outcome::new(digests, diagnostics)
}

pub(super) fn convert<T, U>(outcome: Outcome<T>, change: impl FnOnce(T) -> U) -> Outcome<U> {
    Outcome { value: outcome.value.map(change), diagnostics: outcome.diagnostics }
}
