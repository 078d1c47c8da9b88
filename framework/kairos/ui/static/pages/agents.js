// All agents, and the nodes that would clear the queue.

import { read } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { capital, counted, number, resources } from "../lib/text.js";
import { agentButtons } from "../parts/agent-actions.js";
import { agentLink, card, empty, heading, tile } from "../parts/blocks.js";
import { filter, searchBox, table } from "../parts/lists.js";
import { pageOf, readPage } from "../parts/paging.js";
import { badge } from "../parts/status.js";
import { usage, usageTiles } from "../parts/usage.js";
import { attributes, eligibility } from "./agent.js";

const FILTERS = ["search", "state", "eligibility"];
const COUNTS = {
  registered: "Known to Mesos",
  available: "No task of ours",
  occupied: "Running our tasks",
  assigned: "Tasks are starting",
  disabled: "Given no new tasks",
};

const COLUMNS = [
  [
    "Host",
    (agent) => [
      h("b", {}, agentLink(agent.id, agent.hostname)),
      h("small.clamp", {}, attributes(agent)),
    ],
    "lead",
  ],
  ["State", (agent) => badge(agent.state), "tight"],
  ["Eligibility", eligibility],
  ["CPUs", (agent) => usage(agent, "cpus")],
  ["Memory", (agent) => usage(agent, "mem")],
  ["Tasks", (agent) => number(agent.tasks), "figure"],
  ["Actions", (agent) => agentButtons(agent, { kind: "quiet", about: agent.hostname }), "tools"],
];
const WISH_COLUMNS = [
  ["Size", (wish) => wish.name, "lead"],
  ["Each has", (wish) => resources(wish.size)],
  ["Nodes", (wish) => number(wish.nodes), "figure"],
  ["Price of each", (wish) => number(wish.price), "figure"],
];

export function agentsPage() {
  const load = () =>
    Promise.all([
      readPage("ListAgents", "agents", FILTERS, { askMesos: true }),
      read("GetWishlist"),
      read("GetCluster"),
    ]);
  return { title: "Agents", load, view };
}

function view([list, wishes, cluster]) {
  const count = ([name, hint]) => tile(capital(name), number(cluster.agents[name]), hint);
  return [
    heading("Agents"),
    cluster.inventoryClosed &&
      h(
        "p.notice.warn",
        { title: cluster.inventoryClosed },
        "Mesos will not list its agents for Kairos's credentials, so only those that have made an offer are here, and their sizes are unknown.",
      ),
    h("div.tiles", {}, Object.entries(COUNTS).map(count)),
    cluster.agents.registered > 0 &&
      usageTiles(
        cluster.inventoryClosed
          ? { used: cluster.used }
          : { ...cluster, others: list.others, reserved: list.reserved },
      ),
    wishlist(wishes),
    h(
      "div.toolbar",
      {},
      searchBox("Search agents", "Search hostname, id or name:value"),
      filter("state", "state", Object.keys(COUNTS).slice(1)),
      filter("eligibility", "eligibility", [
        "eligible",
        "ineligible",
        "draining",
        "resting",
        "deactivated",
        "excluded",
      ]),
    ),
    h(
      "section.card",
      {},
      pageOf(
        list,
        (agents) => table("Agents", COLUMNS, agents, (agent) => agent.id),
        noAgents(cluster),
      ),
    ),
  ];
}

function noAgents({ connected }) {
  return empty(
    "No agents",
    connected
      ? "Start a Mesos agent. It appears here once it has registered with the master."
      : "They appear once Kairos has reached Mesos. Check --master, and that the master is running.",
  );
}

function wishlist({ wishes, price, runs, unhelped, configured }) {
  const summary = !configured
    ? [
        "Start the server with ",
        h("code", {}, "--node_sizes"),
        " to see the cheapest nodes that would clear the queue.",
      ]
    : wishes.length
      ? `These nodes would take ${counted(runs, "waiting run")}, for a price of ${number(price)}.`
      : !unhelped && "No run is waiting for more nodes.";
  const rest =
    configured &&
    unhelped > 0 &&
    ` ${counted(unhelped, "waiting run")} would fit none of the sizes.`;
  return card(
    "Wishlist",
    wishes.length > 0 && table("Wishlist", WISH_COLUMNS, wishes, (wish) => wish.name),
    h("p.muted", {}, summary, rest),
  );
}
