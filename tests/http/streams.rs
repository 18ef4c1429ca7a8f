//! Server-sent events, and what hanging up means.

use std::time::Duration;

use serde_json::json;
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    net::TcpStream,
};

use crate::{
    client::{BOTH, Client, EARLIER, LATEST, serve},
    servers::{lab, plain},
};

#[tokio::test]
async fn a_stream_is_used_only_when_something_precedes_the_response() {
    let address = serve(plain()).await;
    for client in BOTH.map(|revision| Client::new(address, revision)) {
        let count = |steps| client.call_with_progress("count", json!({ "steps": steps }));
        let response = count(3).send().await;
        assert_eq!(response.header("x-accel-buffering"), Some("no"));
        let events = response.events().await;
        let progress: Vec<_> = events.iter().map(|it| it["params"]["progress"].as_f64()).collect();
        assert_eq!(progress, [Some(1.0), Some(2.0), Some(3.0), None]);
        assert_eq!(events[3]["result"]["content"][0]["text"], "3");

        assert_eq!(count(0).text().await, "0");
        assert_eq!(client.call("count", json!({ "steps": 3 })).text().await, "3");
        for accept in ["application/json", "*/*"] {
            assert_eq!(count(3).header("accept", accept).text().await, "3");
        }
    }
}

#[tokio::test]
async fn hanging_up_cancels_a_stateless_request() {
    let (builder, mut observer) = lab();
    let client = Client::new(serve(builder).await, LATEST);
    for call in [client.call("hold", json!({})), client.call_with_progress("hold", json!({}))] {
        let waiting = tokio::spawn(async { call.send().await.bytes().await });
        observer.sees("started").await;
        waiting.abort();
        observer.sees("cancelled").await;
    }
}

#[tokio::test]
async fn hanging_up_cancels_nothing_under_earlier_revisions() {
    let (builder, mut observer) = lab();
    let client = Client::connect(serve(builder).await, EARLIER).await;
    for call in [client.call("hold", json!({})), client.call_with_progress("hold", json!({}))] {
        let waiting = tokio::spawn(async { call.send().await.bytes().await });
        observer.sees("started").await;
        waiting.abort();
        assert!(waiting.await.unwrap_err().is_cancelled());
        // On one thread, the server has seen the end of that connection before it ends these.
        for _ in 0..3 {
            client.list().result().await;
        }
        observer.release();
        observer.sees("released").await;
    }
}

#[tokio::test]
async fn a_client_that_stops_reading_does_not_stall_the_handler() {
    let (builder, mut observer) = lab();
    let client = Client::new(serve(builder).await, LATEST);
    let _unread = client.call_with_progress("flood", json!({})).send().await;
    observer.sees("flooded").await;
}

#[tokio::test]
async fn a_listen_stream_delivers_until_its_client_hangs_up() {
    let client = Client::new(serve(lab().0).await, LATEST);
    let mut stream = client.listen(&["lab://status"]).send().await;
    assert_eq!(stream.event().await.unwrap()["method"], "notifications/subscriptions/acknowledged");
    client.call("touch", json!({})).text().await;
    assert_eq!(stream.event().await.unwrap()["params"]["uri"], "lab://status");
    drop(stream);
    client.call("deserted", json!({})).text().await;
}

#[tokio::test]
async fn a_listen_stream_with_nothing_to_deliver_ends_at_once() {
    let client = Client::new(serve(plain()).await, LATEST);
    let events = client.listen(&["page://a"]).send().await.events().await;
    assert_eq!(events[0]["params"]["notifications"], json!({}));
    assert_eq!(events[1]["result"]["resultType"], "complete");
}

#[tokio::test]
async fn a_quiet_stream_is_kept_alive() {
    let client = Client::connect(serve(lab().0).await, EARLIER).await;
    let mut stream = TcpStream::connect(client.address).await.unwrap();
    let session = client.session.unwrap();
    let request =
        format!("GET /mcp HTTP/1.1\r\nHost: localhost\r\nMcp-Session-Id: {session}\r\n\r\n");
    stream.write_all(request.as_bytes()).await.unwrap();
    let mut lines = BufReader::new(stream).lines();
    // Together they last longer than a client may take to send headers.
    for _ in 0..4 {
        tokio::time::timeout(Duration::from_secs(14), async {
            while lines.next_line().await.unwrap().unwrap() != ":" {}
        })
        .await
        .unwrap();
        tokio::time::pause();
        tokio::time::advance(Duration::from_secs(16)).await;
        tokio::time::resume();
    }
}
