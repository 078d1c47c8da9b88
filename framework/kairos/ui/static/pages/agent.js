// One agent and its tasks.

import { read } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { href } from "../lib/route.js";
import { agentButtons } from "../parts/agent-actions.js";
import { card, crumb, empty, facts, heading, tile, usage, when } from "../parts/blocks.js";
import { BY_JOB, runsTable } from "../parts/runs.js";
import { badge } from "../parts/status.js";

const RESOURCES = { cpus: "CPUs", mem: "Memory", disk: "Disk", gpus: "GPUs" };

export function agentPage(id) {
  return { title: "Agent", load: () => read("GetAgent", { hostname: id }), view };
}

function view({ agent, runs }) {
  return [
    crumb("Agents", href(["agents"])),
    heading(agent.hostname, badge(agent.state), agentButtons(agent)),
    usageTiles(agent),
    card(
      "Details",
      facts([
        ["Eligibility", eligibility(agent)],
        ["Attributes", attributes(agent)],
        ["Last offer", when(agent.lastOffer)],
        ["Id", h("code", {}, agent.id)],
      ]),
    ),
    card(
      "Tasks",
      runs.length
        ? runsTable(runs, BY_JOB)
        : empty(
            "No tasks",
            "None of our tasks is on this agent. Other frameworks' tasks are not shown.",
          ),
    ),
  ];
}

export function attributes(agent) {
  const own = Object.entries(agent.attributes).filter(([name]) => name !== "hostname");
  return own
    .map((pair) => pair.join(":"))
    .sort()
    .join(", ");
}

export function eligibility(agent) {
  return [badge(agent.eligibility), agent.drainBy && h("small", {}, " ends ", when(agent.drainBy))];
}

export function usageTiles(holder) {
  const shown = Object.entries(RESOURCES).filter(([name]) => name !== "gpus" || holder.total?.gpus);
  return h(
    "div.tiles",
    {},
    shown.map(([name, label]) => tile(`${label} in use`, usage(holder, name))),
  );
}
