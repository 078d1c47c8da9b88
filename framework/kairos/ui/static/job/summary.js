// The parts of a job's summary that the list and the job's own page both show.

import { h } from "../lib/dom.js";
import { counted, number } from "../lib/text.js";
import { NONE, commas, jobLink, when } from "../parts/blocks.js";
import { keptAlive } from "../parts/job-actions.js";
import { badge, mark } from "../parts/status.js";

const PARENTS_SHOWN = 3;

export const atRest = ({ activity }) => activity === "idle" || activity === "finished";

export function activity(job) {
  // Otherwise a job that has given up would look like one that is resting after a success.
  if (atRest(job) && job.lastOutcome === "failure") return badge("failed");
  const several = job.wanted > 1 && job.running > 0;
  return badge(
    job.activity,
    several && `${number(keptAlive(job) ? job.healthy : job.running)}/${number(job.wanted)}`,
  );
}

export function lastRun({ lastOutcome, lastRun: time }) {
  if (!time) return NONE;
  const word = lastOutcome === "failure" ? "Failed " : "OK ";
  return h(
    "span.outcome",
    {},
    mark(lastOutcome),
    h("span", {}, word, h("span.muted", {}, when(time))),
  );
}

export function trigger({ type, schedule, scheduleTimeZone, parents }, limit = PARENTS_SHOWN) {
  if (parents.length) {
    const more = parents.length - limit;
    return [
      "After ",
      commas(parents.slice(0, limit).map(jobLink)),
      more > 0 && ` and ${counted(more, "other")}`,
    ];
  }
  if (!schedule)
    return h("span.muted", {}, type === "system" ? "Always, on every agent" : "Always on");
  if (schedule.startsWith("R0/")) return h("span.muted", {}, "On request");
  if (schedule.startsWith("R1//")) return h("span.muted", {}, "Once");
  return [h("code", {}, schedule), scheduleTimeZone && h("span.muted", {}, ` ${scheduleTimeZone}`)];
}
