// What can be done for a slot, or a range of them. `detail` is the job as GetJob gives it.

import { write } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { jobHref } from "../lib/route.js";
import { counted, number, slotName } from "../lib/text.js";
import { jobAction, requestRun } from "../parts/job-actions.js";

const PLAN_SHOWN = 8;
const ALONE = { name: "noChildren", label: "Do not run the jobs that follow it", type: "checkbox" };

const slotField = ({ parents }) => ({
  name: "slot",
  label: "Slot",
  placeholder: parents.length ? "The latest of its pipeline" : "Now",
  hint: "A date such as 2026-12-29, or a time.",
});

export function runWithButton({ job, summary, childCount }) {
  const declared = Object.entries(job.params ?? {}).sort();
  const question = {
    title: `Run ${job.name}`,
    text: "Run it again for an earlier slot, or with other values for this run alone.",
    verb: "Run",
    fields: [
      slotField(summary),
      ...declared.map(([name, value]) => ({ name: `params.${name}`, label: name, value })),
      { name: "arguments", label: "Arguments", placeholder: "The job's own" },
      ...(childCount ? [ALONE] : []),
    ],
  };
  function work({ slot, noChildren, ...answers }) {
    // A default that is sent would make the run one with values of its own, which joins no other.
    const changed = declared.filter(
      ([name, usual]) => answers[`params.${name}`] !== usual.replace(/[\r\n]/g, ""),
    );
    const params = Object.fromEntries(changed.map(([name]) => [name, answers[`params.${name}`]]));
    return requestRun({
      name: job.name,
      slot: slot.trim(),
      params,
      noChildren,
      arguments: answers.arguments || null,
    });
  }
  return jobAction("Run with…", "run", summary, { question, work, off: summary.disabled });
}

/** For a cell of the grid. `step` has the name, team and type of the cell's job. */
export function runAgainButton(step, slot) {
  const about = `${step.name} for ${slotName(slot)}`;
  const question = {
    title: `Run ${about}?`,
    text: "The jobs that follow it then run again, for this slot only.",
    verb: "Run",
    fields: [ALONE],
  };
  const work = (answers) => requestRun({ name: step.name, slot, ...answers });
  const look = { kind: "quiet", name: `Run ${about}` };
  return jobAction("↻", "run", step, { id: `Run ${about}`, question, work, ...look });
}

export function markSuccessButton({ summary }) {
  const { name } = summary;
  const question = {
    title: `Mark ${name} as successful?`,
    text: "This counts a success without a run, and so starts the jobs that wait for it.",
    verb: "Mark",
    fields: [slotField(summary)],
  };
  async function work({ slot }) {
    await write("MarkSuccess", { name, slot: slot.trim() });
    return `Marked ${name} as successful.`;
  }
  return jobAction("Mark success", "run", summary, { question, work });
}

export function backfillButton({ summary }, off) {
  const { name } = summary;
  const question = {
    title: `Backfill ${name}`,
    text: "This runs it, and the jobs that follow it, for each slot between two dates in its time zone. Both dates are included.",
    verb: "Show what would run",
    fields: [
      { name: "first", label: "From", type: "date", required: true },
      { name: "last", label: "To", type: "date", required: true },
      {
        name: "parallel",
        label: "Slots at a time",
        type: "number",
        min: 1,
        required: true,
        value: "1",
      },
      { name: "all", label: "Also run what has succeeded", type: "checkbox" },
    ],
  };
  async function plan(answers) {
    const request = { name, ...answers, parallel: Number(answers.parallel) };
    const {
      total,
      leftOut,
      plan: slots,
    } = await write("StartBackfill", { ...request, dryRun: true });
    const count = total - leftOut;
    if (!count) throw new Error("Every slot in that range has succeeded, so nothing would run.");
    async function work() {
      await write("StartBackfill", request);
      location.hash = jobHref(name, "grid");
      return `Began a backfill of ${name}.`;
    }
    return {
      title: `Run ${counted(count, "slot")} of ${name}?`,
      text: planned(slots, count, leftOut),
      verb: "Backfill",
      work,
    };
  }
  return jobAction("Backfill", "run", summary, { question, work: plan, off });
}

function planned(slots, count, leftOut) {
  const line = ({ slot, steps }) =>
    h("li", {}, slotName(slot), h("span.muted", {}, ` ${steps.join(", ")}`));
  return [
    h(
      "ul.plan",
      {},
      slots.slice(0, PLAN_SHOWN).map(line),
      count > PLAN_SHOWN && h("li", {}, `and ${number(count - PLAN_SHOWN)} more`),
    ),
    leftOut > 0 && h("p", {}, `This leaves out ${counted(leftOut, "slot")} that succeeded before.`),
  ];
}

export function cancelBackfillButton({ summary }) {
  async function work() {
    await write("CancelBackfill", { name: summary.name });
    return `Cancelled the backfill of ${summary.name}.`;
  }
  const question = {
    title: `Cancel the backfill of ${summary.name}?`,
    text: "No more of its slots are begun.",
    danger: true,
  };
  return jobAction("Cancel backfill", "run", summary, { question, work });
}
