//! What is particular to HTTP.

use std::sync::{Arc, Barrier, Mutex};

use serde_json::json;

use crate::command::{OLD, each, over_http};
use crate::mock::{HttpRequest, Mock, Style, one_tool_listed, respond, serve_http};

const TOKEN: &[&str] = &["--header", "Authorization: Bearer abcdef"];

/// An honest server at any path, and the requests that it has had.
fn recorded() -> (String, Arc<Mutex<Vec<HttpRequest>>>) {
    let (mock, seen) = (Mock::one_tool(), Arc::<Mutex<Vec<_>>>::default());
    let record = Arc::clone(&seen);
    let origin = serve_http(move |request, stream| {
        record.lock().unwrap().push(request.clone());
        mock.serve_streamable(request, stream, Style::Json);
    });
    (origin, seen)
}

#[test]
fn headers_go_with_every_request_and_the_session_is_ended() {
    let (url, seen) = recorded();
    over_http(&url, &[TOKEN, OLD].concat()).passes("ok", &["tools"]);
    let seen = seen.lock().unwrap();
    assert!(seen.iter().all(|request| request.header("authorization") == Some("Bearer abcdef")));
    let last = seen.last().unwrap();
    assert_eq!((&*last.verb, last.header("mcp-session-id")), ("DELETE", Some("one")));
}

#[test]
fn headers_reach_no_other_server() {
    let (elsewhere, seen) = recorded();
    let location = format!("location: {elsewhere}/mcp");
    let redirect = serve_http(move |_, stream| respond(&stream, 307, &location, ""));
    let endpoint = serve_http(move |request, stream| match &*request.verb {
        "GET" => {
            let event = format!("event: endpoint\ndata: {elsewhere}/mcp\n\n");
            respond(&stream, 200, "content-type: text/event-stream", &event);
        }
        _ => respond(&stream, 405, "", ""),
    });
    each([redirect, endpoint], |origin| {
        over_http(&(origin + "/mcp"), TOKEN).is_skipped("not_mcp", "not followed")
    });
    assert_eq!(seen.lock().unwrap().len(), 0);
}

#[test]
fn only_a_redirect_to_a_trailing_slash_is_followed() {
    let mock = Mock::one_tool();
    let origin = serve_http(move |request, stream| match &*request.path {
        "/mcp/" => mock.serve_streamable(request, stream, Style::Json),
        _ => respond(&stream, 307, "location: /mcp/", ""),
    });
    assert_eq!(over_http(&format!("{origin}/mcp"), &[]).passes("ok", &["tools"]).audits().len(), 2);
    over_http(&format!("{origin}/old"), &[])
        .is_skipped("not_mcp", &format!("{origin}/mcp/, which is not followed"));
}

#[test]
fn the_transport_of_2024_is_audited() {
    assert_eq!(
        over_http(&Mock::one_tool().url(Style::Sse), &[]).passes("ok", &["tools"]).revisions(),
        ["2025-11-25"]
    );
    over_http(&Mock::declaring(json!({"tools": {}})).url(Style::Sse), &[])
        .drifts(&["false_advertising tools"]);
}

#[test]
fn notifications_on_the_standalone_stream_are_seen() {
    let sent = Arc::new(Barrier::new(2));
    let awaited = Arc::clone(&sent);
    let mock = Mock::one_tool().with("tools/list", move |_| {
        awaited.wait();
        one_tool_listed()
    });
    let url = serve_http(move |request, stream| match &*request.verb {
        "GET" => {
            let event = format!(
                "data: {}\n\n",
                json!({"jsonrpc": "2.0", "method": "notifications/message"})
            );
            respond(&stream, 200, "content-type: text/event-stream", &event);
            sent.wait();
        }
        _ => mock.serve_streamable(request, stream, Style::Json),
    });
    over_http(&url, OLD).drifts(&["hidden_feature logging"]);
}
