//! What the linker does alike on every platform.

use std::process::Command;

use crate::project::{PLATFORMS, Project, run};

const SEGMENTED: [&str; 2] = ["mac68k", "palm"];

#[test]
fn strong_beats_common_beats_weak_and_a_missing_weak_symbol_is_null() {
    let main = r#"
        #include <stdio.h>
        __attribute__((weak)) int pick(void) { return 1; }
        __attribute__((weak)) int only_weak(void) { return 3; }
        __attribute__((weak)) int shared[1] = {9};
        __attribute__((common)) int defined;
        extern int absent(void) __attribute__((weak));
        extern int absent_data __attribute__((weak));
        int (*volatile stored)(void) = absent;
        void fill(void);
        int after;
        int main(void) {
            printf("%d\n", shared[0]);
            fill();
            printf("%d %d %d %d %d\n", pick(), only_weak(), shared[0], defined, after);
            printf("%d %d %d\n", absent ? absent() : -1, &absent_data == 0, stored == 0);
        }"#;
    let small =
        "__attribute__((common)) int shared[2]; int defined = 5; int pick(void) { return 2; }";
    let large = "__attribute__((common)) int shared[100];
        void fill(void) { for (int i = 0; i < 100; i++) shared[i] = 7; }";
    Project::of(&[("main.c", main), ("small.c", small), ("large.c", large)])
        .prints_everywhere("0\n2 3 7 5 0\n-1 1 1\n");
}

#[test]
fn an_inline_function_and_its_static_are_kept_once() {
    let header =
        "__attribute__((noinline)) inline int next() { static int count; return ++count; }";
    let other = "#include \"next.h\"\nint other() { return next(); } auto pointer = &next;";
    let main = r#"
        #include <stdio.h>
        #include "next.h"
        int other(); extern int (*pointer)();
        int main() { next(); other(); printf("%d %d\n", next(), pointer == &next); }"#;
    let project = Project::of(&[("next.h", header), ("other.cpp", other), ("main.cpp", main)]);
    project.prints_everywhere("3 1\n");
    for platform in PLATFORMS {
        let map = project.text(&format!("out/{platform}/app.map"));
        assert_eq!(map.matches("  next()  (").count(), 1, "{map}");
    }
}

#[test]
fn constructors_run_by_priority_and_destructors_in_reverse() {
    let first = r#"
        #include <stdio.h>
        __attribute__((constructor)) static void plain(void) { puts("plain"); }
        __attribute__((destructor(200))) static void last(void) { puts("last"); }
        int main(void) { puts("main"); }"#;
    let second = r#"
        #include <stdio.h>
        __attribute__((constructor(300))) static void later(void) { puts("300"); }
        __attribute__((constructor(200))) static void sooner(void) { puts("200"); }
        __attribute__((destructor)) static void leaving(void) { puts("leaving"); }"#;
    Project::of(&[("first.c", first), ("second.c", second)])
        .prints_everywhere("200\n300\nplain\nmain\nleaving\nlast\n");
}

#[test]
fn dead_code_is_dropped_with_its_strings_and_needs_nothing() {
    let main = r#"
        #include <stdio.h>
        void nowhere(const char *);
        void unused(void) { nowhere("dead string"); }
        const char *other(void);
        int main(void) { puts("shared string"); puts(other()); }"#;
    let other = r#"const char *other(void) { return "shared string" + 7; }"#;
    let project = Project::of(&[("main.c", main), ("other.c", other)]);
    project.prints_everywhere("shared string\nstring\n");
    for (platform, extension) in PLATFORMS.into_iter().zip(["bin", "prc", "exe", "exe"]) {
        let program = project.read(&format!("out/{platform}/app.{extension}"));
        let program = String::from_utf8_lossy(&program);
        assert_eq!(program.matches("dead string").count(), 0, "on {platform}");
        assert_eq!(program.matches("shared string").count(), 1, "on {platform}");
        assert!(!project.text(&format!("out/{platform}/app.map")).contains("unused"));
    }
}

#[test]
fn an_undefined_symbol_names_who_needed_it() {
    let source = "namespace shapes { int area(int, char); }
        extern \"C\" int colour();
        __attribute__((noinline)) int measure(long) { return shapes::area(1, 'c'); }
        int main() { return measure(1) + colour(); }";
    let project =
        Project::of(&[("main.cpp", source), ("colour.cpp", "int colour() { return 1; }")]);
    project.segue(&["build"]).exited(1).said(&[
        "undefined symbol `shapes::area(int, char)`",
        "needed by `measure(long)` in main.cpp",
        "undefined symbol `colour`",
        "`colour()` is defined: to share it between C and C++, declare it `extern \"C\"`",
    ]);
}

#[test]
fn a_duplicate_symbol_names_both_files() {
    let twice = "int twice(int) { return 2; }";
    let project = Project::of(&[("a.cpp", twice), ("b.cpp", twice), ("main.c", "int main() {}")]);
    project.segue(&["build"]).exited(1).said(&[
        "duplicate symbol `twice(int)`",
        "defined in a.cpp",
        "defined in b.cpp",
    ]);
}

/// A project for OS/2 with `library.a`, made by tools that are not ours.
#[test]
fn an_entry_point_that_is_no_code_is_refused() {
    let project = Project::of(&[("main.c", "int _start = 1; int main(void) { return 0; }")]);
    for platform in PLATFORMS {
        project.segue(&["build", platform]).exited(1).said(&["`_start`", "main.c"]);
    }
}

