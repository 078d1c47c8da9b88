// A job's ancestors and descendants, flowing from left to right.

import { read } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { jobHref } from "../lib/route.js";
import { capital } from "../lib/text.js";
import { card, empty } from "../parts/blocks.js";
import { mark } from "../parts/status.js";

const [WIDTH, HEIGHT, GAP_X, GAP_Y] = [200, 54, 56, 18];

export function graphTab(name) {
  return { load: () => read("GetGraph", { name }), view };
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
  return card(
    "Dependencies",
    h(
      "div.graph",
      {},
      h(
        "div",
        { style: { width: `${width}px`, height: `${height}px` } },
        h(
          "svg",
          { width, height, "aria-hidden": "true" },
          edges.map(({ parent, child }) => arrow(places.get(parent), places.get(child))),
        ),
        nodes.map(box),
      ),
    ),
    truncated && h("span.muted", {}, `The nearest ${nodes.length} jobs. Open one to see further.`),
  );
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

function arrow(from, to) {
  const [x1, y1, x2, y2] = [from.x + WIDTH, from.y + HEIGHT / 2, to.x - 1, to.y + HEIGHT / 2];
  // One that skips a column runs between the rows, or it would seem to join the jobs it passes.
  const lane = y1 + ((y2 < y1 ? -1 : 1) * (HEIGHT + GAP_Y)) / 2;
  const bend = (x, ya, yb) =>
    `C${x + GAP_X / 2} ${ya} ${x + GAP_X / 3} ${yb} ${x + GAP_X - 8} ${yb}`;
  const course =
    x2 - x1 > GAP_X
      ? `${bend(x1, y1, lane)}H${x2 - GAP_X}${bend(x2 - GAP_X, lane, y2)}`
      : bend(x1, y1, y2);
  return h("path", { d: `M${x1} ${y1}${course}H${x2}m-6 -4l6 4l-6 4` });
}

function nodeBox({ name, activity, lastOutcome }, { x, y }, parents, current) {
  const style = { left: `${x}px`, top: `${y}px`, width: `${WIDTH}px`, height: `${HEIGHT}px` };
  const resting = (activity === "idle" || activity === "finished") && lastOutcome !== "fresh";
  const state = resting ? lastOutcome : activity;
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
    h(
      "small.outcome",
      {},
      mark(state),
      capital(activity),
      resting && ` · last run ${lastOutcome === "success" ? "OK" : "failed"}`,
    ),
    parents.length > 0 && h("span.hidden", {}, `Runs after ${parents.join(", ")}`),
  );
}
