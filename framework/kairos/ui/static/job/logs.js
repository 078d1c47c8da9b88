// A run's output, followed as it grows.

import { read } from "../lib/api.js";
import { redraw, refresh } from "../lib/app.js";
import { h } from "../lib/dom.js";
import { query, setQuery } from "../lib/route.js";
import { moment, number } from "../lib/text.js";
import { button, card, empty, notice, select, toggles } from "../parts/blocks.js";
import { runTime } from "../parts/runs.js";
import { badge, runState } from "../parts/status.js";
import { LogReader } from "./log-reader.js";

const STREAMS = [
  ["stdout", "stdout"],
  ["stderr", "stderr"],
];
const CHOICES = 50;
// Asked for by kind, or waiting and skipped runs could crowd out all those that have a log.
const LAUNCHED = [
  { phase: ["launching", "running", "unreachable"] },
  { outcome: ["succeeded", "failed", "lost", "killed", "interrupted", "unreported"] },
];

const stream = () => query("stream") || "stdout";

export function logsTab(name) {
  let follow = true;
  let atBottom = true;
  let current = null; // {key, run, reader}

  async function load() {
    const runs = await launchedRuns(name);
    // Someone who has stopped to read is not taken away to a newer run.
    const stay = current && !current.named && !(follow && atBottom);
    const id = query("run") || (stay ? current.run.id : runs[0]?.id);
    if (!id) return { runs };
    const run = runs.find((each) => each.id === id) ?? (await read("GetRun", { runId: id }));
    const key = [id, stream(), query("from")].join(" ");
    if (key !== current?.key) {
      follow = atBottom = !query("from");
      current = { key, reader: new LogReader(id, stream(), Boolean(query("from"))) };
    }
    Object.assign(current, { run, named: Boolean(query("run")) });
    if (follow || !current.reader.opened) await current.reader.advance(follow);
    return { runs: runs.includes(run) ? runs : [...runs, run], ...current };
  }

  function setFollow(event) {
    follow = atBottom = event.target.checked;
    refresh();
  }

  function output({ key, reader }) {
    const props = {
      key,
      tabindex: 0,
      role: "region",
      "aria-label": "Output",
      onscroll: ({ target }) => {
        atBottom = target.scrollHeight - target.scrollTop - target.clientHeight < 8;
      },
      rendered: (node) => {
        if (follow && atBottom && node.dataset.end !== String(reader.end))
          node.scrollTop = node.scrollHeight;
        node.dataset.end = reader.end;
      },
    };
    const silence = reader.complete ? `Nothing was written to ${stream()}.` : "Waiting for output…";
    return h(
      "pre.log",
      props,
      reader.chunks.map(({ offset, text }) => h("span", { key: offset }, text)),
      !reader.chunks.length && !reader.problem && h("i", {}, silence),
    );
  }

  function view(data) {
    const { runs, run, reader } = data;
    if (!run)
      return card(
        "Logs",
        empty("No output yet", "A log appears here once a run has been launched."),
      );
    const onchange = (event) => setQuery({ run: event.target.value, from: "" });
    const choice = (each) => [
      each.id,
      `${moment(runTime(each))} · ${runState(each)} · ${each.hostname}`,
    ];
    return h(
      "section.card",
      { "aria-label": "Logs" },
      h(
        "div.card-top",
        {},
        select({ "aria-label": "Run", value: query("run"), onchange }, [
          ["", "Latest run"],
          ...runs.map(choice),
        ]),
        toggles("Stream", STREAMS, stream(), (value) => setQuery({ stream: value })),
        h(
          "label.check",
          {},
          h("span", {}, "Follow"),
          h("input", { type: "checkbox", checked: follow, onchange: setFollow }),
        ),
      ),
      reader.problem && notice("warn", "The log cannot be read. ", reader.problem),
      output(data),
      h(
        "div.pager",
        {},
        h(
          "span.muted",
          {},
          badge(runState(run)),
          ` on ${run.hostname}`,
          run.message && `: ${run.message}`,
        ),
        position(reader, follow),
      ),
    );
  }

  return { period: 1000, load, view };
}

async function launchedRuns(name) {
  const byId = new Map();
  // In turn, so that a run that ends meanwhile is in both lists rather than in neither.
  for (const kind of LAUNCHED) {
    const { runs } = await read("ListRuns", { name, pageSize: CHOICES, ...kind });
    for (const run of runs) byId.set(run.id, run);
  }
  return [...byId.values()]
    .filter((run) => run.launched)
    .sort((a, b) => b.launched.localeCompare(a.launched));
}

function position(reader, following) {
  const { start, end, size } = reader;
  const more = () => reader.advance(false).then(redraw);
  return (
    (start > 0 || end < size) && [
      h("small", {}, `Bytes ${number(start)}–${number(end)} of ${number(size)}`),
      query("from")
        ? button("Go to the end", () => setQuery({ from: "" }))
        : button("Go to the start", () => setQuery({ from: "start" })),
      button("Read more", more, { off: following || end >= size }),
    ]
  );
}
