// Sends a draft to the server, and takes in the answer.

import { find, write } from "../lib/api.js";
import { topField } from "./draft.js";

const MOST_REBASES = 3;

const camel = (name) => name.replace(/_(.)/g, (_, letter) => letter.toUpperCase());

/** The job as GetJob gives it, or null if there is none. */
export const stored = (name) => find("GetJob", { name });

/** Whether the job that a draft began from is gone, though another may have its name. */
export const orphaned = (draft, latest) =>
  !draft.isNew && latest?.summary.incarnation !== draft.base.summary.incarnation;

/**
 * Returns the server's result, with the `job` that was sent. If it was not saved, returns nothing,
 * and the draft's problems or clashes say why.
 */
export async function save(draft, rebases = 0) {
  [draft.problems, draft.clashes] = [[], []];
  const job = draft.document();
  const { name, version, incarnation } = draft.base.summary;
  if (!draft.isNew && job.name !== name) {
    throw new Error("A job cannot be renamed. Create a new one instead.");
  }
  const submission = { job, ifVersion: version, ifIncarnation: incarnation };
  try {
    const { results } = await write("SubmitJobs", { jobs: [submission] });
    return { ...results[0], job, rebased: rebases > 0 };
  } catch (error) {
    if (error.code === "INVALID_ARGUMENT" || (error.code === "ABORTED" && draft.isNew)) {
      draft.problems = await problemsOf(submission, error);
      return null;
    }
    if (error.code !== "ABORTED") throw error;
  }
  const latest = await stored(name);
  if (orphaned(draft, latest)) throw new Error("The job that you were editing has been deleted.");
  if (rebases === MOST_REBASES) throw new Error("Somebody keeps changing this job. Try again.");
  draft.rebase(latest);
  return draft.clashes.length ? null : save(draft, rebases + 1);
}

// Submitting looks at other jobs only once this one is sound, so its sound part is tried alone.
async function problemsOf({ job, ifVersion }, refusal) {
  const { job: sound, problems } = await write("CheckJob", { job });
  if (!problems.length) return [problem(refusal)];
  if (sound?.name) {
    const jobs = [{ job: { command: "true", ...sound }, ifVersion: ifVersion ? null : 0 }];
    await write("SubmitJobs", { jobs, dryRun: true }).catch((error) => {
      const found = problem(error);
      if (["name", "parents"].includes(found.field)) problems.push(found);
    });
  }
  return problems;
}

function problem({ code, field = "", message }) {
  if (code === "ABORTED") return { field: "name", message: "A job with this name already exists." };
  return { field, message: message.replace(/^job '.*?': /, "").replace(`${field}: `, "") };
}

/**
 * The JSON view's text as the server reads it, with the faulty fields as they were typed, and the
 * server's warnings. There is no `job` if the server could not tell the sound fields from the rest.
 */
export async function reading(typed) {
  const { job, problems, warnings } = await write("CheckJob", { job: typed });
  const faulty = new Set(problems.map(({ field }) => camel(topField(field))));
  const kept = Object.entries(typed)
    .map(([name, value]) => [camel(name), value])
    .filter(([name]) => faulty.has(name));
  return { job: job && { ...job, ...Object.fromEntries(kept) }, problems, warnings };
}
