// Who did what, when and from where: for everything, or for one job.

import { h } from "../lib/dom.js";
import { capital, moment } from "../lib/text.js";
import { NONE, card, commas, empty, heading, jobLink } from "../parts/blocks.js";
import { searchBox, sinceFilter, table } from "../parts/lists.js";
import { pageOf, readPage } from "../parts/paging.js";

const COLUMNS = [
  ["When", (entry) => moment(entry.time), "tight"],
  ["Who", (entry) => [entry.user || NONE, h("small.below", {}, entry.address)]],
  ["What", (entry) => capital(entry.action.replaceAll("-", " ")), "tight"],
  [
    "Jobs",
    (entry) => (entry.jobs.length ? h("span.clamp", {}, commas(entry.jobs.map(jobLink))) : NONE),
  ],
  ["Details", (entry) => entry.detail || NONE, "wide"],
];

export function auditPage() {
  const view = (list) => [
    heading("Audit"),
    h(
      "div.toolbar",
      {},
      searchBox("Job", "A job's whole name", "name"),
      searchBox("User", "A user's whole name", "user"),
      sinceFilter(),
    ),
    h("section.card", {}, entries(list)),
  ];
  return {
    title: "Audit",
    load: () => readPage("ListAudit", "entries", ["name", "user", "since"]),
    view,
  };
}

export function auditTab(name) {
  return {
    load: () => readPage("ListAudit", "entries", ["since"], { name }),
    view: (list) => card("Audit", entries(list), sinceFilter()),
  };
}

function entries(list) {
  const nothing = empty(
    "Nothing has been done yet",
    "Each change that somebody makes is listed here.",
  );
  return pageOf(list, (rows) => table("Audit", COLUMNS, rows, () => undefined), nothing);
}
