//! What is measured, and the target for each figure.

use crate::script::{Revision, Script};
use crate::server::Transport;
use Metric::{Cpu, Crates, Memory, Rate, Seconds};
use Target::{Limit, Ratio, Untargeted};

pub struct Row {
    pub name: &'static str,
    pub title: &'static str,
    pub work: Work,
    pub figures: &'static [(Metric, Target)],
}

#[derive(Clone, Copy)]
pub enum Work {
    Serve(Load),
    Build { kind: Build, tools: usize },
}

#[derive(Clone, Copy)]
pub struct Load {
    pub transport: Transport,
    pub revision: Revision,
    pub script: Script,
    /// Over HTTP, each has a connection to itself.
    pub in_flight: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Build {
    /// The server and all its dependencies.
    Cold,
    /// The server's own crate, with nothing cached for it.
    OwnCrate,
    /// The server's own crate, after a change to the body of one tool.
    AfterEdit,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Metric {
    Rate,
    Cpu,
    Memory,
    Seconds,
    Crates,
    DriverLoad,
}

#[derive(Clone, Copy)]
pub enum Target {
    /// This multiple of the best peer's figure, or better.
    Ratio(f64),
    /// This figure, or better.
    Limit(f64),
    Untargeted,
}

const CALLS: Load = Load {
    transport: Transport::Stdio,
    revision: Revision::Stateless,
    script: Script::AsyncCalls,
    in_flight: 64,
};
const HTTP_CALLS: Load = Load { transport: Transport::Http, in_flight: 32, ..CALLS };

pub const ROWS: &[Row] = &[
    Row {
        name: "stdio-call",
        title: "stdio `tools/call`, 64 in flight, 2026-07-28",
        work: Work::Serve(CALLS),
        figures: &[(Rate, Ratio(6.0)), (Cpu, Untargeted)],
    },
    Row {
        name: "stdio-2025",
        title: "stdio `tools/call`, 64 in flight, 2025-11-25",
        work: Work::Serve(Load { revision: Revision::Handshake, ..CALLS }),
        figures: &[(Rate, Ratio(4.0)), (Cpu, Untargeted)],
    },
    Row {
        name: "stdio-plain",
        title: "stdio `tools/call`, 64 in flight, a plain `fn`",
        work: Work::Serve(Load { script: Script::PlainCall, ..CALLS }),
        figures: &[(Rate, Ratio(4.0)), (Cpu, Untargeted)],
    },
    Row {
        name: "stdio-serial",
        title: "stdio `tools/call`, one at a time",
        work: Work::Serve(Load { in_flight: 1, ..CALLS }),
        figures: &[(Rate, Ratio(1.5)), (Cpu, Ratio(0.5))],
    },
    Row {
        name: "stdio-list",
        title: "stdio `tools/list`, 64 in flight",
        work: Work::Serve(Load { script: Script::List, ..CALLS }),
        figures: &[(Rate, Ratio(2.5)), (Cpu, Untargeted)],
    },
    Row {
        name: "stdio-echo",
        title: "stdio echo of 1 MB, one at a time",
        work: Work::Serve(Load { script: Script::Echo, in_flight: 1, ..CALLS }),
        figures: &[(Rate, Ratio(1.2)), (Cpu, Untargeted)],
    },
    Row {
        name: "http-call",
        title: "HTTP `tools/call`, 32 connections",
        work: Work::Serve(HTTP_CALLS),
        figures: &[(Rate, Ratio(1.8)), (Cpu, Ratio(0.5))],
    },
    Row {
        name: "http-plain",
        title: "HTTP `tools/call`, 32 connections, a plain `fn`",
        work: Work::Serve(Load { script: Script::PlainCall, ..HTTP_CALLS }),
        figures: &[(Rate, Untargeted), (Cpu, Untargeted)],
    },
    Row {
        name: "http-list",
        title: "HTTP `tools/list`, 32 connections",
        work: Work::Serve(Load { script: Script::List, ..HTTP_CALLS }),
        figures: &[(Rate, Ratio(2.5)), (Cpu, Untargeted)],
    },
    Row {
        name: "memory",
        title: "peak memory, stdio, 64 calls in flight",
        work: Work::Serve(CALLS),
        figures: &[(Memory, Ratio(0.6))],
    },
    Row {
        name: "build-cold",
        title: "cold debug build, stdio, 5 tools",
        work: Work::Build { kind: Build::Cold, tools: 5 },
        figures: &[(Seconds, Ratio(0.5)), (Crates, Limit(35.0))],
    },
    Row {
        name: "build-edit",
        title: "debug rebuild after editing one of 200 tools",
        work: Work::Build { kind: Build::AfterEdit, tools: 200 },
        figures: &[(Seconds, Ratio(0.4))],
    },
    scale("scale-crate-10", "debug build of the server's crate, 10 tools", Build::OwnCrate, 10),
    scale("scale-crate-100", "debug build of the server's crate, 100 tools", Build::OwnCrate, 100),
    scale(
        "scale-crate-1000",
        "debug build of the server's crate, 1,000 tools",
        Build::OwnCrate,
        1000,
    ),
    scale("scale-edit-10", "debug rebuild after editing one of 10 tools", Build::AfterEdit, 10),
    scale("scale-edit-100", "debug rebuild after editing one of 100 tools", Build::AfterEdit, 100),
    scale(
        "scale-edit-1000",
        "debug rebuild after editing one of 1,000 tools",
        Build::AfterEdit,
        1000,
    ),
];

const fn scale(name: &'static str, title: &'static str, kind: Build, tools: usize) -> Row {
    Row { name, title, work: Work::Build { kind, tools }, figures: &[(Seconds, Untargeted)] }
}
