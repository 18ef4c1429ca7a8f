//! The compile errors that need types or other blocks: trait bounds, and const fns that panic.

mod links;

pub use links::{App, Asker, Completer, Handlers, Includes};
