//! The attribute macros of `mcp-caps`, which documents them.
