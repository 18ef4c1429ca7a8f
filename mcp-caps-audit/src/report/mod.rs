//! The outcome of a run. These types are the JSON format, so their fields are a public contract.
//! Every string in them is already free of secrets and control characters.

mod text;

use serde::Serialize;

pub use text::write_text;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    format_version: u32,
    pub verdict: Verdict,
    servers: Vec<ServerReport>,
    totals: Totals,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Pass,
    Drift,
    Skipped,
}

#[derive(Serialize)]
struct Totals {
    servers: usize,
    reached: usize,
    passed: usize,
    drifted: usize,
    skipped: usize,
    tools: usize,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ServerReport {
    pub name: String,
    pub verdict: Verdict,
    skipped: Option<Skip>,
    tools: usize,
    audits: Vec<Audit>,
    not_served: Vec<NotServed>,
}

#[derive(Serialize)]
pub struct Skip {
    pub reason: SkipReason,
    pub detail: String,
}

/// In order of how much each tells, should the two attempts differ.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum SkipReason {
    NeedsAuthorization,
    StoppedAnswering,
    NotStarted,
    NotMcp,
}

#[derive(Serialize)]
pub struct NotServed {
    pub method: &'static str,
    pub detail: String,
}

/// One server under one revision.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Audit {
    pub method: &'static str,
    pub revision: String,
    pub server_info: Option<String>,
    pub declared: Vec<String>,
    pub checks: Vec<Check>,
    pub findings: Vec<Finding>,
}

#[derive(Serialize)]
pub struct Check {
    pub capability: String,
    pub declared: bool,
    pub status: Status,
    pub observed: String,
    pub count: Option<usize>,
    pub templates: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Ok,
    Drift,
    Unverified,
}

#[derive(Serialize)]
pub struct Finding {
    pub kind: FindingKind,
    pub severity: Severity,
    pub capability: Option<String>,
    pub summary: String,
    pub impact: String,
    pub fix: String,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FindingKind {
    FalseAdvertising,
    DeclaredButEmpty,
    HiddenFeature,
    NothingDeclared,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    High,
}

impl ServerReport {
    /// A finding stands even if the server then stopped answering.
    pub fn new(
        name: String,
        audits: Vec<Audit>,
        not_served: Vec<NotServed>,
        skip: Option<Skip>,
    ) -> Self {
        let (verdict, skipped) = match skip {
            _ if audits.iter().any(|audit| !audit.findings.is_empty()) => (Verdict::Drift, None),
            Some(skip) => (Verdict::Skipped, Some(skip)),
            None => (Verdict::Pass, None),
        };
        let checks = audits.iter().flat_map(|audit| &audit.checks);
        let tools = checks
            .filter(|check| check.capability == "tools")
            .filter_map(|check| check.count)
            .max();
        Self { name, verdict, skipped, tools: tools.unwrap_or(0), audits, not_served }
    }
}

impl Report {
    pub fn new(servers: Vec<ServerReport>) -> Self {
        let [passed, drifted, skipped] = [Verdict::Pass, Verdict::Drift, Verdict::Skipped]
            .map(|verdict| servers.iter().filter(|server| server.verdict == verdict).count());
        let tools = servers.iter().map(|server| server.tools).sum();
        let verdict = match (drifted, passed) {
            (0, 0) => Verdict::Skipped,
            (0, _) => Verdict::Pass,
            _ => Verdict::Drift,
        };
        let totals = Totals {
            servers: servers.len(),
            reached: passed + drifted,
            passed,
            drifted,
            skipped,
            tools,
        };
        Self { format_version: 1, verdict, servers, totals }
    }
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
