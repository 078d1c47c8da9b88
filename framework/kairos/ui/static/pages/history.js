// The runs of all jobs, newest first.

import { h } from "../lib/dom.js";
import { empty, heading } from "../parts/blocks.js";
import { pageOf, readPage } from "../parts/paging.js";
import { BY_AGENT, BY_JOB, RUN_FILTERS, runFilters, runsTable } from "../parts/runs.js";

export function historyPage() {
  return { title: "History", load: () => readPage("ListRuns", "runs", RUN_FILTERS), view };
}

function view(list) {
  const nothing = empty("No runs yet", "Each run of each job appears here, the newest first.");
  return [
    heading("History", null, runFilters()),
    h(
      "section.card",
      {},
      pageOf(list, (runs) => runsTable(runs, BY_JOB, BY_AGENT), nothing),
    ),
  ];
}
