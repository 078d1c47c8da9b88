// A job being edited. The form and the JSON view change the same document, and the form touches
// only the fields that the user does, so whatever it does not show is kept.

import { keptAlive } from "../parts/job-actions.js";

const FIXED_SCHEDULES = { once: "R1//PT24H", request: "R0//PT24H" };

// The form's fields that suit only some jobs.
const APPLIES = {
  schedule: (draft) => !keptAlive(draft.job) && draft.trigger === "schedule",
  scheduleTimeZone: (draft) => APPLIES.schedule(draft),
  parents: (draft) => !keptAlive(draft.job) && draft.trigger === "parents",
  retries: (draft) => !keptAlive(draft.job),
  instances: (draft) => draft.job.type === "service",
};

export class Draft {
  job;
  trigger; // schedule, parents, once or request.
  json = null; // The text of the JSON view, while that is open.
  #aside = {}; // Fields that stopped applying, in case the user changes back.

  /** `version` is the one that the edit is based on, or 0 for a new job. */
  constructor(job, version) {
    this.version = version;
    this.#adopt(job);
  }

  #adopt(job) {
    const fixed = Object.keys(FIXED_SCHEDULES).find(
      (name) => FIXED_SCHEDULES[name] === job.schedule,
    );
    const bare = !("schedule" in job) && !keptAlive(job);
    this.job = job;
    this.trigger = job.parents ? "parents" : (fixed ?? (bare ? "once" : "schedule"));
  }

  applies(path) {
    return APPLIES[path]?.(this) ?? true;
  }

  get(path) {
    return path.split(".").reduce((holder, name) => holder?.[name], this.job);
  }

  /** An empty value unsets the field, and then its holder if nothing else is in it. */
  set(path, value) {
    const [name, inner] = path.split(".");
    if (inner) {
      const holder = { ...this.job[name], [inner]: value };
      if (value === "") delete holder[inner];
      value = Object.keys(holder).length ? holder : "";
    }
    // A blank schedule is kept, to be refused: a job without one would run at once.
    if (value === "" && name !== "schedule") delete this.job[name];
    else this.job[name] = value;
  }

  reshape({ type = this.job.type, trigger = this.trigger }) {
    for (const name of Object.keys(APPLIES)) {
      if (this.applies(name) && name in this.job) this.#aside[name] = this.job[name];
      delete this.job[name];
    }
    this.set("type", type ?? "");
    this.trigger = trigger;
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
    if (this.json === null) {
      const { parents } = this.job;
      const names =
        Array.isArray(parents) && parents.map((name) => String(name).trim()).filter(Boolean);
      return names ? { ...this.job, parents: names } : this.job;
    }
    const job = JSON.parse(this.json);
    if (job?.constructor !== Object) throw new SyntaxError("A job is one JSON object, in braces.");
    return job;
  }

  showJson(wanted) {
    const job = this.document();
    if (!wanted) this.#adopt(job);
    this.json = wanted ? JSON.stringify(job, null, 2) : null;
  }
}
