//! A build that starts from the last one's snapshot misses no change.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;
use std::thread::sleep;
use std::time::Duration;

use crate::project::{Project, Ran, run};
use crate::store::files_under;

const RECIPE: &str = r#"project "app"
step "gen" { run "sh" "-c" "echo '#define STEP 0' > {out}/step.h"; outputs "step.h"; }
unit "app" { sources "src/**/*.c"; include "first" "second" "@gen"; }
target "os2" platform="os2"
target "other" platform="os2" { compression "none"; }"#;

const PROGRAM: &str = "out/os2/app.exe";
const SHORTCUT: &str = "as the snapshot has it";

/// There are enough headers that the places before them are checked by listing their folders.
fn project() -> Project {
    let project = Project::empty();
    project.write("segue.kdl", RECIPE);
    let mut main = String::from("#include \"step.h\"\n#include \"value.h\"\n");
    for number in 0..30 {
        project.write(format!("second/{number}.h"), "");
        main += &format!("#include \"{number}.h\"\n");
    }
    main += "int extra(void) __attribute__((weak));\n";
    project.write("src/main.c", main + "int main(void) { return extra ? 9 : VALUE + STEP; }\n");
    project.write("second/value.h", "#define VALUE 1\n");
    for folder in ["first", "bin"] {
        fs::create_dir(project.path(folder)).unwrap();
    }
    project
}

fn build_with(project: &Project, variables: &[(&str, &str)]) -> Ran {
    let path = format!("{}:{}", project.path("bin").display(), std::env::var("PATH").unwrap());
    let mut command = project.command(&["build", "os2", "--json"]);
    command.env("PATH", path).env("SEGUE_LOG", "segue::session=debug");
    run(command.envs(variables.iter().copied()))
}

fn build(project: &Project) -> Ran {
    build_with(project, &[])
}

/// After work that had something to say, the snapshot takes one more build.
#[track_caller]
fn come_to_rest(project: &Project) -> Ran {
    let mut builds = (0..3).map(|_| build(project).succeeded());
    builds.find(|it| it.stderr.contains(SHORTCUT)).expect("the snapshot is never used")
}

#[track_caller]
fn notices(project: &Project, status: i32, change: impl FnOnce()) {
    come_to_rest(project);
    change();
    assert!(!build(project).succeeded().stderr.contains(SHORTCUT));
    project.segue(&["run", PROGRAM]).exited(status);
}

#[test]
fn each_kind_of_input_is_compared() {
    let project = project();
    let define = |name, value| project.write(name, format!("#define VALUE {value}\n"));
    notices(&project, 2, || define("second/value.h", 2));
    // Now stamps vouch for the files, and the next build saves them.
    sleep(Duration::from_millis(2100));
    notices(&project, 3, || define("second/value.h", 3));
    notices(&project, 4, || define("first/value.h", 4));
    symlink("../linked", project.path("src/value.h")).unwrap();
    notices(&project, 5, || define("linked", 5));
    notices(&project, 9, || project.write("src/new/extra.c", "int extra(void) { return 0; }"));
    notices(&project, 5, || fs::remove_dir_all(project.path("src/new")).unwrap());
    notices(&project, 6, || project.write("segue.kdl", RECIPE.replace("STEP 0", "STEP 1")));
    notices(&project, 6, || project.write(".segue/steps/gen/step.h", "#define STEP 7\n"));
    notices(&project, 6, || project.write(".segue/steps/gen/stray", ""));
    notices(&project, 6, || symlink("/bin/bash", project.path("bin/sh")).unwrap());

    come_to_rest(&project);
    build_with(&project, &[("SOURCE_DATE_EPOCH", "soon")]).exited(1);
    come_to_rest(&project);
    project.write_script("bin/clang", "exit 1");
    build(&project).exited(1).said(&["--version"]);
    fs::set_permissions(project.path("bin/clang"), PermissionsExt::from_mode(0o644)).unwrap();
    come_to_rest(&project);
    fs::remove_dir_all(project.path("first")).unwrap();
    build(&project).exited(1).said(&["there is no folder first"]);
}

#[test]
fn each_output_is_compared() {
    let project = project();
    project.segue(&["build"]).succeeded();
    for name in [PROGRAM, "out/os2/app.map", "out/manifest.json", "out/compile_commands.json"] {
        notices(&project, 1, || project.write(name, "scribble"));
        assert_ne!(project.read(name), b"scribble", "{name}");
    }
    project.segue(&["build"]).succeeded();
    assert!(project.text("out/manifest.json").contains("out/other"));
    notices(&project, 1, || project.write("out/other/app.exe", "scribble"));
    assert!(!project.text("out/manifest.json").contains("out/other"));
    notices(&project, 1, || fs::remove_dir_all(project.path("out")).unwrap());
}

#[test]
fn the_report_is_the_same_with_a_snapshot_without_one_and_with_a_damaged_one() {
    let project = project();
    project.append("src/main.c", "#warning take care\n");
    let report = |ran: Ran| (ran.json(), ran.stderr.contains("#warning take care"));
    let quick = report(come_to_rest(&project));
    assert!(quick.1 && quick.0["diagnostics"][0]["file"] == "src/main.c", "{}", quick.0);

    let snapshot = files_under(&project.path(".segue/snapshots")).pop_first().unwrap();
    let mut bytes = fs::read(&snapshot).unwrap();
    *bytes.last_mut().unwrap() ^= 1;
    for damaged in [&bytes[..], &bytes[..40], b""] {
        fs::write(&snapshot, damaged).unwrap();
        let ran = build(&project).succeeded();
        assert!(!ran.stderr.contains(SHORTCUT));
        assert_eq!(report(ran), quick);
    }
}

#[test]
fn an_edit_takes_no_other_compile_from_the_stores_records() {
    let project = project();
    project.write("src/other.c", "int other;");
    let looked_up = || {
        let mut command = project.command(&["build", "os2"]);
        run(command.env("SEGUE_LOG", "debug")).succeeded().stderr
    };
    let is_looked_up = |log: String| {
        log.lines().any(|it| it.contains("found in the store") && it.contains("src/main.c"))
    };
    looked_up();
    project.write("src/other.c", "int other = 1;");
    let log = looked_up();
    assert!(log.lines().any(|it| it.contains("read ahead of the link") && it.contains("main.c")));
    assert!(!is_looked_up(log));
    fs::remove_dir_all(project.path(".segue")).unwrap();
    assert!(is_looked_up(looked_up()));
}

#[test]
fn a_copy_of_a_project_is_not_taken_for_the_original() {
    let (project, copy) = (project(), Project::empty());
    project.segue(&["build", "os2"]).succeeded();
    run(Command::new("cp").arg("-a").arg(project.path(".")).arg(copy.path(""))).succeeded();
    copy.write("second/value.h", "#define VALUE 2\n");
    copy.segue(&["build", "os2"]).succeeded();
    copy.segue(&["run", PROGRAM]).exited(2);
}

#[test]
fn a_folder_is_not_taken_for_a_missing_lock_file() {
    let project = project();
    come_to_rest(&project);
    fs::create_dir(project.path("segue.lock")).unwrap();
    build(&project).exited(1).said(&["segue.lock", "not a regular file"]);
}
