//! Starting a server, and speaking MCP to it.

use std::{
    net::SocketAddr,
    sync::atomic::{AtomicU64, Ordering},
};

use hyper::Method;
use mcp_caps::{Builder, Revision};
use serde_json::{Value, json};
use tokio::net::TcpListener;

use crate::wire::Request;

pub const LATEST: Revision = Revision::LATEST;
pub const EARLIER: Revision = Revision::V2025_11_25;
pub const BOTH: [Revision; 2] = [EARLIER, LATEST];

pub async fn listen() -> (TcpListener, SocketAddr) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    (listener, address)
}

/// Serves until the test ends.
pub async fn serve(builder: Builder) -> SocketAddr {
    let ((listener, address), instance) = (listen().await, builder.build().unwrap());
    tokio::spawn(
        async move { instance.serve_http(listener, std::future::pending()).await.unwrap() },
    );
    address
}

/// Why the server does not start on HTTP.
pub fn refusal_to_start(builder: Builder) -> String {
    builder.build().unwrap().http_service().unwrap_err().to_string()
}

#[derive(Clone)]
pub struct Client {
    pub address: SocketAddr,
    pub revision: Revision,
    pub session: Option<String>,
    pub token: Option<String>,
    pub capabilities: Value,
}

impl Client {
    pub fn new(address: SocketAddr, revision: Revision) -> Self {
        Self { address, revision, session: None, token: None, capabilities: json!({}) }
    }

    pub async fn connect(address: SocketAddr, revision: Revision) -> Self {
        Self::new(address, revision).introduced().await
    }

    pub fn with_token(&self, token: impl Into<String>) -> Self {
        Self { token: Some(token.into()), ..self.clone() }
    }

    pub async fn introduced(mut self) -> Self {
        if !self.revision.is_stateless() {
            let response = self.initialize().send().await;
            self.session = response.header("mcp-session-id").map(Into::into);
            assert_eq!(response.json().await["result"]["protocolVersion"], self.revision.as_str());
            assert_eq!(self.notify("notifications/initialized", json!({})).status().await, 202);
        }
        self
    }

    pub fn initialize(&self) -> Request {
        let params = json!({
            "protocolVersion": self.revision.as_str(),
            "capabilities": self.capabilities,
            "clientInfo": { "name": "tester", "version": "1" },
        });
        self.request("initialize", params).without("mcp-protocol-version")
    }

    pub fn http(&self, method: Method) -> Request {
        let mut request = Request::new(method, self.address);
        request = request.header("mcp-protocol-version", self.revision.as_str());
        if let Some(session) = &self.session {
            request = request.header("mcp-session-id", session);
        }
        match &self.token {
            Some(token) => request.header("authorization", format!("Bearer {token}")),
            None => request,
        }
    }

    pub fn post(&self, message: Value) -> Request {
        self.http(Method::POST).body(message.to_string())
    }

    pub fn notify(&self, method: &str, params: Value) -> Request {
        self.post(json!({ "jsonrpc": "2.0", "method": method, "params": params }))
    }

    pub fn request(&self, method: &str, params: Value) -> Request {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        self.request_with_id(NEXT_ID.fetch_add(1, Ordering::Relaxed).into(), method, params)
    }

    pub fn request_with_id(&self, id: Value, method: &str, mut params: Value) -> Request {
        let mut request = self.http(Method::POST);
        if self.revision.is_stateless() {
            let meta = &mut params["_meta"];
            meta["io.modelcontextprotocol/protocolVersion"] = self.revision.as_str().into();
            meta["io.modelcontextprotocol/clientCapabilities"] = self.capabilities.clone();
            request = request.header("mcp-method", method);
            if let Some(name) = ["name", "uri", "taskId"].iter().find_map(|it| params[it].as_str())
            {
                request = request.header("mcp-name", name);
            }
        }
        let message = json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params });
        request.body(message.to_string())
    }

    pub fn call(&self, tool: &str, arguments: Value) -> Request {
        self.request("tools/call", json!({ "name": tool, "arguments": arguments }))
    }

    pub fn call_with_progress(&self, tool: &str, arguments: Value) -> Request {
        let meta = json!({ "progressToken": "p" });
        self.request("tools/call", json!({ "name": tool, "arguments": arguments, "_meta": meta }))
    }

    pub fn list(&self) -> Request {
        self.request("tools/list", json!({}))
    }

    pub fn listen(&self, uris: &[&str]) -> Request {
        let wanted = json!({ "notifications": { "resourceSubscriptions": uris } });
        self.request("subscriptions/listen", wanted)
    }
}
