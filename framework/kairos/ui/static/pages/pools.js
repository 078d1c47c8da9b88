// What holds batch runs back on purpose: the pools, and a pause of the whole cluster.

import { read, write } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { href } from "../lib/route.js";
import { number } from "../lib/text.js";
import { action } from "../parts/action.js";
import { NONE, bar, empty, heading } from "../parts/blocks.js";
import { table } from "../parts/lists.js";
import { pauseButton } from "../parts/pause.js";
import { badge } from "../parts/status.js";

const SIZE = {
  name: "size",
  label: "Size",
  hint: "0 pauses the pool.",
  type: "number",
  min: 0,
  required: true,
};
const COLUMNS = [
  ["Name", (pool) => h("b", {}, pool.name), "lead"],
  ["In use", inUse],
  [
    "Waiting",
    ({ waiting }) =>
      waiting ? h("a", { href: href(["history"], { phase: "gated" }) }, number(waiting)) : NONE,
    "figure",
  ],
  ["Actions", (pool) => [resizeButton(pool), deleteButton(pool)], "tools"],
];

const look = ({ name }) => ({ id: `pool ${name}`, needs: ["admin"], kind: "quiet", about: name });

export function poolsPage() {
  return { title: "Pools", load: () => read("ListPools"), view };
}

function view({ pools }, cluster) {
  return [
    heading("Pools", null, [cluster && !cluster.pause.paused && pauseButton(), addButton(pools)]),
    h(
      "section.card",
      {},
      pools.length
        ? table("Pools", COLUMNS, pools, (pool) => pool.name)
        : empty(
            "No pools",
            "A pool limits how many runs of the jobs that name it there are at once, to spare a database for example.",
          ),
    ),
  ];
}

function inUse({ used, size }) {
  return h(
    "span.usage",
    {},
    h(
      "span",
      {},
      number(used),
      h("span.muted", {}, ` of ${number(size)} `),
      !size && badge("paused"),
    ),
    bar(size, [used, "busy"]),
  );
}

async function set(name, size) {
  await write("SetPool", { name, size: Number(size) });
  return `The size of ${name} is now ${size}.`;
}

function addButton(pools) {
  const question = {
    title: "Add a pool",
    text: "At most this many runs of the jobs that name it are queued or on agents.",
    verb: "Add",
    fields: [
      { name: "name", label: "Name", required: true },
      { ...SIZE, value: "1" },
    ],
  };
  function work({ name, size }) {
    if (pools.some((pool) => pool.name === name.trim()))
      throw new Error("There is such a pool already.");
    return set(name.trim(), size);
  }
  return action("Add a pool", {
    id: "add pool",
    needs: ["admin"],
    question,
    work,
    kind: "primary",
  });
}

function resizeButton(pool) {
  const question = {
    title: `Resize ${pool.name}`,
    text: "Runs that are under way go on.",
    fields: [{ ...SIZE, value: String(pool.size) }],
  };
  return action("Resize", { question, work: ({ size }) => set(pool.name, size), ...look(pool) });
}

function deleteButton(pool) {
  const { name } = pool;
  const question = {
    title: `Delete the pool ${name}?`,
    text: "No job may name it any more.",
    danger: true,
  };
  async function work() {
    await write("DeletePool", { name });
    return `Deleted the pool ${name}.`;
  }
  return action("Delete", { question, work, ...look(pool) });
}
