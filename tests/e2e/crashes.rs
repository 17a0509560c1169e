//! Neither `kill -9` nor a full disk leaves half an output, or a store that misleads a build.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

use crate::incremental::{MAIN_REBUILT, work};
use crate::project::{Project, Ran, repository, run};
use crate::store::{OUTPUTS, files_under, outputs, returning, with_own_store};

const MANIFEST: &str = "out/manifest.json";

/// Builds one of `tests/programs/faults` as a library for `LD_PRELOAD`.
pub fn preloadable(project: &Project, name: &str) -> PathBuf {
    let library = project.path(format!("{name}.so"));
    let mut gcc = Command::new("gcc");
    gcc.args(["-Wall", "-Wextra", "-Werror", "-shared", "-fPIC", "-o"]).arg(&library);
    run(gcc.arg(repository().join(format!("tests/programs/faults/{name}.c")))).succeeded();
    library
}

/// A built project whose source has been edited since, which can be put back in that state.
struct Edited {
    project: Project,
    stored: BTreeSet<PathBuf>,
    old: [Vec<u8>; 2],
    old_manifest: Vec<u8>,
    /// What a build with another store makes of the edit.
    new: [Vec<u8>; 2],
}

impl Edited {
    fn new() -> Self {
        let (project, clean) = (with_own_store(returning(1)), returning(2));
        project.segue(&["build"]).succeeded();
        clean.append("main.c", "char more_than_a_block[4096] = {1};\n");
        clean.segue(&["build"]).succeeded();
        // The store notes its folders as whole once they are 2 s old. If that fell among the
        // faults, it would shift their count of writes.
        sleep(Duration::from_millis(2100));
        fs::remove_dir_all(project.path(".segue")).unwrap();
        project.segue(&["build"]).succeeded();
        project.write("main.c", clean.read("main.c"));
        let stored = files_under(&project.store);
        let old_manifest = project.read(MANIFEST);
        Self { stored, old_manifest, old: outputs(&project), new: outputs(&clean), project }
    }

    fn rewind(&self) {
        self.project.write(MANIFEST, &self.old_manifest);
        fs::remove_dir_all(self.project.path(".segue")).unwrap();
        for file in files_under(&self.project.store).difference(&self.stored) {
            fs::remove_file(file).unwrap();
        }
        for (name, bytes) in OUTPUTS.iter().zip(&self.old) {
            self.project.write(name, bytes);
        }
    }

    #[track_caller]
    fn assert_outputs_are_whole(&self, when: &str) {
        serde_json::from_slice::<serde_json::Value>(&self.project.read(MANIFEST)).expect(when);
        for (position, output) in outputs(&self.project).iter().enumerate() {
            assert!(*output == self.old[position] || *output == self.new[position], "{when}");
        }
    }

    #[track_caller]
    fn assert_recovers(&self, when: &str) -> Vec<String> {
        self.assert_outputs_are_whole(when);
        let ran = work(&self.project);
        assert!(outputs(&self.project) == self.new, "{when}");
        ran
    }

    /// Temporary files, in the store and among the outputs.
    fn litter(&self) -> Vec<PathBuf> {
        let scratch = self.project.store.join("v1/scratch").read_dir().unwrap();
        let hidden = ["out", ".segue"].iter().flat_map(|it| files_under(&self.project.path(it)));
        let hidden = hidden.filter(|it| it.file_name().unwrap().as_encoded_bytes()[0] == b'.');
        scratch.map(|it| it.unwrap().path()).chain(hidden).collect()
    }

