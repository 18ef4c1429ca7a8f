use std::collections::BTreeMap;

use mcp_caps::prelude::*;

const MOST: u32 = 5;

type Ratio = Option<f64>;

struct Notes;

#[server]
impl Notes {
    /// Contradictory bounds.
    #[tool]
    fn bounds(
        #[arg(min = 10, max = MOST)] _a: u32,
        #[arg(min_len = 3, max_len = 2)] _b: String,
        #[arg(default = 0, min = 1)] _c: u32,
    ) {}

    /// Rules that do not suit the type.
    #[tool]
    fn shapes(
        #[arg(min = 1, max = 9)] _a: &str,
        #[arg(max_len = 9)] _b: u32,
        #[arg(pattern = "^a")] _c: Vec<String>,
        #[arg(default = "ten")] _d: u32,
    ) {}

    /// A default of another type.
    #[tool]
    fn mistyped(#[arg(default = true)] _a: u32) {}

    /// Patterns.
    #[tool]
    fn patterns(#[arg(pattern = "^(a")] _a: String, #[arg(pattern = "^(?=a)")] _b: String) {}

    /// This build lacks `validate`.
    #[tool]
    fn letters(#[arg(pattern = r"^\p{L}+$")] _a: String) {}

    /// Header types.
    #[tool]
    fn header_types(#[arg(header = "Ratio")] _a: Ratio, #[arg(header = "Tags")] _b: Vec<String>) {}

    /// Header names.
    #[tool]
    fn header_names(
        #[arg(header = "")] _a: String,
        #[arg(header = "Tenant Id")] _b: String,
        #[arg(header = "Region")] _c: String,
        #[arg(header = "region")] _d: String,
    ) {}

    /// Not a tool.
    #[prompt]
    fn header_on_prompt(#[arg(header = "Region")] a: String) -> String { a }

    /// Renamed onto another.
    #[tool]
    fn renamed(a: u8, #[arg(rename = "a")] b: u8) -> u8 { a + b }

    /// Both renamed.
    #[tool]
    fn both_renamed(#[arg(rename = "c")] a: u8, #[arg(rename = "c")] b: u8) -> u8 { a + b }

    /// Options.
    #[tool]
    fn options(#[arg(minlen = 1)] _a: String, #[arg(flatten, max_len = 3)] _b: BTreeMap<String, u8>) {}
}

fn main() {
    mcp_caps::run(Notes);
}
