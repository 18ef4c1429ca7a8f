//! What clients see of a server, on every revision.

#[path = "../support/mod.rs"]
mod support;

mod changes;
mod content;
mod declarations;
mod limits;
mod lists;
mod messages;
mod methods;
mod requests;
#[path = "../support/mod.rs"]
mod support;
mod test_client;
#[cfg(feature = "tracing")]
mod spans;
mod uris;
mod wrappers;
