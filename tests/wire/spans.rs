//! Spans as OpenTelemetry's own SDK exports them.

use std::{collections::BTreeMap, sync::LazyLock};

use mcp_caps::{Builder, Error, Revision, prelude::*};
use opentelemetry::{
    propagation::TextMapPropagator,
    trace::{SpanKind, Status, TraceId, TracerProvider},
};
use opentelemetry_sdk::{
    propagation::TraceContextPropagator,
    trace::{InMemorySpanExporter, Sampler, SdkTracerProvider, SpanData},
};
use serde_json::{Value, json};
use tracing_opentelemetry::OpenTelemetrySpanExt;
use tracing_subscriber::layer::SubscriberExt;

use crate::support;

const CALLER_SPAN: &str = "00f067aa0ba902b7";

/// Other tests share the process, so only spans that have a sampled caller are kept.
static EXPORTED: LazyLock<InMemorySpanExporter> = LazyLock::new(|| {
    let exporter = InMemorySpanExporter::default();
    let provider = SdkTracerProvider::builder()
        .with_sampler(Sampler::ParentBased(Box::new(Sampler::AlwaysOff)))
        .with_simple_exporter(exporter.clone());
    let layer = tracing_opentelemetry::layer().with_tracer(provider.build().tracer("test"));
    tracing::subscriber::set_global_default(tracing_subscriber::registry().with(layer)).unwrap();
    exporter
});

struct Bank;

#[server]
impl Bank {
    /// Unlock the vault.
    #[tool]
    fn unlock(pin: &str) -> Result<(), Error> {
        let _step = tracing::info_span!("compare").entered();
        match pin {
            "secret-right" => Ok(()),
            "secret-panic" => panic!("{pin}"),
            _ => Err(Error::new(format!("{pin} is wrong"))),
        }
    }

    #[resource("bank://account/{number}")]
    fn account(number: &str) -> Option<String> {
        (number == "secret-1").then(|| "empty".into())
    }
}

/// The spans of one request, the request's own first.
async fn trace(builder: Builder, id: u128, method: &str, mut params: Value) -> Vec<SpanData> {
    let exported = &*EXPORTED;
    let builder = builder.join_traces(|span, context| {
        span.set_parent(TraceContextPropagator::new().extract(context)).unwrap();
    });
    params["_meta"] = json!({ "traceparent": format!("00-{id:032x}-{CALLER_SPAN}-01") });
    let mut client = support::connect(builder, Revision::LATEST).await;
    let _ = client.request(method, params).await;
    client.disconnect().await;
    let mut spans = exported.get_finished_spans().unwrap();
    spans.retain(|span| span.span_context.trace_id() == TraceId::from(id));
    spans.sort_by_key(|span| span.span_kind != SpanKind::Server);
    spans
}

fn attributes(span: &SpanData) -> BTreeMap<&str, String> {
    span.attributes.iter().map(|it| (it.key.as_str(), it.value.to_string())).collect()
}

fn unlock(pin: &str) -> Value {
    json!({ "name": "unlock", "arguments": { "pin": pin } })
}

#[tokio::test]
async fn a_call_is_a_child_of_its_caller_and_the_parent_of_its_handler() {
    let spans = trace(Builder::new(Bank), 1, "tools/call", unlock("secret-right")).await;
    let [request, handler] = &spans[..] else { panic!("{spans:#?}") };
    assert_eq!(request.name, "tools/call unlock");
    assert_eq!(request.parent_span_id.to_string(), CALLER_SPAN);
    assert_eq!(request.status, Status::Unset);
    assert_eq!(handler.parent_span_id, request.span_context.span_id());
    let attributes = attributes(request);
    for (key, value) in [
        ("mcp.method.name", "tools/call"),
        ("mcp.protocol.version", "2026-07-28"),
        ("gen_ai.operation.name", "execute_tool"),
        ("gen_ai.tool.name", "unlock"),
        ("network.transport", "pipe"),
        ("jsonrpc.request.id", "2"),
    ] {
        assert_eq!(attributes[key], value);
    }
}

#[tokio::test]
async fn failures_are_classed_and_leak_nothing() {
    let unknown = json!({ "uri": "bank://account/secret-2" });
    for (id, method, params, name, code, error) in [
        (11, "tools/call", unlock("secret-wrong"), "tools/call unlock", None, Some("tool_error")),
        (
            12,
            "tools/call",
            unlock("secret-panic"),
            "tools/call unlock",
            Some("-32603"),
            Some("-32603"),
        ),
        (13, "resources/read", unknown, "resources/read", Some("-32602"), None),
        (14, "secret/method", json!({}), "_OTHER", Some("-32601"), None),
    ] {
        let spans = trace(Builder::new(Bank), id, method, params).await;
        let attributes = attributes(&spans[0]);
        assert_eq!(spans[0].name, name);
        assert_eq!(attributes.get("rpc.status_code").map(String::as_str), code);
        assert_eq!(attributes.get("error.type").map(String::as_str), error);
        assert_eq!(matches!(spans[0].status, Status::Error { .. }), error.is_some());
        assert!(!format!("{spans:?}").contains("secret"), "{attributes:?}");
    }
}

#[tokio::test]
async fn arguments_are_recorded_only_on_request() {
    let builder = || Builder::new(Bank).trace_arguments(true);
    let call = trace(builder(), 21, "tools/call", unlock("secret-right")).await;
    assert_eq!(attributes(&call[0])["gen_ai.tool.call.arguments"], r#"{"pin":"secret-right"}"#);

    let params = json!({ "uri": "bank://account/secret-1" });
    let whole = trace(builder(), 22, "resources/read", params.clone()).await;
    assert_eq!(attributes(&whole[0])["mcp.resource.uri"], "bank://account/secret-1");
    let bare = trace(Builder::new(Bank), 23, "resources/read", params).await;
    assert_eq!(attributes(&bare[0])["mcp.resource.uri"], "bank://account/{number}");
}
