//! Questions as requests from the server, before 2026-07-28.

use std::time::Duration;

use mcp_caps::{Builder, Limits, testing::RequestId};

use super::*;

const THEN: Revision = Revision::V2025_11_25;

async fn start_purge(client: &mut Client) -> (RequestId, Value) {
    let call =
        client.start("tools/call", json!({ "name": "purge", "arguments": { "table": "t" } }));
    let question = client.receive().await;
    assert_eq!(question["method"], "elicitation/create");
    (call, question["id"].clone())
}

async fn failure(client: &mut Client, call: RequestId) -> String {
    let result = client.finish(call).await.unwrap();
    assert_eq!(result["isError"], true);
    result["content"][0]["text"].as_str().unwrap().into()
}

async fn expect_withdrawal(client: &mut Client, question: &Value) {
    let notification = client.notification().await;
    assert_eq!(notification.method, "notifications/cancelled");
    assert_eq!(notification.params["requestId"], *question);
}

#[tokio::test]
async fn questions_made_together_are_sent_together() {
    let mut client = manual(Desk::default(), THEN).await;
    client.start("tools/call", json!({ "name": "survey" }));
    assert_eq!(client.receive().await["method"], "sampling/createMessage");
    assert_eq!(client.receive().await["method"], "roots/list");
}

#[tokio::test]
async fn a_clients_error_or_misfit_fails_the_call() {
    let desk = Arc::new(Desk::default());
    let mut client = manual(desk.clone(), THEN).await;
    for (key, reply, told) in [
        (
            "error",
            json!({ "code": -1, "message": "No screen" }),
            "The client did not answer `sure`: No screen (-1)",
        ),
        ("result", accept(json!({})), "The answer to `sure` is not valid: `confirm` is missing"),
    ] {
        let (call, question) = start_purge(&mut client).await;
        client.send(json!({ "jsonrpc": "2.0", "id": question, key: reply }));
        assert_eq!(failure(&mut client, call).await, told);
    }
    assert_eq!(desk.body_runs.load(SeqCst), 0);
}

#[tokio::test]
async fn cancelling_the_call_withdraws_its_question() {
    let desk = Arc::new(Desk::default());
    let mut client = manual(desk.clone(), THEN).await;
    let (call, question) = start_purge(&mut client).await;
    client.cancel(call);
    expect_withdrawal(&mut client, &question).await;
    client.send(json!({ "jsonrpc": "2.0", "id": question, "result": { "action": "decline" } }));
    client.disconnect().await;
    assert_eq!(desk.body_runs.load(SeqCst), 0);
}

#[tokio::test]
async fn an_unanswered_question_is_given_up() {
    let limits = Limits { answer_timeout: Duration::from_millis(10), ..Limits::default() };
    let mut client = manual(Builder::new(Desk::default()).limits(limits), THEN).await;
    let (call, question) = start_purge(&mut client).await;
    assert_eq!(failure(&mut client, call).await, "The client did not answer `sure` in 10ms");
    expect_withdrawal(&mut client, &question).await;
}

#[tokio::test]
async fn the_end_of_input_fails_an_open_question() {
    let mut client = manual(Desk::default(), THEN).await;
    let (call, _) = start_purge(&mut client).await;
    client.disconnect().await;
    assert!(failure(&mut client, call).await.contains("no open channel"));
}

#[tokio::test]
async fn another_client_cannot_answer() {
    let mut client = manual(Desk::default(), THEN).await;
    let mut other = manual(client.instance(), THEN).await;
    let (call, question) = start_purge(&mut client).await;
    let yes = accept(json!({ "confirm": true }));
    other.send(json!({ "jsonrpc": "2.0", "id": question, "result": yes }));
    client.send(json!({ "jsonrpc": "2.0", "id": question, "result": { "action": "decline" } }));
    assert_eq!(client.finish(call).await.unwrap()["content"][0]["text"], "kept");
}
