//! `cfg(test)` is on here, and `cfg(not(test))` is off.

use mcp_caps::prelude::*;
use serde_json::json;

use crate::{call, connect, support::names, tool};

/// Not a predicate.
fn cfg(n: u8) -> u8 {
    n
}

struct Switches;

#[server(#[cfg(not(test))] title = "Off", declares(tools, #[cfg(not(test))] prompts))]
impl Switches {
    /// Off.
    #[cfg(not(test))]
    #[tool(name = "platform")]
    fn off(missing: NoSuchType) {}

    /// On.
    #[cfg(test)]
    #[tool(name = "platform")]
    fn on() -> &'static str {
        "on"
    }

    /// The only prompt, and the only mention of `ids`.
    #[cfg(not(test))]
    #[prompt]
    fn summarize(#[complete(ids)] id: String) -> String {
        id
    }

    #[completer]
    fn ids(log: Log) -> Vec<String> {
        log.info("completing");
        Vec::new()
    }

    /// Sum.
    #[tool]
    fn sum(a: u8, #[cfg(not(test))] log: Log, #[cfg(test)] b: u8, #[cfg(not(test))] b: u64) -> u8 {
        a + b
    }

    /// First.
    #[cfg_attr(test, doc = " Second.", inline, cfg_attr(test, tool(read_only)))]
    #[cfg_attr(not(test), doc = " Never.", tool(destructive))]
    fn conditional(
        #[cfg_attr(test, doc = " A count.", arg(rename = "count"))]
        #[cfg_attr(not(test), arg(rename = "other"))]
        #[arg(default = cfg(7))]
        n: u8,
    ) -> u8 {
        n
    }

    #[cfg_attr(not(test), tool)]
    fn ordinary(#[arg(min = 1)] n: u8) -> u8 {
        n
    }

    /// Removed by a `cfg` that is itself conditional.
    #[cfg_attr(test, cfg(not(test)))]
    #[tool]
    fn nested() {}
}

#[tokio::test]
async fn what_is_switched_off_takes_its_capability_with_it() {
    assert_eq!(Switches::CAPABILITIES_JSON, r#"{"tools":{}}"#);
    let mut client = connect(Switches).await;
    assert_eq!(names(&client.tools().await.unwrap()), ["platform", "sum", "conditional"]);
    assert_eq!(call(&mut client, "platform", json!({})).await, "on");
    assert_eq!(call(&mut client, "sum", json!({"a": 1, "b": 2})).await, "3");
    assert_eq!(Switches::ordinary(0), 0);
}

#[tokio::test]
async fn cfg_attr_gives_attributes_options_and_docs() {
    let mut client = connect(Switches).await;
    let listed = tool(&mut client, "conditional").await;
    assert_eq!(listed["description"], "First.\nSecond.");
    assert_eq!(listed["annotations"]["readOnlyHint"], true);
    assert_eq!(listed["inputSchema"]["properties"]["count"]["description"], "A count.");
    assert_eq!(call(&mut client, "conditional", json!({"count": 2})).await, "2");
    assert_eq!(call(&mut client, "conditional", json!({})).await, "7");
}
