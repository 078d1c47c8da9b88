// A job's versions, and what each changed.

import { read, write } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { card, when } from "../parts/blocks.js";
import { jobAction, revert } from "../parts/job-actions.js";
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
    view: ({ versions }, { summary }) =>
      versions.map((each, index) => ({ ...version(each, index, summary), key: each.version })),
  };
}

function version({ version: count, submitted, job, differences }, index, summary) {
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
    [h("span.muted", {}, "Submitted ", when(submitted)), index > 0 && revertButton(summary, count)],
  );
}

// It asks the server first, so that the question can say what would change.
function revertButton(job, version) {
  const { name } = job;
  async function work() {
    await revert(name, version);
    return `Submitted version ${version} of ${name} again.`;
  }
  async function preview() {
    const { differences } = await write("RevertJob", { name, version, dryRun: true });
    if (!differences.length) return `${name} is already the same as version ${version}.`;
    const fields = differences.map(({ field }) => field).join(", ");
    const text = `It is submitted as a new version, which changes: ${fields}.`;
    return { title: `Go back to version ${version} of ${name}?`, text, verb: "Submit", work };
  }
  return jobAction("Go back to this", "write", job, { work: preview, about: `version ${version}` });
}
