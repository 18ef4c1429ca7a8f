//! Shows whether the other tests' messages are checked against the specification's schemas, and
//! that the check can fail. It has its own harness so that it can be ignored at run time.

#[path = "support/mod.rs"]
mod support;

use libtest_mimic::{Arguments, Completion, Failed, Trial};
use mcp_caps::Revision;
use serde_json::{Value, json};
use support::spec::{Conversation, schema_dir};

fn main() -> std::process::ExitCode {
    let trial = Trial::ignorable_test("messages_are_checked_against_the_specification", checks);
    libtest_mimic::run(&Arguments::from_args(), vec![trial]).exit_code()
}

fn checks() -> Result<Completion, Failed> {
    if schema_dir().is_none() {
        return Ok(Completion::ignored_with("MCP_SCHEMA_DIR is not set"));
    }
    let fits = |revision, method: &str, mut message: Value| {
        let mut conversation = Conversation::under(revision);
        conversation.sent(&json!({ "id": 1, "method": method }));
        message["jsonrpc"] = json!("2.0");
        conversation.check(&message).is_ok()
    };
    let content =
        |block| json!({ "id": 1, "result": { "resultType": "complete", "content": [block] } });
    let update = |params| json!({ "method": "notifications/resources/updated", "params": params });
    for revision in Revision::ALL {
        let text = content(json!({ "type": "text", "text": "" }));
        assert!(fits(revision, "tools/call", text.clone()));
        assert!(!fits(revision, "tools/list", text));
        assert!(!fits(revision, "tools/call", content(json!({ "type": "text" }))));

        let audio = content(json!({ "type": "audio", "data": "", "mimeType": "audio/wav" }));
        assert_eq!(fits(revision, "tools/call", audio), revision > Revision::V2024_11_05);
        let uncached = json!({ "id": 1, "result": { "resultType": "complete", "tools": [] } });
        assert_eq!(fits(revision, "tools/list", uncached), !revision.is_stateless());
        let question = json!({ "id": 1, "method": "roots/list" });
        assert_eq!(fits(revision, "tools/call", question), !revision.is_stateless());

        assert!(fits(revision, "ping", update(json!({ "uri": "x://y" }))));
        assert!(!fits(revision, "ping", update(json!({}))));
        assert!(!fits(revision, "ping", json!({ "method": "notifications/unheard_of" })));
        assert!(!fits(revision, "ping", json!({ "id": 1, "error": { "code": "-1" } })));
    }
    Ok(Completion::Completed)
}
