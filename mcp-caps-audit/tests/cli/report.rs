//! The two forms of the report, in full.

use serde_json::json;

use crate::command::{over_http, run};
use crate::mock::{Mock, Style};

fn drifting() -> String {
    let capabilities = json!({"logging": {}, "tools": {"listChanged": true}});
    Mock::declaring(capabilities).tools().without("server/discover").url(Style::Json)
}

#[test]
fn text_has_the_declaration_the_table_and_the_findings() {
    let url = drifting();
    let expected = r#"
Under initialize (2025-11-25), as "mock 1"
Server declares 2 capabilities: [tools, logging]

  capability         declared  status      observed
  tools              yes       ok          1 tool; tools/call handled
  tools.listChanged  yes       unverified  no change was seen
  resources          no        ok          not offered
  prompts            no        ok          not offered
  logging            yes       DRIFT       logging/setLevel not handled

  [high] False advertising: `logging` is declared, but logging/setLevel is answered with -32601 "Method not found".
    Impact: Clients set a log level as they connect and get an error; some give up on the server.
    Fix: Handle logging/setLevel, or remove `logging` from the capabilities.

Not served under server/discover: -32601 "Method not found"

Result: drift (1 finding, 1 unverified)
"#;
    assert_eq!(run(&[&url]).stdout, format!("== {url}\n{expected}"));
}

#[test]
fn a_pass_has_the_declaration_and_the_table_too() {
    let text = run(&[&Mock::one_tool().url(Style::Json)]).stdout;
    assert_eq!(
        text.matches("Server declares 1 capabilities: [tools]\n\n  capability ").count(),
        2,
        "{text}"
    );
    assert!(text.ends_with("Result: pass (0 findings, 0 unverified)\n"), "{text}");
}

/// Programs read this, so a field may be added but never changed.
#[test]
fn json_is_stable() {
    let url = drifting();
    let check =
        |capability: &str, declared: bool, status: &str, observed: &str, count: Option<u32>| {
            json!({
                "capability": capability, "declared": declared, "status": status,
                "observed": observed, "count": count, "templates": null,
            })
        };
    let audit = json!({
        "method": "initialize",
        "revision": "2025-11-25",
        "serverInfo": "mock 1",
        "declared": ["tools", "logging"],
        "checks": [
            check("tools", true, "ok", "1 tool; tools/call handled", Some(1)),
            check("tools.listChanged", true, "unverified", "no change was seen", None),
            check("resources", false, "ok", "not offered", None),
            check("prompts", false, "ok", "not offered", None),
            check("logging", true, "drift", "logging/setLevel not handled", None),
        ],
        "findings": [{
            "kind": "false_advertising",
            "severity": "high",
            "capability": "logging",
            "summary": "`logging` is declared, but logging/setLevel is answered with -32601 \"Method not found\".",
            "impact": "Clients set a log level as they connect and get an error; some give up on the server.",
            "fix": "Handle logging/setLevel, or remove `logging` from the capabilities.",
        }],
    });
    let expected = json!({
        "formatVersion": 1,
        "verdict": "drift",
        "servers": [{
            "name": url,
            "verdict": "drift",
            "skipped": null,
            "tools": 1,
            "audits": [audit],
            "notServed": [{"method": "server/discover", "detail": "-32601 \"Method not found\""}],
        }],
        "totals": {"servers": 1, "reached": 1, "passed": 0, "drifted": 1, "skipped": 0, "tools": 1},
    });
    assert_eq!(over_http(&url, &[]).json(), expected);
}
