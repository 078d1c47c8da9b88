// A table of runs, and its filters.

import { h } from "../lib/dom.js";
import { logHref, runHref } from "../lib/route.js";
import { bytes, capital, now, slotName, span } from "../lib/text.js";
import { NONE, agentLink, jobLink, when } from "./blocks.js";
import { killRunButton } from "./job-actions.js";
import { filter, sinceFilter, table } from "./lists.js";
import { badge, runState } from "./status.js";

const PHASES = ["running", "launching", "unreachable", "queued", "gated", "delayed", "blocked"];
const OUTCOMES = ["succeeded", "failed", "lost", "killed", "cancelled", "skipped", "missed"];

export const RUN_FILTERS = ["phase", "outcome", "since"];

// Only a run that has ended has an outcome.
export const runFilters = () => [
  filter("phase", "phase", PHASES, { also: { outcome: "" } }),
  filter("outcome", "outcome", OUTCOMES, { also: { phase: "" } }),
  sinceFilter(),
];

/** A service's instance or a batch job's shard. Other instances are ids that mean nothing to people. */
export function instanceNumber(run) {
  if (run.trigger === "keep-alive") return /^\d+$/.test(run.instance) && run.instance;
  return run.shard?.toString();
}

export const parameters = (run) =>
  Object.entries(run.params)
    .map((pair) => pair.join("="))
    .sort()
    .join(", ");

export const runTime = (run) => run.started || run.launched || run.queued || run.due || run.ended;

/** So far, if it is still going. Undefined if it never started. */
export function duration(run) {
  return run.started && !run.ended ? Math.max(0, now() - Date.parse(run.started)) : run.durationMs;
}

export function trigger(run) {
  const attempt = run.attempt > 0 && `, attempt ${run.attempt + 1}`;
  return [
    run.backfill ? "Backfill" : capital(run.trigger),
    attempt,
    h("span.muted", {}, ` · v${run.version}`),
  ];
}

function details(run) {
  const notes = [
    run.message,
    run.slots > 1 && `${run.slots} slots`,
    run.stop && !run.ended && `Being killed (${run.stop})`,
    run.arguments && `Arguments: ${run.arguments}`,
    parameters(run),
    run.ports.length > 0 && `Ports: ${run.ports.join(", ")}`,
  ];
  const text = notes.filter(Boolean).join(" · ");
  return [
    run.outdated && badge("outdated"),
    !run.ended && "healthy" in run && badge(run.healthy ? "healthy" : "unhealthy"),
    text && h("span.clamp", { title: text }, text),
  ];
}

export function tools(run) {
  const props = { href: logHref(run), "aria-label": `Log of ${run.id}` };
  return [
    run.launched && h("a.button.quiet", props, "Log"),
    killRunButton(run, { kind: "quiet", about: run.id }),
  ];
}

export const BY_AGENT = [
  "Agent",
  (run) => (run.agentId ? agentLink(run.agentId, run.hostname) : NONE),
  "roomy",
];
export const BY_JOB = ["Job", (run) => jobLink(run.job), "roomy"];

export function runsTable(runs, ...where) {
  const columns = [
    ["State", (run) => h("a", { href: runHref(run.id) }, badge(runState(run))), "lead"],
    ...where,
    runs.some(instanceNumber) && ["Instance", (run) => instanceNumber(run) || NONE, "figure"],
    ["When", (run) => when(runTime(run)), "tight"],
    ["Took", (run) => (duration(run) === undefined ? NONE : span(duration(run))), "tight"],
    runs.some((run) => run.peakMemory) && [
      "Peak memory",
      (run) => (run.peakMemory ? bytes(run.peakMemory) : NONE),
      "figure",
    ],
    [
      "Trigger",
      (run) => [trigger(run), run.slot && h("small.below", {}, `for ${slotName(run.slot)}`)],
      "tight",
    ],
    ["Details", details, "wide"],
    ["Actions", tools, "tools"],
  ];
  return table("Runs", columns, runs, (run) => run.id);
}
