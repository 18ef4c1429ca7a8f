//! The command line.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use clap::{ArgGroup, Args, Parser, ValueEnum};

use crate::config;
use crate::secrets::Secrets;
use crate::target::{Endpoint, Launch, Server, Target};
use crate::wire::Revision;

/// Checks an MCP server's declared capabilities against what it does. No real tool is called.
#[derive(Parser)]
#[command(
    version,
    arg_required_else_help = true,
    group(ArgGroup::new("server").required(true).args(["url", "config", "command"])),
    override_usage = "mcp-caps-audit [OPTIONS] -- <COMMAND>...\n       \
                      mcp-caps-audit [OPTIONS] <URL>\n       \
                      mcp-caps-audit [OPTIONS] --config <FILE>",
    after_help = "Exit status: 0 pass, 1 drift, 2 wrong call, 3 no MCP server found."
)]
pub struct Cli {
    /// The endpoint of an HTTP server
    // Surplus words are refused here: clap would echo them, and they may be half a header.
    url: Vec<String>,

    /// The command that starts a stdio server
    #[arg(last = true)]
    command: Vec<OsString>,

    /// Audit every server in a Claude Desktop, Claude Code, Cursor or VS Code file
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,

    /// A header to send to the URL; may be repeated
    #[arg(long, short = 'H', value_name = "NAME: VALUE", conflicts_with_all = ["config", "command"])]
    header: Vec<String>,

    #[command(flatten)]
    pub options: Options,

    /// The form of the report
    #[arg(long, value_enum, default_value_t = Format::Text)]
    pub format: Format,

    /// How many servers of a --config file to audit at once
    #[arg(long, short, value_name = "N", default_value = "8")]
    pub jobs: NonZeroUsize,
}

#[derive(Args)]
pub struct Options {
    /// Ask for this revision only [default: both 2025-11-25 and 2026-07-28]
    #[arg(long, value_enum)]
    pub revision: Option<Revision>,

    /// Accept a declared capability with no entries, for servers that fill later
    #[arg(long)]
    pub allow_empty: bool,

    /// How long to wait for each answer, start-up included
    #[arg(long, value_name = "SECONDS", default_value = "30", value_parser = seconds)]
    pub timeout: Duration,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    Text,
    Json,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    match text.parse::<f64>() {
        Ok(seconds) if seconds > 0.0 && seconds <= 3600.0 => Ok(Duration::from_secs_f64(seconds)),
        _ => Err("expected a number of seconds, above 0 and at most 3600"),
    }
}

impl Cli {
    pub fn servers(&self) -> Result<Vec<Server>, String> {
        if let Some(path) = &self.config {
            return config::read(path);
        }
        let target = match (self.command.split_first(), self.url.as_slice()) {
            (Some((program, args)), _) => Target::Process(Launch {
                program: program.into(),
                args: args.to_vec(),
                env: Vec::new(),
                directory: None,
            }),
            (None, [url]) if url.contains("://") => {
                Target::Http(Endpoint::new(url, self.headers()?)?)
            }
            _ => {
                return Err(
                    "expected one URL that starts with http:// or https://. A command goes \
                            after `--`, as in `mcp-caps-audit -- python server.py`, and a header \
                            goes in quotes"
                        .into(),
                );
            }
        };
        Ok(vec![Server::new(target.label(), target, Secrets::default())])
    }

    fn headers(&self) -> Result<Vec<(String, String)>, String> {
        let split = |header: &String| {
            let (name, value) = header.split_once(':')?;
            Some((name.to_owned(), value.to_owned()))
        };
        let headers: Option<_> = self.header.iter().map(split).collect();
        headers.ok_or_else(|| "--header takes the form \"Name: value\"".into())
    }
}
