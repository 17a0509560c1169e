//! Copies of clang that are started before it is known what they will compile.
//!
//! clang takes longer to load its libraries than to compile a small file. It reads a response file
//! only after that, so one that is given a pipe waits there for its arguments. gcc starts quickly.

use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::sync::Mutex;

use camino::Utf8Path;

use crate::children::{self, Group};
use crate::compiler;

/// For its heap, which then has room for a small file's compile before that begins.
const HUGE_PAGES: &str = "glibc.malloc.hugetlb=1:glibc.malloc.top_pad=16777216";

static WAITING: Mutex<Option<Waiting>> = Mutex::new(None);

struct Waiting {
    setting: Setting,
    children: Vec<Child>,
    /// Until the first is used. From then on they end with the build's other tools.
    group: Option<Group>,
}

/// A compiler and a folder, told apart from later ones at the same paths.
#[derive(PartialEq)]
struct Setting {
    paths: [PathBuf; 2],
    inodes: [(u64, u64); 2],
    compiler_changed: (i64, i64),
}

impl Setting {
    fn of(program: &Path, folder: &Path) -> Option<Self> {
        let found = [program.metadata().ok()?, folder.metadata().ok()?];
        Some(Self {
            paths: [program.into(), folder.into()],
            compiler_changed: (found[0].ctime(), found[0].ctime_nsec()),
            inodes: found.map(|it| (it.dev(), it.ino())),
        })
    }
}

impl Drop for Waiting {
    fn drop(&mut self) {
        for child in &mut self.children {
            let _ = child.kill().and_then(|()| child.wait());
        }
    }
}

/// Has `count` copies ready to run in `folder`, unless `program` is not clang itself. Their
/// temporary files go in `scratch`.
pub fn start(program: &Utf8Path, folder: &Utf8Path, scratch: &Utf8Path, count: usize) {
    let Some(setting) = Setting::of(program.as_ref(), folder.as_ref()) else { return };
    let mut waiting = WAITING.lock().unwrap();
    if waiting.as_ref().is_some_and(|it| it.setting == setting && it.group.is_some()) {
        return;
    }
    *waiting = None;
    let Some(Ok(group)) = is_clang(program).then(Group::start) else { return };
    let mut command = compiler::command(program);
    command.arg("@/dev/stdin").current_dir(folder);
    command.env("TMPDIR", scratch).env("GLIBC_TUNABLES", HUGE_PAGES);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let children = (0..count).map_while(|_| group.spawn(&mut command).ok()).collect();
    *waiting = Some(Waiting { setting, children, group: Some(group) });
}

/// A script or a cache in clang's place would look for its arguments on the command line.
fn is_clang(program: &Utf8Path) -> bool {
    let Ok(real) = program.canonicalize_utf8() else { return false };
    let version = real.file_name().and_then(|it| it.strip_prefix("clang"));
    let mut magic = [0; 4];
    version.is_some_and(|it| it.bytes().all(|it| b"-.0123456789".contains(&it)))
        && File::open(real).is_ok_and(|mut it| it.read_exact(&mut magic).is_ok())
        && magic == *b"\x7FELF"
}

/// As [`children::output`], if a copy is waiting that can stand for this command.
pub(crate) fn output(command: &Command) -> Option<Output> {
    let mut guard = WAITING.lock().unwrap();
    let waiting = guard.as_mut().filter(|it| !it.children.is_empty())?;
    let setting = Setting::of(command.get_program().as_ref(), command.get_current_dir()?)?;
    let arguments = (setting == waiting.setting).then(|| response_file(command))??;
    if let Some(group) = waiting.group.take() {
        children::adopt(group);
    }
    let mut child = waiting.children.pop()?;
    drop(guard);
    let sent = child.stdin.take()?.write_all(arguments.as_bytes());
    // If it was killed while it waited, the command is run in the usual way.
    child.wait_with_output().ok().filter(|it| sent.is_ok() && it.status.code().is_some())
}

/// `None` if an argument is empty, since clang would drop it.
fn response_file(command: &Command) -> Option<String> {
    let quoted = |word: &str| format!("\"{}\"\n", word.replace('\\', "\\\\").replace('"', "\\\""));
    command.get_args().map(|it| it.to_str().filter(|it| !it.is_empty()).map(quoted)).collect()
}
