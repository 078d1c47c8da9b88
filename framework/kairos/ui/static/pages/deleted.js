// Jobs that were deleted lately, and can be brought back.

import { h } from "../lib/dom.js";
import { backTo } from "../lib/places.js";
import { NONE, crumb, empty, heading, when } from "../parts/blocks.js";
import { jobAction, revert } from "../parts/job-actions.js";
import { table } from "../parts/lists.js";
import { pageOf, readPage } from "../parts/paging.js";

const COLUMNS = [
  ["Name", (job) => h("b", {}, job.name), "lead"],
  ["Team", (job) => job.team || NONE],
  ["Last version", (job) => job.version],
  ["Deleted", (job) => when(job.deleted), "tight"],
  ["By", (job) => job.deletedBy || NONE],
  ["Actions", restoreButton, "tools"],
];

export function deletedPage() {
  return { title: "Deleted jobs", load: () => readPage("ListDeletedJobs", "jobs", []), view };
}

function view(list) {
  const nothing = empty(
    "No deleted jobs",
    "A job that is deleted can be brought back from here for 30 days.",
  );
  return [
    crumb("Jobs", backTo("jobs")),
    heading("Deleted jobs"),
    h(
      "section.card",
      {},
      pageOf(list, (jobs) => table("Deleted jobs", COLUMNS, jobs, (job) => job.name), nothing),
    ),
  ];
}

function restoreButton(job) {
  const { name, version } = job;
  const question = {
    title: `Bring back ${name}?`,
    text: "Its last version is submitted again, and it runs as that says. Its runs do not come back.",
  };
  async function work() {
    await revert(name, version);
    return `Brought back ${name}.`;
  }
  return jobAction("Bring back", "write", job, { question, work, kind: "quiet", about: name });
}
