//! A rebuild repeats only what it must, and recovers from errors.

use std::fs;

use serde_json::json;

use super::cancelling::eventually;
use super::{RECIPE, Segue, compiled, main_of, project, save, stages, value};
use crate::project::Project;

#[test]
fn only_the_pages_that_changed_are_packed_again() {
    let project = project();
    let target = r#""os2" platform="os2" { compression "exepack2";"#;
    project.write("segue.kdl", RECIPE.replace(r#""palm" platform="palm" {"#, target));
    let top = "#include <value.h>\nvolatile int table[9000] = {VALUE, [1 ... 8999] = 7};";
    project.write("src/main.c", main_of(&project, top, "table[0]"));
    let watch = Segue::watching(&project, &[]);
    let packed = || watch.says("packed pages").rsplit('=').next().unwrap().parse::<u32>().unwrap();
    assert!(packed() > 9);
    save(&project, "second/value.h", value(2));
    assert_eq!(watch.next()["ok"], true);
    assert_eq!(packed(), 1);
    project.segue(&["build", "--verify"]).succeeded();
}

#[test]
fn each_rename_save_repeats_only_what_read_the_file() {
    let project = project();
    let watch = Segue::watching(&project, &[]);
    watch.says("ok in");
    for number in [2, 3, 4] {
        save(&project, "second/value.h", value(number));
        let build = watch.compiles(&["src/main.c"], number);
        assert_eq!(stages(&build), ["compile", "link", "pack", "image"]);
        assert_eq!(build["changed"], json!(["second/value.h"]));
        let line = watch.says("ok in");
        assert!(
            line.ends_with(" s: second/value.h changed; compiled src/main.c; built palm"),
            "{line}"
        );
    }

    let mut header = fs::File::options().append(true).open(project.path("second/value.h")).unwrap();
    std::io::Write::write_all(&mut header, b"/* written in place */").unwrap();
    assert_eq!(stages(&watch.next()), ["compile"], "an unchanged object stops the rebuild");
    save(&project, "second/value.h", value(2));
    assert_eq!(watch.compiles(&[], 2)["ran"], json!([]), "an earlier state is in the store");
}

#[test]
fn the_cure_of_a_compile_error_is_seen_in_headers_that_never_compiled() {
    for platform in ["palm", "os2"] {
        let project = project();
        project.write("segue.kdl", RECIPE.replace("=\"palm\"", &format!("=\"{platform}\"")));
        project
            .write("src/main.c", main_of(&project, "#define H <sub/new.h>\n#include H", "VALUE"));
        let watch = Segue::start(&project, &["watch"]);
        watch.fails_with("sub/new.h");
        assert!(watch.says("FAILED in").contains(" error"));
        fs::create_dir(project.path("second/sub")).unwrap();
        project.write("second/sub/inner.h", "no C at all");
        save(&project, "second/sub/new.h", "#include \"inner.h\"\n");
        watch.fails_with("inner.h");
        save(&project, "second/sub/inner.h", value(2));
        let build = watch.next();
        assert_eq!((&build["ok"], compiled(&build)), (&json!(true), vec!["src/main.c"]));
    }
}

#[test]
fn it_survives_a_missing_or_broken_recipe_and_follows_presets() {
    let project = project();
    fs::remove_file(project.path("segue.kdl")).unwrap();
    let watch = Segue::start(&project, &["watch", "palm"]);
    watch.fails_with("there is no segue.kdl");
    save(&project, "segue.kdl", "project {");
    watch.fails_with("segue.kdl");
    let recipe = RECIPE.replace("{ }", "{ preset \"mine\"; }") + "use \"presets.kdl\"\n";
    save(&project, "segue.kdl", &recipe);
    watch.fails_with("presets.kdl");
    save(&project, "presets.kdl", "preset \"mine\" { creator \"One1\"; }");
    assert!(compiled(&watch.next()).contains(&"src/main.c"));
    save(&project, "presets.kdl", "preset \"mine\" { creator \"Two2\"; }");
    assert_eq!(stages(&watch.next()), ["pack", "image"]);

    save(&project, "segue.kdl", recipe.replace("target \"palm\"", "target \"other\""));
    watch.fails_with("there is no target `palm`");
    save(&project, "segue.kdl", recipe.replace("\"first\"", "\"first\" \"third\""));
    watch.fails_with("there is no folder third");
    fs::create_dir(project.path("third")).unwrap();
    assert!(compiled(&watch.next()).contains(&"src/main.c"));

    project.segue(&["watch", "plam"]).exited(2).said(&["there is no target `plam`"]);
}

#[test]
fn it_leaves_the_store_unlocked_while_it_waits_for_a_broken_recipe() {
    let project = Project::empty();
    project.write("segue.kdl", "project {");
    let mut command = project.command(&["watch", "--json"]);
    let watch = Segue::spawn(&project, command.env("SEGUE_CACHE_DIR", project.path("store")));
    watch.fails_with("segue.kdl");
    let lock = fs::File::open(project.path("store/v1/lock")).unwrap();
    eventually("the lock", || lock.try_lock().ok());
}
