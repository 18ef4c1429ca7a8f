//! The mock over HTTP, one request a connection. It refuses requests that lack a required header.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::sync::{Arc, Mutex};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::{Mock, listen};

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    /// Streamable HTTP that answers with JSON where it can.
    Json,
    /// Streamable HTTP that always answers with an event stream.
    Events,
    /// The HTTP+SSE transport of 2024-11-05.
    Sse,
}

#[derive(Clone)]
pub struct HttpRequest {
    pub verb: String,
    pub path: String,
    headers: HashMap<String, String>,
    body: Value,
}

const EVENTS: &str = "content-type: text/event-stream";

/// Gives the origin of a new server.
pub fn serve_http(handle: impl Fn(&HttpRequest, TcpStream) + Clone + Send + 'static) -> String {
    let address = listen(move |stream, _| {
        if let Some(request) = HttpRequest::read(&stream) {
            handle(&request, stream);
        }
    });
    format!("http://{address}")
}

pub fn respond(mut stream: &TcpStream, status: u16, header: &str, body: &str) {
    let header = if header.is_empty() { String::new() } else { format!("{header}\r\n") };
    let _ = stream.write_all(
        format!("HTTP/1.1 {status} -\r\nconnection: close\r\n{header}\r\n{body}").as_bytes(),
    );
}

impl HttpRequest {
    fn read(stream: &TcpStream) -> Option<Self> {
        let mut reader = BufReader::new(stream);
        let mut lines =
            reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
        let first = lines.next()?;
        let mut words = first.split(' ').map(String::from);
        let pair =
            |line: String| line.split_once(": ").map(|(name, value)| (name.into(), value.into()));
        let headers: HashMap<String, String> = lines.filter_map(pair).collect();
        let length = headers.get("content-length").map_or(0, |length| length.parse().unwrap());
        let body = serde_json::from_reader(reader.take(length)).unwrap_or_default();
        Some(Self { verb: words.next()?, path: words.next()?, headers, body })
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(String::as_str)
    }

    fn is_stateless(&self) -> bool {
        self.body["params"]["_meta"].is_object()
    }

    fn has_required_headers(&self) -> bool {
        let (method, params) = (self.body["method"].as_str(), &self.body["params"]);
        if !self.is_stateless() {
            let in_session = self.header("mcp-session-id") == Some("one");
            return method == Some("initialize")
                || (in_session && self.header("mcp-protocol-version").is_some());
        }
        let name = self.header("mcp-name").map(|name| match name.strip_prefix("=?base64?") {
            Some(encoded) => BASE64_STANDARD.decode(encoded.trim_end_matches("?=")).unwrap(),
            None => name.into(),
        });
        let named =
            params["name"].as_str().or(params["uri"].as_str()).or(params["taskId"].as_str());
        self.header("mcp-protocol-version") == Some("2026-07-28")
            && self.header("mcp-method") == method
            && name.as_deref() == named.map(str::as_bytes)
    }
}

fn events(messages: &[Value]) -> String {
    messages
        .iter()
        .map(|message| format!(": keep-alive\r\nevent: message\r\ndata: {message}\r\n\r\n"))
        .collect()
}

impl Mock {
    pub fn url(&self, style: Style) -> String {
        let (mock, shared_stream) = (self.clone(), Arc::default());
        let origin = serve_http(move |request, stream| match style {
            Style::Sse => mock.serve_sse(request, stream, &shared_stream),
            _ => mock.serve_streamable(request, stream, style),
        });
        origin + "/mcp"
    }

    pub fn serve_streamable(&self, request: &HttpRequest, mut stream: TcpStream, style: Style) {
        const JSON: &str = "content-type: application/json";
        if request.verb != "POST" {
            return respond(&stream, 405, "", "");
        }
        if !request.has_required_headers() {
            let error = json!({"id": request.body["id"], "error": {"code": -32020, "message": "Header mismatch"}});
            return respond(&stream, 400, JSON, &error.to_string());
        }
        let Some(messages) = self.answer(&request.body, 0) else { return };
        let session =
            if request.body["method"] == "initialize" { "\r\nmcp-session-id: one" } else { "" };
        let answered = messages.last().is_some_and(|last| last["id"] == request.body["id"]);
        match &messages[..] {
            _ if request.body["id"].is_null() => respond(&stream, 202, "", ""),
            [answer] if answered && style == Style::Json => {
                let status = if request.is_stateless() && answer["error"]["code"] == -32601 {
                    404
                } else {
                    200
                };
                respond(&stream, status, &format!("{JSON}{session}"), &answer.to_string());
            }
            _ => {
                respond(&stream, 200, &format!("{EVENTS}{session}"), &events(&messages));
                if !answered {
                    // Stays open until the client hangs up.
                    let _ = io::copy(&mut stream, &mut io::sink());
                }
            }
        }
    }

    fn serve_sse(
        &self,
        request: &HttpRequest,
        stream: TcpStream,
        shared: &Arc<Mutex<Option<TcpStream>>>,
    ) {
        let mut shared = shared.lock().unwrap();
        match (&*request.verb, &*request.path, shared.as_mut()) {
            ("GET", "/mcp", _) => {
                respond(&stream, 200, EVENTS, "event: endpoint\ndata: /messages?session=one\n\n");
                *shared = Some(stream);
            }
            ("POST", "/messages?session=one", Some(shared)) => {
                let _ =
                    shared.write_all(events(&self.answer(&request.body, 0).unwrap()).as_bytes());
                respond(&stream, 202, "", "Accepted");
            }
            _ => respond(&stream, 405, "", ""),
        }
    }
}
