use std::sync::Arc;

use serde::Serialize;

use crate::{
    Icon, Revision,
    schema::doc_text,
    shared::Shared,
    sync::{Gauge, Latch},
    table::{Erased, Identity},
    tasks::Tasks,
    trace::Tracing,
    wire::write_json,
    wrap::Wrapper,
};

/// A server being served: all that the dispatcher needs, on any transport.
pub(crate) struct Engine {
    pub server: Box<Erased>,
    pub shared: Arc<Shared>,
    pub about: About,
    /// Whether some template has a `list` method.
    pub lists_instances: bool,
    pub wrappers: Vec<Wrapper>,
    pub tracing: Tracing,
    #[cfg(feature = "http")]
    pub http: crate::http::Settings,
    /// Requests in flight, over all clients.
    pub running: Arc<Gauge>,
    /// Work that no request waits for, but that a stopping server does.
    pub detached: Arc<Gauge>,
    pub stopping: Latch,
    pub tasks: Tasks,
    #[cfg(feature = "ask")]
    pub state_keys: crate::ask::Keys,
}

/// What a server says about itself.
pub(crate) struct About {
    info: ServerInfo,
    pub instructions: Option<String>,
    /// The `_meta` of a stateless result. It is on every one, so it has only name and version.
    pub signature: Vec<u8>,
}

#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ServerInfo {
    pub name: &'static str,
    pub version: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    title: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    website_url: Option<&'static str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    icons: Vec<Icon>,
}

impl About {
    pub fn new(identity: &Identity) -> Self {
        let info = ServerInfo {
            name: identity.name,
            version: identity.version,
            title: identity.title,
            website_url: identity.website,
            icons: identity.icons.map_or_else(Vec::new, |icons| icons()),
        };
        let instructions = Some(doc_text(identity.instructions)).filter(|text| !text.is_empty());
        let signature = info.clone().lowered(Revision::V2024_11_05).to_meta();
        Self { info, instructions, signature }
    }

    pub fn info(&self, revision: Revision) -> ServerInfo {
        self.info.clone().lowered(revision)
    }
}

impl ServerInfo {
    fn lowered(mut self, revision: Revision) -> Self {
        if !revision.has_titles() {
            self.title = None;
        }
        if !revision.has_icons() {
            self.website_url = None;
            self.icons.clear();
        }
        self
    }

    pub fn to_meta(&self) -> Vec<u8> {
        let mut meta = br#"{"io.modelcontextprotocol/serverInfo":"#.to_vec();
        write_json(&mut meta, self);
        meta.push(b'}');
        meta
    }
}
