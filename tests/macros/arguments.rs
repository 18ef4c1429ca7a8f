use std::collections::BTreeMap;

use mcp_caps::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{call, connect, tool};

const MOST: u32 = 5;
const WORD: &str = "^[a-z]+$";

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Tone {
    Plain,
    Formal,
}

#[derive(Deserialize, Serialize, JsonSchema)]
struct Range {
    from: u8,
    to: u8,
}

struct Ruled;

#[server]
impl Ruled {
    /// Bounds.
    #[tool]
    fn bounds(
        #[arg(min = -3, max = 1 << 4)] _whole: i64,
        #[arg(min = MOST, max = MOST)] _exact: u32,
        #[arg(min = -0.5, max = 5_000_000_000)] _real: Option<f64>,
        #[arg(min_len = 1, max_len = MOST as usize, pattern = WORD)] _word: &str,
        #[arg(max_len = 2)] _list: Vec<u8>,
    ) {
    }

    /// Defaults.
    #[tool]
    fn defaults(
        #[arg(default)] flag: bool,
        #[arg(default = 1, min = 1)] count: u8,
        #[arg(default = 0.1)] ratio: f32,
        #[arg(default = "a, b")] text: &str,
        #[arg(default = "formal")] tone: Tone,
        #[arg(default = BTreeMap::<String, u8>::from([("a".into(), 1)]))] map: BTreeMap<String, u8>,
    ) -> String {
        format!("{flag} {count} {ratio} {text} {tone:?} {map:?}")
    }

    /// Headers.
    #[tool]
    fn headers(
        #[arg(header = "Region")] _region: Option<&str>,
        #[arg(header = "Shard")] _shard: u8,
        #[arg(header = "Dry-Run")] _dry_run: bool,
        #[arg(header = "Tone")] _tone: Tone,
    ) {
    }

    /// A flattened pattern, and an argument named like a handle's variable.
    #[tool]
    fn span(
        #[arg(flatten)] Range { from, to }: Range,
        #[arg(rename = "log")] n: u8,
        log: Log,
    ) -> u8 {
        log.info(n);
        to - from + n
    }

    /// A hand-written schema.
    #[cfg(feature = "validate")]
    #[tool(schema = r#"{"type":"object","properties":{"n":{"const":1}},"required":["n"]}"#)]
    fn written(n: u8) -> u8 {
        n
    }
}

#[tokio::test]
async fn literals_and_constants_become_the_schemas_rules() {
    let mut client = connect(Ruled).await;
    let schema = &tool(&mut client, "bounds").await["inputSchema"]["properties"];
    assert_eq!(schema["_whole"], json!({"type": "integer", "minimum": -3, "maximum": 16}));
    assert_eq!(schema["_exact"], json!({"type": "integer", "minimum": 5, "maximum": 5}));
    assert_eq!(
        schema["_real"],
        json!({"type": "number", "minimum": -0.5, "maximum": 5_000_000_000_u64})
    );
    assert_eq!(
        schema["_word"],
        json!({"type": "string", "minLength": 1, "maxLength": 5, "pattern": WORD})
    );
    assert_eq!(schema["_list"]["maxItems"], 2);
    let schema = &tool(&mut client, "headers").await["inputSchema"]["properties"];
    assert_eq!(schema["_dry_run"]["x-mcp-header"], "Dry-Run");
}

#[tokio::test]
async fn defaults_fill_what_is_left_out() {
    let mut client = connect(Ruled).await;
    assert_eq!(
        call(&mut client, "defaults", json!({})).await,
        r#"false 1 0.1 a, b Formal {"a": 1}"#
    );
    assert_eq!(
        tool(&mut client, "defaults").await["inputSchema"]["properties"]["ratio"]["default"],
        0.1
    );
}

#[tokio::test]
async fn flatten_and_rename_give_the_names() {
    let mut client = connect(Ruled).await;
    assert_eq!(call(&mut client, "span", json!({"from": 1, "to": 4, "log": 2})).await, "5");
}

#[cfg(feature = "validate")]
#[tokio::test]
async fn a_written_schema_is_served_and_enforced() {
    let mut client = connect(Ruled).await;
    assert_eq!(
        tool(&mut client, "written").await["inputSchema"]["properties"]["n"],
        json!({"const": 1})
    );
    assert!(client.call("written", json!({"n": 2})).await.unwrap().is_error);
}
