//! Spans named and filled as OpenTelemetry's conventions for MCP say.

use tracing::{
    Instrument,
    field::{Empty, display},
};

use crate::{
    Revision,
    catalog::Entry,
    origin::Origin,
    table::{BoxFuture, Kind},
    wire::{Envelope, Id, Method, Text, Verdict},
};

/// The conventions' name for a method that the server does not know.
const OTHER: &str = "_OTHER";
/// What a client chooses is left out of the span if it is longer than this.
const MAX_TEXT_BYTES: usize = 512;

#[derive(Default)]
pub(crate) struct Tracing {
    pub records_arguments: bool,
}

#[derive(Clone)]
pub(crate) struct Span {
    span: tracing::Span,
    records_arguments: bool,
}

impl Tracing {
    pub fn span(&self, id: &Id, envelope: &Envelope<'_>, origin: &Origin) -> Span {
        let method = if envelope.method == Method::Other { OTHER } else { &envelope.method_name };
        let meta = &envelope.params.meta;
        let short = |text: &&str| text.len() <= MAX_TEXT_BYTES;
        let span = tracing::info_span!(
            target: "mcp_caps",
            "mcp.request",
            otel.name = method,
            otel.kind = "server",
            otel.status_code = Empty,
            mcp.method.name = method,
            mcp.protocol.version = Empty,
            mcp.resource.uri = Empty,
            jsonrpc.request.id = Some(id.json().trim_matches('"')).filter(short),
            network.transport = origin.transport(),
            gen_ai.operation.name = Empty,
            gen_ai.tool.name = Empty,
            gen_ai.tool.call.arguments = Empty,
            gen_ai.prompt.name = Empty,
            rpc.response.status_code = Empty,
            "error.type" = Empty,
            traceparent = Text::of(meta.traceparent).as_deref().filter(short),
            tracestate = Text::of(meta.tracestate).as_deref().filter(short),
        );
        Span { span, records_arguments: self.records_arguments }
    }
}

impl Span {
    pub fn record_revision(&self, revision: Revision) {
        self.span.record("mcp.protocol.version", revision.as_str());
    }

    pub fn record_entry(&self, envelope: &Envelope<'_>, entry: &Entry) {
        let (span, method, name) = (&self.span, &*envelope.method_name, entry.key());
        if span.is_disabled() {
            return;
        }
        match entry.definition.kind {
            Kind::Tool => {
                span.record("otel.name", format!("{method} {name}"));
                span.record("gen_ai.operation.name", "execute_tool");
                span.record("gen_ai.tool.name", name);
                let arguments = envelope.params.arguments.filter(|_| self.records_arguments);
                span.record("gen_ai.tool.call.arguments", arguments.map(|json| json.get()));
            }
            Kind::Prompt => {
                span.record("otel.name", format!("{method} {name}"));
                span.record("gen_ai.prompt.name", name);
            }
            Kind::Resource => {
                // The variables in a URI are arguments, so by default the template stands for it.
                let uri = envelope.target().filter(|_| self.records_arguments);
                span.record("mcp.resource.uri", uri.as_deref().unwrap_or(name));
            }
            _ => {
                span.record("otel.name", name);
                span.record("mcp.method.name", name);
            }
        }
    }

    pub fn record_verdict(&self, verdict: Verdict) {
        match verdict {
            Verdict::Success => return,
            Verdict::ToolError => self.span.record("error.type", "tool_error"),
            Verdict::Error(code) => {
                self.span.record("rpc.response.status_code", display(code));
                self.span.record("error.type", display(code))
            }
        };
        self.span.record("otel.status_code", "ERROR");
    }

    pub fn record_cancelled(&self) {
        self.span.record("error.type", "cancelled");
    }

    pub fn in_scope<T>(&self, work: impl FnOnce() -> T) -> T {
        self.span.in_scope(work)
    }

    pub fn instrument<T>(
        &self,
        work: impl Future<Output = T> + Send + 'static,
    ) -> BoxFuture<'static, T> {
        Box::pin(work.instrument(self.span.clone()))
    }
}
