//! The clang that waits for the next edit.

use std::fs;

use rustix::process::{Pid, Signal, kill_process};

use super::cancelling::{assert_ends, eventually};
use super::{Segue, compiled, main_of, save};
use crate::project::Project;

/// The process of a waiting clang, other than `earlier`.
fn waiting_clang(watch: &Segue, earlier: &str) -> String {
    let parent = format!("\nPPid:\t{}\n", watch.child.id());
    let is_it = |pid: &String| {
        let read = |name| fs::read_to_string(format!("/proc/{pid}/{name}")).unwrap_or_default();
        pid != earlier && read("status").contains(&parent) && read("cmdline").contains("@/dev/")
    };
    let all = || fs::read_dir("/proc").unwrap().flatten();
    eventually("clang", || all().filter_map(|it| it.file_name().into_string().ok()).find(is_it))
}

#[test]
fn it_compiles_as_any_other_and_ends_with_watch() {
    let unit = r##"define #"TEXT="a \"b\" \\ 'c' @d""#"##;
    let project = Project::with_settings(&[("main.c", "int main(void) {}")], unit, &[("os2", "")]);
    let mut watch = Segue::watching(&project, &[]);
    let edit = |status: &str| {
        save(&project, "main.c", main_of(&project, "#include <stdio.h>", status));
        watch.next()
    };
    let output = || project.segue(&["run", "out/os2/app.exe"]).stdout;

    let first = waiting_clang(&watch, "");
    let variables = fs::read_to_string(format!("/proc/{first}/environ")).unwrap();
    assert!(variables.split('\0').any(|it| it.starts_with("TMPDIR=") && it.ends_with("/scratch")));
    assert_eq!(compiled(&edit("puts(TEXT)")), ["main.c"]);
    assert_eq!(output(), "a \"b\" \\ 'c' @d\n");
    assert_ends(&first);
    project.segue(&["build", "--verify"]).succeeded();

    let second = waiting_clang(&watch, &first);
    assert!(edit("undeclared")["diagnostics"].to_string().contains("undeclared identifier"));

    let third = waiting_clang(&watch, &second);
    kill_process(Pid::from_raw(third.parse().unwrap()).unwrap(), Signal::KILL).unwrap();
    assert_eq!(edit(r#"puts("again")"#)["ok"], true);
    assert_eq!(output(), "again\n");

    let last = waiting_clang(&watch, &third);
    watch.child.kill().unwrap();
    assert_ends(&last);
}
