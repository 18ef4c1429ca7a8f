//! `::mcp_caps` is another crate here, so any path that ignores `crate = ..` fails.

extern crate core as mcp_caps;

use mcp_caps_ui_tests::{Git, framework};

struct Renamed {
    git: Git,
}

#[framework::server(crate = framework, include(more), mount(git: Git, prefix = "git_"))]
impl Renamed {
    /// Count.
    #[cfg(all())]
    #[framework::tool(icons = ["https://example.com/a.png"], meta = { "a": 1 })]
    async fn log(#[arg(default = 1, max = 9)] n: u8, log: framework::Log) {
        log.info(n);
    }
}

#[framework::handlers(more, crate = "framework")]
impl Renamed {
    /// Greet.
    #[prompt]
    fn greet(#[complete(["Ada"])] name: String) -> String {
        name
    }
}

fn main() {
    assert_eq!(Renamed::CAPABILITIES_JSON, r#"{"tools":{},"prompts":{},"logging":{},"completions":{}}"#);
}
