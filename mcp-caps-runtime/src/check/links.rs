//! How the blocks of one type refer to each other. `NAME` is a digest of the name that is written.

use crate::table::{Block, Row, Server};

#[diagnostic::on_unimplemented(
    message = "`{Self}` has no `#[handlers]` block of this name, so clients would get none of the handlers that it stands for",
    label = "no such block",
    note = "put `#[handlers(NAME)]` on an `impl` block of `{Self}`, and see that its module is declared",
    note = "if a `cfg` removes the block, write the same one here: `include(#[cfg(..)] NAME)`"
)]
pub trait Handlers<const NAME: u32> {
    const BLOCK: Block;

    /// Holds a generic block's checks.
    fn check() {}
}

#[diagnostic::on_unimplemented(
    message = "no server includes this block, so clients would never discover its handlers",
    label = "not included",
    note = "add this name to `#[server(include(..))]` on `{Self}`"
)]
pub trait Includes<const NAME: u32> {
    /// `Self`. Checks that reach it this way add no error of their own to a block that is left out.
    type Whole: Server;
}

#[diagnostic::on_unimplemented(
    message = "`{Self}` has no `#[completer]` of this name, so clients would be promised completions and get none",
    label = "not a completer",
    note = "put `#[completer]` on a method of this name, in any block of `{Self}`"
)]
pub trait Completer<const NAME: u32> {
    const ROW: &'static Row;
}

#[diagnostic::on_unimplemented(
    message = "`{Self}` has no `#[asker]` of this name that gives `{Answer}`, so the client's answer could not fill this parameter",
    label = "no asker for `{Answer}`",
    note = "it must be an `#[asker]` method that returns `Result<{Answer}, mcp_caps::Error>`, in any block of `{Self}`"
)]
pub trait Asker<const NAME: u32, Answer> {
    const ROW: &'static Row;
}

#[diagnostic::on_unimplemented(
    message = "this is not a resource of `{Self}` with a fixed `ui://` URI, so hosts could not load the tool's view",
    label = "not a `ui://` resource",
    note = "name a method that has `#[resource(\"ui://..\")]`, in any block of `{Self}`"
)]
pub trait App<const NAME: u32> {
    const URI: &'static str;
}
