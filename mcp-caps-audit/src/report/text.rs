//! The report for people.

use std::fmt;
use std::io::{self, Write};

use super::{
    Audit, Finding, FindingKind, Report, ServerReport, Severity, SkipReason, Status, Totals,
    Verdict, counted,
};

pub fn write_text(out: &mut impl Write, report: &Report, with_totals: bool) -> io::Result<()> {
    for server in &report.servers {
        write_server(out, server)?;
        if with_totals {
            writeln!(out)?;
        }
    }
    if with_totals {
        let Totals { servers, reached, passed, drifted, skipped, tools } = report.totals;
        let (servers, tools) = (counted(servers, "server"), counted(tools, "tool"));
        writeln!(
            out,
            "Totals: {reached} of {servers} reached, {passed} passed, {drifted} with drift, {skipped} skipped; {tools}"
        )?;
    }
    Ok(())
}

fn write_server(out: &mut impl Write, server: &ServerReport) -> io::Result<()> {
    writeln!(out, "== {}", server.name)?;
    for audit in &server.audits {
        write_audit(out, audit)?;
    }
    if !server.audits.is_empty() {
        for attempt in &server.not_served {
            writeln!(out, "\nNot served under {}: {}", attempt.method, attempt.detail)?;
        }
        writeln!(out)?;
    }
    if let Some(skip) = &server.skipped {
        let reason = match skip.reason {
            SkipReason::NeedsAuthorization => "needs authorization",
            SkipReason::StoppedAnswering => "stopped answering",
            SkipReason::NotStarted => "not started",
            SkipReason::NotMcp => "not MCP",
        };
        return writeln!(out, "Result: skipped, {reason} ({})", skip.detail);
    }
    let findings = server.audits.iter().map(|audit| audit.findings.len()).sum();
    let checks = server.audits.iter().flat_map(|audit| &audit.checks);
    let unverified = checks.filter(|check| check.status == Status::Unverified).count();
    writeln!(
        out,
        "Result: {} ({}, {unverified} unverified)",
        server.verdict,
        counted(findings, "finding")
    )
}

fn write_audit(out: &mut impl Write, audit: &Audit) -> io::Result<()> {
    write!(out, "\nUnder {} ({})", audit.method, audit.revision)?;
    match &audit.server_info {
        Some(info) => writeln!(out, ", as \"{info}\"")?,
        None => writeln!(out)?,
    }
    // The wording is the same for any count, so that scripts can search for it.
    writeln!(
        out,
        "Server declares {} capabilities: [{}]\n",
        audit.declared.len(),
        audit.declared.join(", ")
    )?;

    let names = audit.checks.iter().map(|check| check.capability.chars().count());
    let width = names.fold("capability".len(), usize::max);
    let mut row = |[capability, declared, status, observed]: [&str; 4]| {
        writeln!(out, "  {capability:width$}  {declared:8}  {status:10}  {observed}")
    };
    row(["capability", "declared", "status", "observed"])?;
    for check in &audit.checks {
        let status = match check.status {
            Status::Ok => "ok",
            Status::Drift => "DRIFT",
            Status::Unverified => "unverified",
        };
        row([
            &check.capability,
            if check.declared { "yes" } else { "no" },
            status,
            &check.observed,
        ])?;
    }
    audit.findings.iter().try_for_each(|finding| write_finding(out, finding))
}

fn write_finding(out: &mut impl Write, finding: &Finding) -> io::Result<()> {
    let severity = match finding.severity {
        Severity::High => "high",
    };
    let kind = match finding.kind {
        FindingKind::FalseAdvertising => "False advertising",
        FindingKind::DeclaredButEmpty => "Declared but empty",
        FindingKind::HiddenFeature => "Hidden feature",
        FindingKind::NothingDeclared => "Nothing declared",
    };
    writeln!(out, "\n  [{severity}] {kind}: {}", finding.summary)?;
    writeln!(out, "    Impact: {}\n    Fix: {}", finding.impact, finding.fix)
}

impl fmt::Display for Verdict {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Pass => "pass",
            Self::Drift => "drift",
            Self::Skipped => "skipped",
        })
    }
}
