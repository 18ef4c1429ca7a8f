//! The tasks extension: tool calls that clients poll for their result.
//!
//! `#[tool(task)]` is all that a server needs. These types are for keeping tasks somewhere other
//! than in memory.

mod record;
mod requests;
mod runner;
mod running;
mod store;

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

pub use record::StoredTask;
pub(crate) use requests::TaskRequest;
pub(crate) use runner::{Body, start};
pub(crate) use running::{RunningTask, Signal};
use serde_json::json;
use store::MemoryStore;
pub use store::{StoreFuture, TaskStore};

use crate::{
    ClientCapabilities, Error, Limits, Revision,
    capabilities::TASKS_EXTENSION,
    client::Client,
    request::Request,
    sync::{Gauge, Locked},
    table::TaskSupport,
    wire::Envelope,
};

/// One server's tasks.
pub(crate) struct Tasks {
    store: Box<dyn TaskStore>,
    /// Names this process in the tasks that it runs.
    runner: String,
    /// Those whose end the store does not have yet.
    running: Mutex<HashMap<String, Arc<RunningTask>>>,
    handlers: Arc<Gauge>,
}

impl Tasks {
    pub fn new(store: Option<Box<dyn TaskStore>>, limits: &Limits) -> Self {
        Self {
            store: store.unwrap_or_else(|| Box::new(MemoryStore::new(limits))),
            runner: crate::random::token(),
            running: Mutex::default(),
            handlers: Arc::default(),
        }
    }

    pub fn running(&self, id: &str) -> Option<Arc<RunningTask>> {
        self.running.locked().get(id).cloned()
    }
}

/// Whether this call of a tool becomes a task.
pub(crate) fn is_wanted(support: TaskSupport, request: &Request) -> Result<bool, Error> {
    match support {
        TaskSupport::Never => Ok(false),
        TaskSupport::Optional => Ok(is_declared(request.client_capabilities())),
        TaskSupport::Required => require(request.client_capabilities()).map(|()| true),
    }
}

/// Refuses a stateless request that does not declare the extension.
pub(crate) fn require_extension(envelope: &Envelope<'_>) -> Result<(), Error> {
    let client = Client::parse(None, envelope.params.meta.capabilities);
    require(ClientCapabilities { declared: &client.capabilities, revision: Revision::LATEST })
}

fn is_declared(client: ClientCapabilities<'_>) -> bool {
    client.revision.is_stateless() && client.extension(TASKS_EXTENSION).is_some()
}

fn require(client: ClientCapabilities<'_>) -> Result<(), Error> {
    if is_declared(client) {
        return Ok(());
    }
    let name = format!("the extension {TASKS_EXTENSION}, under MCP 2026-07-28 or later");
    Err(Error::missing_capability(&name, json!({ "extensions": { TASKS_EXTENSION: {} } })))
}
