use mcp_caps::prelude::*;

struct Everything;

#[server(declares(
    tools(list_changed),
    resources(subscribe, list_changed),
    prompts(list_changed),
    logging,
    completions,
    tasks,
    ui,
    experimental("index"),
    extensions("com.acme/search"),
))]
impl Everything {
    /// Draw.
    #[tool(task, ui = view)]
    fn draw(log: Log, _progress: Progress, _: Cancel, _caller: Caller) {
        log.info("drawing");
    }

    #[resource("ui://draw/view", hidden)]
    fn view() -> &'static str {
        ""
    }

    /// Greet.
    #[prompt(hidden)]
    fn greet(#[complete(["Ada"])] name: String) -> String {
        name
    }

    /// Shown by the background method.
    #[tool(hidden)]
    fn later() {}

    #[background]
    async fn watch(a: ToolList, b: PromptList, c: ResourceList, d: ResourceUpdates) {
        drop((a, b, c, d));
    }

    #[method("acme/reindex", experimental = "index")]
    fn reindex() {}

    #[method("acme/search", extension = "com.acme/search")]
    fn search() {}
}

#[test]
fn every_capability_can_be_pinned() {
    let declared: serde_json::Value = Everything::CAPABILITIES_JSON.parse().unwrap();
    let expected = serde_json::json!({
        "tools": {"listChanged": true},
        "resources": {"subscribe": true, "listChanged": true},
        "prompts": {"listChanged": true},
        "logging": {},
        "completions": {},
        "experimental": {"index": {}},
        "extensions": {
            "com.acme/search": {},
            "io.modelcontextprotocol/tasks": {},
            "io.modelcontextprotocol/ui": {},
        },
    });
    assert_eq!(declared, expected);
}

struct OnlyAMethod;

#[server(declares(experimental("index")))]
impl OnlyAMethod {
    #[method("acme/reindex", experimental = "index")]
    fn reindex() {}
}

struct OnlyAList;

#[server(declares(resources(subscribe, list_changed)))]
impl OnlyAList {
    #[background]
    async fn watch(resources: ResourceList, updates: ResourceUpdates) {
        resources.changed();
        updates.notify("notes://count");
    }
}

#[test]
fn a_method_or_a_list_handle_is_capability_enough() {
    assert_eq!(OnlyAMethod::CAPABILITIES_JSON, r#"{"experimental":{"index":{}}}"#);
    assert_eq!(
        OnlyAList::CAPABILITIES_JSON,
        r#"{"resources":{"subscribe":true,"listChanged":true}}"#
    );
}
