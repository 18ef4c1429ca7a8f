//! The MCP Apps extension on the wire, through the `app` example.

#[expect(dead_code, reason = "its `main` is not called")]
#[path = "../../examples/app/main.rs"]
mod example;

use example::Loans;
use mcp_caps::{Builder, Kind, ListError, Revision, ToolEntry, prelude::*, testing::json};

use crate::{
    composition::{failure, text},
    support::connect,
};

const CHART: &str = "ui://loans/chart";
const APP_TYPE: &str = "text/html;profile=mcp-app";

#[tokio::test]
async fn a_host_finds_the_page_from_the_tool() {
    for revision in Revision::ALL {
        let mut client = connect(Loans, revision).await;
        let extensions = json!({ "io.modelcontextprotocol/ui": {} });
        let declared = json!({ "tools": {}, "resources": {}, "extensions": extensions });
        assert_eq!(*client.capabilities(), declared);
        let tools = client.tools().await.unwrap();
        assert_eq!(tools[0]["_meta"], json!({ "ui": { "resourceUri": CHART } }));
        assert_eq!(client.resources().await.unwrap()[0].mime_type.as_deref(), Some(APP_TYPE));
        let read = client.request("resources/read", json!({ "uri": CHART })).await.unwrap();
        let page = json!({
            "uri": CHART,
            "mimeType": APP_TYPE,
            "text": include_str!("../../examples/app/chart.html"),
            "_meta": { "ui": { "prefersBorder": true } },
        });
        assert_eq!(read["contents"], json!([page]));
    }
}

#[tokio::test]
async fn the_example_plans_loans_for_a_client_without_apps() {
    let mut client = connect(Loans, Revision::LATEST).await;
    let loan = json!({ "amount": 200_000, "rate": 6, "years": 30 });
    let plan = client.call("plan_loan", loan).await.unwrap().structured.unwrap();
    assert_eq!(plan["monthly_payment"], 1199.10);
    assert_eq!(plan["total_interest"], 231_676.38);
    assert_eq!(plan["years"][0], json!({ "interest": 11_933.19, "repaid": 2_456.02 }));

    let free = json!({ "amount": 1200, "rate": 0, "years": 1 });
    let plan = client.call("plan_loan", free).await.unwrap().structured.unwrap();
    assert_eq!(plan["years"], json!([{ "interest": 0.0, "repaid": 1200.0 }]));
}

struct Board;

#[server]
impl Board {
    /// Give a tool an app.
    #[tool(ui = page, meta = { "ui": { "visibility": ["app"] } })]
    fn pin(uri: String, tools: ToolList) -> Result<(), ListError> {
        tools.add(ToolEntry::new("pinned", "Nothing.", async || ()).ui(uri))
    }

    /// The page.
    #[resource("ui://board")]
    fn page() -> &'static str {
        "<!doctype html>"
    }
}

#[tokio::test]
async fn the_link_joins_the_tools_own_settings() {
    let mut client = connect(Board, Revision::LATEST).await;
    let ui = json!({ "visibility": ["app"], "resourceUri": "ui://board" });
    assert_eq!(client.tools().await.unwrap()[0]["_meta"]["ui"], ui);
}

#[tokio::test]
async fn a_run_time_tool_can_point_only_at_a_page_that_is_served() {
    let client = &mut connect(Board, Revision::LATEST).await;
    for uri in ["ui://missing", "notes://board"] {
        assert!(failure(client, "pin", json!({ "uri": uri })).await.contains(uri));
    }
    text(client, "pin", json!({ "uri": "ui://board" })).await;
    assert_eq!(client.tools().await.unwrap()[1]["_meta"]["ui"]["resourceUri"], "ui://board");
}

#[test]
fn a_tool_cannot_be_kept_without_its_page() {
    let error = Builder::new(Loans).retain(|it| it.kind() == Kind::Tool).build().unwrap_err();
    assert!(error.to_string().contains(CHART), "{error}");
}
