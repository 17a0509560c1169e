//! A project and its database, which can be built again and again.

mod accounts;
mod examine;
mod generated;
mod images;
mod linkage;
mod pins;
mod snapshots;
mod trials;

use std::env;
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use indicatif::{ProgressBar, ProgressStyle};
use rustc_hash::FxHashMap;
use salsa::Setter;
use segue_compile::{Family, standby};
use segue_model::Diagnostic;
use segue_model::layout_file::{self, LayoutFile};
use segue_schema::{Recipe, Target};

use self::linkage::DllCopy;
pub use self::snapshots::Summary;
pub use self::trials::Trial;
use crate::action::Item;
use crate::compile_commands::Commands;
use crate::database::{Attempt, Database, Db};
use crate::location::{Root, Roots};
use crate::lock::{Lock, Policy};
use crate::plan::{Planner, TargetPlan, in_recipe_of};
use crate::queries::compile::compile;
use crate::queries::recipe::{Loaded, RECIPE_FILE, recipe_in};
use crate::queries::target::{self, Members, TargetInput};
use crate::report::{BuiltTarget, Report};
use crate::snapshot::questions::{self, Question};
use crate::store::{Blob, Digest, Pace, Store, remove_abandoned_drafts, write_blob_out};
use crate::tools::{self, Need, Toolchain};
use crate::{date, launcher, scheduler};

pub const OUTPUT_FOLDER: &str = "out";
pub const STATE_FOLDER: &str = ".segue";

const HEALING_PASSES: usize = 3;

#[derive(Clone, Copy)]
pub struct Options {
    pub jobs: usize,
    pub install_tools: bool,
    pub explain: bool,
    pub policy: Policy,
}

pub struct Session {
    db: Database,
    options: Options,
    pub roots: Roots,
    /// Set while `tune` is about to replace the layout files.
    pub forgives_layouts: bool,
    /// One input for each target's name, changed in place when the recipe changes.
    inputs: FxHashMap<String, TargetInput>,
    /// The clang of each target that the latest build planned, if it has no launcher.
    clangs: Vec<Utf8PathBuf>,
}

/// A target that was built, with the bytes that were written.
pub struct Program<'a> {
    pub target: &'a Target,
    pub path: String,
    pub bytes: Blob,
    pub map: Blob,
    /// Each one's path and size.
    pub images: Vec<(String, usize)>,
    pub dlls: Vec<DllCopy>,
}

impl Session {
    /// `project` is absolute.
    pub fn open(project: &Utf8Path, store: Store, options: Options) -> Result<Self, Diagnostic> {
        store.set_pace(if options.jobs > 1 { Pace::Meanwhile } else { Pace::AtOnce });
        let store = Arc::new(store);
        let own_path = env::current_exe().ok().and_then(|it| Utf8PathBuf::try_from(it).ok());
        let own_digest =
            own_path.and_then(|path| store.program_digest(&path)).ok_or_else(|| {
                Diagnostic::error("cannot read segue's own program, which keys the store")
                    .help("install segue as a readable file with a UTF-8 path")
            })?;
        let roots = Roots([(Root::Project, project.to_owned())].into());
        Ok(Self {
            db: Database::new(store, own_digest, Arc::new(Lock::new(project, options.policy))),
            options,
            roots,
            forgives_layouts: false,
            inputs: Default::default(),
            clangs: Vec::new(),
        })
    }

    pub fn folder(&self) -> &Utf8Path {
        &self.roots.0[&Root::Project]
    }

    pub fn store(&self) -> &Store {
        &self.db.shared().store
    }

    /// Takes in what has changed on the disk, and gives the recipe as it now is. Each build
    /// starts with this.
    pub fn load(&mut self, report: &mut Report) -> Option<Arc<Recipe>> {
        self.store().enter();
        // The store may have been trimmed, damaged or deleted since the last build.
        let runtime = self.store().folder_of(&segue_recipes::runtime_files());
        self.db.refresh();
        self.roots.0.insert(Root::Runtime, runtime.map_err(|error| report.add(error)).ok()?);
        let file = self.folder().join(RECIPE_FILE);
        if self.db.shared().files.peek(&self.db, &file).is_none() && !file.exists() {
            let error =
                Diagnostic::error(format!("there is no {RECIPE_FILE} in {}", self.folder()));
            report.add(error.help(
                match self.folder().ancestors().find(|it| it.join(RECIPE_FILE).exists()) {
                    Some(project) => {
                        format!("there is one in {project}: go there, or name it with -C")
                    }
                    None => {
                        "go to a project's folder, name one with -C, or run `segue init`".into()
                    }
                },
            ));
            return None;
        }
        self.pinned_recipe(report)
    }

