//! `segue watch`, driven by the line of JSON that it prints for each build.

mod cancelling;
mod events;
mod inputs;
mod rebuilds;
mod standby;

use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::project::Project;

/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(180);

const RECIPE: &str = r#"project "app"
unit "app" { sources "src/**/*.c"; include "first" "second"; }
target "palm" platform="palm" { }
"#;

/// A Palm program that exits with the `VALUE` of `second/value.h`, which is 1.
fn project() -> Project {
    let project = Project::empty();
    project.write("segue.kdl", RECIPE);
    project.write("first/unused.h", "");
    project.write("src/bystander.c", "int bystander;");
    project.write("src/main.c", main_of(&project, "#include <value.h>", "VALUE"));
    project.write("second/value.h", value(1));
    project
}

/// No earlier test can have left this source's work in the store.
fn main_of(project: &Project, top: &str, status: &str) -> String {
    let mark = format!("static const char *volatile mark = \"{}\";", project.path("").display());
    format!("{top}\n{mark}\nint main(void) {{ return ({status}) + *mark - '/'; }}\n")
}

fn value(number: i32) -> String {
    format!("#define VALUE {number}\n")
}

/// Saves by renaming, as editors do, so that no build can see half of the file.
fn save(project: &Project, name: &str, text: impl AsRef<[u8]>) {
    project.write(".saving", text);
    fs::rename(project.path(".saving"), project.path(name)).unwrap();
}

fn lines_of(stream: impl Read + Send + 'static) -> Receiver<String> {
    let (send, lines) = mpsc::channel();
    let mut read = BufReader::new(stream).lines().map_while(Result::ok);
    thread::spawn(move || read.try_for_each(|line| send.send(line)));
    lines
}

pub struct Segue<'a> {
    project: &'a Project,
    child: Child,
    builds: Receiver<String>,
    messages: Receiver<String>,
}

impl<'a> Segue<'a> {
    fn start(project: &'a Project, arguments: &[&str]) -> Self {
        Self::spawn(project, project.command(arguments).arg("--json"))
    }

    fn spawn(project: &'a Project, command: &mut Command) -> Self {
        command.env("SEGUE_LOG", "segue::watch=debug,segue::queries::target=info");
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let builds = lines_of(child.stdout.take().unwrap());
        let messages = lines_of(child.stderr.take().unwrap());
        Self { project, child, builds, messages }
    }

    /// A watch that has made its first build.
    #[track_caller]
    pub fn watching(project: &'a Project, options: &[&str]) -> Self {
        let watch = Self::start(project, &[&["watch"], options].concat());
        let first = watch.next();
        assert_eq!((&first["ok"], &first["changed"]), (&json!(true), &json!([])), "{first}");
        watch
    }

    #[track_caller]
    pub fn next(&self) -> Value {
        let line = self.builds.recv_timeout(PATIENCE).unwrap_or_else(|error| {
            panic!("no build ({error}): {:#?}", Vec::from_iter(self.messages.try_iter()))
        });
        serde_json::from_str(&line).unwrap()
    }

    /// The next build is good, compiles just these, and its program exits with `status`.
    #[track_caller]
    fn compiles(&self, sources: &[&str], status: i32) -> Value {
        let build = self.next();
        assert_eq!(build["ok"], true, "{build}");
        assert_eq!(compiled(&build), sources, "{build}");
        assert_eq!(self.status(), Some(status));
        build
    }

    #[track_caller]
    fn fails_with(&self, phrase: &str) -> Value {
        let build = self.next();
        assert_eq!(build["ok"], false, "{build}");
        assert!(build["diagnostics"].to_string().contains(phrase), "{build}");
        build
    }

    /// For a change in several steps, any of which a build may see.
    #[track_caller]
    fn settles_on(&self, status: i32) {
        while self.next()["ok"] == false || self.status() != Some(status) {}
    }

    fn status(&self) -> Option<i32> {
        self.project.segue(&["run", "out/palm/app.prc"]).status
    }

    /// The next line of stderr that holds the phrase.
    #[track_caller]
    fn says(&self, phrase: &str) -> String {
        let mut lines = std::iter::from_fn(|| self.messages.recv_timeout(PATIENCE).ok());
        lines.find(|it| it.contains(phrase)).unwrap_or_else(|| panic!("no {phrase:?} on stderr"))
    }

    fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }
}

impl Drop for Segue<'_> {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Less the runtime's sources.
fn compiled(build: &Value) -> Vec<&str> {
    let compiles = build["ran"].as_array().unwrap().iter().filter(|it| it["stage"] == "compile");
    let sources = compiles.map(|it| it["subject"].as_str().unwrap());
    let mut sources: Vec<_> = sources.filter(|it| !it.starts_with('@')).collect();
    sources.sort_unstable();
    sources
}

fn stages(build: &Value) -> Vec<&str> {
    build["ran"].as_array().unwrap().iter().map(|it| it["stage"].as_str().unwrap()).collect()
}
