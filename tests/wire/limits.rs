//! Each limit refuses clearly, and the server goes on.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::SeqCst},
};

use mcp_caps::{Builder, Limits, Revision, prelude::*, testing::Client};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, duplex};

use crate::support::{Checked, connect};

const BUSY: i32 = -31000;

#[derive(Default)]
struct Depot {
    calls: AtomicUsize,
}

#[server]
impl Depot {
    /// Wait until cancelled.
    #[tool(read_only)]
    async fn wait() {
        std::future::pending().await
    }

    /// Take anything.
    #[tool]
    async fn take(&self, anything: Value) -> String {
        self.calls.fetch_add(1, SeqCst);
        anything.to_string()
    }

    /// Change a shelf many times, and then another once.
    #[tool]
    async fn churn(times: usize, updates: ResourceUpdates) {
        (0..times).for_each(|_| updates.notify("depot://shelf/busy"));
        updates.notify("depot://shelf/quiet");
    }

    #[resource("depot://shelf/{name}")]
    async fn shelf(name: String) -> String {
        name
    }
}

async fn limited(limits: Limits, revision: Revision) -> Checked {
    connect(Builder::new(Depot::default()).limits(limits), revision).await
}

#[tokio::test]
async fn a_full_server_refuses_and_still_hears_a_cancellation() {
    for revision in Revision::ALL {
        let limits = Limits { requests_in_flight: 2, ..Limits::default() };
        let mut client = limited(limits, revision).await;
        let waiting = [(); 2].map(|()| client.start("tools/call", json!({ "name": "wait" })));
        let refusal = client.tools().await.unwrap_err();
        assert_eq!(refusal.code, BUSY);
        assert_eq!(refusal.message, "The server has its limit of 2 requests in flight");
        client.cancel(waiting[0]);
        // The cancelled handler is dropped when its task next runs, on this thread.
        tokio::task::yield_now().await;
        assert_eq!(client.tools().await.unwrap().len(), 3);
        client.cancel(waiting[1]);
    }
}

#[tokio::test]
async fn arguments_past_the_nesting_limit_are_refused() {
    let mut client = limited(Limits { nesting: 10, ..Limits::default() }, Revision::LATEST).await;
    let nested =
        |depth| json!({ "anything": (0..depth).fold(json!(0), |inner, _| json!([inner])) });
    assert!(!client.call("take", nested(9)).await.unwrap().is_error);
    let refusal = client.call("take", nested(11)).await.unwrap();
    assert!(refusal.is_error && refusal.text().contains("10"), "{}", refusal.text());
}

#[tokio::test]
async fn subscriptions_are_limited_in_number_and_length() {
    for revision in Revision::ALL {
        let limits = Limits { subscriptions: 2, subscribed_uri_bytes: 20, ..Limits::default() };
        let mut client = limited(limits, revision).await;
        let too_long = client.subscribe("depot://shelf/rather-long").await.unwrap_err();
        assert_eq!(too_long.message, "A subscribed URI can have 20 bytes at most");
        client.subscribe("depot://shelf/a").await.unwrap();
        client.subscribe("depot://shelf/b").await.unwrap();
        assert_eq!(client.subscribe("depot://shelf/c").await.unwrap_err().code, BUSY);
        client.unsubscribe("depot://shelf/a").await.unwrap();
        client.subscribe("depot://shelf/c").await.unwrap();
    }
}

#[tokio::test]
async fn listeners_are_limited_over_all_clients() {
    let limits = Limits { listeners: 1, ..Limits::default() };
    let mut first = limited(limits, Revision::V2025_11_25).await;
    let mut second = connect(first.instance(), Revision::LATEST).await;
    first.subscribe("depot://shelf/a").await.unwrap();
    assert_eq!(second.subscribe("depot://shelf/a").await.unwrap_err().code, BUSY);
    first.disconnect().await;
    second.subscribe("depot://shelf/a").await.unwrap();
}

#[tokio::test]
async fn a_batch_past_the_limit_runs_nothing() {
    let limits = Limits { batch_messages: 2, ..Limits::default() };
    let mut client = limited(limits, Revision::V2025_03_26).await;
    let pings =
        |count| (0..count).map(|id| json!({ "jsonrpc": "2.0", "id": id, "method": "ping" }));
    client.send(pings(3).collect());
    assert_eq!(client.receive().await["error"]["message"], "A batch must have 1 to 2 messages");
    client.send(pings(2).collect());
    assert_eq!(client.receive().await.as_array().unwrap().len(), 2);
}

#[tokio::test]
async fn a_client_that_is_behind_gets_repeated_changes_merged_and_misses_none() {
    let mut client = limited(Limits::default(), Revision::LATEST).await;
    client.subscribe("depot://shelf/busy").await.unwrap();
    client.subscribe("depot://shelf/quiet").await.unwrap();
    client.call("churn", json!({ "times": 50_000 })).await.unwrap();
    let heard = client.notifications();
    assert!(heard.len() < 500, "{} notifications were queued", heard.len());
    assert_eq!(heard[0].params["uri"], "depot://shelf/busy");
    assert_eq!(heard[heard.len() - 1].params["uri"], "depot://shelf/quiet");
}

