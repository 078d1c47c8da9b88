// What can be done to an agent. It is done to the hostname, and so to every agent that has it.

import { write } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { counted, sentence } from "../lib/text.js";
import { action } from "./action.js";
import { toast } from "./feedback.js";

export function agentButtons(agent, look) {
  const props = { id: `agent ${agent.hostname}`, needs: ["admin"], ...look };
  return (
    agent.eligibility !== "unreachable" && [
      eligibilityButton(agent, props),
      drainButton(agent, props),
    ]
  );
}

function eligibilityButton(agent, props) {
  const { hostname, withheld } = agent;
  const eligible = agent.cordoned || agent.eligibility === "resting";
  const word = eligible ? "eligible" : "ineligible";
  const barred =
    eligible &&
    withheld &&
    `It is still ${withheld} in Mesos, so it gets no tasks until that is undone there.`;
  const text = [barred, shared(agent)].filter(Boolean).join(" ");
  async function work() {
    await write("SetEligibility", { hostname, eligible });
    return barred
      ? `Kairos no longer holds ${hostname} back. ${barred}`
      : `${hostname} is now ${word}.`;
  }
  const question = text && { title: `Make ${hostname} ${word}?`, text };
  return action(`Make ${word}`, { question, work, ...props });
}

function drainButton(agent, props) {
  const { hostname } = agent;
  const question = {
    title: `Drain ${hostname}?`,
    text: [
      "It gets no new tasks, and its tasks move away. Batch runs may go on until the deadline. ",
      h("b", {}, shared(agent)),
    ],
    danger: true,
    fields: [{ name: "deadline", label: "Deadline", value: "1h" }],
  };
  async function work({ deadline }) {
    const { tasks, warnings } = await write("DrainAgent", { hostname, deadline });
    for (const warning of warnings) toast("warn", sentence(warning));
    return `Draining ${hostname}, which has ${counted(tasks, "task")}.`;
  }
  return action("Drain", { question, work, ...props });
}

function shared({ namesakes }) {
  return (
    namesakes > 0 && `This also applies to ${counted(namesakes, "other agent")} with that hostname.`
  );
}
