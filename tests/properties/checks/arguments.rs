use std::{collections::BTreeMap, sync::LazyLock};

use jsonschema::Validator;
use mcp_caps::{Builder, Instance, prelude::*};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Shape {
    Dot,
    Circle { radius: u8 },
    Path(Vec<(i8, i8)>),
}

#[derive(Deserialize, Serialize, JsonSchema)]
struct Node {
    #[schemars(length(min = 1, max = 8), pattern("^[a-z]+$"))]
    name: String,
    #[serde(default)]
    #[schemars(length(max = 3))]
    children: Vec<Node>,
}

struct Mirror;

#[server]
impl Mirror {
    /// Give the arguments back as the handler got them.
    #[tool]
    async fn mirror(
        #[arg(min = 1, max = 100)] count: Option<u8>,
        #[arg(max_len = 12)] text: Option<String>,
        flag: Option<bool>,
        shapes: Option<Vec<Shape>>,
        tree: Option<Node>,
        weights: Option<BTreeMap<String, i16>>,
    ) -> String {
        let mut got = json!({
            "count": count, "text": text, "flag": flag,
            "shapes": shapes, "tree": tree, "weights": weights,
        });
        got.as_object_mut().unwrap().retain(|_, value| !value.is_null());
        got.to_string()
    }
}

static INSTANCE: LazyLock<Instance> = LazyLock::new(|| Builder::new(Mirror).build().unwrap());

static SCHEMA: LazyLock<Validator> = LazyLock::new(|| {
    jsonschema::validator_for(&request("tools/list", "{}")["tools"][0]["inputSchema"]).unwrap()
});

fn request(method: &str, arguments: &str) -> Value {
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    let params = format!(r#"{{"_meta":{meta},"name":"mirror","arguments":{arguments}}}"#);
    let line = format!(r#"{{"jsonrpc":"2.0","id":1,"method":"{method}","params":{params}}}"#);
    let reply = super::exchange(&INSTANCE, line.as_bytes());
    serde_json::from_str::<Value>(&reply).unwrap()["result"].take()
}

/// The input is a tool's arguments.
pub fn check(input: &[u8]) -> bool {
    let Ok(sent @ Value::Object(_)) = serde_json::from_slice(input) else { return false };
    // As written, and again without repeated keys or odd spellings, on which readers may differ.
    let written = str::from_utf8(input).unwrap().replace('\n', " ");
    let _ = call(&written);
    let got = call(&sent.to_string());
    match &got {
        Ok(got) if sent["text"].is_string() => assert_eq!(got["text"], sent["text"]),
        Ok(_) => {}
        Err(refusal) => {
            let is_too_deep = refusal.contains("nest");
            assert!(!SCHEMA.is_valid(&sent) || is_too_deep, "the schema allows it: {refusal}");
        }
    }
    got.is_ok()
}

/// What the handler got, which must fit the schema, or the refusal.
fn call(arguments: &str) -> Result<Value, String> {
    let result = request("tools/call", arguments);
    let text = result["content"][0]["text"].as_str().expect("a result, never a protocol error");
    if result["isError"] == true {
        return Err(text.to_owned());
    }
    let got = serde_json::from_str(text).unwrap();
    assert!(SCHEMA.is_valid(&got), "the handler ran on {got}");
    Ok(got)
}
