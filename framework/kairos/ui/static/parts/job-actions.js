// What can be done to a job or a run. Each is a button, given a job's summary.

import { write } from "../lib/api.js";
import { backTo } from "../lib/places.js";
import { path } from "../lib/route.js";
import { counted } from "../lib/text.js";
import { action } from "./action.js";

export const keptAlive = ({ type }) => type === "service" || type === "system";

export function runButton(job, look) {
  const { name } = job;
  async function work() {
    const { outcome, message } = await write("RunJob", { name });
    if (outcome && outcome !== "succeeded")
      throw new Error(`The run of ${name} was ${outcome}. ${message}`);
    return `Queued a run of ${name}.`;
  }
  return action("Run", { id: `run ${name}`, work, off: keptAlive(job) || job.disabled, ...look });
}

export function markSuccessButton({ name }) {
  const question = {
    title: `Mark ${name} as successful?`,
    text: "This counts a success without a run, and so starts the jobs that wait for it.",
    verb: "Mark",
  };
  async function work() {
    await write("MarkSuccess", { name });
    return `Marked ${name} as successful.`;
  }
  return action("Mark success", { id: `mark ${name}`, question, work });
}

// A run that keeps a job alive can be killed only on an agent. One that waits would just be made again.
export function killButton(job, look) {
  const text = keptAlive(job)
    ? "Its tasks are stopped and then replaced. To stop it for good, disable it."
    : "Its tasks are stopped, and its waiting runs are withdrawn.";
  const off = !(keptAlive(job) ? job.running : job.wanted);
  return kill(`Kill ${job.name}?`, text, { name: job.name }, { off, ...look });
}

export function killRunButton(run, look) {
  const off = run.phase === "ended" || (run.trigger === "keep-alive" && !run.launched);
  const request = { name: run.job, runId: run.id };
  return kill(`Kill this run of ${run.job}?`, run.id, request, { off, ...look });
}

function kill(title, text, request, look) {
  async function work() {
    const { runIds } = await write("KillJob", request);
    if (!runIds.length) throw new Error("Nothing was killed, because nothing runs any more.");
    return `Killing ${counted(runIds.length, "run")} of ${request.name}.`;
  }
  const id = `kill ${request.runId ?? request.name}`;
  return action("Kill", { id, question: { title, text, danger: true }, work, ...look });
}

export function switchButton(job, look) {
  const { name } = job;
  const verb = job.disabled ? "Enable" : "Disable";
  async function work() {
    await write(`${verb}Job`, { name });
    return `${verb}d ${name}.`;
  }
  const stops = !job.disabled && keptAlive(job) && job.running > 0;
  const text = `This stops its ${counted(job.running, "task")}, until it is enabled again.`;
  const question = stops && { title: `Disable ${name}?`, text, danger: true };
  return action(verb, { id: `switch ${name}`, question, work, ...look });
}

export function deleteButton({ name, version, incarnation }, look) {
  const text = "Its tasks are killed and its history is forgotten. This cannot be undone.";
  async function work() {
    const from = path();
    const request = { name, ifVersion: version, ifIncarnation: incarnation };
    const { blocked } = await write("DeleteJob", request);
    if (from.startsWith("jobs/") && from === path()) location.hash = backTo("jobs");
    const effect = blocked.length
      ? ` That blocks ${counted(blocked.length, "dependent job")}.`
      : "";
    return `Deleted ${name}.${effect}`;
  }
  const question = { title: `Delete ${name}?`, text, danger: true };
  return action("Delete", { id: `delete ${name}`, question, work, ...look });
}

export function restartButton({ name, running }) {
  const question = {
    title: `Restart ${name}?`,
    text: "Its tasks are replaced in batches. Each batch waits for the one before to be back.",
    fields: [
      { name: "batchSize", label: "Batch size", hint: "A count or a percentage.", value: "1" },
      { name: "batchWait", label: "Wait between batches", value: "0s" },
      { name: "timeout", label: "Time limit for a batch", value: "5m" },
      { name: "reschedule", label: "Let tasks move to other agents", type: "checkbox" },
    ],
  };
  async function work(answers) {
    await write("RestartJob", { ...answers, name });
    return `Restarting ${name}.`;
  }
  return action("Restart", { id: `restart ${name}`, question, work, off: !running });
}

export function cancelRolloutButton({ job: name, phase }) {
  async function work() {
    await write("CancelRollout", { name });
    return `Cancelled the rollout of ${name}.`;
  }
  return phase === "running" && action("Cancel rollout", { id: `cancel ${name}`, work });
}
