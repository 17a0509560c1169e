//! Child processes that end when segue wants them to, and when segue itself ends.
//!
//! A compiler's driver starts programs of its own, so children run in a process group, which one
//! signal ends. The group is led by a shell that waits on a pipe from segue. However segue dies,
//! the pipe closes, and the shell kills the group.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Output, Stdio};
use std::sync::Mutex;

use rustix::process::{Pid, Signal, kill_process_group};
use segue_model::cancellation;

const LEADER: &str = "trap '' HUP INT TERM; read -r line; kill -s KILL 0";

/// The groups of a build's tools. One is started on first use.
static TOOLS: Mutex<Vec<Group>> = Mutex::new(Vec::new());

/// Dropping it kills every process in it.
pub struct Group {
    leader: Child,
}

impl Group {
    pub fn start() -> io::Result<Self> {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", LEADER]).env_clear().current_dir("/").process_group(0);
        shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        Ok(Self { leader: shell.spawn()? })
    }

    pub fn spawn(&self, command: &mut Command) -> io::Result<Child> {
        command.process_group(self.leader.id() as i32).spawn()
    }

    pub fn ask_to_end(&self) {
        let _ = kill_process_group(Pid::from_child(&self.leader), Signal::TERM);
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        let _ = kill_process_group(Pid::from_child(&self.leader), Signal::KILL);
        let _ = self.leader.wait();
    }
}

/// As [`Command::output`], for a tool that [`kill_all`] can end.
pub fn output(command: &mut Command) -> io::Result<Output> {
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut tools = TOOLS.lock().unwrap();
    if cancellation::is_requested() {
        return Err(io::Error::other("the build was cancelled"));
    }
    if tools.is_empty() {
        tools.push(Group::start()?);
    }
    let child = tools[0].spawn(command)?;
    drop(tools);
    child.wait_with_output()
}

/// Makes a group one that [`kill_all`] ends.
pub(crate) fn adopt(group: Group) {
    let mut tools = TOOLS.lock().unwrap();
    tools.extend(Some(group).filter(|_| !cancellation::is_requested()));
}

/// Kills the running tools and their children. Request cancellation first, so that no more start.
pub fn kill_all() {
    TOOLS.lock().unwrap().clear();
}