    /// Meets a fault in the first write of a build, then in the second, and so on to the last.
    fn fault_each_write(&self, fault: &str, mut check: impl FnMut(Ran)) {
        let shim = preloadable(&self.project, "write");
        let mut repeated = Vec::new();
        for writes in 0..200 {
            self.rewind();
            let mut command = self.project.command(&["build", "-j1"]);
            command.env("LD_PRELOAD", &shim).env("FAULT", fault);
            let ran = run(command.env("FAULT_AFTER", writes.to_string()));
            if ran.status == Some(0) {
                assert!(outputs(&self.project) == self.new);
                repeated.dedup();
                let expected = [
                    "compile main.c image link pack",
                    "image link pack",
                    "image pack",
                    "image",
                    "",
                ];
                assert_eq!(repeated, expected, "only unfinished actions run again");
                return;
            }
            check(ran);
            repeated.push(self.assert_recovers(&format!("after {writes} writes")).join(" "));
            assert_eq!(self.litter(), [] as [PathBuf; 0], "after {writes} writes");
        }
        panic!("the build never ran out of writes");
    }
}

#[test]
fn a_kill_in_the_middle_of_any_write_misleads_nothing() {
    let edited = Edited::new();
    let mut litter = Vec::new();
    edited.fault_each_write("kill", |ran| {
        assert_eq!(ran.status, None, "{}", ran.stderr);
        litter.extend(edited.litter());
    });
    for folder in [&edited.project.store, &edited.project.path("out")] {
        assert!(litter.iter().any(|it| it.starts_with(folder)), "no kill hit {folder:?}");
    }
}

#[test]
fn kills_at_random_times_mislead_nothing() {
    let edited = Edited::new();
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[9; 32]);
    let start = Instant::now();
    edited.assert_recovers("with no kill");
    let duration = start.elapsed();

    let mut killed = 0;
    for round in 0..5 {
        edited.rewind();
        if round == 4 {
            // Now the kills also meet the runtime's compiles and the questions to the compiler.
            fs::remove_dir_all(edited.project.store.join("v1/records")).unwrap();
        }
        for _ in 0..4 {
            let delay = duration * (random.next_u32() % 1000) / 1000;
            let mut command = edited.project.command(&["build"]);
            let mut build = command.stderr(Stdio::null()).spawn().unwrap();
            sleep(delay);
            build.kill().unwrap();
            killed += usize::from(build.wait().unwrap().code().is_none());
            edited.assert_outputs_are_whole(&format!("in round {round}, after {delay:?}"));
        }
        edited.assert_recovers(&format!("in round {round}"));
    }
    assert!(killed > 0);
    assert_eq!(edited.project.segue(&["build", "--json"]).json()["ran"], serde_json::json!([]));
    assert_eq!(edited.litter(), [] as [PathBuf; 0]);
}

#[test]
fn a_disk_that_fills_at_any_write_is_named_and_misleads_nothing() {
    let edited = Edited::new();
    let mut said = String::new();
    edited.fault_each_write("full", |ran| {
        said += &ran.exited(1).said(&["cannot write", "No space left", "make room"]).stderr;
        assert_eq!(edited.litter(), [] as [PathBuf; 0]);
    });
    assert!(!said.contains("built 1 target"));
    for place in ["/blobs/", "/records/", "SEGUE_CACHE_DIR", MANIFEST].iter().chain(&OUTPUTS) {
        assert!(said.contains(place), "no write of {place} failed");
    }
}

/// Compilers do not inherit `LD_PRELOAD`, so here the kernel limits the size of their files.
#[test]
fn a_compiler_that_cannot_finish_its_files_misleads_nothing() {
    let edited = Edited::new();
    let mut command = Command::new("sh");
    let script = "trap '' XFSZ; ulimit -f 1; exec \"$0\" build";
    command.args(["-c", script, env!("CARGO_BIN_EXE_segue")]).current_dir(edited.project.path(""));
    command.env("SEGUE_CACHE_DIR", &edited.project.store).env_remove("SOURCE_DATE_EPOCH");
    run(&mut command).exited(1).said(&["main.c"]);
    assert!(outputs(&edited.project) == edited.old);
    assert_eq!(edited.assert_recovers("after a short object"), MAIN_REBUILT);
}
