//! OMF objects and libraries.

use std::process::Command;

use segue_formats::objects;

use crate::damaged_objects::lengths_read;
use crate::omf_records::{CODE, DATA, Module, library, name, sampler};
use crate::project::{Project, python, repository, run};

pub const ASSEMBLY: &str = "
    import Write DOSCALLS 282
    extern Write, twice, from_c
    global greet, counter
    common shared 8
    segment CODE32 use32 flat class=CODE align=16
    greet:  push done
            push 6
            push text + 2
            push 1
            call Write
            add esp, 16
            inc dword [counter]
            mov dword [shared + 4], 9
            push dword [from_c + 4]
            call [pointer]
            pop ecx
            add eax, [done]
            ret
    segment DATA32 use32 flat class=DATA align=4
    text:    db '..hello', 10
             times 3000 db 1
    counter: dd 40
    pointer: dd twice
    segment BSS32 use32 flat class=BSS align=4
    done:    resd 1
";

fn project(main: &str, objects: &str) -> Project {
    Project::with_settings(&[("main.c", main)], &format!("objects {objects}"), &[("os2", "")])
}

pub fn assemble(project: &Project, source: &str) -> Vec<u8> {
    project.write("a.nasm", source);
    let arguments = ["-g", "-f", "obj", "a.nasm", "-o", "a.obj"];
    run(Command::new("nasm").args(arguments).current_dir(project.path(""))).succeeded();
    project.read("a.obj")
}

