//! MCP servers whose capabilities are derived from their handlers at compile time.

#![warn(missing_docs)]

#[doc(hidden)]
#[path = "private.rs"]
pub mod __private;
mod attributes;

pub use attributes::*;
#[cfg(feature = "redis")]
pub use mcp_caps_runtime::Redis;
#[cfg(feature = "auth")]
pub use mcp_caps_runtime::auth;
#[cfg(feature = "http")]
pub use mcp_caps_runtime::http;
pub use mcp_caps_runtime::{
    Amount, Annotations, Builder, CallInfo, Caller, Cancel, Capabilities, Chosen,
    ClientCapabilities, Content, ContentKind, Contents, EntryHandler, Error, Handled, HandlerInfo,
    Icon, Instance, Json, Kind, Level, Limits, ListError, Log, Message, Meta, Next, Nullable, Page,
    Progress, PromptEntry, PromptList, Resource, ResourceEntry, ResourceList, ResourceUpdates,
    Revision, Role, RpcError, ServeError, Server, Subscribed, Theme, ToolEntry, ToolList,
    UnknownRevision, encode_path, encode_segment, run,
};
#[cfg(feature = "ask")]
pub use mcp_caps_runtime::{Ask, ask};
pub use mcp_caps_runtime::{tasks, testing};

/// The attributes, the handles, and what handlers return.
pub mod prelude {
    #[cfg(feature = "ask")]
    pub use crate::{Ask, ask::Answer};
    pub use crate::{
        Caller, Cancel, Chosen, Content, Contents, Json, Log, Message, Nullable, Page, Progress,
        PromptList, Resource, ResourceList, ResourceUpdates, ToolList, attributes::*,
    };
}

#[cfg(doctest)]
#[doc = include_str!("../docs/arguments.md")]
mod arguments {}

#[cfg(doctest)]
#[doc = include_str!("../docs/composition.md")]
mod composition {}

#[cfg(doctest)]
#[doc = include_str!("../docs/extensions.md")]
mod extensions {}

#[cfg(doctest)]
#[doc = include_str!("../docs/testing.md")]
mod testing_guide {}

#[cfg(doctest)]
#[doc = include_str!("../docs/compile-errors.md")]
mod compile_errors {}

#[cfg(doctest)]
#[doc = include_str!("../docs/attributes.md")]
mod attributes_page {}
