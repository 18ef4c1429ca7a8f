"""Puts one server's JSON report, read from stdin, on one line."""

import json
import sys

(server,) = json.load(sys.stdin)["servers"]
parts = [f"{server['tools']} tools"]
for audit in server["audits"]:
    findings = ", ".join(f"{found['kind']} {found['capability']}" for found in audit["findings"])
    unverified = [row["capability"] for row in audit["checks"] if row["status"] == "unverified"]
    doubts = f" (unverified: {', '.join(unverified)})" if unverified else ""
    parts.append(f"{audit['method']}: {findings or 'pass'}{doubts}")
parts += [f"{attempt['method']}: not served" for attempt in server["notServed"]]
print("; ".join(parts))
