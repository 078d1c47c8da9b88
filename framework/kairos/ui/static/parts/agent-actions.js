// What can be done to an agent's host.

import { write } from "../lib/api.js";
import { counted } from "../lib/text.js";
import { button } from "./blocks.js";
import { act, ask } from "./feedback.js";

export function agentButtons({ hostname, eligibility }, look) {
  const eligible = eligibility === "ineligible" || eligibility === "draining";
  const word = eligible ? "eligible" : "ineligible";
  const flip = () =>
    act(`eligibility ${hostname}`, async () => {
      await write("SetEligibility", { hostname, eligible });
      return `${hostname} is now ${word}.`;
    });
  const question = {
    title: `Drain ${hostname}?`,
    text: "It gets no new tasks, and its tasks move away. Batch runs may go on until the deadline.",
    verb: "Drain",
    danger: true,
    fields: [{ name: "deadline", label: "Deadline", value: "1h" }],
  };
  const drain = () =>
    ask(question, async ({ deadline }) => {
      const { tasks } = await write("DrainAgent", { hostname, deadline });
      return `Draining ${hostname}, which has ${counted(tasks, "task")}.`;
    });
  return [button(`Make ${word}`, flip, look), button("Drain", drain, look)];
}