#[test]
fn an_object_from_nasm_links_with_c_and_runs() {
    let main = r#"#include <stdio.h>
        extern int greet(void), counter, shared[2];
        int from_c[] = {1, 50};
        int twice(int n) { return 2 * n; }
        int main(void) { int n = greet(); printf("%d %d %d\n", n, counter, shared[1]); }"#;
    let project = project(main, r#""a.obj""#);
    assemble(&project, ASSEMBLY);
    assert_eq!(project.output_of("os2"), "hello\n106 41 9\n");
}

#[test]
fn a_start_address_replaces_the_runtime() {
    let project = project("int status = 7;", r#""a.obj""#);
    let source = "extern status\nsegment CODE32 use32 flat class=CODE
        int3\n..start: mov eax, [status]\nret";
    assemble(&project, source);
    project.segue(&["run", "os2"]).exited(7);
}

#[test]
fn threads_repeats_communals_comdats_weak_externals_and_aliases_reach_their_targets() {
    let main = r#"#include <stdio.h>
        extern char *table[11], common[], nickname[];
        char stand_in[] = "default", present[] = "present";
        static int call(char *it) { return ((int (*)(void))it)(); }
        int main(void) {
            for (int i = 0; i < 4; i++) printf("%d ", table[i] - common);
            printf("%d %s %s %s ", table[4] - (char *)table, table[5], table[6], nickname);
            printf("%d %s %d %d %s\n", call(table[7]), table[8], call(table[9]), common[255], table[10]);
        }"#;
    let project = project(main, r#""a.obj" "b.obj" "c.lib""#);
    project.write("a.obj", sampler());
    // A later copy of the COMDAT, which would fault.
    let copy = Module::new("b").record(0x96, &[&name("inline")]);
    project.write("b.obj", copy.record(0xC2, &[&[0, 0x13, 0, 0, 0, 0, 4, 0xCC]]).end());
    // A weak external takes nothing from a library.
    project.write(
        "c.lib",
        library(&[Module::with_segments("c", 0, 4).public("absent", DATA, 0).end()]),
    );
    assert_eq!(
        project.output_of("os2"),
        "3 3 3 3 8 default present present 34 ababab 33 0 spelled\n"
    );
}

#[test]
fn an_objects_exports_reach_the_clients_of_its_dll() {
    let recipe = r#"project "app"
        unit "old" { objects "a.obj"; }
        unit "new" { sources "main.c"; }
        target "dll" platform="os2" { units "old"; module "dll" name="OLD"; }
        target "os2" platform="os2" { units "new"; links "dll"; }"#;
    let project = Project::empty();
    project.write("segue.kdl", recipe);
    project.write("main.c", "int Five(), two(); int main(void) { return Five() + two(); }");
    let source = "global five, two\nexport five Five 9\nexport two
        segment CODE32 use32 flat class=CODE\nfive: mov eax, 5\nret\ntwo: mov eax, 2\nret";
    assemble(&project, source);
    project.segue(&["build"]).succeeded();
    let checker = repository().join("tests/checkers/lxcheck.py");
    let client = run(python().arg(checker).arg(project.path("out/os2/app.exe"))).succeeded().json();
    for import in ["OLD.9", "OLD.1"] {
        assert!(client["imports"].as_array().unwrap().contains(&import.into()), "{client}");
    }
    project.segue(&["run", "os2"]).exited(7);
}

fn mixed_library() -> Vec<u8> {
    let old = Module::new("old.asm").record(0x98, &[&[0x48, 1, 0, 2, 2, 0]]);
    let thunk = Module::with_segments("thunk.c", 5, 0).external("VIO16WRTTTY");
    library(&[
        Module::import("Beep16", "DOSCALLS", 50),
        Module::import("VIO16WRTTTY", "VIOCALLS", 19),
        Module::import("Dos32Write", "doscalls.dll", 282),
        old.public("old", CODE, 0).record(0xA0, &[&[CODE, 0, 0, 0xCB]]).end(),
        thunk
            .public("thunk", CODE, 0)
            .record(0xA0, &[&[CODE, 0, 0, 0x9A, 0, 0, 0, 0]])
            .record(0x9C, &[&[0xCC, 1, 0x56, 1]])
            .end(),
        sampler(),
    ])
}

#[test]
fn sixteen_bit_code_and_imports_are_refused_only_when_needed() {
    let main = r#"int Dos32Write(int, const char *, int, int *), old(void);
        int unused(void) { return old(); }
        int main(void) { int done; return Dos32Write(1, "flat\n", 5, &done); }"#;
    let project = project(main, r#""os2.lib""#);
    project.write("os2.lib", mixed_library());
    assert_eq!(project.output_of("os2"), "flat\n");

    let main = "int Beep16(), VIO16WRTTTY(), KbdCharIn(), old(), thunk();
        int main(void) { return Beep16() + VIO16WRTTTY() + KbdCharIn() + old() + thunk(); }";
    project.write("main.c", main);
    project.segue(&["build"]).exited(1).said(&[
        "cannot import `Beep16`: it is a 16-bit entry of DOSCALLS",
        "cannot import `VIO16WRTTTY`: it is a 16-bit entry of VIOCALLS",
        "undefined symbol `KbdCharIn`",
        "OS/2's Vio, Kbd and Mou calls are 16-bit",
        "cannot link `old` in os2.lib(old.asm): it is in a 16-bit segment",
        "cannot link `thunk` in os2.lib(thunk.c): it holds the 16:16 address of `VIO16WRTTTY`",
        "needed by `main` in main.c",
    ]);
}

#[test]
fn a_circle_of_aliases_and_foreign_constructors_are_errors() {
    let project = project("int ping(void); int main(void) { return ping(); }", r#""a.obj""#);
    let module = Module::new("a")
        .record(0xC6, &[&name("ping"), &name("pong"), &name("pong"), &name("ping")])
        .record(0x96, &[&name("CTOR_DTOR2")])
        .record(0x98, &[&[0xA9, 4, 0, 4, 3, 0]]);
    project.write("a.obj", module.end());
    project.segue(&["build"]).exited(1).said(&["undefined symbol `ping`", "it lists constructors"]);
}

#[test]
fn damage_is_named_with_its_file() {
    let project = project("int main(void) { return 0; }", r#""a.obj""#);
    let mut bytes = assemble(&project, ASSEMBLY);
    project.write("a.obj", &bytes[..200]);
    project.segue(&["build"]).exited(1).said(&["cannot link a.obj: the OMF object is cut short"]);
    bytes[5] ^= 1;
    project.write("a.obj", &bytes);
    project.segue(&["build"]).exited(1).said(&["a.obj", "at byte 0 is damaged: its checksum"]);
}

#[test]
fn small_files_cannot_describe_huge_data() {
    let error = |module: Module| objects::read(&module.end()).unwrap_err().0;
    let module = |size| Module::with_segments("a", 0, size);
    let (head, most) = ([DATA, 0, 0, 0, 0], [0xFF, 0xFF, 0xFF, 0xFF, 1, 0]);
    let (byte, nothing) = ([1, 0, 0, 0, 0, 0, 1, 7], [1, 0, 0, 0, 0, 0, 0]);
    for huge in [
        module(4).record(0xA3, &[&head, &most.repeat(9), &byte]),
        module(u32::MAX).record(0xA1, &[&head, &[1]]),
        Module::with_segments("a", u32::MAX, 0),
        // Four million copies of one fixup.
        module(1 << 24)
            .record(0xA3, &[&head, &[0, 0, 0x40, 0, 0, 0, 4, 0, 0, 0, 0]])
            .record(0x9D, &[&[0xE4, 7, 0x54, DATA]]),
    ] {
        assert!(error(huge).contains("64 MiB"));
    }
    let deep = module(4).record(0xA3, &[&head, &[1, 0, 0, 0, 1, 0].repeat(9000), &byte]);
    assert!(error(deep).contains("nested more than 64 deep"));
    let empty = module(4).record(0xA3, &[&head, &most.repeat(9), &nothing]);
    assert!(objects::read(&empty.end()).is_ok());
}

#[test]
fn every_truncation_is_refused() {
    for bytes in [assemble(&Project::empty(), ASSEMBLY), mixed_library(), library(&[sampler()])] {
        assert_eq!(lengths_read(&bytes), [bytes.len()]);
    }
}
