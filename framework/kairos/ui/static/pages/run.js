// One run. Notices link here.

import { read } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { jobHref, logHref } from "../lib/route.js";
import { localTimes, moment, resources, span } from "../lib/text.js";
import { agentLink, card, crumb, facts, heading, when } from "../parts/blocks.js";
import { killRunButton } from "../parts/job-actions.js";
import { duration, instanceNumber, trigger } from "../parts/runs.js";
import { badge, runState } from "../parts/status.js";

export function runPage(runId) {
  return { title: "Run", load: () => read("GetRun", { runId }), view };
}

function view(run) {
  const actions = [
    run.launched && h("a.button", { href: logHref(run) }, "Log"),
    killRunButton(run),
  ];
  return [
    crumb(run.job, jobHref(run.job, "runs")),
    heading(`Run of ${run.job}`, badge(runState(run)), actions),
    run.message && h("p.description", {}, localTimes(run.message)),
    h("div.columns", {}, card("Details", details(run)), card("Times", times(run))),
  ];
}

function details(run) {
  return facts([
    ["Trigger", trigger(run)],
    ["Instance", instanceNumber(run)],
    ["Arguments", run.arguments && h("code", {}, run.arguments)],
    ["Exit code", run.exitCode?.toString()],
    ["Agent", run.agentId && agentLink(run.agentId, run.hostname)],
    ["Resources", run.resources && resources(run.resources)],
    ["Ports", run.ports.join(", ")],
    ["Id", h("code", {}, run.id)],
  ]);
}

function times(run) {
  const at = (time) => time && [moment(time), h("span.muted", {}, " · ", when(time))];
  return facts([
    ["Due", at(run.due)],
    ["Queued", at(run.queued)],
    ["Launched", at(run.launched)],
    ["Started", at(run.started)],
    ["Ended", at(run.ended)],
    ["Took", duration(run) !== undefined && span(duration(run))],
  ]);
}