#[tokio::test]
async fn a_client_that_does_not_read_is_slowed_and_loses_no_response() {
    const REQUESTS: usize = 2_000;
    let depot = Arc::new(Depot::default());
    let limits = Limits { queued_output_bytes: 4 << 10, ..Limits::default() };
    let instance = Builder::new(depot.clone()).limits(limits).build().unwrap();
    let ((mut requests, input), (output, responses)) = (duplex(1 << 20), duplex(1 << 10));
    tokio::spawn(async move { instance.serve(input, output).await });
    for id in 0..REQUESTS {
        let meta = json!({ "io.modelcontextprotocol/protocolVersion": "2025-11-25" });
        let params = json!({ "name": "take", "arguments": { "anything": id }, "_meta": meta });
        let call = json!({ "jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params });
        requests.write_all(format!("{call}\n").as_bytes()).await.unwrap();
    }
    drop(requests);
    for _ in 0..REQUESTS {
        tokio::task::yield_now().await;
    }
    let started = depot.calls.load(SeqCst);
    assert!((1..REQUESTS / 2).contains(&started), "{started} calls ran with no one reading");

    let (mut responses, mut ids) = (BufReader::new(responses).lines(), Vec::new());
    while let Some(line) = responses.next_line().await.unwrap() {
        ids.push(serde_json::from_str::<Value>(&line).unwrap()["id"].as_u64().unwrap());
    }
    ids.sort_unstable();
    assert!(ids.into_iter().eq(0..REQUESTS as u64));
}

#[tokio::test]
async fn a_line_past_the_limit_is_refused_by_its_id_wherever_that_stands() {
    let limits = Limits { message_bytes: 1_000, ..Limits::default() };
    let instance = Builder::new(Depot::default()).limits(limits).build().unwrap();
    // One fits a single read, and the other takes several.
    for length in [2_000, 300_000] {
        let params = format!(r#""params":{{"text":"{}","id":9}}"#, "x".repeat(length));
        for (line, id) in [
            (format!(r#"{{"id":7,"method":"ping",{params}}}"#), json!(7)),
            (format!(r#"{{"method":"ping",{params},"jsonrpc":"2.0","id":7}}"#), json!(7)),
            (format!(r#"{{"method":"ping",{params},"id": "a","jsonrpc":"2.0"}}"#), json!("a")),
            (format!(r#"{{"method":"ping",{params}}}"#), Value::Null),
            (format!(r#"{{"result":{{{params}}},"id":7}}"#), Value::Null),
        ] {
            let input = line + "\r\n" + r#"{"jsonrpc":"2.0","id":8,"method":"ping"}"#;
            let mut output = Vec::new();
            instance.serve(input.as_bytes(), &mut output).await.unwrap();
            let replies = serde_json::Deserializer::from_slice(&output).into_iter::<Value>();
            let [refusal, pong] = &replies.map(Result::unwrap).collect::<Vec<_>>()[..] else {
                panic!("{}", output.escape_ascii())
            };
            assert_eq!(refusal["error"]["message"], "A message can have 1000 bytes at most");
            assert_eq!([&refusal["id"], &pong["id"]], [&id, &json!(8)]);
        }
    }
}

#[tokio::test]
async fn what_would_be_kept_of_a_client_must_be_small() {
    let wrapped = Builder::new(Depot::default()).wrap(async |_, next| next.run().await);
    let mut client = connect(wrapped, Revision::LATEST).await;
    let capabilities = json!({ "experimental": { "x": { "y": "z".repeat(9_000) } } });
    let meta = json!({ "io.modelcontextprotocol/clientCapabilities": capabilities });
    let refusal = client.request("tools/list", json!({ "_meta": meta })).await.unwrap_err();
    assert!(refusal.message.ends_with("can have 8192 bytes at most"), "{refusal}");

    client.send(json!({ "jsonrpc": "2.0", "id": "i".repeat(2_000), "method": "ping" }));
    let refusal = &client.receive().await["error"];
    assert_eq!(refusal["message"], "`id` must be a string or an integer, of 1 KiB at most");
}

#[tokio::test]
async fn arguments_that_cannot_be_read_are_the_tools_error_and_not_the_messages() {
    // Not `Checked`, which could not read these requests either.
    let mut client = Client::connect(Depot::default(), Revision::V2025_11_25).await;
    let deep = "[".repeat(5_000) + &"]".repeat(5_000);
    for (value, cause) in
        [(&*deep, "deeper than 100"), ("1e999", "out of range"), (r#""\ud800""#, "anything")]
    {
        let params = format!(r#"{{"arguments":{{"anything":{value}}},"name":"take"}}"#);
        client.send_raw(format!(
            r#"{{"jsonrpc":"2.0","method":"tools/call","params":{params},"id":0}}"#
        ));
        let reply = client.receive().await;
        assert_eq!(reply["result"]["isError"], true, "{reply}");
        assert!(reply["result"]["content"][0]["text"].as_str().unwrap().contains(cause), "{reply}");
    }
}
