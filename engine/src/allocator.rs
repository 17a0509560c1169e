//! mimalloc, whose huge pages spare a large link a third of its time.

use mimalloc::{MiMalloc, option_set_enabled, sys};
use rustix::process::{Resource, getrlimit};

#[global_allocator]
static ALLOCATOR: MiMalloc = MiMalloc;

/// `ulimit -d` would count all the addresses that it sets aside. Call this before any allocation.
pub fn heed_limits() {
    if getrlimit(Resource::Data).current.is_some() {
        option_set_enabled(sys::mi_option_arena_eager_commit, false);
    }
}
