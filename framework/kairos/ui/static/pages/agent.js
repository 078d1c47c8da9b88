// One agent and its tasks.

import { read } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { backTo } from "../lib/places.js";
import { runHref } from "../lib/route.js";
import { moment, now } from "../lib/text.js";
import { agentButtons } from "../parts/agent-actions.js";
import { card, crumb, empty, facts, heading, when } from "../parts/blocks.js";
import { BY_JOB, runsTable } from "../parts/runs.js";
import { badge } from "../parts/status.js";
import { usageTiles } from "../parts/usage.js";

export function agentPage(id) {
  async function load() {
    try {
      return await read("GetAgent", { hostname: id });
    } catch (error) {
      // Old runs link here long after their agent has gone.
      if (error.code === "NOT_FOUND")
        error.message = `Mesos does not list the agent ${id}. It may have been removed, or be unreachable.`;
      throw error;
    }
  }
  return { title: "Agent", load, view };
}

function view({ agent, runs }, cluster) {
  const hold = cluster?.holds.find(({ agentId }) => agentId === agent.id);
  return [
    crumb("Agents", backTo("agents")),
    heading(
      agent.hostname,
      badge(agent.eligibility === "unreachable" ? "unreachable" : agent.state),
      agentButtons(agent),
    ),
    usageTiles(agent),
    card(
      "Details",
      facts([
        ["Eligibility", eligibility(agent)],
        ["Held for", hold && h("a", { href: runHref(hold.runId) }, `A run of ${hold.job}`)],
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
  const states = [standing(agent), maintenance(agent)].filter(Boolean);
  // An agent under maintenance is not simply eligible, though nobody has barred it.
  const shown = states.length ? states : [["eligible"]];
  return shown.map(([word, ...note]) => h("div.state", {}, badge(word), h("small", {}, note)));
}

/** The word for why an agent gets no tasks, and then a note. */
function standing({ eligibility, cordoned, withheld, drainBy, restingUntil, tasks }) {
  const also = cordoned && withheld && `, and ${withheld} in Mesos`;
  if (eligibility === "eligible") return null;
  if (eligibility === "unreachable") return [eligibility, "Mesos has lost touch with it"];
  if (drainBy && !tasks) return ["drained", "No task of ours is left", also];
  if (drainBy && Date.parse(drainBy) <= now())
    return ["draining", "Its last tasks are being killed", also];
  if (drainBy) return ["draining", "Ends ", when(drainBy), also];
  if (cordoned) return ["ineligible", "By an operator", also];
  if (restingUntil) return ["resting", "Several jobs failed here. Back ", when(restingUntil)];
  if (eligibility === "excluded") return [eligibility, `It is ${withheld}`];
  return [eligibility, withheld && "In Mesos, and only Mesos can undo that"];
}

function maintenance({ maintenanceStart: start, maintenanceEnd: end }) {
  if (!start) return null;
  const until = end ? `until ${moment(end)}` : "with no end set";
  return [
    "maintenance",
    Date.parse(start) > now() ? "Starts " : "Began ",
    when(start),
    `, ${until}`,
  ];
}
