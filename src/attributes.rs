//! The attribute macros, documented here so that their examples are doctests.

pub use mcp_caps_macros::{
    asker, background, completer, handlers, method, prompt, resource, server, tool,
};
