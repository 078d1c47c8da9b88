// What can be done to a job or a run. Each is a button, given a job's summary.

import { write } from "../lib/api.js";
import { href, path } from "../lib/route.js";
import { counted } from "../lib/text.js";
import { button } from "./blocks.js";
import { act, ask } from "./feedback.js";

export const keptAlive = ({ type }) => type === "service" || type === "system";

export function runButton(job, look) {
  const { name } = job;
  const run = () =>
    act(`run ${name}`, async () => {
      const { outcome, message } = await write("RunJob", { name });
      if (outcome && outcome !== "succeeded")
        throw new Error(`The run of ${name} was ${outcome}. ${message}`);
      return `Queued a run of ${name}.`;
    });
  return button("Run", run, { off: keptAlive(job), ...look });
}

export function markSuccessButton({ name }) {
  const text = "This counts a success without a run, and so starts the jobs that wait for it.";
  const mark = () =>
    ask({ title: `Mark ${name} as successful?`, text, verb: "Mark" }, async () => {
      await write("MarkSuccess", { name });
      return `Marked ${name} as successful.`;
    });
  return button("Mark success", mark);
}

export function killButton(job, look) {
  const text = keptAlive(job)
    ? "Its tasks are stopped and then replaced. To stop it for good, disable it."
    : "Its tasks are stopped, and its waiting runs are withdrawn.";
  const kill = () => confirmKill(`Kill ${job.name}?`, text, { name: job.name });
  return button("Kill", kill, { off: !job.wanted, ...look });
}

export function killRunButton(run) {
  const request = { name: run.job, runId: run.id };
  const kill = () => confirmKill(`Kill this run of ${run.job}?`, run.id, request);
  return button("Kill", kill, { off: run.phase === "ended", kind: "quiet", about: run.id });
}

function confirmKill(title, text, request) {
  ask({ title, text, verb: "Kill", danger: true }, async () => {
    const { runIds } = await write("KillJob", request);
    return `Killing ${counted(runIds.length, "run")} of ${request.name}.`;
  });
}

export function switchButton(job, look) {
  const { name } = job;
  const verb = job.disabled ? "Enable" : "Disable";
  const work = async () => {
    await write(`${verb}Job`, { name });
    return `${verb}d ${name}.`;
  };
  const stops = !job.disabled && keptAlive(job) && job.running > 0;
  const text = `This stops its ${counted(job.running, "task")}, until it is enabled again.`;
  const question = { title: `Disable ${name}?`, text, verb, danger: true };
  return button(verb, () => (stops ? ask(question, work) : act(`switch ${name}`, work)), look);
}

export function deleteButton({ name, version }, look) {
  const text = "Its tasks are killed and its history is forgotten. This cannot be undone.";
  const remove = () =>
    ask({ title: `Delete ${name}?`, text, verb: "Delete", danger: true }, async () => {
      const { blocked } = await write("DeleteJob", { name, ifVersion: version });
      if (path().startsWith("jobs/")) location.hash = href(["jobs"]);
      const effect = blocked.length
        ? ` That blocks ${counted(blocked.length, "dependent job")}.`
        : "";
      return `Deleted ${name}.${effect}`;
    });
  return button("Delete", remove, look);
}

export function restartButton({ name, running }) {
  const question = {
    title: `Restart ${name}?`,
    text: "Its tasks are replaced in batches. Each batch waits for the one before to be back.",
    verb: "Restart",
    fields: [
      { name: "batchSize", label: "Batch size, as a count or a percentage", value: "1" },
      { name: "batchWait", label: "Wait between batches", value: "0s" },
      { name: "timeout", label: "Time limit for a batch", value: "5m" },
      { name: "reschedule", label: "Let tasks move to other agents", type: "checkbox" },
    ],
  };
  const restart = () =>
    ask(question, async (values) => {
      await write("RestartJob", { ...values, name, reschedule: "reschedule" in values });
      return `Restarting ${name}.`;
    });
  return button("Restart", restart, { off: !running });
}

export function cancelRolloutButton({ job: name, phase }) {
  const cancel = () =>
    act(`cancel ${name}`, async () => {
      await write("CancelRollout", { name });
      return `Cancelled the rollout of ${name}.`;
    });
  return phase === "running" && button("Cancel rollout", cancel);
}
