// A job's versions, and what each changed.

import { read } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { card, when } from "../parts/blocks.js";
import { table } from "../parts/lists.js";

const side = (tag, text) => (text ? h(tag, {}, text) : h("span.muted", {}, "unset"));
const COLUMNS = [
  ["Field", (change) => h("code", {}, change.field), "lead"],
  ["Before", (change) => side("del", change.before), "half"],
  ["After", (change) => side("ins", change.after), "half"],
];

export function versionsTab(name) {
  return {
    load: () => read("ListVersions", { name }),
    view: ({ versions }) =>
      versions.map((each, index) => ({ ...version(each, index), key: each.version })),
  };
}

function version({ version: count, submitted, job, differences }, index) {
  return card(
    `Version ${count}${index ? "" : " (current)"}`,
    [
      differences.length > 0 &&
        table("Differences", COLUMNS, differences, (change) => change.field),
      h(
        "details.padded",
        {},
        h("summary", {}, "Whole definition"),
        h("pre", {}, JSON.stringify(job, null, 2)),
      ),
    ],
    h("span.muted", {}, "Submitted ", when(submitted)),
  );
}
