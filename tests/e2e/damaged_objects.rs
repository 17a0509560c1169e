//! An object that is cut short is refused. mutations.rs covers other damage.

use std::process::Command;

use segue_formats::objects;
use segue_model::Platform;

use crate::project::{Project, run};

const SOURCE: &str = r#"
    struct Left { virtual int left() { return 1; } };
    struct Right { virtual int right() { return 2; } };
    struct Both : Left, Right { int right() override { return 3; } } both;
    extern int absent() __attribute__((weak));
    int zeros[40];
    const char *words[] = {"one", "two"};
    __attribute__((constructor)) static void early() { zeros[3] = 1; }
    __attribute__((noinline)) int call(Right *it) { return it->right() + (absent ? absent() : 0); }
    extern "C" int _start(int n) { return call(&both) + zeros[n] + words[n][0] + "three"[n]; }
"#;

/// The lengths at which the start of a file is accepted. Every refusal gives a cause.
pub fn lengths_read(bytes: &[u8]) -> Vec<usize> {
    let is_read = |&length: &usize| {
        let outcome = objects::read(&bytes[..length]);
        outcome.inspect_err(|it| assert!(!it.0.is_empty(), "cut at {length}")).is_ok()
    };
    (0..=bytes.len()).filter(is_read).collect()
}

/// For each platform, an ELF object that makes a program by itself.
pub fn samples() -> [(Platform, Vec<u8>); 4] {
    let project = Project::empty();
    project.write("a.cpp", SOURCE);
    [
        (Platform::Mac68k, "m68k-linux-gnu-g++ -m68000 -mpcrel"),
        (Platform::Palm, "m68k-linux-gnu-g++ -m68000 -msep-data"),
        (Platform::Os2, "clang --target=i386-unknown-linux-gnu -fno-pic"),
        (Platform::Wince, "clang --target=armv4t-none-eabi -mthumb"),
    ]
    .map(|(platform, compiler)| {
        let words: Vec<&str> = compiler.split(' ').collect();
        let flags = ["-Os", "-ffunction-sections", "-fno-rtti", "-fno-exceptions", "-c", "a.cpp"];
        run(Command::new(words[0]).args(&words[1..]).args(flags).current_dir(project.path("")))
            .succeeded();
        (platform, project.read("a.o"))
    })
}

#[test]
fn every_truncation_is_refused() {
    for (platform, bytes) in samples() {
        assert_eq!(lengths_read(&bytes), [bytes.len()], "on {platform}");
    }
}
