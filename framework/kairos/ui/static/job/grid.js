// A job's pipeline: slots down, steps across, and in each cell how that step went for that slot.

import { h } from "../lib/dom.js";
import { jobHref, logHref } from "../lib/route.js";
import { counted, number, slotName } from "../lib/text.js";
import { NONE, bar, card, empty, when } from "../parts/blocks.js";
import { dateFilter } from "../parts/lists.js";
import { pageOf, readPage } from "../parts/paging.js";
import { badge } from "../parts/status.js";
import { backfillButton, cancelBackfillButton, runAgainButton } from "./slot-actions.js";

const UNDER_WAY = ["running", "queued", "retrying", "waiting"];

export function gridTab(name) {
  async function load() {
    return { ...(await readPage("GetGrid", "rows", ["first", "last"], { name })), noun: "slots" };
  }
  return { load, view, relatives: true };
}

function view(grid, detail) {
  const { backfill, teams, types, truncated } = grid;
  const steps = grid.steps.map((name, index) => ({ name, team: teams[index], type: types[index] }));
  const nothing = empty(
    "No slots yet",
    "Each run is for a slot: a time of its schedule, or of its request.",
  );
  return [
    backfill && backfillCard(backfill, detail),
    card(
      "Slots",
      pageOf(grid, (rows) => matrix(steps, rows), nothing),
      [
        truncated && h("span.muted", {}, `The nearest ${counted(steps.length, "job")}.`),
        dateFilter("first", "From"),
        dateFilter("last", "To"),
        backfillButton(detail, backfill?.phase === "running"),
      ],
    ),
  ];
}

function matrix(steps, rows) {
  const head = ({ name }) =>
    h("th", { scope: "col", key: name }, h("a", { href: jobHref(name, "grid") }, name));
  const line = (row) =>
    h(
      "tr",
      { key: `${row.slot} ${row.custom && row.cells.map((each) => each.runId)}` },
      h(
        "th",
        { scope: "row" },
        slotName(row.slot),
        row.custom && h("small", {}, " with its own values"),
      ),
      row.cells.map((each, index) => h("td", {}, cell(each, steps[index], row))),
    );
  return h(
    "div.matrix",
    {},
    h(
      "table",
      { "aria-label": "Grid" },
      h("thead", {}, h("tr", {}, h("th", { scope: "col" }, "Slot"), steps.map(head))),
      h("tbody", {}, rows.map(line)),
    ),
  );
}

function cell({ state, runId, detail: note }, step, { slot, custom }) {
  if (!state) return NONE;
  const href = runId ? logHref({ job: step.name, id: runId }) : null;
  // Running a custom row's slot again would not have its values.
  const again = !custom && !UNDER_WAY.includes(state) && runAgainButton(step, slot);
  return [h("a", { href }, badge(state)), again, note && h("small", {}, note)];
}

function backfillCard(backfill, detail) {
  const { phase, first, last, total, succeeded, failed, leftOut, underWay, message, ended } =
    backfill;
  const counts = [
    `${number(succeeded)} of ${counted(total - leftOut, "slot")} succeeded`,
    failed > 0 && `${number(failed)} failed`,
    underWay.length > 0 && `${number(underWay.length)} under way`,
    leftOut > 0 && `${number(leftOut)} left out`,
  ];
  return card(
    "Backfill",
    h(
      "div.padded.stack.close",
      {},
      h(
        "p",
        {},
        badge(phase),
        " ",
        h("b", {}, `${slotName(first)} to ${slotName(last)}`),
        `: ${counts.filter(Boolean).join(", ")}`,
        h(
          "span.muted",
          {},
          ended ? [" · ended ", when(ended)] : [" · began ", when(backfill.began)],
        ),
      ),
      phase !== "done" &&
        bar(total - leftOut, [succeeded, "good"], [failed, "bad"], [underWay.length, "busy"]),
      message && h("p", {}, message),
    ),
    phase === "running" && cancelBackfillButton(detail),
  );
}
