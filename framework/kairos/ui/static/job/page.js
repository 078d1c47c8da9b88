// One job: its heading, and a tab. A tab is {load(detail), view(data, detail)}. It may set `period`,
// and `relatives` if it shows other jobs too.

import { read } from "../lib/api.js";
import { may } from "../lib/caller.js";
import { h } from "../lib/dom.js";
import { backTo } from "../lib/places.js";
import { jobHref } from "../lib/route.js";
import { auditTab } from "../pages/audit.js";
import { card, crumb, empty, heading } from "../parts/blocks.js";
import {
  deleteButton,
  keptAlive,
  killButton,
  needing,
  runButton,
  switchButton,
} from "../parts/job-actions.js";
import { pageOf, readPage } from "../parts/paging.js";
import { BY_AGENT, RUN_FILTERS, runFilters, runsTable } from "../parts/runs.js";
import { graphTab } from "./graph.js";
import { gridTab } from "./grid.js";
import { logsTab } from "./logs.js";
import { overviewTab } from "./overview.js";
import { restartButton, scaleButton } from "./service-actions.js";
import { markSuccessButton, runWithButton } from "./slot-actions.js";
import { activity } from "./summary.js";
import { versionsTab } from "./versions.js";

const TABS = {
  "": ["Overview", overviewTab],
  runs: ["Runs", runsTab],
  logs: ["Logs", logsTab],
  grid: ["Grid", gridTab],
  graph: ["Dependencies", graphTab],
  versions: ["Versions", versionsTab],
  audit: ["Audit", auditTab],
  definition: ["Definition", definitionTab],
};
// A job that is kept alive has no slots, and can be neither a parent nor a child.
const FOR_BATCH = ["grid", "graph"];

export function jobPage(name, current) {
  const tab = TABS[current][1](name);
  const link = ([id, [label]]) =>
    h("a", { key: id, href: jobHref(name, id), "aria-current": id === current && "page" }, label);
  const tabs = (job) =>
    Object.entries(TABS).filter(([id]) => !(keptAlive(job) && FOR_BATCH.includes(id)));

  async function load() {
    const detail = await read("GetJob", { name });
    return [detail, await tab.load(detail)];
  }

  return {
    title: name,
    key: `job ${name}`,
    job: !tab.relatives && name,
    period: tab.period,
    load,
    view: ([detail, data]) => [
      crumb("Jobs", backTo("jobs")),
      heading(name, activity(detail.summary), buttons(detail)),
      detail.job.description && h("p.description", {}, detail.job.description),
      h("nav.tabs", { "aria-label": "Job" }, tabs(detail.summary).map(link)),
      h("div.stack", { key: `tab ${current}` }, tab.view(data, detail)),
    ],
  };
}

function buttons(detail) {
  const job = detail.summary;
  return [
    !keptAlive(job) && [
      runButton(job, { kind: "primary" }),
      runWithButton(detail),
      markSuccessButton(detail),
    ],
    job.type === "service" && scaleButton(job),
    restartButton(job),
    killButton(job),
    switchButton(job),
    may(...needing("write", job)) && h("a.button", { href: jobHref(job.name, "edit") }, "Edit"),
    deleteButton(job, { kind: "risky" }),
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
    view: (_, { job, masked }) =>
      card(
        "Definition",
        h("pre.padded", {}, JSON.stringify(masked ?? job, null, 2)),
        masked &&
          h("span.muted", {}, "Values that may be credentials are hidden. The editor shows them."),
      ),
  };
}
