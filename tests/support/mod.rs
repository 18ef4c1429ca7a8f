//! What the test binaries share. Each includes it with `#[path = "../support/mod.rs"] mod support;`.

#![allow(dead_code, reason = "each binary uses its own part")]

pub mod spec;

use std::{
    fmt::Debug,
    ops::{Deref, DerefMut},
    time::Duration,
};

use mcp_caps::{
    Revision, RpcError,
    testing::{Client, Servable, Traffic, Value},
};
use spec::Conversation;

/// The revisions that start with `initialize`.
pub fn handshake_revisions() -> impl Iterator<Item = Revision> {
    Revision::ALL.into_iter().filter(|revision| !revision.is_stateless())
}

/// Fails a test that would otherwise hang.
pub async fn soon<T>(work: impl Future<Output = T>) -> T {
    tokio::time::timeout(Duration::from_secs(60), work).await.expect("it never happened")
}

pub async fn connect(server: impl Servable, revision: Revision) -> Checked {
    Checked(Client::connect(server, revision).await)
}

/// A client that, when dropped, checks all that it received against the specification's schemas.
pub struct Checked(pub Client);

impl Drop for Checked {
    fn drop(&mut self) {
        if std::thread::panicking() {
            return eprintln!("the client spoke {}", self.revision());
        }
        let mut conversation = Conversation::default();
        for traffic in self.transcript() {
            match traffic {
                Traffic::Sent(message) => conversation.sent(message),
                Traffic::Received(message) => conversation.received(message),
            }
        }
    }
}

impl Deref for Checked {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.0
    }
}

impl DerefMut for Checked {
    fn deref_mut(&mut self) -> &mut Client {
        &mut self.0
    }
}

/// The `name` of each item of a list.
pub fn names(items: &[Value]) -> Vec<&str> {
    items.iter().map(|item| item["name"].as_str().unwrap()).collect()
}

/// The JSON-RPC error code of a request that must fail.
#[track_caller]
pub fn code<T: Debug>(result: Result<T, RpcError>) -> i32 {
    result.unwrap_err().code
}
