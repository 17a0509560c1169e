//! segue: builds C and C++ programs for Classic Mac 68k, Palm OS, OS/2 and Windows CE.

mod action;
mod allocator;
mod cli;
mod commands;
mod compile_commands;
mod database;
mod date;
mod explain;
mod files;
mod help;
mod interrupt;
mod journal;
mod launcher;
mod location;
mod lock;
mod manifest;
mod objects;
mod package_manager;
mod packages;
mod patterns;
mod plan;
mod plugin;
mod queries;
mod rehearsal;
mod render;
mod report;
mod scheduler;
mod session;
mod snapshot;
mod spelling;
mod steps;
mod store;
mod tools;
mod trace;
mod watch;

use std::process::ExitCode;

use clap::FromArgMatches;

fn main() -> ExitCode {
    allocator::heed_limits();
    let arguments = cli::Arguments::from_arg_matches(&help::command().get_matches())
        .unwrap_or_else(|it| it.exit());
    ExitCode::from(commands::execute(&arguments))
}
