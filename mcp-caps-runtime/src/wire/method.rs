use crate::{Capabilities, Revision};

/// A request's method.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Method {
    Initialize,
    Discover,
    Ping,
    ListTools,
    CallTool,
    ListPrompts,
    GetPrompt,
    ListResources,
    ListTemplates,
    ReadResource,
    Subscribe,
    Unsubscribe,
    Listen,
    SetLevel,
    Complete,
    GetTask,
    UpdateTask,
    CancelTask,
    /// Not standard: a `#[method]`, or unknown.
    Other,
}

impl Method {
    pub fn named(name: &str) -> Self {
        match name {
            "tools/call" => Self::CallTool,
            "initialize" => Self::Initialize,
            "server/discover" => Self::Discover,
            "ping" => Self::Ping,
            "tools/list" => Self::ListTools,
            "prompts/list" => Self::ListPrompts,
            "prompts/get" => Self::GetPrompt,
            "resources/list" => Self::ListResources,
            "resources/templates/list" => Self::ListTemplates,
            "resources/read" => Self::ReadResource,
            "resources/subscribe" => Self::Subscribe,
            "resources/unsubscribe" => Self::Unsubscribe,
            "subscriptions/listen" => Self::Listen,
            "logging/setLevel" => Self::SetLevel,
            "completion/complete" => Self::Complete,
            "tasks/get" => Self::GetTask,
            "tasks/update" => Self::UpdateTask,
            "tasks/cancel" => Self::CancelTask,
            _ => Self::Other,
        }
    }

    /// The gate: a method is served exactly when its revision has it and its capability is declared.
    pub fn is_served(self, declared: &Capabilities, revision: Revision) -> bool {
        let stateless = revision.is_stateless();
        match self {
            Self::Initialize | Self::Ping => !stateless,
            Self::Discover | Self::Listen => stateless,
            Self::ListTools | Self::CallTool => declared.tools(),
            Self::ListPrompts | Self::GetPrompt => declared.prompts(),
            Self::ListResources | Self::ListTemplates | Self::ReadResource => declared.resources(),
            Self::Subscribe | Self::Unsubscribe => declared.subscribe() && !stateless,
            Self::SetLevel => declared.logging() && !stateless,
            Self::Complete => declared.completions(),
            Self::GetTask | Self::UpdateTask | Self::CancelTask => declared.tasks() && stateless,
            Self::Other => true,
        }
    }
}
