//! The server of the README. `notes.expanded.rs` holds what the macro makes of it.

use mcp_caps::prelude::*;
use std::sync::Mutex;

#[derive(Default)]
struct Notes(Mutex<Vec<String>>);

/// Keeps short notes.
#[server]
impl Notes {
    /// Save a note and return its id.
    #[tool]
    async fn save(
        &self,
        /// The note's text.
        text: String,
        updates: ResourceUpdates,
    ) -> usize {
        let mut notes = self.0.lock().unwrap();
        notes.push(text);
        updates.notify("notes://count");
        notes.len() - 1
    }

    /// How many notes there are.
    #[resource("notes://count")]
    fn count(&self) -> String {
        self.0.lock().unwrap().len().to_string()
    }

    /// One note.
    #[resource("notes://note/{id}")]
    fn note(&self, #[complete(ids)] id: usize) -> Option<String> {
        self.0.lock().unwrap().get(id).cloned()
    }

    /// Ask for a summary of a note.
    #[prompt]
    fn summarize(&self, #[complete(ids)] id: usize, tone: Option<String>) -> String {
        format!("Summarize notes://note/{id} in a {} tone.", tone.as_deref().unwrap_or("plain"))
    }

    #[completer]
    fn ids(&self, typed: &str) -> Vec<String> {
        let count = self.0.lock().unwrap().len();
        (0..count).map(|id| id.to_string()).filter(|id| id.starts_with(typed)).collect()
    }
}

const _: () = assert!(Notes::CAPABILITIES.subscribe() && !Notes::CAPABILITIES.logging());

#[test]
fn declares_what_its_handlers_give() {
    let expected = r#"{"tools":{},"resources":{"subscribe":true},"prompts":{},"completions":{}}"#;
    assert_eq!(Notes::CAPABILITIES_JSON, expected);
}
