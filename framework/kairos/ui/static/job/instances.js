// The tasks of a job that is kept alive: their versions, their health and their addresses.

import { h } from "../lib/dom.js";
import { jobHref, runHref } from "../lib/route.js";
import { counted, number } from "../lib/text.js";
import { NONE, card, commas, notice, when } from "../parts/blocks.js";
import { table } from "../parts/lists.js";
import { BY_AGENT, instanceNumber, tools } from "../parts/runs.js";
import { badge, tone } from "../parts/status.js";

const ALARMS = { degraded: "This job is degraded. ", failing: "This job is failing. " };

export function alarm({ service }) {
  const title = ALARMS[service?.state];
  return title && notice(tone(service.state), title, service.message);
}

/** `runs` are the job's live ones, or the newest of them. */
export function instances({ runs, total }, { summary, service }) {
  const version = (run) => [
    run.version,
    run.outdated && [" ", badge("outdated")],
    run.outdated &&
      run.version === service.stableVersion &&
      h("small.below", {}, "The last that proved itself"),
  ];
  const columns = [
    runs.some(instanceNumber) && ["Instance", (run) => instanceNumber(run) || NONE, "tight"],
    ["State", (run) => h("a", { href: runHref(run.id) }, badge(run.phase)), "tight"],
    ["Health", health, "tight"],
    ["Version", version, "tight"],
    BY_AGENT,
    ["Address", addresses],
    ["Started", (run) => when(run.started), "tight"],
    ["Actions", tools, "tools"],
  ];
  const byInstance = (a, b) => a.instance.localeCompare(b.instance, "en", { numeric: true });
  return card(
    "Instances",
    runs.length > 0 && table("Instances", columns, runs.toSorted(byInstance), (run) => run.id),
    [
      h("span.muted", {}, `${number(summary.healthy)} of ${number(summary.wanted)} serving`),
      total > runs.length &&
        h(
          "a",
          { href: jobHref(summary.name, "runs", { phase: "running" }) },
          `All ${counted(total, "task")}`,
        ),
    ],
  );
}

function health(run) {
  if (run.serving) return badge("serving");
  if (run.phase !== "running") return NONE;
  return badge(
    run.healthy === false ? "unhealthy" : run.stop || run.healthy ? "stopping" : "starting",
  );
}

function addresses({ hostname, ports }) {
  return ports.length ? commas(ports.map((port) => h("code", {}, `${hostname}:${port}`))) : NONE;
}
