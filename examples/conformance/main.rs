//! The server that the official conformance suite expects, written with the public macros alone.
//!
//! ```text
//! cargo run --example conformance --features ask,http,validate -- --http 3000
//! ```
//!
//! The suite prescribes the names and the texts. `tests/interop/conformance/run` runs it.

mod asking;
mod forms;
mod prompts;
mod resources;
mod tasks;
mod tools;

use std::process::ExitCode;

use mcp_caps::{ListError, prelude::*};

const PIXEL: &[u8] = include_bytes!("pixel.png");

struct Conformance;

/// Fixtures for the MCP conformance suite.
#[server(name = "conformance", include(tools, resources, prompts, asking, forms, tasks))]
impl Conformance {
    /// Change the list of tools.
    #[tool]
    fn test_trigger_tool_change(tools: ToolList) -> Result<(), ListError> {
        tools.show("passing_tool")?;
        tools.hide("passing_tool")
    }

    /// Change the list of prompts.
    #[tool]
    fn test_trigger_prompt_change(prompts: PromptList) -> Result<(), ListError> {
        prompts.show("passing_prompt")?;
        prompts.hide("passing_prompt")
    }

    /// Come and go.
    #[tool(hidden)]
    fn passing_tool() {}

    /// Come and go.
    #[prompt(hidden)]
    fn passing_prompt() -> &'static str {
        "Just passing."
    }
}

fn main() -> ExitCode {
    mcp_caps::run(Conformance)
}
