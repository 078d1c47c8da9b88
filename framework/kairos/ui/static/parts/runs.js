// A table of runs, and its filters.

import { h } from "../lib/dom.js";
import { logHref, runHref } from "../lib/route.js";
import { capital, now, span } from "../lib/text.js";
import { NONE, agentLink, jobLink, when } from "./blocks.js";
import { killRunButton } from "./job-actions.js";
import { filter, table } from "./lists.js";
import { badge, runState } from "./status.js";

const PHASES = ["running", "launching", "unreachable", "queued", "delayed", "blocked"];
const OUTCOMES = ["succeeded", "failed", "lost", "killed", "cancelled", "skipped", "missed"];

export const RUN_FILTERS = ["phase", "outcome"];

// Only a run that has ended has an outcome.
export const runFilters = () => [
  filter("phase", "phase", PHASES, { outcome: "" }),
  filter("outcome", "outcome", OUTCOMES, { phase: "" }),
];

/** Other runs' instances are ids that mean nothing to people. */
export const instanceNumber = (run) =>
  run.trigger === "keep-alive" && /^\d+$/.test(run.instance) && run.instance;

export const runTime = (run) => run.started || run.launched || run.queued || run.due || run.ended;

/** So far, if it is still going. Undefined if it never started. */
export function duration(run) {
  return run.started && !run.ended ? Math.max(0, now() - Date.parse(run.started)) : run.durationMs;
}

export function trigger(run) {
  const attempt = run.attempt > 0 && `, attempt ${run.attempt + 1}`;
  return [capital(run.trigger), attempt, h("span.muted", {}, ` · v${run.version}`)];
}

function details(run) {
  const notes = [
    run.message,
    run.slots > 1 && `${run.slots} slots`,
    run.stop && !run.ended && `Being killed (${run.stop})`,
    run.arguments && `Arguments: ${run.arguments}`,
    run.ports.length > 0 && `Ports: ${run.ports.join(", ")}`,
  ];
  const text = notes.filter(Boolean).join(" · ");
  return [
    run.outdated && badge("outdated"),
    !run.ended && "healthy" in run && badge(run.healthy ? "healthy" : "unhealthy"),
    text && h("span.clamp", { title: text }, text),
  ];
}

function tools(run) {
  const props = { href: logHref(run), "aria-label": `Log of ${run.id}` };
  return [
    run.launched && h("a.button.quiet", props, "Log"),
    killRunButton(run, { kind: "quiet", about: run.id }),
  ];
}

export const BY_AGENT = [
  "Agent",
  (run) => (run.agentId ? agentLink(run.agentId, run.hostname) : NONE),
];
export const BY_JOB = ["Job", (run) => jobLink(run.job)];

export function runsTable(runs, ...where) {
  const columns = [
    ["State", (run) => h("a", { href: runHref(run.id) }, badge(runState(run))), "lead"],
    runs.some(instanceNumber) && ["Instance", (run) => instanceNumber(run) || NONE, "figure"],
    ["When", (run) => when(runTime(run)), "tight"],
    ["Took", (run) => (duration(run) === undefined ? NONE : span(duration(run))), "tight"],
    ...where,
    ["Trigger", trigger, "tight"],
    ["Details", details, "wide"],
    ["Actions", tools, "tools"],
  ];
  return table("Runs", columns, runs, (run) => run.id);
}
