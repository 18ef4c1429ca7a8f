//! Sizes and times.

use std::time::Duration;

use mcp_caps::Limits;
use serde_json::json;

use crate::{
    client::{Client, LATEST, serve},
    servers::plain,
    wire::raw,
};

const POST: &str = "POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n";
const MOMENT: Duration = Duration::from_millis(50);

#[tokio::test]
async fn a_large_message_is_served() {
    let (client, text) = (Client::new(serve(plain()).await, LATEST), "ab".repeat(1 << 20));
    assert!(client.call("echo", json!({ "text": text })).text().await == text);
}

#[tokio::test]
async fn a_message_past_the_limit_is_413_however_it_is_sent() {
    let address = serve(plain().limits(Limits { message_bytes: 64, ..Limits::default() })).await;
    let ping = |length: usize| format!("{:length$}", r#"{"jsonrpc":"2.0","id":1,"method":"ping"}"#);
    let sized = |body: &str| format!("Content-Length: {}\r\n\r\n{body}", body.len());
    let chunked = |body: &str| {
        let (a, b) = body.split_at(32);
        format!("Transfer-Encoding: chunked\r\n\r\n20\r\n{a}\r\n{:x}\r\n{b}\r\n0\r\n\r\n", b.len())
    };
    for (rest, expected) in [
        (sized(&ping(64)), "200"),
        (chunked(&ping(64)), "200"),
        (sized(&ping(65)), "413"),
        (chunked(&ping(65)), "413"),
        ("Content-Length: 9999999999\r\nExpect: 100-continue\r\n\r\n".into(), "413"),
    ] {
        let answer = raw(address, format!("{POST}Connection: close\r\n{rest}").as_bytes()).await;
        assert!(answer.starts_with(&format!("HTTP/1.1 {expected}")), "{answer}");
    }
    // More than the sockets hold, from a client that reads only once it has written all.
    let request = format!("{POST}Connection: close\r\n{}", sized(&" ".repeat(16 << 20)));
    assert!(raw(address, request.as_bytes()).await.contains("64 bytes at most"));
}

#[tokio::test]
async fn a_client_that_is_slow_with_its_headers_is_dropped() {
    let address =
        serve(plain().limits(Limits { header_timeout: MOMENT, ..Limits::default() })).await;
    for sent in ["", POST] {
        assert_eq!(raw(address, sent.as_bytes()).await, "");
    }
}

#[tokio::test]
async fn a_client_that_is_slow_with_its_body_is_told_so() {
    let address = serve(plain().limits(Limits { body_timeout: MOMENT, ..Limits::default() })).await;
    let answer = raw(address, format!("{POST}Content-Length: 10\r\n\r\n{{").as_bytes()).await;
    assert!(answer.starts_with("HTTP/1.1 408") && answer.contains("within 50ms"), "{answer}");
}

#[tokio::test]
async fn time_limits_can_be_lifted() {
    let limits = Limits {
        header_timeout: Duration::MAX,
        body_timeout: Duration::MAX,
        session_idle: Duration::MAX,
        ..Limits::default()
    };
    let address = serve(plain().always_issue_sessions(true).limits(limits)).await;
    Client::connect(address, crate::client::EARLIER).await.list().result().await;
}
