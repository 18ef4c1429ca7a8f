use std::sync::atomic::{AtomicU64, Ordering};

use mcp_caps::prelude::*;
use serde_json::{Value, json};

use crate::{Conformance, PIXEL};

static TOUCHES: AtomicU64 = AtomicU64::new(0);

#[handlers(resources)]
impl Conformance {
    /// Fixed text.
    #[resource("test://static-text", mime_type = "text/plain")]
    fn static_text() -> &'static str {
        "This is the content of the static text resource."
    }

    /// A fixed image.
    #[resource("test://static-binary", mime_type = "image/png", ttl = "30s", public)]
    fn static_binary() -> &'static [u8] {
        PIXEL
    }

    /// The data for an id.
    #[resource("test://template/{id}/data", mime_type = "application/json")]
    fn template(id: &str) -> Json<Value> {
        Json(json!({ "id": id, "templateTest": true, "data": format!("Data for ID: {id}") }))
    }

    /// How often `touch` was called.
    #[resource("test://watched-resource")]
    fn watched() -> String {
        TOUCHES.load(Ordering::SeqCst).to_string()
    }

    /// Change the watched resource.
    #[tool]
    fn touch(updates: ResourceUpdates) {
        TOUCHES.fetch_add(1, Ordering::SeqCst);
        updates.notify("test://watched-resource");
    }
}
