//! Compiles both sides of the guide, here where rmcp is a dependency.

#[cfg(doctest)]
#[doc = include_str!("../../../docs/from-rmcp.md")]
mod from_rmcp {}
