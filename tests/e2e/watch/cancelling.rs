//! Edits and signals end the work in hand, with its processes.

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::Signal;
use serde_json::{Value, json};

use super::{PATIENCE, RECIPE, Segue, compiled, main_of, project, save, stages, value};
use crate::project::Project;

#[track_caller]
pub(super) fn eventually<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(start.elapsed() < PATIENCE, "waited in vain for {what}");
        thread::sleep(Duration::from_millis(10));
    }
}

/// Compiles through a script that hangs on `main.c`, in a child of its own, once `hang` exists.
fn use_hanging_compiler(project: &Project) {
    project.write_script(
        "cc",
        r#"case "$*" in *" src/main.c")
    if rm hang 2>/dev/null; then sleep 600 & echo $! >pid.new; mv pid.new pid; wait; fi
esac
exec m68k-linux-gnu-gcc "$@""#,
    );
    project.write("segue.kdl", RECIPE.replace("{ }", "{ compiler \"./cc\"; }"));
}

/// Waits for a process to leave its number in the file `pid`, and takes it.
fn take_pid(project: &Project) -> String {
    let pid = eventually("a process", || fs::read_to_string(project.path("pid")).ok());
    fs::remove_file(project.path("pid")).unwrap();
    pid.trim().to_owned()
}

#[track_caller]
pub(super) fn assert_ends(pid: &str) {
    let is_alive =
        || fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|it| !it.contains(") Z"));
    eventually("the process to end", || (!is_alive()).then_some(()));
}

#[test]
fn an_edit_cancels_a_compile_and_signals_end_compilers() {
    let project = project();
    use_hanging_compiler(&project);
    project.write("hang", "");
    let mut watch = Segue::start(&project, &["watch"]);
    let compiler = take_pid(&project);
    save(&project, "src/main.c", main_of(&project, "", "2"));
    assert_ends(&compiler);
    let build = watch.next();
    assert_eq!((&build["ok"], &build["changed"]), (&json!(true), &json!(["src/main.c"])));
    assert_eq!(compiled(&build).iter().filter(|it| **it == "src/main.c").count(), 1);
    assert_eq!(watch.status(), Some(2));

    project.write("hang", "");
    save(&project, "src/main.c", main_of(&project, "", "3"));
    let ends_on = |segue: &mut Segue, signal: Signal| {
        let compiler = take_pid(&project);
        segue.signal(signal);
        assert_eq!(segue.child.wait().unwrap().signal(), Some(signal.as_raw()));
        assert_ends(&compiler);
        assert!(segue.builds.recv().is_err(), "cancelled work is not reported");
        assert_eq!(segue.status(), Some(2));
    };
    ends_on(&mut watch, Signal::INT);
    for signal in [Signal::INT, Signal::TERM, Signal::KILL] {
        project.write("hang", "");
        ends_on(&mut Segue::start(&project, &["build"]), signal);
    }
}

#[test]
fn a_step_follows_its_inputs_and_an_edit_cancels_it() {
    let project = project();
    let step = r#"step "sum" { run "./sum"; inputs "data/*"; stdout "value.h"; }"#;
    project.write("segue.kdl", RECIPE.replace("\"first\"", "\"@sum\"") + step);
    let script = r##"
if rm hang 2>/dev/null; then sleep 600 & echo $! >pid.new; mv pid.new pid; wait; fi
echo "#define VALUE ($(cat data/*))""##;
    project.write_script("sum", &format!("{script} # {}", project.path("").display()));
    project.write("data/a", "2");
    let mut watch = Segue::watching(&project, &[]);
    save(&project, "data/a", "3");
    assert_eq!(stages(&watch.compiles(&["src/main.c"], 3))[0], "step");
    save(&project, "data/b", "+ 1");
    watch.compiles(&["src/main.c"], 4);
    save(&project, "data/b", "+ 1\n");
    assert_eq!(stages(&watch.next()), ["step"]);
    save(&project, "data/b", "+ missing");
    watch.fails_with("missing");

    project.write("hang", "");
    save(&project, "data/b", "+ 2");
    let child = take_pid(&project);
    save(&project, "data/b", "+ 3");
    assert_ends(&child);
    watch.compiles(&["src/main.c"], 6);

    project.write("hang", "");
    save(&project, "data/b", "+ 4");
    let child = take_pid(&project);
    watch.signal(Signal::INT);
    watch.child.wait().unwrap();
    assert_ends(&child);
    project.segue(&["run", "palm"]).exited(7);
}

