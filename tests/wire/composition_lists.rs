//! List handles in mounted servers.

use mcp_caps::{ListError, ResourceEntry, Revision, ToolEntry, prelude::*, testing::json};

use crate::{
    composition::{failure, notified, read, text, tool_names},
    support::connect,
};

struct Plugin(&'static str);

#[server]
impl Plugin {
    /// Show a tool.
    #[tool]
    fn show(name: &str, tools: ToolList) -> Result<(), ListError> {
        tools.show(name)
    }

    /// Add a tool that can remove others.
    #[tool]
    fn add(name: String, tools: ToolList) -> Result<(), ListError> {
        let remove_secret = async |tools: ToolList| tools.remove("secret");
        tools.add(ToolEntry::new(name, "Remove the secret.", remove_secret))
    }

    /// Hide a resource.
    #[tool]
    fn hide_resource(name: &str, resources: ResourceList) -> Result<(), ListError> {
        resources.hide(name)
    }

    /// Say whose secret it is.
    #[tool(hidden)]
    fn secret(&self) -> &str {
        self.0
    }

    #[background]
    async fn publish(&self, resources: ResourceList) -> Result<(), ListError> {
        let owner = self.0;
        let status = move || async move { owner };
        resources.add(ResourceEntry::new(format!("status://{owner}"), "status", status))
    }
}

struct Host {
    first: Plugin,
    second: Plugin,
}

#[server(mount(first: Plugin, prefix = "a_"), mount(second: Plugin, prefix = "a_b_"))]
impl Host {
    /// Show a tool.
    #[tool]
    fn show(name: &str, tools: ToolList) -> Result<(), ListError> {
        tools.show(name)
    }
}

fn host() -> Host {
    Host { first: Plugin("first"), second: Plugin("second") }
}

#[tokio::test]
async fn a_mounted_server_uses_its_own_names() {
    for revision in Revision::ALL {
        let client = &mut connect(host(), revision).await;
        client.follow_lists().await.unwrap();
        text(client, "a_show", json!({ "name": "secret" })).await;
        assert_eq!(notified(client), ["notifications/tools/list_changed"]);
        assert_eq!(text(client, "a_secret", json!({})).await, "first");
        assert_eq!(client.call("a_b_secret", json!({})).await.unwrap_err().code, -32602);
    }
}

#[tokio::test]
async fn a_mounted_server_reaches_neither_its_host_nor_its_neighbours() {
    let client = &mut connect(host(), Revision::LATEST).await;
    // With the first's prefix, `b_secret` spells the second's tool.
    for name in ["b_secret", "a_b_secret", "a_secret"] {
        let refusal = failure(client, "a_show", json!({ "name": name })).await;
        assert_eq!(refusal, format!("there is no tool {name:?}"));
    }
    failure(client, "a_hide_resource", json!({ "name": "status://second" })).await;
    text(client, "a_hide_resource", json!({ "name": "status" })).await;
    assert!(client.read("status://first").await.is_err());
    assert_eq!(read(client, "status://second").await, "second");
}

#[tokio::test]
async fn a_host_reaches_its_mounts_by_their_prefixed_names() {
    let client = &mut connect(host(), Revision::LATEST).await;
    failure(client, "show", json!({ "name": "secret" })).await;
    text(client, "show", json!({ "name": "a_b_secret" })).await;
    assert_eq!(text(client, "a_b_secret", json!({})).await, "second");
}

#[tokio::test]
async fn what_a_mounted_server_adds_is_prefixed_and_belongs_to_it() {
    let client = &mut connect(host(), Revision::LATEST).await;
    text(client, "a_b_add", json!({ "name": "tidy" })).await;
    assert_eq!(tool_names(client).await.last().unwrap(), "a_b_tidy");
    text(client, "a_b_tidy", json!({})).await;
    failure(client, "a_b_show", json!({ "name": "secret" })).await;
    text(client, "a_show", json!({ "name": "secret" })).await;

    let collision = failure(client, "a_add", json!({ "name": "b_tidy" })).await;
    assert_eq!(collision, r#"there is already a tool "a_b_tidy""#);
}
