use std::{borrow::Cow, fmt::Display, rc::Rc};

use mcp_caps::{Log as Journal, prelude::*};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::json;

use crate::{call, connect, support::names};

type Logger = Journal;
type Fallible<T> = Result<T, String>;

/// Not the handle.
#[derive(Deserialize, Serialize, JsonSchema)]
struct ToolList {
    count: u8,
}

macro_rules! more_items {
    ($name:ident) => {
        const $name: u8 = 1;
    };
}

struct Forms(String);

#[server]
impl Forms {
    const SIZES: [u8; 2] = [1, 2];
    more_items!(ONE);
    more_items! { UNIT }

    const fn ordinary<T: Copy>(value: T, _: fn(u8, u8) -> u8) -> T {
        value
    }

    /// An alias of a handle, and an argument that is spelled like one.
    #[tool]
    fn aliased(log: Logger, list: ToolList) -> Fallible<Json<ToolList>> {
        Some(()).inspect(|()| Logger::info(&log, list.count));
        Ok(Json(list))
    }

    /// Raw identifiers.
    #[tool]
    fn r#type(r#in: String) -> String {
        r#in
    }

    /// Lifetimes.
    #[tool]
    pub(crate) async fn longer<'a>(&'a self, text: &'a str, tail: Option<Cow<'a, str>>) -> &'a str {
        if text.len() + tail.map_or(0, |it| it.len()) > self.0.len() { text } else { &self.0 }
    }

    /// Patterns, and a typed receiver.
    #[tool]
    #[expect(clippy::needless_arbitrary_self_type)]
    fn patterns(self: &Self, mut n: u8, #[arg(rename = "pair")] (a, b): (u8, u8)) -> u8 {
        n += a + b;
        Self::ordinary(n * Self::ONE * Self::UNIT * Self::SIZES[0], u8::max)
    }

    /// What is not `Send` is gone before the await.
    #[tool]
    async fn run() -> u8 {
        let value = *Rc::new(1).clone();
        std::future::ready(value).await
    }
}

#[tokio::test]
async fn types_are_told_apart_by_trait_and_not_by_spelling() {
    assert_eq!(Forms::CAPABILITIES_JSON, r#"{"tools":{},"logging":{}}"#);
    let mut client = connect(Forms(String::new())).await;
    assert_eq!(call(&mut client, "aliased", json!({"list": {"count": 2}})).await, r#"{"count":2}"#);
}

#[tokio::test]
async fn any_ordinary_signature_is_served_and_stays_a_method() {
    let mut client = connect(Forms("abc".into())).await;
    assert_eq!(
        names(&client.tools().await.unwrap()),
        ["aliased", "type", "longer", "patterns", "run"]
    );
    assert_eq!(call(&mut client, "type", json!({"in": "x"})).await, "x");
    assert_eq!(call(&mut client, "longer", json!({"text": "a\"b\n"})).await, "a\"b\n");
    assert_eq!(call(&mut client, "patterns", json!({"n": 1, "pair": [2, 3]})).await, "6");
    assert_eq!(call(&mut client, "run", json!({})).await, "1");
    assert_eq!(Forms::r#type("direct".into()), "direct");
}

struct Store<K, V, const LIMIT: usize>(K, V);

#[server(include(writes), declares(tools))]
impl<K: Display, V, const LIMIT: usize> Store<K, V, LIMIT>
where
    V: DeserializeOwned + JsonSchema + PartialEq + Send,
{
    /// The key, cut short.
    #[tool]
    fn key(&self, #[arg(max_len = LIMIT)] suffix: &str) -> String {
        format!("{}{suffix}", self.0)
    }
}

#[handlers(writes)]
impl<A: Display, B, const N: usize> Store<A, B, N>
where
    B: DeserializeOwned + JsonSchema + PartialEq + Send,
{
    /// Compare.
    #[tool]
    async fn holds(&self, value: B) -> bool {
        self.1 == value
    }
}

#[tokio::test]
async fn a_generic_server_has_the_schemas_of_its_instance() {
    let mut numbers = connect(Store::<_, _, 4>('k', 7_u8)).await;
    assert_eq!(call(&mut numbers, "holds", json!({"value": 7})).await, "true");
    assert_eq!(call(&mut numbers, "key", json!({"suffix": "ey"})).await, "key");
    let mut flags = connect(Store::<_, _, 4>(1, true)).await;
    assert_eq!(call(&mut flags, "holds", json!({"value": false})).await, "false");
    assert!(flags.call("holds", json!({"value": 7})).await.unwrap().is_error);
}
