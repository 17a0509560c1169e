//! mimalloc, whose huge pages spare a large link a third of its time.

use std::env;
use std::os::unix::process::CommandExt;
use std::process::Command;

use mimalloc::MiMalloc;
use rustix::process::{Resource, getrlimit};

#[global_allocator]
static ALLOCATOR: MiMalloc = MiMalloc;

const EAGER_COMMIT: &str = "MIMALLOC_ARENA_EAGER_COMMIT";

/// `ulimit -d` counts the 128 MiB or more that mimalloc sets aside, unless that option is off. It
/// is read before `main`, so under such a limit the program starts again.
pub fn heed_limits() {
    if getrlimit(Resource::Data).current.is_some()
        && env::var_os(EAGER_COMMIT).is_none()
        && let Ok(program) = env::current_exe()
    {
        let _ = Command::new(program).args(env::args_os().skip(1)).env(EAGER_COMMIT, "0").exec();
    }
}
