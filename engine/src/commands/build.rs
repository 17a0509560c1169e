//! `segue build`.

use std::time::Instant;

use segue_model::text::grouped;

use super::{Context, Stop, count};
use crate::report::Stage;
use crate::session::Summary;

/// As the process's one build, which can start from the last one's snapshot.
pub(super) fn build_once(context: &mut Context, names: &[String]) -> Result<(), Stop> {
    let start = Instant::now();
    let (session, report) = context.session()?;
    if let Some(summary) = session.resume(names, report) {
        tell(context, summary, 0, start);
        return Ok(());
    }
    let (summary, failures) = build_targets(context, names)?;
    let (session, report) = context.session()?;
    session.save_snapshot(names, report, (failures == 0).then_some(&summary));
    tell(context, summary, failures, start);
    Ok(())
}

pub(super) fn build(context: &mut Context, names: &[String]) -> Result<(), Stop> {
    let start = Instant::now();
    let (summary, failures) = build_targets(context, names)?;
    tell(context, summary, failures, start);
    Ok(())
}

/// Also gives the number of targets that failed.
fn build_targets(context: &mut Context, names: &[String]) -> Result<(Summary, usize), Stop> {
    let recipe = context.recipe()?;
    let targets = context.targets(&recipe, names)?;
    let (session, report) = context.session()?;
    let programs = session.build(&recipe, &targets, report);
    let failures = targets.len() - programs.len();
    let files = programs
        .into_iter()
        .flat_map(|it| [(it.path, it.bytes.len())].into_iter().chain(it.images));
    let lines = files.map(|(path, size)| format!("{path} ({} bytes)", grouped(size as u64)));
    Ok((Summary { lines: lines.collect(), target_count: targets.len() }, failures))
}

fn tell(context: &mut Context, summary: Summary, failures: usize, start: Instant) {
    let ran = &context.report.ran;
    let compiled = ran.iter().filter(|it| it.stage == Stage::Compile).count();
    let work = match ran.iter().filter(|it| it.stage == Stage::Step).count() {
        _ if ran.is_empty() => "nothing to do".to_owned(),
        0 => format!("{} compiled", count(compiled, "file")),
        steps => format!("{} run, {} compiled", count(steps, "step"), count(compiled, "file")),
    };
    let all = count(summary.target_count, "target");
    context.summary.extend(summary.lines);
    context.summary.push(match failures {
        0 if !context.report.is_ok() => format!("failed after building {all}"),
        0 => format!("built {all} in {:.2} s: {work}", start.elapsed().as_secs_f64()),
        failed => format!("{failed} of {all} failed"),
    });
}
