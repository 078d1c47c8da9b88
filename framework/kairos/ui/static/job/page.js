// One job: its heading, and a tab. A tab is {load(), view(data, detail)}, and may set `period`.

import { read } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { href, jobHref, query } from "../lib/route.js";
import { card, crumb, empty, heading } from "../parts/blocks.js";
import * as actions from "../parts/job-actions.js";
import { filter, listRequest, noMatch, pager } from "../parts/lists.js";
import { BY_AGENT, runsTable } from "../parts/runs.js";
import { graphTab } from "./graph.js";
import { logsTab } from "./logs.js";
import { overviewTab } from "./overview.js";
import { activity } from "./summary.js";
import { versionsTab } from "./versions.js";

const OUTCOMES = ["succeeded", "failed", "lost", "killed", "cancelled", "skipped", "missed"];
const TABS = {
  "": ["Overview", overviewTab],
  runs: ["Runs", runsTab],
  logs: ["Logs", logsTab],
  graph: ["Dependencies", graphTab],
  versions: ["Versions", versionsTab],
  definition: ["Definition", definitionTab],
};

export function jobPage(name, current) {
  const tab = TABS[current][1](name);
  const link = ([id, [label]]) =>
    h("a", { href: jobHref(name, id), "aria-current": id === current && "page" }, label);
  return {
    title: name,
    key: `job ${name}`,
    job: name,
    period: tab.period,
    load: async () => [await read("GetJob", { name }), await tab.load()],
    view: ([detail, data]) => [
      crumb("Jobs", href(["jobs"])),
      heading(name, activity(detail.summary), buttons(detail.summary)),
      detail.job.description && h("p.description", {}, detail.job.description),
      h("nav.tabs", { "aria-label": "Job" }, Object.entries(TABS).map(link)),
      h("div.stack", { key: `tab ${current}` }, tab.view(data, detail)),
    ],
  };
}

function buttons(job) {
  return [
    !actions.keptAlive(job) && actions.runButton(job, { kind: "primary" }),
    !actions.keptAlive(job) && actions.markSuccessButton(job),
    actions.restartButton(job),
    actions.killButton(job),
    actions.switchButton(job),
    h("a.button", { href: jobHref(job.name, "edit") }, "Edit"),
    actions.deleteButton(job, { kind: "risky" }),
  ];
}

function runsTab(name) {
  const nothing = () =>
    query("outcome")
      ? noMatch("runs", ["outcome"])
      : empty("No runs yet", "The Overview tab says what it is waiting for.");
  return {
    load: () => read("ListRuns", { name, ...listRequest(["outcome"]) }),
    view: (list) =>
      card(
        "Runs",
        [
          list.runs.length ? runsTable(list.runs, BY_AGENT) : nothing(),
          pager(list.runs.length, list),
        ],
        filter("outcome", "outcome", OUTCOMES),
      ),
  };
}

function definitionTab() {
  return {
    load: () => null,
    view: (_, { job }) => card("Definition", h("pre.padded", {}, JSON.stringify(job, null, 2))),
  };
}
