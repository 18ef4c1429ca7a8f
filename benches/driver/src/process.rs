//! A running server, and what Linux has counted for it.

use anyhow::{Context, Result};
use std::fs;
use std::process::{Child, Command};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

/// The unit of the times in `/proc`.
const TICK: Duration = Duration::from_millis(10);

/// Ends the child when dropped, or at its time limit, which frees a driver blocked on a stuck one.
pub struct Process {
    pub id: u32,
    stop: Sender<()>,
    watchdog: Option<JoinHandle<()>>,
}

impl Process {
    /// `take` can remove the child's pipes.
    pub fn spawn<T>(
        command: &mut Command,
        limit: Duration,
        take: fn(&mut Child) -> T,
    ) -> Result<(Self, T)> {
        let mut child = command.spawn().context("starting the server")?;
        let (id, taken) = (child.id(), take(&mut child));
        let (stop, stopped) = mpsc::channel();
        let watchdog = thread::spawn(move || {
            if stopped.recv_timeout(limit) == Err(RecvTimeoutError::Timeout) {
                eprintln!("the server has not finished after {limit:?}; ending it");
            }
            // Either fails only if the child is already gone.
            let _ = child.kill();
            let _ = child.wait();
        });
        Ok((Self { id, stop, watchdog: Some(watchdog) }, taken))
    }

    pub fn peak_resident_bytes(&self) -> Result<u64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.id))?;
        let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
        let kibibytes: u64 = line.context("no VmHWM")?.trim_end_matches("kB").trim().parse()?;
        Ok(kibibytes * 1024)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.stop.send(());
        let _ = self.watchdog.take().map(JoinHandle::join);
    }
}

/// User and system time, over all threads that the process has had.
pub fn cpu_time(id: u32) -> Result<Duration> {
    let stat = fs::read_to_string(format!("/proc/{id}/stat"))?;
    let (_, fields) = stat.rsplit_once(')').context("no command in stat")?;
    let utime_and_stime = fields.split_whitespace().skip(11).take(2);
    Ok(TICK * utime_and_stime.map(str::parse::<u32>).sum::<Result<u32, _>>()?)
}
