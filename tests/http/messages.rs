//! Single messages: their statuses and media types.

use hyper::Method;
use mcp_caps::Revision;
use serde_json::json;

use crate::{
    client::{BOTH, Client, EARLIER, LATEST, refusal_to_start, serve},
    servers::{lab, plain},
};

#[tokio::test]
async fn every_revision_gets_plain_json_and_no_session() {
    let address = serve(plain()).await;
    for revision in Revision::ALL {
        let client = Client::connect(address, revision).await;
        assert_eq!(client.session, None);
        assert_eq!(client.call("echo", json!({ "text": "é\n" })).text().await, "é\n");
        assert_eq!(client.list().result().await["tools"][0]["name"], "echo");
        for method in [Method::GET, Method::DELETE, Method::PUT] {
            let response = client.http(method).send().await;
            assert_eq!((response.status, response.header("allow")), (405, Some("POST, OPTIONS")));
        }
    }
}

#[tokio::test]
async fn loose_media_types_and_a_last_slash_are_served() {
    let client = Client::new(serve(plain()).await, LATEST);
    let call = || client.call("echo", json!({ "text": "hi" }));
    for request in [
        call().header("accept", "application/json"),
        call().header("accept", "*/*"),
        call().header("accept", "text/html, Application/*;q=0.8"),
        call().without("accept"),
        call().header("content-type", "application/json; charset=utf-8"),
        call().header("content-type", "Application/JSON"),
        call().path("/mcp/"),
        call().path("/mcp?team=7"),
    ] {
        assert_eq!(request.text().await, "hi");
    }
    let events = call().header("accept", "text/event-stream").send().await.events().await;
    assert_eq!(events[0]["result"]["content"][0]["text"], "hi");
}

#[tokio::test]
async fn what_cannot_be_served_says_why() {
    let client = Client::new(serve(plain()).await, LATEST);
    for (request, status, reason) in [
        (client.list().header("content-type", "text/plain"), 415, "application/json"),
        (client.list().without("content-type"), 415, "application/json"),
        (client.list().header("content-encoding", "gzip"), 415, "compressed"),
        (client.list().header("accept", "text/html"), 406, "Accept"),
        (client.list().header("accept", "application/json;q=0"), 406, "Accept"),
        (client.listen(&[]).header("accept", "application/json"), 406, "text/event-stream"),
        (client.list().path("/sse"), 404, "the MCP endpoint is /mcp"),
    ] {
        let message = request.fails(status, -32600).await;
        assert!(message.contains(reason), "{message}");
    }
}

#[tokio::test]
async fn malformed_bodies_are_400_with_or_without_sessions() {
    for builder in [plain(), lab().0] {
        let address = serve(builder).await;
        for client in BOTH.map(|revision| Client::new(address, revision)) {
            for body in [&b"oops"[..], b"", b"\"\xff\""] {
                client.http(Method::POST).body(body).fails(400, -32700).await;
            }
            client.post(json!({ "id": 1, "method": "ping" })).fails(400, -32600).await;
            client.post(json!({ "method": "notifications/x" })).fails(400, -32600).await;
        }
    }
}

#[tokio::test]
async fn only_the_stateless_revision_puts_errors_in_the_status() {
    let address = serve(plain()).await;
    for (revision, unknown_method) in [(EARLIER, 200), (LATEST, 404)] {
        let client = Client::new(address, revision);
        client.request("acme/nothing", json!({})).fails(unknown_method, -32601).await;
        client.request("prompts/list", json!({})).fails(unknown_method, -32601).await;
        client.call("nothing", json!({})).fails(200, -32602).await;
        assert_eq!(client.call("crash", json!({})).fails(200, -32603).await, "Internal error");
    }
    let client = Client::new(serve(lab().0).await, LATEST);
    for removed in ["initialize", "ping", "resources/subscribe"] {
        let request = client.request(removed, json!({ "uri": "lab://status" }));
        request.without("mcp-name").fails(404, -32601).await;
    }
    client.call("launch", json!({})).fails(400, -32021).await;
    client.post(json!({ "jsonrpc": "2.0", "id": 1, "result": {} })).fails(400, -32600).await;
    let version = json!({ "io.modelcontextprotocol/protocolVersion": "2026-07-28" });
    for params in [json!({}), json!({ "_meta": version })] {
        let message =
            json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/list", "params": params });
        client.post(message).header("mcp-method", "tools/list").fails(400, -32602).await;
    }
}

#[tokio::test]
async fn a_notification_gets_202_and_no_body() {
    let address = serve(plain()).await;
    for client in BOTH.map(|revision| Client::new(address, revision)) {
        let cancel = client.notify("notifications/cancelled", json!({ "requestId": 1 }));
        let mut response = cancel.send().await;
        assert_eq!((response.status, response.bytes().await.len()), (202, 0));
    }
}

#[tokio::test]
async fn without_a_version_header_a_batch_is_served_as_2025_03_26() {
    let client = Client::new(serve(plain()).await, EARLIER);
    let call = json!({ "name": "echo", "arguments": { "text": "b" } });
    let batch = client.post(json!([
        { "jsonrpc": "2.0", "id": 1, "method": "ping" },
        { "jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": call },
    ]));
    batch.clone().fails(400, -32600).await;

    let mut response = batch.without("mcp-protocol-version").send().await;
    let answers: serde_json::Value = serde_json::from_slice(&response.bytes().await).unwrap();
    assert_eq!(answers[0], json!({ "jsonrpc": "2.0", "id": 1, "result": {} }));
    assert_eq!(answers[1]["result"], json!({ "content": [{ "type": "text", "text": "b" }] }));
}

#[tokio::test]
async fn a_batch_cannot_carry_a_stateless_request_past_the_header_checks() {
    let client = Client::new(serve(plain()).await, Revision::V2025_03_26);
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    let params = json!({ "name": "route", "arguments": { "region": "eu" }, "_meta": meta });
    let batch = json!([{ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params }]);
    assert_eq!(client.post(batch).send().await.json().await[0]["error"]["code"], -32600);
}

#[tokio::test]
async fn the_path_can_be_moved() {
    for (path, served) in [("/api/v1/", "/api/v1"), ("/", "/")] {
        let client = Client::new(serve(plain().http_path(path)).await, LATEST);
        assert_eq!(client.list().path(served).status().await, 200);
        assert_eq!(client.list().status().await, 404);
    }
    assert!(refusal_to_start(plain().http_path("mcp")).contains("is not a path"));
}

/// The test's runtime has one thread, which the first call would hold for ever.
#[tokio::test]
async fn a_plain_fn_that_blocks_holds_up_no_one() {
    let client = Client::new(serve(lab().0).await, LATEST);
    let meet = || client.call("meet", json!({})).text();
    assert_eq!(tokio::join!(meet(), meet()), ("met".into(), "met".into()));
}

#[tokio::test]
async fn a_handler_sees_its_callers_headers_and_address() {
    let client = Client::connect(serve(lab().0).await, EARLIER).await;
    let who = client.call("who", json!({})).header("x-tenant", "acme").text().await;
    assert_eq!(who, r#"Some("tester") Some("acme") None Some(127.0.0.1)"#);
}
