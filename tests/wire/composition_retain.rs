//! Leaving handlers out before serving.

use mcp_caps::{
    Builder, HandlerInfo, Kind, ListError, Revision,
    prelude::*,
    testing::{Value, json},
};
use test_mounted::Counter;

use crate::{
    composition::{failure, read, text, tool_names},
    support::connect,
};

#[derive(Default)]
struct Desk {
    counter: Counter,
}

#[server(mount(counter: Counter, prefix = "counter_"))]
impl Desk {
    /// Look.
    #[tool(read_only)]
    fn look() -> &'static str {
        "tidy"
    }

    /// Show a tool.
    #[tool]
    fn show(name: &str, tools: ToolList, log: Log) -> Result<(), ListError> {
        log.debug(name);
        tools.show(name)
    }

    /// Shred everything.
    #[tool(hidden)]
    fn shred() {}

    /// Draft a letter.
    #[prompt]
    fn letter(#[complete(["formal"])] tone: String) -> String {
        tone
    }

    #[method("acme/sweep", experimental = "sweep")]
    fn sweep() {}
}

fn keeping(keep: fn(&HandlerInfo) -> bool) -> Builder {
    Builder::new(Desk::default()).retain(keep)
}

#[tokio::test]
async fn what_is_left_out_is_neither_declared_nor_reachable() {
    for revision in Revision::ALL {
        let client = &mut connect(keeping(HandlerInfo::is_read_only), revision).await;
        let mut declared = client.capabilities().clone();
        declared["completions"] = json!({});
        let left = json!({ "tools": {}, "resources": {}, "prompts": {}, "completions": {} });
        assert_eq!(declared, left);
        assert_eq!(tool_names(client).await, ["look"]);
        assert_eq!(read(client, "counter://count").await, "0");
        let add = client.call("counter_add", json!({ "amount": 1 })).await;
        assert_eq!(add.unwrap_err().code, -32602);
        assert!(client.subscribe("counter://count").await.is_err());
        for method in ["acme/sweep", "logging/setLevel"] {
            let refusal = client.request(method, json!({ "level": "info" })).await.unwrap_err();
            assert_eq!(refusal.code, -32601, "{method}");
        }
    }
}

#[tokio::test]
async fn a_kind_with_no_handler_left_goes_with_its_completions() {
    let client = &mut connect(keeping(|it| it.name() == "look"), Revision::LATEST).await;
    assert_eq!(*client.capabilities(), json!({ "tools": {} }));
    assert_eq!(client.prompts().await.unwrap_err().code, -32601);
    assert_eq!(client.complete("letter", "tone", "").await.unwrap_err().code, -32601);
}

#[tokio::test]
async fn keeping_everything_gives_the_constant() {
    let client = connect(keeping(|_| true), Revision::LATEST).await;
    let constant: Value = serde_json::from_str(Desk::CAPABILITIES_JSON).unwrap();
    assert_eq!(*client.capabilities(), constant);
}

#[tokio::test]
async fn filters_add_up_and_see_prefixed_names() {
    let builder = keeping(|it| it.name() != "counter_add").retain(|it| it.kind() == Kind::Tool);
    let client = &mut connect(builder, Revision::LATEST).await;
    assert_eq!(tool_names(client).await, ["look", "show"]);
    assert_eq!(*client.capabilities(), json!({ "tools": { "listChanged": true }, "logging": {} }));
    text(client, "show", json!({ "name": "shred" })).await;
}

#[tokio::test]
async fn a_list_handle_cannot_bring_back_what_was_left_out() {
    let client = &mut connect(keeping(|it| it.name() != "shred"), Revision::LATEST).await;
    let refusal = failure(client, "show", json!({ "name": "shred" })).await;
    assert_eq!(refusal, r#"there is no tool "shred""#);
}

#[tokio::test]
async fn subscriptions_go_with_the_last_resource() {
    let client = connect(keeping(|it| it.name() == "counter_add"), Revision::LATEST).await;
    assert_eq!(*client.capabilities(), json!({ "tools": {} }));
}

#[test]
fn leaving_nothing_is_an_error() {
    let error = keeping(|_| false).build().unwrap_err();
    assert_eq!(error.to_string(), "`retain` left no handler that clients could use");
}
