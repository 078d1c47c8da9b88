// One run. Notices link here.

import { decodeBase64, read } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { jobHref, logHref } from "../lib/route.js";
import { bytes, localTimes, moment, resources, slotName, span } from "../lib/text.js";
import { agentLink, card, crumb, facts, heading, when } from "../parts/blocks.js";
import { killRunButton } from "../parts/job-actions.js";
import { duration, instanceNumber, parameters, trigger } from "../parts/runs.js";
import { badge, runState } from "../parts/status.js";

const TAIL = 4096;

export function runPage(runId) {
  async function load() {
    const run = await read("GetRun", { runId });
    const request = { runId, stream: "stderr", offset: -TAIL };
    // A log that cannot be read is no reason to hide the run. The Log button says what is wrong.
    return { run, tail: run.launched && (await read("ReadLog", request).catch(() => null)) };
  }
  return { title: "Run", load, view };
}

function view({ run, tail }) {
  const actions = [
    run.launched && h("a.button", { href: logHref(run) }, "Log"),
    killRunButton(run),
  ];
  return [
    crumb(run.job, jobHref(run.job, "runs")),
    heading(`Run of ${run.job}`, badge(runState(run)), actions),
    run.message && h("p.description", {}, localTimes(run.message)),
    h("div.columns", {}, card("Details", details(run)), card("Times", times(run))),
    tail?.size > 0 && stderr(tail),
  ];
}

function stderr({ data, offset, kept }) {
  const text = new TextDecoder().decode(decodeBase64(data));
  return card(
    "The end of stderr",
    h("pre.log.short", { tabindex: 0 }, offset > 0 ? text.replace(/^.*\n(?=.)/, "") : text),
    kept && h("span.muted", {}, "Kept by Kairos. The sandbox is out of reach."),
  );
}

function details(run) {
  return facts([
    ["Trigger", trigger(run)],
    ["Slot", run.slot && h("a", { href: jobHref(run.job, "grid") }, slotName(run.slot))],
    ["Parameters", parameters(run)],
    ["Instance", instanceNumber(run)],
    ["Arguments", run.arguments && h("code", {}, run.arguments)],
    ["Exit code", run.exitCode?.toString()],
    ["Agent", run.agentId && agentLink(run.agentId, run.hostname)],
    ["Resources", run.resources && resources(run.resources)],
    ["Peak memory", run.peakMemory > 0 && bytes(run.peakMemory)],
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