    fn recipe_of(&mut self, home: &Root, report: &mut Report) -> Option<Arc<Recipe>> {
        let Loaded { outcome, used, .. } = recipe_in(&self.db, &self.roots.0[home]);
        self.roots.0.extend(used.0);
        report.extend(outcome.diagnostics.into_iter().map(|it| in_recipe_of(home, it)));
        outcome.value
    }

    /// Checks that the files of the recipe's units, resources and steps are there.
    pub fn check_units(&mut self, recipe: &Recipe, report: &mut Report) {
        let Some(runtime) = self.recipe_of(&Root::Runtime, report) else { return };
        let mut planner = Planner::new(&self.db, recipe, &runtime, &mut self.roots);
        for unit in &recipe.units {
            for target in &recipe.targets {
                planner.find_unit(Root::Project, unit.on(target.platform));
            }
        }
        for target in &recipe.targets {
            planner.find_unit_options(target);
            planner.plan_resources(target);
            planner.plan_header(target, &mut Default::default());
            planner.plan_exports(target);
            planner.plan_images(target, date::DEFAULT);
        }
        for step in &recipe.steps {
            planner.plan_step(step);
        }
        report.extend(planner.diagnostics);
    }

    pub fn toolchains(&self, needs: &[Need]) -> Vec<Result<Arc<Toolchain>, Diagnostic>> {
        let names: Vec<_> = needs.iter().map(|it| Some(self.roots.program(it.1?))).collect();
        let needs: Vec<_> =
            needs.iter().zip(&names).map(|(it, name)| (it.0, name.as_deref())).collect();
        let found =
            tools::toolchains(self.store(), self.folder(), &needs, self.options.install_tools);
        for ((platform, chosen), tools) in needs.into_iter().zip(&found) {
            let question = Question::Toolchain(platform, chosen.map(str::to_owned));
            questions::note(|| (question, tools.as_ref().ok().map(|it| it.digest())));
        }
        found
    }

