//! Checks any MCP server's declared capabilities against what it does, from outside.
//!
//! A `transport` carries a `session`; `observe` probes the server through it; `judge` compares
//! what was seen with the `declaration`; `report` prints the outcome.

mod audit;
mod cli;
mod config;
mod declaration;
mod judge;
mod observe;
mod report;
mod secrets;
mod session;
mod target;
mod transport;
mod wire;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;
use futures_util::{StreamExt, stream};

use cli::{Cli, Format};
use report::{Report, Verdict};
use target::Server;

const WRONG_CALL: u8 = 2;

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let cli = Cli::parse();
    let servers = match cli.servers() {
        Ok(servers) => servers,
        Err(problem) => return fail(&problem),
    };
    // Dropping the audits ends the processes they started.
    let report = tokio::select! {
        biased;
        status = interrupted() => return ExitCode::from(status),
        report = audit_all(servers, &cli) => report,
    };
    match print(&report, &cli) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            fail(&format!("cannot write the report: {error}"))
        }
        _ => ExitCode::from(match report.verdict {
            Verdict::Pass => 0,
            Verdict::Drift => 1,
            Verdict::Skipped => 3,
        }),
    }
}

fn fail(problem: &str) -> ExitCode {
    let _ = writeln!(io::stderr(), "error: {}", secrets::inert(problem));
    ExitCode::from(WRONG_CALL)
}

async fn audit_all(servers: Vec<Server>, cli: &Cli) -> Report {
    let total = servers.len();
    let mut running = stream::iter(servers.into_iter().enumerate())
        .map(|(index, server)| async move { (index, audit::audit(server, &cli.options).await) })
        .buffer_unordered(cli.jobs.get());
    let progress = |line: String| {
        if cli.config.is_some() {
            let _ = writeln!(io::stderr(), "{line}");
        }
    };
    progress(format!("Auditing {}", report::counted(total, "server")));
    let mut done = Vec::with_capacity(total);
    while let Some((index, server)) = running.next().await {
        let position = done.len() + 1;
        progress(format!("[{position}/{total}] {}: {}", server.name, server.verdict));
        done.push((index, server));
    }
    done.sort_by_key(|(index, _)| *index);
    Report::new(done.into_iter().map(|(_, server)| server).collect())
}

fn print(report: &Report, cli: &Cli) -> io::Result<()> {
    let mut out = io::BufWriter::new(io::stdout().lock());
    match cli.format {
        Format::Json => writeln!(out, "{}", serde_json::to_string_pretty(report)?)?,
        Format::Text => report::write_text(&mut out, report, cli.config.is_some())?,
    }
    out.flush()
}

/// Waits for a request to stop, and gives the exit status that shells use for it.
#[cfg(unix)]
async fn interrupted() -> u8 {
    use tokio::signal::unix::{SignalKind, signal};
    async fn received(kind: SignalKind) {
        match signal(kind) {
            Ok(mut signals) => drop(signals.recv().await),
            Err(_) => std::future::pending().await,
        }
    }
    tokio::select! {
        () = received(SignalKind::hangup()) => 129,
        () = received(SignalKind::interrupt()) => 130,
        () = received(SignalKind::terminate()) => 143,
    }
}

#[cfg(not(unix))]
async fn interrupted() -> u8 {
    if tokio::signal::ctrl_c().await.is_err() {
        std::future::pending::<()>().await;
    }
    130
}
