//! Content, notifications, schemas and headers.

use std::time::Duration;

use mcp_caps::prelude::*;
use serde_json::Value;
use tokio::time::sleep;

use crate::{Conformance, PIXEL};

const STEP: Duration = Duration::from_millis(50);

#[handlers(tools)]
impl Conformance {
    /// Return text.
    #[tool]
    fn test_simple_text() -> &'static str {
        "This is a simple text response for testing."
    }

    /// Return an image.
    #[tool]
    fn test_image_content() -> Content {
        Content::image(PIXEL, "image/png")
    }

    /// Return a sound.
    #[tool]
    fn test_audio_content() -> Content {
        Content::audio(include_bytes!("silence.wav"), "audio/wav")
    }

    /// Return a resource.
    #[tool]
    fn test_embedded_resource() -> Content {
        let text = Contents::text("This is an embedded resource content.");
        Content::embedded("test://embedded-resource", text.mime_type("text/plain"))
    }

    /// Return text, an image and a resource.
    #[tool]
    fn test_multiple_content_types() -> Vec<Content> {
        let data = Contents::text(r#"{"test":"data","value":123}"#).mime_type("application/json");
        vec![
            Content::text("Multiple content types test:"),
            Self::test_image_content(),
            Content::embedded("test://mixed-content-resource", data),
        ]
    }

    /// Fail.
    #[tool]
    fn test_error_handling() -> Result<(), &'static str> {
        Err("This tool intentionally returns an error for testing")
    }

    /// Log three messages.
    #[tool]
    async fn test_tool_with_logging(log: Log) -> &'static str {
        log.info("Tool execution started");
        sleep(STEP).await;
        log.info("Tool processing data");
        sleep(STEP).await;
        log.info("Tool execution completed");
        "Logged three messages."
    }

    /// Log a message that only a client that set a level may get.
    #[tool]
    fn test_logging_tool(log: Log) -> &'static str {
        log.error("Only for clients that asked");
        "Logged."
    }

    /// Report progress three times.
    #[tool]
    async fn test_tool_with_progress(progress: Progress) -> &'static str {
        progress.report(0, 100);
        for done in [50, 100] {
            sleep(STEP).await;
            progress.report(done, 100);
        }
        "Finished."
    }

    /// Answer on a stream, which a client may lose half-way.
    #[tool]
    async fn test_reconnection(log: Log) -> &'static str {
        Self::test_tool_with_logging(log).await
    }

    /// Echo an argument that is also sent as a header.
    #[tool]
    fn test_custom_header(#[arg(header = "Region")] region: String) -> String {
        region
    }

    /// Tool with JSON Schema 2020-12 features
    #[tool(schema = include_str!("contact.schema.json"))]
    fn json_schema_2020_12_tool(#[arg(flatten)] contact: Value) -> String {
        contact.to_string()
    }
}
