//! What clients see of a server, on every revision.

#[path = "../support/mod.rs"]
mod support;
