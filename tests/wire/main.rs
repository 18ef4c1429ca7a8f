//! What clients see of a server, on every revision.

mod changes;
mod content;
mod declarations;
mod lists;
mod messages;
mod methods;
mod requests;
#[path = "../support/mod.rs"]
mod support;
mod test_client;
mod uris;
