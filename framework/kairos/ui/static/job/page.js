// One job: its heading, and a tab. A tab is {load(), view(data, detail)}, and may set `period`.

import { read } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { backTo } from "../lib/places.js";
import { jobHref } from "../lib/route.js";
import { card, crumb, empty, heading } from "../parts/blocks.js";
import * as actions from "../parts/job-actions.js";
import { pageOf, readPage } from "../parts/paging.js";
import { BY_AGENT, RUN_FILTERS, runFilters, runsTable } from "../parts/runs.js";
import { graphTab } from "./graph.js";
import { logsTab } from "./logs.js";
import { overviewTab } from "./overview.js";
import { activity } from "./summary.js";
import { versionsTab } from "./versions.js";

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
      crumb("Jobs", backTo("jobs")),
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
  const nothing = empty("No runs yet", "The Overview tab says what it is waiting for.");
  return {
    load: () => readPage("ListRuns", "runs", RUN_FILTERS, { name }),
    view: (list) =>
      card(
        "Runs",
        pageOf(list, (runs) => runsTable(runs, BY_AGENT), nothing),
        runFilters(),
      ),
  };
}

function definitionTab() {
  return {
    load: () => null,
    view: (_, { job }) => card("Definition", h("pre.padded", {}, JSON.stringify(job, null, 2))),
  };
}
