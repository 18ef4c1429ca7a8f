//! A server's process, which is ended together with everything it started.

use std::io;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use tokio::process::{Child, Command};
use tokio::time::timeout;

use crate::target::Launch;

/// How long a process is given to exit, at each step.
const GRACE: Duration = Duration::from_secs(1);

pub struct Process {
    pub child: Child,
    /// Taken once the family is killed, since the system may then reuse the number.
    family: Option<u32>,
}

impl Process {
    pub fn spawn(launch: &Launch) -> io::Result<Self> {
        let program = launch.program.clone();
        // Windows finds `npx.cmd` and its like only through PATHEXT.
        #[cfg(windows)]
        let program = which::which(&program).unwrap_or(program);
        let mut command = Command::new(program);
        command.args(&launch.args).envs(launch.env.iter().cloned()).kill_on_drop(true);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        if let Some(directory) = &launch.directory {
            command.current_dir(directory);
        }
        #[cfg(unix)]
        command.process_group(0);
        let child = command.spawn()?;
        Ok(Self { family: child.id(), child })
    }

    pub async fn exit_status(&mut self) -> Option<ExitStatus> {
        timeout(GRACE, self.child.wait()).await.ok()?.ok()
    }

    /// Call with the process's input closed, which is the polite request to exit.
    pub async fn end(&mut self) {
        if self.exit_status().await.is_none() {
            self.stop_family(Stop::Ask);
            self.exit_status().await;
        }
        self.stop_family(Stop::Force);
        self.family = None;
        self.exit_status().await;
    }

    #[cfg(unix)]
    fn stop_family(&self, stop: Stop) {
        use rustix::process::{Pid, Signal, kill_process_group};
        let signal = match stop {
            Stop::Ask => Signal::TERM,
            Stop::Force => Signal::KILL,
        };
        if let Some(group) = self.family.and_then(|id| Pid::from_raw(id.try_into().ok()?)) {
            let _ = kill_process_group(group, signal);
        }
    }

    #[cfg(not(unix))]
    fn stop_family(&self, _: Stop) {
        if let Some(id) = self.family.and(self.child.id()) {
            let args = ["/T", "/F", "/PID", &id.to_string()];
            let _ = std::process::Command::new("taskkill").args(args).output();
        }
    }
}

enum Stop {
    Ask,
    Force,
}

impl Drop for Process {
    fn drop(&mut self) {
        self.stop_family(Stop::Force);
    }
}
