//! The servers under comparison.

use std::fmt;

#[derive(Clone, Copy, PartialEq)]
pub enum Server {
    McpCaps,
    Rmcp,
    TowerMcp,
    Turbomcp,
    Floor,
}

impl Server {
    pub const PEERS: [Self; 3] = [Self::Rmcp, Self::TowerMcp, Self::Turbomcp];
    pub const ALL: [Self; 5] =
        [Self::McpCaps, Self::Rmcp, Self::TowerMcp, Self::Turbomcp, Self::Floor];

    /// Also its folder under `servers/`.
    pub fn name(self) -> &'static str {
        match self {
            Self::McpCaps => "mcp-caps",
            Self::Rmcp => "rmcp",
            Self::TowerMcp => "tower-mcp",
            Self::Turbomcp => "turbomcp",
            Self::Floor => "floor",
        }
    }

    /// mcp-caps is measured on its defaults, and the floor serves stdio without tokio.
    pub fn takes_runtime(self, transport: Transport) -> bool {
        match self {
            Self::McpCaps => false,
            Self::Floor => transport == Transport::Http,
            _ => true,
        }
    }

    pub fn endpoint(self) -> &'static str {
        match self {
            Self::TowerMcp => "/",
            _ => "/mcp",
        }
    }
}

impl fmt::Display for Server {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Transport {
    Stdio,
    Http,
}

/// The kind of tokio runtime that a server is told to start.
#[derive(Clone, Copy, PartialEq)]
pub enum Runtime {
    Multi,
    Single,
}

impl Runtime {
    pub const ALL: [Self; 2] = [Self::Multi, Self::Single];

    pub fn name(self) -> &'static str {
        match self {
            Self::Multi => "multi",
            Self::Single => "single",
        }
    }
}

/// One way of running a server.
#[derive(Clone, Copy)]
pub struct Entrant {
    pub server: Server,
    /// `None` leaves the choice to the server.
    pub runtime: Option<Runtime>,
}

impl fmt::Display for Entrant {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.runtime {
            Some(runtime) => write!(f, "{} ({}-threaded)", self.server, runtime.name()),
            None => self.server.fmt(f),
        }
    }
}
