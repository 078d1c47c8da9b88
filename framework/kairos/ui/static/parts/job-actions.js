// What can be done to a job or a run. Each is a button, given a job's summary.

import { write } from "../lib/api.js";
import { backTo } from "../lib/places.js";
import { path } from "../lib/route.js";
import { counted, sentence, slotName } from "../lib/text.js";
import { action } from "./action.js";
import { toast } from "./feedback.js";

export const keptAlive = ({ type }) => type === "service" || type === "system";

/** A system job runs on every agent, so only an admin may touch one. */
export const needing = (right, { team, type }) =>
  type === "system" || type === "sysbatch" ? ["admin"] : [right, team];

/** An action on a job, for those with this right over it. */
export function jobAction(label, right, job, props) {
  return action(label, { id: `${label} ${job.name}`, needs: needing(right, job), ...props });
}

export async function requestRun(request) {
  const { outcome, message, slot } = await write("RunJob", request);
  if (outcome && outcome !== "succeeded")
    throw new Error(`The run of ${request.name} was ${outcome}. ${message}`);
  return `Queued a run of ${request.name}${slot && `, for ${slotName(slot)}`}.`;
}

export function runButton(job, look) {
  const work = () => requestRun({ name: job.name });
  return jobAction("Run", "run", job, { work, off: keptAlive(job) || job.disabled, ...look });
}

// A run that keeps a job alive can be killed only on an agent. One that waits would just be made again.
export function killButton(job, look) {
  const text = keptAlive(job)
    ? "Its tasks are stopped and then replaced. To stop it for good, disable it."
    : "Its tasks are stopped, and its waiting runs are withdrawn.";
  return jobAction("Kill", "run", job, {
    question: { title: `Kill ${job.name}?`, text, danger: true },
    work: () => kill({ name: job.name }),
    off: !(keptAlive(job) ? job.running : job.wanted),
    ...look,
  });
}

export function killRunButton(run, look) {
  return action("Kill", {
    id: `Kill ${run.id}`,
    needs: needing("run", run),
    question: { title: `Kill this run of ${run.job}?`, text: run.id, danger: true },
    work: () => kill({ name: run.job, runId: run.id }),
    off: run.phase === "ended" || (run.trigger === "keep-alive" && !run.launched),
    ...look,
  });
}

async function kill(request) {
  const { runIds } = await write("KillJob", request);
  if (!runIds.length) throw new Error("Nothing was killed, because nothing runs any more.");
  return `Killing ${counted(runIds.length, "run")} of ${request.name}.`;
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
  return jobAction(verb, "write", job, { id: `switch ${name}`, question, work, ...look });
}

export function deleteButton(job, look) {
  const { name, version, incarnation } = job;
  const text =
    "Its tasks are killed and its history is forgotten. For 30 days its definition can be brought back from Deleted jobs.";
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
  return jobAction("Delete", "write", job, { question, work, ...look });
}

/** Also brings back a deleted job. */
export async function revert(name, version) {
  const { warnings } = await write("RevertJob", { name, version });
  for (const warning of warnings) toast("warn", sentence(warning));
}
