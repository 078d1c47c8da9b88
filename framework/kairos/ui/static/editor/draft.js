// A job being edited. The form and the JSON view change the same document, and the form touches
// only the fields that the user does, so whatever it does not show is kept.
//
// Whether there is anything to lose is found by comparing it with the job that it began from, so
// no way of changing it can be overlooked.

import { ownTeams } from "../lib/caller.js";
import { keptAlive } from "../parts/job-actions.js";
import { merge, same, withValue } from "./merge.js";

const FIXED_SCHEDULES = { once: "R1//PT24H", request: "R0//PT24H" };

// The form's fields that suit only some jobs.
const APPLIES = {
  trigger: (draft) => !keptAlive(draft.job),
  schedule: (draft) => !keptAlive(draft.job) && draft.trigger === "schedule",
  scheduleTimeZone: (draft) => APPLIES.schedule(draft),
  parents: (draft) => !keptAlive(draft.job) && draft.trigger === "parents",
  retries: (draft) => !keptAlive(draft.job),
  pools: (draft) => !keptAlive(draft.job),
  params: (draft) => !keptAlive(draft.job),
  alert: (draft) => !keptAlive(draft.job),
  update: (draft) => keptAlive(draft.job),
  instances: (draft) => !["system", "sysbatch"].includes(draft.job.type),
};

/** By job name, or "" for a new job. They outlive their page, so following a link loses nothing. */
export const drafts = new Map();

addEventListener("beforeunload", (event) => {
  if ([...drafts.values()].some((draft) => draft.changed)) event.preventDefault();
});

export const topField = (path) => path.split(/[.[]/)[0];

// The server lets a team's user create jobs only in their own teams.
function blank() {
  const team = ownTeams()?.[0];
  return { job: { name: "", schedule: "", ...(team && { team }) }, summary: { version: 0 } };
}

export class Draft {
  job;
  trigger; // schedule, parents, once or request.
  json = null; // The text of the JSON view, while that is open.
  typed = {}; // By path: a field's text, which may hold more than its value, such as a last comma.
  problems = []; // {field, message}: why the server refused it.
  clashes = []; // Fields that somebody else changed too.
  saving = false;
  #aside = {}; // Fields that stopped applying, in case the user changes back.

  /** `base` is the stored job that the edit begins from, as GetJob gives it. */
  constructor(base = blank()) {
    this.base = base;
    this.#adopt(structuredClone(base.job));
  }

  get isNew() {
    return !this.base.summary.version;
  }

  get changed() {
    return this.differsFrom(this.base.job);
  }

  differsFrom(job) {
    try {
      return !same(this.document(), job);
    } catch {
      return true;
    }
  }

  /** Moves the changes that were made since `from` onto another stored job. */
  rebase(base, from = this.base.job) {
    const clashes = [];
    this.#replace(merge(from, this.document(), structuredClone(base.job), clashes));
    [this.base, this.clashes] = [base, clashes];
  }

  /** Saving will then create the job. */
  detach() {
    [this.base, this.problems] = [blank(), []];
  }

  takeTheirs(clash) {
    this.#replace(withValue(this.document(), clash.path, structuredClone(clash.theirs)));
    this.clashes = this.clashes.filter((each) => each !== clash);
  }

  #replace(job) {
    this.#adopt(job);
    if (this.json !== null) this.showJson(job);
  }

  #adopt(job) {
    const fixed = Object.keys(FIXED_SCHEDULES).find(
      (name) => FIXED_SCHEDULES[name] === job.schedule,
    );
    const bare = !("schedule" in job) && !keptAlive(job);
    [this.job, this.typed] = [job, {}];
    this.trigger = job.parents ? "parents" : (fixed ?? (bare ? "once" : "schedule"));
  }

  applies(path) {
    return APPLIES[topField(path)]?.(this) ?? true;
  }

  get(path) {
    return path.split(".").reduce((holder, name) => holder?.[name], this.job);
  }

  /** An empty value unsets the field. Whatever was wrong with the old one no longer is. */
  set(path, value) {
    // A blank schedule is kept, to be refused: a job without one would run at once.
    const kept = value !== "" || path === "schedule" || path === "name";
    this.job = withValue(this.job, path.split("."), kept ? value : undefined);
    this.problems = this.problems.filter(({ field }) => topField(field) !== topField(path));
  }

  reshape({ type = this.job.type, trigger = this.trigger }) {
    for (const name of Object.keys(APPLIES)) {
      if (this.applies(name) && name in this.job) this.#aside[name] = this.job[name];
      delete this.job[name];
    }
    this.set("type", type ?? "");
    [this.trigger, this.typed] = [trigger, {}];
    this.problems = this.problems.filter(({ field }) => this.applies(field));
    for (const [name, value] of Object.entries({ schedule: "", parents: [], ...this.#aside })) {
      if (this.applies(name)) this.job[name] = value;
    }
    if (!keptAlive(this.job) && trigger in FIXED_SCHEDULES)
      this.job.schedule = FIXED_SCHEDULES[trigger];
    this.#aside = Object.fromEntries(
      Object.entries(this.#aside).filter(([name]) => !this.applies(name)),
    );
  }

  /** What would be submitted. Throws if the JSON view does not hold a job. */
  document() {
    const job = this.json === null ? structuredClone(this.job) : parse(this.json);
    // A stored name is left as it is, since another would be another job.
    if (this.isNew && typeof job.name === "string") job.name = job.name.trim();
    return job;
  }

  showJson(job = this.document()) {
    this.json = JSON.stringify(job, null, 2);
  }

  /** `job` must be in the server's normal form, which is the only one that the form can read. */
  showForm(job) {
    this.#adopt(job);
    this.json = null;
  }
}

function parse(text) {
  let job;
  try {
    job = JSON.parse(text);
  } catch (error) {
    const [, line, column] = /line (\d+) column (\d+)/.exec(error.message) ?? [];
    throw new Error(`This is not valid JSON${line ? `: see line ${line}, column ${column}` : ""}.`);
  }
  if (job?.constructor !== Object) throw new Error("A job is one JSON object, in braces.");
  return job;
}
