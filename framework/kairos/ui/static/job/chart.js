// A bar for each run: its height is the duration, and its symbol the outcome.

import { h } from "../lib/dom.js";
import { logHref } from "../lib/route.js";
import { capital, moment, span } from "../lib/text.js";
import { duration, runTime } from "../parts/runs.js";
import { mark, runState, tone } from "../parts/status.js";

export function runChart(newestFirst) {
  const runs = newestFirst.toReversed();
  const longest = Math.max(1, ...runs.map((run) => duration(run) ?? 0));
  const states = Map.groupBy(runs, runState);
  const key = ([state, those]) => h("span.outcome", {}, mark(state), `${those.length} ${state}`);
  return h(
    "figure.run-chart",
    { "aria-label": "Durations and outcomes, oldest first" },
    h(
      "div.scale",
      { "aria-hidden": "true" },
      h("span", {}, longest > 1 && span(longest)),
      h("span", {}, "0"),
    ),
    h(
      "div.bars",
      {},
      runs.map((run) => column(run, longest)),
    ),
    h(
      "figcaption.legend",
      {},
      [...states].map(key),
      h("span", {}, "Oldest first. A bar opens its log."),
    ),
  );
}

function column(run, longest) {
  const [state, took] = [runState(run), duration(run)];
  const words = [
    capital(state),
    took !== undefined && span(took),
    runTime(run) && moment(runTime(run)),
  ];
  const label = words.filter(Boolean).join(", ");
  const height = `${(100 * (took ?? 0)) / longest}%`;
  // Out of the tab order: the Runs tab has the same links, with far fewer stops on the way here.
  const props = {
    key: run.id,
    href: run.launched ? logHref(run) : null,
    tabindex: -1,
    title: label,
  };
  return h(
    "a",
    props,
    h("span.plot", {}, h("span.fill", { class: tone(state), style: { height } })),
    mark(state),
  );
}
