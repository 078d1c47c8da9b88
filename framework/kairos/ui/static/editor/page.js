// Creates or edits a job.

import { redraw, refresh } from "../lib/app.js";
import { readCaller } from "../lib/caller.js";
import { h } from "../lib/dom.js";
import { backTo } from "../lib/places.js";
import { jobHref, path } from "../lib/route.js";
import { sentence } from "../lib/text.js";
import { button, card, crumb, heading, toggles } from "../parts/blocks.js";
import { toast } from "../parts/feedback.js";
import { Draft, drafts } from "./draft.js";
import { form } from "./form.js";
import { news, refusal } from "./notices.js";
import { previewer } from "./preview.js";
import { reading, save, stored } from "./saving.js";

const VIEWS = [
  [false, "Form"],
  [true, "JSON"],
];

export function editorPage(name = "") {
  const here = path();
  const back = name ? jobHref(name) : backTo("jobs");
  const title = name ? `Edit ${name}` : "New job";
  const preview = previewer();
  let draft = drafts.get(name)?.changed ? drafts.get(name) : null;

  async function load() {
    if (!draft && !name) await readCaller(); // A new job begins in one of their teams.
    const latest = name ? await stored(name) : undefined;
    if (!draft && latest === null) throw { code: "NOT_FOUND", message: `No job is named ${name}.` };
    if (!draft) drafts.set(name, (draft = new Draft(latest)));
    return { shown: draft, latest };
  }

  /** Whatever goes wrong is shown with the draft, which stays as it is. */
  async function attempt(work) {
    const worked = draft;
    try {
      await work(worked);
    } catch (error) {
      worked.problems = [{ field: "", message: error.message }];
    }
    redraw();
  }

  async function onsubmit(event) {
    event.preventDefault();
    if (!draft || draft.saving) return;
    await attempt(async (sent) => {
      sent.saving = true;
      redraw();
      try {
        const result = await save(sent);
        if (result) await saved(sent, result);
        else if (path() !== here)
          toast("bad", `${name || "The new job"} was not saved. Your edit is kept.`);
      } finally {
        sent.saving = false;
      }
    });
    document.querySelector("[aria-invalid], .refusal")?.focus();
    refresh();
  }

  async function saved(sent, { name: savedName, job, change, warnings, rebased }) {
    const how = rebased ? ", with the changes that were made elsewhere meanwhile" : "";
    toast("good", change === "unchanged" ? "Nothing was changed." : `Saved ${savedName}${how}.`);
    for (const warning of warnings) toast("warn", sentence(warning));
    const typedOn = drafts.get(name) === sent && sent.differsFrom(job);
    if (typedOn) await carryOn(sent, job, savedName);
    if (drafts.get(name) === sent && !(typedOn && name)) drafts.delete(name);
    if (path() === here) location.hash = jobHref(savedName, typedOn ? "edit" : "");
  }

  function show(json) {
    attempt(async (shown) => {
      const typed = shown.json;
      if (json === (typed !== null)) return;
      if (json) return shown.showJson();
      const { job, problems, warnings } = await reading(shown.document());
      if (typed !== shown.json) return;
      shown.problems = job ? [] : problems;
      if (job) shown.showForm(job);
      for (const warning of warnings) toast("warn", sentence(warning));
    });
  }

  function discard() {
    drafts.delete(name);
    draft = null;
    refresh();
  }

  function view({ shown, latest }) {
    const inJson = shown.json !== null;
    return h(
      "form.stack",
      { onsubmit, oninput: redraw, onchange: redraw, autocomplete: "off" },
      crumb(name || "Jobs", back),
      heading(title, null, toggles("View", VIEWS, inJson, show)),
      name && !shown.saving && news(shown, latest, discard),
      inJson ? jsonView(shown) : form(shown, preview(shown.job)),
      refusal(shown, (clash) => attempt(() => shown.takeTheirs(clash))),
      h(
        "div.actions.start",
        {},
        h(
          "button.primary",
          { "aria-disabled": shown.saving && "true" },
          shown.isNew ? "Create job" : "Save",
        ),
        h("a.button", { href: back, onclick: () => void drafts.delete(name) }, "Cancel"),
        !inJson && h("small", {}, "The JSON view has every field. Those not shown here are kept."),
      ),
    );
  }

  return { title, job: name, load, view };
}

/** What was typed during a save becomes an edit of the job that was saved. */
async function carryOn(draft, sent, name) {
  const latest = await stored(name);
  toast("warn", "What you typed while it was being saved is not saved yet.");
  drafts.set(name, draft);
  try {
    draft.rebase(latest, sent);
  } catch {
    draft.base = latest ?? draft.base; // Half-typed JSON cannot be merged, and stays as it is.
  }
}

function jsonView(draft) {
  const oninput = (event) => ([draft.json, draft.problems] = [event.target.value, []]);
  return card(
    "Definition",
    h(
      "div.padded",
      {},
      h("textarea.code", {
        "aria-label": "Job as JSON",
        rows: 22,
        spellcheck: "false",
        value: draft.json,
        oninput,
      }),
    ),
  );
}
