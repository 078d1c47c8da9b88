// All jobs, a page at a time.

import { mayCreate } from "../lib/caller.js";
import { h } from "../lib/dom.js";
import { href, jobHref, query, setQuery } from "../lib/route.js";
import { capital, counted, number } from "../lib/text.js";
import { activity, lastRun, trigger } from "../job/summary.js";
import { NONE, empty, facts, heading, toggles, when } from "../parts/blocks.js";
import { deleteButton, killButton, runButton, switchButton } from "../parts/job-actions.js";
import { filter, searchBox, table } from "../parts/lists.js";
import { pageOf, readPage } from "../parts/paging.js";
import { mark } from "../parts/status.js";

const FILTERS = ["search", "activity", "type", "lastOutcome", "team"];
// The first ones are shown even when they count nothing.
const USUAL = ["running", "queued", "idle"];
const ORDER = [
  ...USUAL,
  "retrying",
  "crash-looping",
  "degraded",
  "unhealthy",
  "unsatisfiable",
  "blocked",
  "disabled",
  "finished",
];

const columns = (jobs) => [
  ["Name", (job) => h("a.name", { href: jobHref(job.name) }, job.name), "lead"],
  ["State", activity, "tight"],
  jobs.some((job) => job.team) && ["Team", (job) => job.team || NONE, "tight"],
  ["Type", (job) => capital(job.type), "tight"],
  ["Trigger", (job) => h("span.clamp", {}, trigger(job))],
  ["Last run", lastRun, "tight"],
  ["Next run", (job) => when(job.nextRun), "tight"],
  ["Actions", actions, "tools"],
];

export function jobsPage() {
  return { title: "Jobs", load: () => readPage("ListJobs", "jobs", FILTERS), view };
}

function view(list, cluster) {
  const newcomer = !list.total && !list.filtered;
  return [
    heading("Jobs", null, [
      h("a.button", { href: href(["deleted"]) }, "Deleted jobs"),
      mayCreate() && h("a.button.primary", { href: href(["new"]) }, "New job"),
    ]),
    notImported(Object.entries(cluster?.notImported ?? {})),
    !newcomer &&
      h(
        "div.toolbar",
        {},
        searchBox("Search jobs", "Search name, command, arguments, description or owner"),
        list.teams.length > 0 && filter("team", "team", list.teams, { say: String }),
        filter("type", "type", ["batch", "service", "system", "sysbatch"]),
        filter("lastOutcome", "last run", ["success", "failure", "fresh"]),
      ),
    !newcomer && states(list.counts),
    h(
      "section.card",
      {},
      pageOf(list, (jobs) => table("Jobs", columns(jobs), jobs, (job) => job.name), welcome()),
    ),
  ];
}

function actions(job) {
  const look = { kind: "quiet", about: job.name };
  return [runButton, killButton, switchButton, deleteButton].map((make) => make(job, look));
}

function states(counts) {
  const count = (value) => h("b", {}, number(value));
  const all = Object.values(counts).reduce((sum, each) => sum + each, 0);
  const options = [...new Set([...ORDER, ...Object.keys(counts)])]
    .filter((word) => counts[word] || USUAL.includes(word) || word === query("activity"))
    .map((word) => [word, [mark(word), `${capital(word)} `, count(counts[word] ?? 0)]]);
  const choose = (word) => setQuery({ activity: word });
  return toggles("State", [["", ["All ", count(all)]], ...options], query("activity"), choose);
}

function welcome() {
  if (!mayCreate()) return empty("No jobs", "The teams whose jobs you may read have none.");
  return empty(
    "No jobs yet",
    "A job is a command that runs on a schedule, after other jobs, or all the time.",
    h("a.button.primary", { href: href(["new"]) }, "Create your first job"),
    h("p", {}, "Or submit job files, or an export from Chronos:"),
    h("pre", {}, "kairos job submit jobs.json"),
  );
}

function notImported(entries) {
  return (
    entries.length > 0 &&
    h(
      "details.notice.warn",
      {},
      h("summary", {}, `${counted(entries.length, "job")} from Chronos could not be imported`),
      facts(entries),
    )
  );
}
