//! What the macros emit: constant tables that describe a server, and the traits that they call.

mod call;
mod param;
mod returns;
mod row;
mod server;
mod text;
mod values;

pub use serde_json::json;

pub(crate) use call::Context;
pub use call::{Adapter, BoxFuture, Call, Outcome, Reply, Started, started};
pub use param::{Handle, Param, ParamKind};
pub use returns::{
    AskerReturn, BackgroundReturn, CompleterReturn, ListReturn, MethodReturn, PromptReturn,
    ResourceReturn, ToolReturn,
};
pub use row::{Complete, Declares, Hints, Kind, Options, ParamRow, Row, TaskSupport};
pub use server::{Block, Erased, Folded, Identity, Mount, Node, Server, downcast};
pub use text::Text;
pub use values::{DefaultValue, bound, icon, icons};
