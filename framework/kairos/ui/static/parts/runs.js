// A table of runs, for a job or for an agent.

import { h } from "../lib/dom.js";
import { logHref } from "../lib/route.js";
import { capital, now, span } from "../lib/text.js";
import { NONE, agentLink, jobLink, when } from "./blocks.js";
import { killRunButton } from "./job-actions.js";
import { table } from "./lists.js";
import { badge, runState } from "./status.js";

export const runTime = (run) => run.started || run.launched || run.queued || run.due || run.ended;

/** So far, if it is still going. Undefined if it never started. */
export function duration(run) {
  return run.started && !run.ended ? Math.max(0, now() - Date.parse(run.started)) : run.durationMs;
}

function trigger(run) {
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
  return [run.launched && h("a.button.quiet", props, "Log"), killRunButton(run)];
}

export const BY_AGENT = [
  "Agent",
  (run) => (run.agentId ? agentLink(run.agentId, run.hostname) : NONE),
];
export const BY_JOB = ["Job", (run) => jobLink(run.job)];

export function runsTable(runs, where) {
  const columns = [
    ["State", (run) => badge(runState(run)), "lead"],
    ["When", (run) => when(runTime(run)), "tight"],
    ["Took", (run) => (duration(run) === undefined ? NONE : span(duration(run))), "tight"],
    where,
    ["Trigger", trigger, "tight"],
    ["Details", details, "wide"],
    ["Actions", tools, "tools"],
  ];
  return table("Runs", columns, runs, (run) => run.id);
}