    /// Builds the targets and writes their outputs. Those of a target that fails stay as they were.
    pub fn build<'a>(
        &mut self,
        recipe: &'a Recipe,
        wanted: &[&'a Target],
        report: &mut Report,
    ) -> Vec<Program<'a>> {
        let targets = &linkage::with_dlls(recipe, wanted);
        let mut attempt = Report::default();
        let mut programs = self.try_build(recipe, targets, &mut attempt);
        // After damage the store checks each blob that it offers, so a fresh database makes all
        // the bad ones again. More passes are for blobs that go while it does so.
        for _ in 0..HEALING_PASSES {
            let has_failed = !attempt.is_ok();
            let lacked_blobs = self.store().take_damage() && has_failed;
            if !self.discard_damaged_packages(has_failed) && !lacked_blobs {
                break;
            }
            report.extend(self.store().finish_writing().err());
            self.start_afresh();
            attempt = Report { ran: attempt.ran, ..Report::default() };
            programs = self.try_build(recipe, targets, &mut attempt);
        }
        self.save_pins(report);
        let carried = report.ran.len();
        report.ran.append(&mut attempt.ran);
        report.extend(attempt.diagnostics);
        report.accounts = attempt.accounts;
        self.record(recipe, report, carried);
        if self.store().pace() != Pace::Later {
            report.extend(self.settle().err());
        }
        programs.retain(|program| wanted.iter().any(|it| it.name == program.target.name));
        report.targets.extend(programs.iter().map(|program| BuiltTarget {
            name: program.target.name.clone(),
            platform: program.target.platform.name().to_owned(),
            program: program.path.clone(),
            images: program.images.iter().map(|it| it.0.clone()).collect(),
        }));
        programs
    }

    /// From now on a build leaves [`Self::settle`] to its caller, who can tell the user first.
    pub fn start_watching(&self) {
        self.store().set_pace(Pace::Later);
    }

    /// Ends a build: stores what it made, and tidies up.
    pub fn settle(&self) -> Result<(), Diagnostic> {
        let written = self.store().finish_writing();
        self.tidy_up();
        written
    }

    /// Starts the compilers that the next edit is likely to need.
    pub fn stand_by(&self) {
        if let Some(first) = self.clangs.first() {
            let count = self.clangs.iter().filter(|it| *it == first).count();
            let scratch = self.store().root().join("scratch");
            standby::start(first, self.folder(), &scratch, count.min(self.options.jobs));
        }
    }

    fn tidy_up(&self) {
        for folder in [OUTPUT_FOLDER, STATE_FOLDER] {
            remove_abandoned_drafts(&self.folder().join(folder));
        }
        self.store().leave();
    }

    fn start_afresh(&mut self) {
        let shared = self.db.shared();
        self.db = Database::new(shared.store.clone(), shared.own_digest, shared.lock.clone());
        self.inputs.clear();
    }

    /// Says whether there were any. The next plan fetches them again.
    fn discard_damaged_packages(&mut self, has_failed: bool) -> bool {
        let (shared, before) = (self.db.shared(), self.roots.0.len());
        let shelves = shared.store.root().join("packages");
        self.roots.0.retain(|_, folder| {
            !folder.starts_with(&shelves)
                || !crate::packages::discard_if_damaged(folder, &shared.files, has_failed)
        });
        self.roots.0.len() < before
    }

    fn try_build<'a>(
        &mut self,
        recipe: &Recipe,
        targets: &[&'a Target],
        report: &mut Report,
    ) -> Vec<Program<'a>> {
        let generated = self.generate_for_targets(recipe, targets, report);
        let generated: Vec<_> = targets.iter().copied().zip(generated).collect();
        let ready: Vec<_> = generated.iter().filter(|it| it.1.is_whole).map(|it| it.0).collect();
        let plans = self.plan(recipe, &ready, report);
        let commands = Commands::of(&self.db, &plans);
        let sdks: Vec<_> =
            plans.iter().filter_map(|(target, plan)| Some((*target, plan.sdk.clone()?))).collect();
        let planned: Vec<_> =
            plans.into_iter().map(|(target, plan)| (target, self.input(target, plan))).collect();
        let (targets, inputs): (Vec<_>, Vec<_>) = self.join(recipe, &planned).into_iter().unzip();

        let style = ProgressStyle::with_template("[{bar:24}] {pos}/{len} {wide_msg}");
        let style = style.expect("the template is valid").progress_chars("=> ");
        let progress = ProgressBar::new(0).with_style(style);
        // A unit's flags may name a file there. Writing the outputs reports any failure.
        let _ = std::fs::create_dir(self.folder().join(OUTPUT_FOLDER));
        // After one edit, a processor is idle while the compiler runs.
        let (project, mut written) = (self.folder(), Ok(()));
        rayon::in_place_scope(|scope| {
            scope.spawn(|_| written = commands.write(project, recipe));
            scheduler::run(&self.db, &inputs, self.options.jobs, &progress);
        });
        report.extend(written.err());
        progress.finish_and_clear();
        report.ran.extend(self.db.take_ran());

        let mut programs = Vec::new();
        for (target, input) in targets.into_iter().zip(inputs) {
            if segue_model::cancellation::is_requested() {
                (&self.db as &dyn Db).retry_later(input.attempt(&self.db));
                continue;
            }
            let program = self.collect(target, input, report).and_then(|outputs| {
                let account = report.accounts.last_mut().expect("collecting adds one");
                let program = self.keep_ordinals(input).and_then(|file| {
                    account.plans.extend(file);
                    self.deliver(recipe, target, input, outputs, &mut account.delivered)
                });
                program.map_err(|error| report.add(error)).ok()
            });
            match program {
                Some(program) => programs.push(program),
                None => (&self.db as &dyn Db).retry_later(input.attempt(&self.db)),
            }
        }
        for (target, action) in sdks {
            let accounts = report.accounts.iter_mut().filter(|it| it.target == target.name);
            accounts.for_each(|it| it.actions.insert(0, action.clone()));
        }
        for (target, steps) in generated {
            steps.add_to(&target.name, &mut report.accounts);
        }
        programs
    }

    fn plan<'a>(
        &mut self,
        recipe: &Recipe,
        targets: &[&'a Target],
        report: &mut Report,
    ) -> Vec<(&'a Target, TargetPlan)> {
        let Ok(date) = date::of_build(recipe).map_err(|error| report.add(error)) else {
            return vec![];
        };
        let Some(runtime) = self.recipe_of(&Root::Runtime, report) else { return vec![] };
        let needs: Vec<_> =
            targets.iter().map(|it| (it.platform, it.compiler.as_deref())).collect();
        let toolchains = self.toolchains(&needs);
        let roots = self.roots.clone();
        let mut planner = Planner::new(&self.db, recipe, &runtime, &mut self.roots);
        planner.forgives_layouts = self.forgives_layouts;
        let mut plans = Vec::new();
        self.clangs.clear();
        for (&target, toolchain) in targets.iter().zip(toolchains) {
            match toolchain {
                Ok(tools) => {
                    let launcher = launcher::of(target, &roots, &self.db.shared().store);
                    report.extend(launcher.diagnostics);
                    if tools.compiler.family == Family::Clang
                        && matches!(launcher.value, Some(None))
                    {
                        self.clangs.push(tools.compiler.path.clone());
                    }
                    let plan = |it: Option<_>| planner.plan(target, &tools, it.as_ref(), date);
                    plans.extend(launcher.value.and_then(plan).map(|it| (target, it)));
                }
                Err(error) => report.add(about_target(target, error)),
            }
        }
        report.extend(planner.diagnostics);
        plans
    }

    /// salsa's setters never compare, so each field is set only if it differs.
    fn input(&mut self, target: &Target, plan: TargetPlan) -> TargetInput {
        let TargetPlan {
            units,
            link_options,
            exports,
            pack_options,
            resource_files,
            image_options,
            images,
            sdk: _,
        } = plan;
        let db = &mut self.db;
        let Some(&input) = self.inputs.get(&target.name) else {
            let (name, attempt) = (target.name.clone(), Attempt::new(db, 0));
            let input = TargetInput::new(
                db,
                name,
                units,
                link_options,
                exports,
                pack_options,
                resource_files,
                image_options,
                images,
                attempt,
            );
            self.inputs.insert(target.name.clone(), input);
            return input;
        };
        macro_rules! update {
            ($($field:ident: $setter:ident),*) => {$(
                if *input.$field(db) != $field {
                    input.$setter(db).to($field);
                }
            )*};
        }
        update!(
            units: set_units,
            link_options: set_link_options,
            exports: set_exports,
            pack_options: set_pack_options,
            resource_files: set_resource_files,
            image_options: set_image_options,
            images: set_images
        );
        input
    }

    /// Reports what the stages said, in an order that owes nothing to the threads, and gives the
    /// digests of the program and the map, and of the images.
    fn collect(
        &self,
        target: &Target,
        input: TargetInput,
        report: &mut Report,
    ) -> Option<([Digest; 2], Vec<Digest>)> {
        let db = &self.db;
        let rounds = (0..).map_while(|number| target::round(db, input, number).as_ref().ok());
        let mut members = &Members::new();
        for round in rounds {
            members = &round.members;
            if round.is_last {
                break;
            }
        }
        let compilations = target::compilations(db, input, members);
        report.accounts.push(self.account(input, &compilations));
        for compilation in compilations {
            report.extend(compile(db, compilation).diagnostics.iter().cloned());
        }
        let (link, pack) = (target::link(db, input), target::pack(db, input));
        let image = target::image(db, input);
        let said = [&link.diagnostics, &pack.diagnostics, &image.diagnostics].into_iter().flatten();
        report
            .extend(said.map(|it| about_target(target, linkage::recall_dlls(target, it.clone()))));
        let images = crate::queries::images::images(db, input);
        report.extend(images.diagnostics.iter().map(|it| about_target(target, it.clone())));
        Some(([image.value?[0], link.value?[1]], images.value.clone()?))
    }

    fn deliver<'a>(
        &self,
        recipe: &Recipe,
        target: &'a Target,
        input: TargetInput,
        (digests, images): ([Digest; 2], Vec<Digest>),
        delivered: &mut Vec<Item>,
    ) -> Result<Program<'a>, Diagnostic> {
        let (bytes, map) = (self.store().blob(digests[0])?, self.store().blob(digests[1])?);
        self.remove_old_dlls(recipe, target)?;
        let [path, map_path] = [recipe.program_file(target), recipe.map_file(target)]
            .map(|name| format!("{OUTPUT_FOLDER}/{}/{name}", target.name));
        let project = self.folder();
        let written = rayon::join(
            || write_blob_out(project, &path, &bytes, digests[0]),
            || write_blob_out(project, &map_path, &map, digests[1]),
        );
        written.0.and(written.1)?;
        delivered.extend([Item::file(&path, digests[0]), Item::file(map_path, digests[1])]);
        let images = self.deliver_images(recipe, target, &images, delivered)?;
        let dlls = self.deliver_dlls(input, delivered)?;
        Ok(Program { target, path, bytes, map, images, dlls })
    }
}

/// Points a diagnostic that has no place of its own at the setting that governs it, or else at
/// the target.
pub fn about_target(target: &Target, mut diagnostic: Diagnostic) -> Diagnostic {
    if diagnostic.setting.as_deref() == Some(layout_file::SETTING) {
        return diagnostic.in_file(LayoutFile::path(&target.name));
    }
    let setting = diagnostic.setting.as_ref().and_then(|name| {
        let Some(export) = name.strip_prefix(segue_model::linkage::EXPORT_SETTING) else {
            return target.settings.get(name);
        };
        target.linkage.exports.iter().find(|it| it.name == export).map(|it| &it.origin)
    });
    if diagnostic.origin.is_some() || setting.is_some() {
        diagnostic.notes.push(format!("in target `{}`", target.name));
    }
    diagnostic.origin.get_or_insert_with(|| setting.unwrap_or(&target.origin).clone());
    diagnostic
}

#[cfg(test)]
mod histories;
#[cfg(test)]
mod tests;
