//! What clients see of a server, on every revision.

#[path = "../support/mod.rs"]
mod support;

mod apps;
mod changes;
mod composition;
mod composition_lists;
mod composition_retain;
mod content;
mod declarations;
mod limits;
mod entries;
#[cfg(feature = "validate")]
mod entries_raw;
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
