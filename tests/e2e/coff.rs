//! ARM COFF objects and libraries, and import libraries.

use crate::coff_files::{
    ADDR32, ADDR32NB, BRANCH11, BRANCH24, CODE, CONSTANT, Coff, DATA, long_import_library,
    short_import_library, tool,
};
use crate::damaged_objects::lengths_read;
use crate::project::{Project, python, run};

const B: u32 = 0xEA00_0000;
const BX_LR: u32 = 0xE12F_FF1E;
const MOV_R0: u32 = 0xE3A0_0000;
/// `ldr ip, [pc, #4]; ldr ip, [ip]; bx ip`, and the place of a pointer's address.
const JUMP_THROUGH: [u32; 4] = [0xE59F_C004, 0xE59C_C000, 0xE12F_FF1C, 0];
/// ARM code of two instructions, of which one is the prolog.
const SHAPE: u32 = 0x4000_0201;

fn project(main: &str, objects: &str) -> Project {
    let main = format!("#include <stdio.h>\n{main}");
    Project::with_settings(&[("main.c", &main)], &format!("objects {objects}"), &[("wince", "")])
}

fn output(project: &Project) -> String {
    project.segue(&["run", "wince"]).succeeded().stdout
}

fn pefile(project: &Project, script: &str) -> String {
    let script = format!("import sys, struct, pefile\npe = pefile.PE(sys.argv[1])\n{script}");
    run(python().args(["-c", &script]).arg(project.path("out/wince/app.exe"))).succeeded().stdout
}

/// An inline function that gives `value`, with its `.pdata`.
pub fn with_inline(file: Coff, name: &str, value: u32) -> Coff {
    (file.words(".text", &format!("{CODE} LNK_COMDAT"), &[MOV_R0 + value, BX_LR]))
        .select("ANY")
        .define(name)
        .words(".pdata", &format!("{CONSTANT} LNK_COMDAT"), &[0, SHAPE])
        .select("ASSOCIATIVE")
        .refer(0, ADDR32, name)
}

fn jump(file: Coff, name: &str, target: &str) -> Coff {
    file.words(".text", CODE, &[B]).define(name).refer(0, BRANCH24, target)
}

fn jump_through(file: Coff, name: &str, pointer: &str) -> Coff {
    file.words(".text", CODE, &JUMP_THROUGH).define(name).refer(3, ADDR32, pointer).need(&[pointer])
}

pub fn sampler(entry: &str) -> Coff {
    let file = Coff::default().words(".text", CODE, &[MOV_R0 + 5, BX_LR]).define("standby");
    let file = with_inline(with_inline(file, "shared", 7), "unused", 9);
    let file = file.weak("absent", 0, "NOLIBRARY").weak("present", 0, "LIBRARY");
    let file =
        jump(jump(jump(file, "to_absent", "absent"), "to_present", "present"), "to_other", "other");
    let file = jump_through(jump_through(file, entry, "__imp_twice"), "divide", "__imp___rt_sdiv");
    // push {lr}; nop; bl twice; pop {r1}; bx r1
    (file.words(".text", &format!("{CODE} MEM_16BIT"), &[0x46C0_B500, 0xF800_F000, 0x4708_BC02]))
        .define("in_thumb")
        .refer(1, BRANCH11, "twice")
        .words(".data", DATA, &[4])
        .define("second")
        .refer(0, ADDR32, "pair")
        .common("pair", 8)
        .words(".CRT$XCU", DATA, &[0, 0])
        .refer(1, ADDR32, "late")
        .words(".CRT$XCL", DATA, &[0])
        .refer(0, ADDR32, "early")
        .bytes(
            ".drectve",
            "LNK_INFO LNK_REMOVE",
            b"/DEFAULTLIB:\"a b\" -alternatename:other=shared",
        )
        .need(&["twice", "early", "late", "other"])
}

