//! The benchmark's server in mcp-caps, with default settings.

use mcp_caps::prelude::*;
use std::process::ExitCode;

struct Bench;

#[server]
impl Bench {
    /// Return the text unchanged.
    #[tool]
    async fn echo(
        &self,
        /// The text to return.
        text: String,
    ) -> String {
        text
    }

    /// Add two numbers.
    #[tool]
    fn add_plain(
        &self,
        /// The first number.
        a: i64,
        /// The second number.
        b: i64,
        /// Text to put before the sum.
        label: Option<String>,
    ) -> String {
        format!("{}{}", label.unwrap_or_default(), a + b)
    }

    // begin repeat
    /// Add two numbers and 7777.
    #[tool]
    async fn add_7777(
        &self,
        /// The first number.
        a: i64,
        /// The second number.
        b: i64,
        /// Text to put before the sum.
        label: Option<String>,
    ) -> String {
        format!("{}{}", label.unwrap_or_default(), a + b + 7777)
    }
    // end repeat
}

fn main() -> ExitCode {
    mcp_caps::run(Bench)
}
