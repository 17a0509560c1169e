//! One run of the compiler, and what it said.

use std::process::Command;

use segue_model::Diagnostic;

use crate::{Job, Launcher, children, compiler, launcher, messages, spellings, standby};

pub(crate) struct Run {
    pub succeeded: bool,
    pub diagnostics: Vec<Diagnostic>,
    pub launcher_warning: Option<Diagnostic>,
}

/// Compiles the source as it is.
pub(crate) fn as_it_is(job: &Job) -> Result<Run, Diagnostic> {
    // Launchers know nothing of the files that an assembler reads. distcc would pass `-x` on, and
    // the other machine would preprocess a second time.
    let is_plain = job.language.is_c_or_cxx() && job.language.to_force(job.source).is_none();
    let launcher = job.launcher.filter(|_| is_plain);
    let mut command = command(job, launcher);
    if job.language.is_preprocessed() {
        command.args(job.depfile_flags());
    }
    command.args(["-c", "-o", job.object().as_str()]).args(job.input());
    Ok(finish(job, command, launcher)?.1)
}

/// Everything but the input and the outputs.
pub(crate) fn command(job: &Job, launcher: Option<&Launcher>) -> Command {
    let mut command = match launcher {
        Some(launcher) => launcher.command(&job.compiler.path),
        None => compiler::command(&job.compiler.path),
    };
    // A launcher may start a server, which outlives the scratch folder.
    command.current_dir(job.folder).envs(launcher.is_none().then_some(("TMPDIR", job.scratch)));
    command.args(job.search_path());
    command.arg(format!("-fdebug-prefix-map={}=.", job.folder));
    command.args(job.aliases.iter().map(|(from, to)| format!("-ffile-prefix-map={from}={to}")));
    command.args(job.plugin.map(|plugin| format!("-fplugin={plugin}")));
    command.args(job.flags);
    command
}

/// Runs the command, and gives its stdout too.
pub(crate) fn finish(
    job: &Job,
    mut command: Command,
    launcher: Option<&Launcher>,
) -> Result<(Vec<u8>, Run), Diagnostic> {
    let (compiler, source) =
        (launcher.map_or(&job.compiler.path, |it| &it.path), job.source_name());
    let output = (launcher.is_none().then(|| standby::output(&command)).flatten())
        .map_or_else(|| children::output(&mut command), Ok)
        .map_err(|error| Diagnostic::error(format!("cannot run {compiler}: {error}")))?;
    let succeeded = output.status.success();
    let said = spellings::without_signposts(job, &String::from_utf8_lossy(&output.stderr));
    let said = job.with_aliases(&said);
    let (said, launcher_warning) = match launcher.filter(|_| succeeded) {
        Some(_) => launcher::take_own_messages(&said, &source),
        None => (said, None),
    };
    let failure =
        (!succeeded).then(|| format!("{compiler} failed on {source} ({})", output.status));
    let diagnostics = messages::parse(&said, &source, failure);
    Ok((output.stdout, Run { succeeded, diagnostics, launcher_warning }))
}
