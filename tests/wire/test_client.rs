//! What the in-memory client itself promises.

use std::time::Duration;

use mcp_caps::{
    Revision,
    prelude::*,
    testing::{Client, Traffic, json},
};

struct Quiet;

#[server]
impl Quiet {
    /// Logs, and never returns.
    #[tool(read_only)]
    async fn hang(log: Log) {
        log.error("hanging");
        std::future::pending().await
    }
}

#[tokio::test]
#[should_panic(expected = "50ms have passed")]
async fn a_silent_server_fails_the_test_and_does_not_hang_it() {
    let setup = Client::setup(Revision::LATEST).patience(Duration::from_millis(50));
    setup.open(Quiet).await.call("hang", json!({})).await.unwrap();
}

#[tokio::test]
#[should_panic(expected = "the connection has ended")]
async fn nothing_is_awaited_after_a_disconnect() {
    let mut client = Client::connect(Quiet, Revision::LATEST).await;
    client.disconnect().await;
    client.receive().await;
}

#[tokio::test]
async fn the_transcript_has_both_sides_in_order() {
    let mut client = Client::connect(Quiet, Revision::V2025_11_25).await;
    let id = client.start("tools/call", json!({ "name": "hang" }));
    assert_eq!(client.notification().await.params["data"], "hanging");
    client.cancel(id);
    client.send_raw("oops");
    let summary = |traffic: &Traffic| {
        let (arrow, message) = match traffic {
            Traffic::Sent(message) => (">", message),
            Traffic::Received(message) => ("<", message),
        };
        format!("{arrow} {}", message["method"].as_str().or(message.as_str()).unwrap_or("reply"))
    };
    let expected = [
        "> initialize",
        "< reply",
        "> notifications/initialized",
        "> tools/call",
        "< notifications/message",
        "> notifications/cancelled",
        "> oops",
        "< reply",
    ];
    assert_eq!(client.transcript().iter().map(summary).collect::<Vec<_>>(), expected);
}
