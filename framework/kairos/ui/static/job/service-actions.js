// What can be done to the tasks of a job that is kept alive.

import { write } from "../lib/api.js";
import { counted } from "../lib/text.js";
import { jobAction } from "../parts/job-actions.js";

export function restartButton(job) {
  const { name } = job;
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
  return jobAction("Restart", "run", job, { question, work, off: !job.running });
}

export function scaleButton(job) {
  const { name, wanted } = job;
  const question = {
    title: `Scale ${name}`,
    text: "This makes no new version. It lasts until the job is scaled again, or a submitted file changes its instances.",
    fields: [
      {
        name: "instances",
        label: "Instances",
        type: "number",
        min: 0,
        required: true,
        value: wanted,
      },
    ],
  };
  async function work(answers) {
    const instances = Number(answers.instances);
    await write("ScaleJob", { name, instances });
    return `Scaling ${name} to ${counted(instances, "instance")}.`;
  }
  return jobAction("Scale", "write", job, { question, work });
}

export function cancelRolloutButton(job) {
  async function work() {
    await write("CancelRollout", { name: job.name });
    return `Cancelled the rollout of ${job.name}.`;
  }
  return jobAction("Cancel rollout", "run", job, { work });
}
