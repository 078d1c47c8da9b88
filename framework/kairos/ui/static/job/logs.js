// A run's output, followed as it grows.

import { find, read } from "../lib/api.js";
import { redraw, refresh } from "../lib/app.js";
import { h } from "../lib/dom.js";
import { query, runHref, setQuery } from "../lib/route.js";
import { bytes, moment, number } from "../lib/text.js";
import { action } from "../parts/action.js";
import { button, card, empty, notice, select, toggles } from "../parts/blocks.js";
import { instanceNumber, runTime } from "../parts/runs.js";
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

const SILENT = ["No output yet", "A log appears here once a run has been launched."];
const FORGOTTEN = [
  "This run is no longer in the history",
  "Only a job's latest runs are kept, and so only their logs can be found.",
];

const stream = () => query("stream") || "stdout";

export function logsTab(name) {
  let follow = true;
  let atBottom = true;
  let current = null; // {key, run, reader}
  let seam = null; // Where earlier output has just been put before what was being read.

  async function load() {
    const runs = await launchedRuns(name);
    // Someone who has stopped to read is not taken away to a newer run.
    const stay = current && !current.named && !(follow && atBottom);
    const id = query("run") || (stay ? current.run.id : runs[0]?.id);
    if (!id) return { runs };
    const run = runs.find((each) => each.id === id) ?? (await find("GetRun", { runId: id }));
    if (!run) return { runs, forgotten: true };
    const key = [id, stream(), query("from")].join(" ");
    if (key !== current?.key) {
      follow = atBottom = !query("from");
      current = { key, reader: new LogReader(id, stream(), Boolean(query("from"))) };
    }
    Object.assign(current, { run, named: Boolean(query("run")) });
    if (follow || !current.reader.opened) await current.reader.advance(follow);
    else await current.reader.measure();
    return { runs: runs.includes(run) ? runs : [...runs, run], ...current };
  }

  function setFollow(event) {
    follow = atBottom = event.target.checked;
    refresh();
  }

  function toEnd() {
    current.key = null;
    setQuery({ from: "", run: current.run.id });
    refresh();
  }

  async function earlier(reader) {
    const { start } = reader;
    follow = atBottom = false;
    await reader.retreat();
    seam = start;
    redraw();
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
        const resumed = node.querySelector(`[data-offset="${seam}"]`);
        if (resumed) node.scrollTop = resumed.offsetTop - node.clientHeight / 2;
        seam = null;
      },
    };
    const silence = reader.complete ? `Nothing was written to ${stream()}.` : "Waiting for output…";
    return h(
      "pre.log",
      props,
      reader.chunks.map(piece),
      !reader.size && !reader.problem && h("i", {}, silence),
    );
  }

  function view(data) {
    const { runs, run, reader } = data;
    if (!run) return card("Logs", empty(...(data.forgotten ? FORGOTTEN : SILENT)));
    const onchange = ({ target }) =>
      target.value ? setQuery({ run: target.value, from: "" }) : latest();
    const choice = (each) => [each.id, caption(each)];
    // The menu may call a run the latest only while it is.
    const overtaken = !data.named && run.id !== runs[0].id;
    const latest = () => {
      follow = atBottom = true;
      setQuery({ run: "", from: "" });
      refresh();
    };
    return h(
      "section.card",
      { "aria-label": "Logs" },
      h(
        "div.card-top",
        {},
        select({ "aria-label": "Run", value: overtaken ? run.id : query("run"), onchange }, [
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
        downloadButton(data),
      ),
      reader.problem && notice("warn", "The log cannot be read. ", reader.problem),
      reader.kept &&
        notice(
          "warn",
          "The sandbox is out of reach. ",
          "This is the end of stderr, which Kairos kept.",
        ),
      overtaken && notice("wait", "A later run has been launched. ", button("Show it", latest)),
      reader.start > 0 &&
        edge(
          `${bytes(reader.start)} before this. `,
          button("Earlier", () => earlier(reader)),
          button("Go to the start", () => setQuery({ run: run.id, from: "start" })),
        ),
      output(data),
      !follow &&
        reader.end < reader.size &&
        edge(
          `There is more: ${bytes(reader.size - reader.end)} after this. `,
          button("Read more", () => reader.advance(false).then(redraw)),
          button("Go to the end", toEnd),
        ),
      h(
        "div.pager",
        {},
        h(
          "span.muted",
          {},
          badge(runState(run)),
          " ",
          h("a", { href: runHref(run.id) }, `Run of ${moment(runTime(run))}`),
          ` on ${run.hostname}`,
          run.message && `: ${run.message}`,
        ),
        position(reader),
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

function caption(run) {
  const instance = instanceNumber(run) && `instance ${run.instance}`;
  return [moment(runTime(run)), instance, runState(run), run.hostname].filter(Boolean).join(" · ");
}

// Chunks may meet between the two halves of a CRLF, which is still one line break.
function piece({ offset, text }, index, chunks) {
  const rest = chunks[index - 1]?.text.endsWith("\r") ? text.replace(/^\n/, "") : text;
  return h("span", { key: offset, "data-offset": offset }, rest);
}

const edge = (text, ...buttons) => h("div.pager.edge", {}, h("span", {}, text), buttons);

function position({ start, end, size }) {
  return (
    (start > 0 || end < size) &&
    h("small", {}, `Bytes ${number(start)}–${number(end)} of ${number(size)}`)
  );
}

function downloadButton({ key, run, reader }) {
  async function work() {
    const download = `${run.id}.${stream()}.log`;
    const href = URL.createObjectURL(await reader.whole());
    Object.assign(document.createElement("a"), { href, download }).click();
    URL.revokeObjectURL(href);
  }
  return action("Download", {
    id: `download ${key}`,
    needs: ["read", run.team],
    work,
    off: !reader.size,
  });
}
