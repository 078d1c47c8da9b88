// A job's ancestors and descendants, flowing from left to right.

import { read } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { jobHref } from "../lib/route.js";
import { capital } from "../lib/text.js";
import { card, commas, empty, jobLink, notice } from "../parts/blocks.js";
import { mark } from "../parts/status.js";
import { atRest } from "./summary.js";

const [WIDTH, HEIGHT, GAP_X, GAP_Y] = [200, 54, 56, 18];

export function graphTab(name) {
  return { load: () => read("GetGraph", { name }), view, relatives: true };
}

function view({ nodes, edges, truncated }) {
  if (nodes.length < 2) {
    return card(
      "Dependencies",
      empty(
        "No dependencies",
        "To chain jobs, edit one and have it run after other jobs. It then starts when they have all succeeded.",
      ),
    );
  }
  const parents = Map.groupBy(edges, (edge) => edge.child);
  const parentsOf = (name) => (parents.get(name) ?? []).map((edge) => edge.parent);
  const { places, width, height } = arrange(nodes, parentsOf);
  const box = (node, index) =>
    nodeBox(node, places.get(node.name), parentsOf(node.name), index === 0);
  // Every job waits for its parents between runs, so only this one's wait is marked.
  const line = ({ parent, child, awaited }) =>
    arrow(places.get(parent), places.get(child), awaited && child === nodes[0].name);
  return card(
    "Dependencies",
    [
      holdUp(nodes, parents.get(nodes[0].name) ?? []),
      h(
        "div.graph",
        {},
        h(
          "div",
          { style: { width: `${width}px`, height: `${height}px` } },
          h("svg", { width, height, "aria-hidden": "true" }, edges.map(line)),
          nodes.map(box),
        ),
      ),
    ],
    truncated && h("span.muted", {}, `The nearest ${nodes.length} jobs. Open one to see further.`),
  );
}

function holdUp(nodes, edges) {
  const awaited = new Set(edges.filter((edge) => edge.awaited).map((edge) => edge.parent));
  const about = (node) => [jobLink(node.name), ` (${describe(node)[1].toLowerCase()})`];
  return (
    awaited.size > 0 &&
    notice(
      "wait",
      "It waits for ",
      commas(nodes.filter((node) => awaited.has(node.name)).map(about)),
      ". A dashed arrow is a success that has yet to come.",
    )
  );
}

/** The word that gives a job its tone, and its state in a few words. */
function describe(node) {
  const { activity, lastOutcome, lastRunOutcome } = node;
  // A killed run counts neither as a success nor as a failure, and a marked success has no run.
  const unfinished = lastRunOutcome && !["succeeded", "failed", "skipped"].includes(lastRunOutcome);
  const last = unfinished
    ? lastRunOutcome
    : { success: "succeeded", failure: "failed" }[lastOutcome];
  return atRest(node) && last ? [last, `Last run ${last}`] : [activity, capital(activity)];
}

// A job goes one column after its furthest parent, so every arrow points to the right.
function arrange(nodes, parentsOf) {
  const depths = new Map();
  function depth(name) {
    if (!depths.has(name)) depths.set(name, Math.max(-1, ...parentsOf(name).map(depth)) + 1);
    return depths.get(name);
  }
  const columns = Map.groupBy(
    nodes.map((node) => node.name),
    depth,
  );
  const rows = Math.max(...[...columns.values()].map((names) => names.length));
  const places = new Map();
  const pull = (name) =>
    parentsOf(name).reduce((sum, each, _, all) => sum + places.get(each).y / all.length, 0);
  for (let column = 0; column < columns.size; column++) {
    const names = columns.get(column).sort((a, b) => pull(a) - pull(b) || a.localeCompare(b));
    // Near the middle, but on whole rows, which leaves lanes for arrows, and above the fold.
    const top = Math.min(3, Math.floor((rows - names.length) / 2));
    names.forEach((name, row) =>
      places.set(name, { x: column * (WIDTH + GAP_X), y: (top + row) * (HEIGHT + GAP_Y) }),
    );
  }
  return {
    places,
    width: columns.size * (WIDTH + GAP_X) - GAP_X,
    height: rows * (HEIGHT + GAP_Y) - GAP_Y,
  };
}

function arrow(from, to, awaited) {
  const [x1, y1, x2, y2] = [from.x + WIDTH, from.y + HEIGHT / 2, to.x - 1, to.y + HEIGHT / 2];
  // One that skips a column runs between the rows, or it would seem to join the jobs it passes.
  const lane = y1 + ((y2 < y1 ? -1 : 1) * (HEIGHT + GAP_Y)) / 2;
  const bend = (x, ya, yb) =>
    `C${x + GAP_X / 2} ${ya} ${x + GAP_X / 3} ${yb} ${x + GAP_X - 8} ${yb}`;
  const course =
    x2 - x1 > GAP_X
      ? `${bend(x1, y1, lane)}H${x2 - GAP_X}${bend(x2 - GAP_X, lane, y2)}`
      : bend(x1, y1, y2);
  return h("path", {
    class: awaited && "awaited",
    d: `M${x1} ${y1}${course}H${x2}m-6 -4l6 4l-6 4`,
  });
}

function nodeBox(node, { x, y }, parents, current) {
  const { name } = node;
  const style = { left: `${x}px`, top: `${y}px`, width: `${WIDTH}px`, height: `${HEIGHT}px` };
  const [state, words] = describe(node);
  return h(
    "a",
    {
      key: name,
      href: jobHref(name, "graph"),
      title: name,
      style,
      "aria-current": current && "true",
    },
    h("b", {}, name),
    h("small.outcome", {}, mark(state), words),
    parents.length > 0 && h("span.hidden", {}, `Runs after ${parents.join(", ")}`),
  );
}
