use mcp_caps::Revision;
use serde_json::{Value, json};

pub const TASKS: &str = "io.modelcontextprotocol/tasks";

/// What a server was written to do, or was seen to do.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Features {
    pub tools: bool,
    pub tools_change: bool,
    pub prompts: bool,
    pub prompts_change: bool,
    pub resources: bool,
    pub resources_change: bool,
    pub subscribe: bool,
    pub logging: bool,
    pub completions: bool,
    pub experimental: bool,
    pub extension: bool,
    pub tasks: bool,
    pub ui: bool,
}

impl Features {
    pub fn under(self, revision: Revision) -> Self {
        Self { tasks: self.tasks && revision.is_stateless(), ..self }
    }

    /// The capabilities object that says exactly this.
    pub fn declaration(self, revision: Revision) -> Value {
        // The one exception: the method answers, but this revision has no key for it.
        let completions = self.completions && revision > Revision::V2024_11_05;
        let mut declaration = json!({});
        for (is_declared, path) in [
            (self.tools, &["tools"][..]),
            (self.tools_change, &["tools", "listChanged"]),
            (self.prompts, &["prompts"]),
            (self.prompts_change, &["prompts", "listChanged"]),
            (self.resources, &["resources"]),
            (self.resources_change, &["resources", "listChanged"]),
            (self.subscribe, &["resources", "subscribe"]),
            (self.logging, &["logging"]),
            (completions, &["completions"]),
            (self.experimental, &["experimental", "trial"]),
            (self.extension, &["extensions", "com.acme/extra"]),
            (self.under(revision).tasks, &["extensions", TASKS]),
            (self.ui, &["extensions", "io.modelcontextprotocol/ui"]),
        ] {
            if is_declared {
                let is_flag = matches!(path, [_, "listChanged" | "subscribe"]);
                let place = path.iter().fold(&mut declaration, |object, key| &mut object[key]);
                *place = if is_flag { json!(true) } else { json!({}) };
            }
        }
        declaration
    }
}
