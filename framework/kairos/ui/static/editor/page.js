// Creates or edits a job.

import { read, write } from "../lib/api.js";
import { redraw, refresh } from "../lib/app.js";
import { h } from "../lib/dom.js";
import { href, jobHref } from "../lib/route.js";
import { button, card, crumb, heading, notice, toggles } from "../parts/blocks.js";
import { toast } from "../parts/feedback.js";
import { Draft } from "./draft.js";
import { form } from "./form.js";
import { previewer } from "./preview.js";

const VIEWS = [
  [false, "Form"],
  [true, "JSON"],
];

// By job name, so that following a link does not lose an edit.
const unsaved = new Map();
addEventListener("beforeunload", (event) => {
  if (unsaved.size) event.preventDefault();
});

export function editorPage(name = "") {
  const back = name ? jobHref(name) : href(["jobs"]);
  const title = name ? `Edit ${name}` : "New job";
  const preview = previewer();
  let draft = unsaved.get(name);
  let problem = null;
  let saving = false;

  async function load() {
    const detail = name && (await read("GetJob", { name }));
    draft ??= name
      ? new Draft(detail.job, detail.summary.version)
      : new Draft({ name, schedule: "" }, 0);
    return { draft, latest: name ? detail.summary.version : 0 };
  }

  function refuse(error) {
    const taken = error.code === "ABORTED" && !name;
    problem = taken ? { field: "name", message: "A job with this name already exists." } : error;
    redraw();
    document.querySelector("[aria-invalid], .refusal")?.focus();
  }

  async function onsubmit(event) {
    event.preventDefault();
    if (saving) return;
    saving = true;
    try {
      const job = draft.document();
      if (name && job.name !== name)
        throw new Error("A job cannot be renamed. Create a new one instead.");
      const {
        results: [result],
      } = await write("SubmitJobs", { jobs: [{ job, ifVersion: draft.version }] });
      unsaved.delete(name);
      toast(
        "good",
        result.change === "unchanged" ? "Nothing was changed." : `Saved ${result.name}.`,
      );
      for (const warning of result.warnings) toast("warn", warning);
      location.hash = jobHref(result.name);
    } catch (error) {
      refuse(error);
    }
    saving = false;
  }

  function oninput() {
    unsaved.set(name, draft);
    redraw();
  }

  function show(json) {
    try {
      if (json !== (draft.json !== null)) draft.showJson(json);
      problem = null;
      redraw();
    } catch (error) {
      refuse(error);
    }
  }

  function discard() {
    unsaved.delete(name);
    draft = problem = null;
    refresh();
  }

  function view({ draft: shown, latest }) {
    const inJson = shown.json !== null;
    return h(
      "form.stack",
      { onsubmit, oninput, onchange: oninput, autocomplete: "off" },
      crumb(name || "Jobs", back),
      heading(title, null, toggles("View", VIEWS, inJson, show)),
      latest > shown.version &&
        notice(
          "warn",
          `This job is now at version ${latest}. `,
          `Your edit is of version ${shown.version}, and saving it would undo that change, so it will be refused. `,
          h("a", { href: jobHref(name, "versions") }, "See what changed"),
          " ",
          button("Start again from the latest", discard),
        ),
      inJson ? jsonView(shown) : form(shown, problem, preview(shown.job)),
      problem && h("div.refusal", { tabindex: -1 }, notice("bad", "Not saved. ", problem.message)),
      h(
        "div.actions.start",
        {},
        h("button.primary", {}, name ? "Save" : "Create job"),
        h("a.button", { href: back, onclick: () => void unsaved.delete(name) }, "Cancel"),
        !inJson && h("small", {}, "The JSON view has every field. Those not shown here are kept."),
      ),
    );
  }

  return { title, job: name, load, view };
}

function jsonView(draft) {
  const oninput = (event) => (draft.json = event.target.value);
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
