//! `segue watch`.

use std::collections::BTreeSet;
use std::time::Instant;

use camino::{Utf8Path, Utf8PathBuf};
use segue_model::{Diagnostic, cancellation};

use super::{Context, FAILED, Stop, WRONG_USAGE, build, count, test};
use crate::cli::Watch;
use crate::interrupt;
use crate::report::{Rebuild, Report, Stage};
use crate::watch::exec::Running;
use crate::watch::monitor;

/// How many names a build's line spells out.
const NAMES_SHOWN: usize = 3;

/// Ends on a signal, or when nothing reads its output any more.
pub(super) fn watch(context: &mut Context, options: &Watch) -> Result<(), Stop> {
    let state = context.folder.join(".segue/");
    let own = vec![context.session()?.0.store().root().join(""), state];
    let followed = monitor::start(own, options.poll).map_err(|error| {
        context.stop(FAILED, Diagnostic::error(format!("cannot start a thread: {error}")))
    })?;
    interrupt::on_signal(|| followed.wake());
    context.session()?.0.start_watching();

    let mut changed = BTreeSet::new();
    let mut command = None;
    let mut is_first = true;
    loop {
        let start = Instant::now();
        let outcome = match options.test || options.scenario.is_some() {
            true => test::test(context, &options.targets, options.scenario.as_deref()),
            false => build::build(context, &options.targets),
        };
        let is_finished = !cancellation::is_requested();
        let is_good = is_finished && outcome.is_ok() && context.report.is_ok();
        let told = if !is_finished {
            // What it finished is not done again, so it counts towards the next build.
            let ran = std::mem::take(&mut context.report.ran);
            context.report = Report { ran, ..Report::default() };
            Ok(())
        } else if std::mem::take(&mut is_first) && matches!(outcome, Err(Stop(WRONG_USAGE))) {
            outcome
        } else {
            tell(context, &std::mem::take(&mut changed), start, is_good)
        };
        let session = context.session()?.0;
        if let Err(error) = session.settle() {
            anstream::eprintln!("warning: {}", error.message);
        }
        told?;
        if is_finished {
            session.stand_by();
        }
        if let Some(line) = options.exec.as_ref().filter(|_| is_good) {
            drop(command.take());
            let failed = |error| anstream::eprintln!("warning: cannot run `{line}`: {error}");
            command = Running::start(line, &context.folder).map_err(failed).ok();
        }
        context.summary.clear();
        let Some(changes) = followed.next_changes() else { return Ok(()) };
        changed.extend(changes);
    }
}

/// Prints a build's report and its line, and empties the report.
fn tell(
    context: &mut Context,
    changed: &BTreeSet<Utf8PathBuf>,
    start: Instant,
    is_good: bool,
) -> Result<(), Stop> {
    let ms = (start.elapsed().as_secs_f64() * 1e4).round() / 10.0;
    let name = |path: &Utf8Path| path.strip_prefix(&context.folder).unwrap_or(path).to_string();
    let changed: Vec<_> = changed.iter().map(|it| name(it)).collect();
    let cause = match changed.is_empty() {
        true => String::new(),
        false => format!("{} changed; ", listed(changed.iter().map(String::as_str), "file")),
    };
    let verdict = if is_good { "ok" } else { "FAILED" };
    let work = work(&context.report);
    context.summary = vec![format!("{verdict} in {:.2} s: {cause}{work}", ms / 1e3)];
    context.report.rebuild = Some(Rebuild { changed, ms });
    let printed = context.print();
    context.report = Report::default();
    context.summary.clear();
    printed.map_err(|_| Stop(FAILED))
}

/// Such as "compiled main.c; built mac, palm; 2 of 2 runs passed".
fn work(report: &Report) -> String {
    let subjects =
        |stage| report.ran.iter().filter(move |it| it.stage == stage).map(|it| it.subject.as_str());
    let is_rebuilt = |target: &&str| {
        let mut ran = report.ran.iter().filter(|it| it.target == *target);
        ran.any(|it| matches!(it.stage, Stage::Link | Stage::Pack | Stage::Image))
    };
    let rebuilt = report.targets.iter().map(|it| it.name.as_str()).filter(is_rebuilt);
    let done = [
        ("ran", listed(subjects(Stage::Step), "step")),
        ("compiled", listed(subjects(Stage::Compile), "file")),
        ("built", listed(rebuilt, "target")),
    ];
    let done = done.into_iter().filter(|(_, names)| !names.is_empty());
    let mut parts: Vec<_> = done.map(|(verb, names)| format!("{verb} {names}")).collect();
    let errors = report.distinct_diagnostics().filter(|it| it.is_error()).count();
    if errors > 0 {
        parts.push(count(errors, "error"));
    } else if parts.is_empty() {
        parts.push("up to date".to_owned());
    }
    if !report.runs.is_empty() {
        let passed = report.runs.iter().filter(|it| it.ok).count();
        parts.push(format!("{passed} of {} passed", count(report.runs.len(), "run")));
    }
    parts.join("; ")
}

/// A few distinct names, or else how many there are.
fn listed<'a>(names: impl Iterator<Item = &'a str>, noun: &str) -> String {
    let names = Vec::from_iter(names.collect::<BTreeSet<_>>());
    if names.len() > NAMES_SHOWN { count(names.len(), noun) } else { names.join(", ") }
}
