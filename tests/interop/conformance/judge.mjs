// Judges one run of the suite more strictly than its exit code does: the scenarios that it runs
// without scoring count too, and a scenario passes only if one of its own checks succeeded.

import { readFileSync, readdirSync } from "node:fs";
import { createRequire } from "node:module";

const [suite, revision, requiredCount, results] = process.argv.slice(2);
const yaml = createRequire(`${suite}/package.json`)("yaml");
const requirements = yaml.parse(readFileSync(`${suite}/requirements/${revision}.yaml`, "utf8"));
const unscored = requirements.not_scored.filter(({ leg }) => leg === "server");

function checksOf(scenario) {
  const own = new RegExp(`^server-${scenario}-\\d{4}-\\d\\d-\\d\\dT`);
  const folder = readdirSync(results).find((name) => own.test(name));
  return folder ? JSON.parse(readFileSync(`${results}/${folder}/checks.json`, "utf8")) : [];
}

function verdict(scenario) {
  const checks = checksOf(scenario);
  for (const { status, id, errorMessage, description } of checks) {
    if (status !== "SUCCESS" && status !== "INFO") {
      console.log(`  ${status} ${scenario}, ${id}: ${errorMessage ?? description}`);
    }
  }
  if (checks.length === 0) console.log(`  FAILURE ${scenario} did not run`);
  if (checks.length === 0 || checks.some(({ status }) => status === "FAILURE")) return "failed";
  const succeeded = ({ status, id }) => status === "SUCCESS" && !id.startsWith("wire-schema");
  return checks.some(succeeded) ? "passed" : "undecided";
}

// These two can end with no verdict. The first only advises resumable streams, which the
// specification leaves optional, and the suite skips the second for every server.
const advisory = ["server-sse-polling", "tasks-status-notifications"];

const required = requirements.server.filter((scenario) => verdict(scenario) === "passed").length;
const others = unscored.map(({ scenario }) => ({ scenario, verdict: verdict(scenario) }));
const passed = others.filter((it) => it.verdict === "passed").length;
const undecided = others.filter((it) => it.verdict === "undecided" && advisory.includes(it.scenario));
console.log(
  `${revision}: ${required} of ${requiredCount} required scenarios pass. Of the ${others.length} ` +
    `that are not scored, ${passed} pass and ${undecided.length} gave no verdict.`,
);
const isClean = required === Number(requiredCount) && passed + undecided.length === others.length;
process.exitCode = isClean ? 0 : 1;