#[test]
fn objects_and_a_library_link_with_c_and_run() {
    let main = r#"
        int shared(void), to_absent(void), to_present(void), to_other(void), member(void);
        int to_twice(int), in_thumb(int);
        long long divide(int divisor, int dividend);
        extern int pair[2], *second;
        int twice(int n) { return 2 * n; }
        int present(void) { return 6; }
        void early(void) { printf("early "); }
        void late(void) { printf("late "); }
        void announce(void) { printf("included "); }
        int main(void) {
            long long both = divide(5, -17);
            printf("%d %d %d %d %d ", shared(), to_absent(), to_present(), to_other(), member());
            printf("%d %d %d %d %d\n", to_twice(4), in_thumb(5), second - pair, (int)both, (int)(both >> 32));
        }"#;
    let project = project(main, r#""a.obj" "b.lib""#);
    sampler("to_twice").write(&project, "a.obj");
    jump(with_inline(Coff::default(), "shared", 8), "member", "shared")
        .bytes(".drectve", "LNK_INFO", b"\xEF\xBB\xBF/INCLUDE:forced")
        .write(&project, "b.obj");
    (Coff::default().words(".data", DATA, &[0]).define("forced").words(".CRT$XCU", DATA, &[0]))
        .refer(0, ADDR32, "announce")
        .need(&["announce"])
        .write(&project, "c.obj");
    Coff::default().words(".data", DATA, &[0]).define("absent").write(&project, "d.obj");
    tool(&project, "llvm-ar rc b.lib b.obj c.obj d.obj");
    assert_eq!(output(&project), "early late included 7 5 6 7 7 8 10 1 -3 -2\n");
    assert_eq!(pefile(&project, "print(any(b'CRT' in it.Name for it in pe.sections))"), "False\n");
}

#[test]
fn both_kinds_of_import_library_work_and_the_runtime_wins_over_coredll() {
    let main = r#"
        unsigned Ticks(void), Divide(unsigned, unsigned), through(unsigned, unsigned);
        void Sleep(unsigned);
        int main(void) { Sleep(5000); printf("%u %u\n", Divide(1000, Ticks()), through(3, 12)); }"#;
    let project = project(main, r#""a.obj" "long.lib" "short.lib""#);
    jump_through(Coff::default(), "through", "__imp_Divide").write(&project, "a.obj");
    long_import_library(&project, "long.lib");
    short_import_library(&project, "short.lib", "COREDLL.dll", "Sleep @496 NONAME\nprintf\nBeep");
    assert_eq!(output(&project), "5 4\n");
    let script = "print(*(it.name or it.ordinal for it in pe.DIRECTORY_ENTRY_IMPORT[0].imports))";
    let imports = pefile(&project, script);
    assert!(["535", "496", "__rt_udiv"].iter().all(|it| imports.contains(it)), "{imports}");
    assert!(!imports.contains("printf") && !imports.contains("Beep"), "{imports}");
}

#[test]
fn the_compilers_routines_agree_with_c() {
    let main = r#"
        double __subd(double, double), __divd(double, double), __itod(int), __stod(float);
        float __subs(float, float);
        int __ltd(double, double), __dtoi(double);
        long long __rt_sdiv64by64(long long, long long), __rt_srsh(long long, int);
        void *make(unsigned) __asm__("??2@YAPAXI@Z"), drop(void *) __asm__("??3@YAXPAX@Z");
        int main(void) {
            drop(make(9));
            printf("%g %g ", __subd(1.5, __itod(4)), __divd(3, __stod(__subs(5, 3))));
            printf("%d %d %d ", __ltd(1, 2), __ltd(2, 2), __dtoi(-7.9));
            printf("%lld %lld\n", __rt_sdiv64by64(-30000000000, 3), __rt_srsh(-1LL * (1LL << 40), 36));
        }"#;
    let main = format!("#include <stdio.h>\n{main}");
    let project = Project::with_settings(&[("main.c", &main)], "", &[("wince", "")]);
    assert_eq!(output(&project), "-2.5 1.5 1 0 -7 -10000000000 -16\n");
}

#[test]
fn a_struct_result_is_warned_of_and_an_explicit_pointer_receives_it() {
    let main = r#"struct S { int n; };
        void get(struct S *result, int n) __asm__("?get@@YA?AUS@@H@Z");
        int main(void) { struct S s; get(&s, 42); printf("%d\n", s.n); }"#;
    let project = project(main, r#""a.obj""#);
    // str r1, [r0]
    let file = Coff::default().words(".text", CODE, &[0xE580_1000, BX_LR]);
    file.define("?get@@YA?AUS@@H@Z").write(&project, "a.obj");
    let ran = project.segue(&["run", "wince"]).succeeded();
    assert_eq!(ran.stdout, "42\n");
    assert!(ran.stderr.contains("main.c shares `?get@@YA?AUS@@H@Z`, which returns a struct"));
}

#[test]
fn code_that_cannot_return_to_thumb_is_warned_of() {
    const MOV_PC_LR: u32 = 0xE1A0_F00E;
    let main = [("main.c", "int f(void); int main(void) { return f() + 1; }")];
    for (cpu, last, is_sound) in [
        ("cpu thumb=#true", MOV_PC_LR, false),
        ("cpu thumb=#true", BX_LR, true),
        ("", MOV_PC_LR, true),
    ] {
        let project = Project::with_settings(&main, r#"objects "a.obj""#, &[("wince", cpu)]);
        let file = Coff::default().words(".text", CODE, &[MOV_R0 + 6, last]).define("f");
        file.write(&project, "a.obj");
        let ran = project.segue(&["run", "wince"]).exited(if is_sound { 7 } else { 125 });
        assert_eq!(ran.stderr.contains("`f` in a.obj jumps without `BX`"), !is_sound);
    }
}

#[test]
fn what_cannot_be_linked_is_refused_with_its_cause() {
    let project = project("int f(void); int main(void) { return f(); }", r#""a.obj""#);
    let file = Coff::default().words(".text", CODE, &[0]).define("f").refer(0, ADDR32NB, "f");
    file.write(&project, "a.obj");
    let good = project.read("a.obj");
    for (bytes, cause) in [
        (good.clone(), "cannot link `f` in a.obj: its relocation type 0x2 is not supported"),
        (good[..70].to_vec(), "cannot link a.obj: the COFF object is cut short"),
        ([&[0x4C, 1], &good[2..]].concat(), "it is COFF for x86"),
        (vec![0, 0, 0xFF, 0xFF, 1, 0], "compiled with /GL"),
    ] {
        std::fs::write(project.path("a.obj"), bytes).unwrap();
        let stderr = project.segue(&["build"]).exited(1).stderr;
        assert!(stderr.contains(cause), "{stderr}");
    }
}

#[test]
fn every_truncation_is_refused() {
    let project = Project::empty();
    sampler("_start").write(&project, "a.obj");
    long_import_library(&project, "long.lib");
    short_import_library(&project, "short.lib", "A.dll", "f @4 NONAME\ng\nv DATA");
    for name in ["a.obj", "long.lib", "short.lib"] {
        let bytes = project.read(name);
        let mut lengths = lengths_read(&bytes);
        // Eight bytes are an empty archive, and the last may be padding.
        lengths.retain(|&it| it != 8 && it != bytes.len() - 1);
        assert_eq!(lengths, [bytes.len()], "{name}");
    }
}

#[test]
fn live_functions_keep_their_pdata_and_an_import_pointer_is_the_slot() {
    let main = "int shared(void); extern void **where;
        int main(void) { return shared() + (*where != 0); }";
    let project = project(main, r#""a.obj" "b.obj" "data.lib""#);
    with_inline(with_inline(Coff::default(), "shared", 7), "unused", 9).write(&project, "a.obj");
    (with_inline(Coff::default(), "shared", 8).words(".data", DATA, &[0, 0xFEED_F00D]))
        .define("where")
        .refer(0, ADDR32, "__imp_count")
        .need(&["__imp_count"])
        .write(&project, "b.obj");
    short_import_library(&project, "data.lib", "A.dll", "count DATA");
    project.segue(&["build"]).succeeded();
    let script = format!(
        "[table] = [it for it in pe.sections if it.Name.startswith(b'.pdata')]
entries = list(struct.iter_unpack('<II', pe.get_data(table.VirtualAddress, table.Misc_VirtualSize)))
given = [pe.get_dword_at_rva(at - 0x10000) & 255 for at, shape in entries if shape == {SHAPE}]
slot = pe.DIRECTORY_ENTRY_IMPORT[0].imports[0]
print(entries == sorted(entries), given, slot.name, struct.pack('<II', slot.address, 0xFEEDF00D) in pe.__data__[:])"
    );
    assert_eq!(pefile(&project, &script), "True [7] b'count' True\n");
}

#[test]
fn an_objects_directives_export_from_a_dll_and_merge_its_sections() {
    let project = Project::empty();
    project.write(
        "segue.kdl",
        r#"project "app" version="1.0.0"
        unit "library" { sources "empty.c"; objects "a.obj"; }
        unit "program" { sources "main.c"; objects "b.obj"; }
        target "part" platform="wince" { units "library"; module "dll"; }
        target "wince" platform="wince" { units "program"; links "part"; }"#,
    );
    project.write("empty.c", "typedef int nothing;");
    project.write("main.c", "int call(void); int main(void) { return call(); }");
    (Coff::default().words(".text", CODE, &[MOV_R0 + 9, BX_LR]).define("?f@@YAHXZ"))
        .bytes(".drectve", "LNK_INFO", b"/EXPORT:?f@@YAHXZ,@5")
        .write(&project, "a.obj");
    (Coff::default().words("extra", CODE, &JUMP_THROUGH).define("call"))
        .refer(3, ADDR32, "__imp_?f@@YAHXZ")
        .need(&["__imp_?f@@YAHXZ"])
        .bytes(".drectve", "LNK_INFO", b"/merge:extra=.text")
        .write(&project, "b.obj");
    project.segue(&["run", "wince"]).exited(9);
    let script = "print([it.ordinal for dll in pe.DIRECTORY_ENTRY_IMPORT for it in dll.imports if it.ordinal], \
        any(b'extra' in it.Name for it in pe.sections))";
    assert_eq!(pefile(&project, script), "[5] False\n");
}
