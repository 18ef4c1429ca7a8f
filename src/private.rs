//! What generated code uses. None of it is public API.

// The user's module may shadow the prelude.
pub use core::{
    convert::Into,
    default::Default,
    marker::{Send, Sync},
    option::Option::{None, Some},
    primitive::{f64, i128, str, u32},
};

pub use mcp_caps_macros::Configured;
pub use mcp_caps_runtime::{
    Capabilities,
    check::*,
    schema::{Bound, Rules},
    table::*,
};