#[test]
fn an_edit_cancels_a_simulation_on_every_processor() {
    let targets = [("palm", ""), ("os2", ""), ("wince", "")];
    let project =
        Project::with_settings(&[("main.c", "int main(void) { for (;;); }")], "", &targets);
    project.append("segue.kdl", "scenario \"endless\" { budget 1_000_000_000_000_000; }\n");
    for (target, _) in targets {
        let spin = project.read("main.c");
        let watch = Segue::start(&project, &["watch", target, "--test"]);
        let out = project.path("out").join(target);
        eventually("the program", || out.join("app.map").exists().then_some(()));
        save(&project, "main.c", "int main(void) { return 0; }");
        let build = watch.next();
        assert_eq!((&build["ok"], &build["changed"]), (&json!(true), &json!(["main.c"])));
        drop(watch);
        project.write("main.c", spin);
    }
}

#[test]
fn exec_follows_good_builds_and_replaces_its_last_run() {
    let project = project();
    let line = "echo ran | tee -a log; echo $$ >pid.new; mv pid.new pid; exec sleep 600";
    let mut watch = Segue::watching(&project, &["--exec", line]);
    let first = take_pid(&project);
    save(&project, "second/value.h", "no C at all");
    watch.fails_with("value.h");
    save(&project, "second/value.h", value(2));
    watch.compiles(&["src/main.c"], 2);
    let second = take_pid(&project);
    assert_ends(&first);
    assert_eq!(project.text("log"), "ran\nran\n");

    watch.signal(Signal::TERM);
    assert_eq!(watch.child.wait().unwrap().signal(), Some(Signal::TERM.as_raw()));
    assert_ends(&second);

    let watch = Segue::watching(&project, &["--exec", "exit 7"]);
    watch.says("`exit 7` failed (exit status: 7)");
    save(&project, "second/value.h", value(3));
    watch.compiles(&["src/main.c"], 3);
}

#[test]
fn each_build_is_explained_traced_and_put_in_the_manifest() {
    let project = project();
    use_hanging_compiler(&project);
    project.write(
        "src/bystander.c",
        main_of(&project, "#include <value.h>\n#define main other", "VALUE"),
    );
    let mut watch = Segue::watching(&project, &["-j1", "--explain", "--trace", "trace.json"]);
    project.write("hang", "");
    save(&project, "second/value.h", value(2));
    take_pid(&project);
    save(&project, "second/value.h", value(1));
    let undone = watch.compiles(&["src/bystander.c"], 1);
    assert_eq!(undone["ran"][0]["why"], json!(["a change that has since been undone"]));

    // The program stays the same, so only the compiles can tell the manifest of this.
    save(&project, "second/value.h", value(1) + "#include <iso646.h>\n");
    let build = watch.compiles(&["src/bystander.c", "src/main.c"], 1);
    assert_eq!(build["ran"][1]["why"], json!(["second/value.h changed"]));
    watch.says("palm: compile src/main.c: second/value.h changed");
    watch.signal(Signal::INT);
    watch.child.wait().unwrap();

    let events: Vec<Value> = serde_json::from_slice(&project.read("trace.json")).unwrap();
    assert_eq!(events.iter().filter(|it| it["name"] == "compile src/bystander.c").count(), 3);
    let manifest = project.text("out/manifest.json");
    assert!(manifest.contains("iso646.h"));
    project.segue(&["clean"]).succeeded();
    project.segue(&["build"]).succeeded();
    assert_eq!(project.text("out/manifest.json"), manifest);
}
