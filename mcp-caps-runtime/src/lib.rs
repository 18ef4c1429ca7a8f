//! The runtime of `mcp-caps`. Depend on that crate, which re-exports and documents this one.

#[doc(hidden)]
pub mod schema;
#[doc(hidden)]
pub mod uri;