fn with_library(target: &str) -> Project {
    let main = "int used(void); int main(void) { return used(); }";
    let project =
        Project::with_settings(&[("main.c", main)], "objects \"library.a\"", &[("os2", "")]);
    project.write("helper.c", "int helper(void) { return 40; }");
    project.write("used.c", "int helper(void); int used(void) { return helper() + 2; }");
    project.write("clash.c", "int main(void) { return 1; }");
    let tool = |name: &str, arguments: &[&str]| {
        run(Command::new(name).args(arguments).current_dir(project.path(""))).succeeded();
    };
    tool("clang", &[target, "-fno-pic", "-c", "helper.c", "used.c", "clash.c"]);
    tool("ar", &["rc", "library.a", "helper.o", "clash.o", "used.o"]);
    project
}

#[test]
fn an_archive_gives_only_the_members_that_are_needed() {
    let project = with_library("--target=i386-unknown-linux-gnu");
    project.segue(&["run", "os2"]).exited(42);
    assert!(project.text("out/os2/app.map").contains("helper  (library.a(helper.o))"));
}

#[test]
fn an_object_for_another_processor_is_refused() {
    with_library("--target=armv4t-none-eabi")
        .segue(&["build"])
        .exited(1)
        .said(&["library.a(used.o) holds ARM code, and os2 needs i386"]);
}

/// A function of some 600 bytes on a 68000.
fn bulky(head: &str, tail: &str) -> String {
    let body: String = (0..50).map(|it| format!("sink = sink + {};", 1000 + it)).collect();
    format!("__attribute__((noinline)) {head} {{ {body} {tail} }}\n")
}

fn segment_of(map: &str, function: &str) -> usize {
    let name = format!("  {function}  (");
    map.split("\nsegment ").position(|it| it.contains(&name)).expect(function)
}

#[test]
fn function_pointers_compare_equal_across_segments() {
    let mut source =
        String::from("#include <stdio.h>\nvolatile int sink; typedef void *(*Get)(void);\n");
    source += &bulky("static void *own(void)", "return (void *)own;");
    source += &bulky("void *public_own(void)", "return (void *)public_own;");
    for index in 0..8 {
        let tail = if index == 0 {
            "return own() == 0;".into()
        } else {
            format!("return pad{}() + 1;", index - 1)
        };
        source += &bulky(&format!("int pad{index}(void)"), &tail);
    }
    source += "Get volatile stored[] = {own, public_own};\n";
    source += &bulky("void *from_afar(void)", "pad7(); return (void *)own;");
    source += r#"int main(void) {
        printf("%d %d %d ", own() == (void *)own, stored[0]() == (void *)stored[0], from_afar() == own());
        printf("%d %d\n", stored[1]() == (void *)public_own, pad7());
    }"#;
    let small = "segmentation \"link-order\" max-size=5000";
    let targets = [("mac68k", small), ("palm", small), ("os2", ""), ("wince", "")];
    let project = Project::with_settings(&[("main.c", &source)], "", &targets);
    project.prints_everywhere("1 1 1 1 7\n");
    for platform in SEGMENTED {
        let map = project.text(&format!("out/{platform}/app.map"));
        assert_ne!(segment_of(&map, "own"), segment_of(&map, "from_afar"), "{map}");
    }
}

#[test]
fn auto_makes_fewer_far_calls_than_link_order() {
    let mut source = String::from("volatile int sink;\n");
    for index in 0..8 {
        source += &bulky(&format!("void leaf{index}(void)"), "");
    }
    for index in 0..8 {
        let calls = format!("for (int i = 0; i < 50; i++) leaf{index}();");
        source += &bulky(&format!("void stem{index}(void)"), &calls);
    }
    source += "int main(void) {";
    source.extend((0..8).map(|index| format!("stem{index}();")));
    source += "}";
    for platform in SEGMENTED {
        let far_calls = |strategy| {
            let settings = format!("fold #false; segmentation \"{strategy}\" max-size=4000");
            let project =
                Project::with_settings(&[("main.c", &source)], "", &[(platform, &settings)]);
            project.append("segue.kdl", "scenario \"all\"\n");
            project.segue(&["test", "--json"]).succeeded().json()["runs"][0]["far_calls"]
                .as_u64()
                .unwrap()
        };
        let (auto, in_order) = (far_calls("auto"), far_calls("link-order"));
        assert!(auto * 2 < in_order, "{auto} and {in_order} on {platform}");
    }
}

#[test]
fn a_function_too_large_for_its_segment_is_named_with_the_cure() {
    let source =
        format!("volatile int sink;\n{}", bulky("int main(void)", &"sink += 70000;".repeat(500)));
    for platform in SEGMENTED {
        Project::with_settings(
            &[("main.c", &source)],
            "",
            &[(platform, "segmentation max-size=4000")],
        )
        .segue(&["build"])
        .exited(1)
        .said(&[
            "the limit of a segment is 4,000",
            "`main` in main.c",
            "segue.kdl:7",
            "max-size=",
        ]);
    }
}

#[test]
fn too_many_globals_on_the_mac_lists_the_largest() {
    let source =
        "char small[3000], large[31000]; int main(int n, char **) { return small[n] + large[n]; }";
    Project::with_settings(&[("main.cpp", source)], "", &[("mac68k", "")])
        .segue(&["build"])
        .exited(1)
        .said(&["the limit of the near model is 32,768", "31,000  `large` in main.cpp"]);
}
