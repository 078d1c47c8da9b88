// The one way in which a button changes something: it asks if need be, acts once, and reports.

import { redraw, refresh } from "../lib/app.js";
import { may } from "../lib/caller.js";
import { focusNear, h, render } from "../lib/dom.js";
import { sentence } from "../lib/text.js";
import { button, select } from "./blocks.js";
import { toast } from "./feedback.js";

const dialog = document.querySelector("dialog");
const underWay = new Map(); // By id: its latest step, which alone may turn its buttons on again.
let asked = 0; // Counts the questions, so that a slow answer cannot close a later one.

// The server can answer within a double click or a held key. The repeat would then land on the
// opposite action, on the next row, or on the dialog that was to confirm the first.
const repeated = (click) => click.detail > 1;
document.addEventListener("keydown", (event) => {
  if (event.repeat && event.key === "Enter" && !event.target.matches("textarea")) {
    event.preventDefault();
  }
});

/**
 * A button, unless the user lacks the [right, team] that it `needs`. `work` gets the answers to
 * `question`, if there is one. It returns what to tell the user, or a further question with `work`
 * of its own. Buttons with the same `id` are off until the page shows the result.
 */
export function action(label, { id, needs, question, work, off, ...look }) {
  if (!may(...needs)) return null;

  async function perform(step, answers) {
    const turn = Symbol(id);
    underWay.set(id, turn);
    redraw();
    try {
      return await step(answers);
    } finally {
      refresh().then(() => underWay.get(id) === turn && underWay.delete(id) && redraw());
    }
  }

  function onclick(event) {
    if (repeated(event)) return;
    const opener = event.currentTarget;
    if (question) ask({ verb: label, work, ...question }, perform, opener);
    else
      perform(work).then(
        (news) => report(news, perform, opener),
        (error) => toast("bad", complaint(error)),
      );
  }

  return button(label, onclick, { off: off || underWay.has(id), purpose: id, ...look });
}

function report(news, perform, opener) {
  if (news?.title) ask(news, perform, opener);
  else if (news) toast("good", news);
}

/** Calls a field by its label, where the server calls it by its name in the API. */
function complaint({ code, field, message }, fields = []) {
  if (code === "ABORTED") return "It has changed since this page showed it. Look again first.";
  const label = fields.find(({ name }) => name === field)?.label;
  return sentence(label ? `${label}: ${message.replace(`${field}: `, "")}` : message);
}

/**
 * `fields` are {name, label, hint} with `options`, or an input's attributes. A refusal keeps their
 * values. A question without `work` only tells.
 */
function ask({ title, text, verb, danger, fields = [], work }, perform, opener) {
  const key = ++asked;
  const open = () => dialog.open && key === asked;
  let busy = false;

  async function onsubmit(event) {
    event.preventDefault();
    if (busy) return;
    busy = true;
    const answer = ({ name, type }) => {
      const control = event.target.elements.namedItem(name);
      return [name, type === "checkbox" ? control.checked : control.value];
    };
    try {
      report(await perform(work, Object.fromEntries(fields.map(answer))), perform, opener);
      if (open()) dialog.close();
    } catch (error) {
      if (open()) draw(error);
      else toast("bad", complaint(error, fields));
    }
    busy = false;
  }

  const draw = (error) =>
    render(
      dialog,
      h(
        "form.stack",
        { key, onsubmit, onclick: (event) => !repeated(event) || event.target.matches("input") },
        h("h2", { id: "question" }, title),
        h("div", {}, text),
        fields.map((each) => input(each, error?.field === each.name)),
        error && h("p.problem", { role: "alert" }, complaint(error, fields)),
        h(
          "div.actions",
          {},
          button(work ? "Go back" : "Close", (event) => repeated(event) || dialog.close()),
          work && h("button", { class: danger ? "danger" : "primary" }, verb),
        ),
      ),
    );
  draw();
  // The browser gives the focus back to the opener, unless that went while the dialog was open.
  dialog.onclose = () => {
    if (dialog.open) return; // For another question already.
    render(dialog, null); // It may have held a token or a secret.
    if (!opener.isConnected) focusNear(opener);
  };
  if (dialog.open) dialog.querySelector("input, button").focus();
  else dialog.showModal();
}

function input({ label, hint, options, tag = "input", ...rest }, blamed) {
  const props = {
    autocomplete: "off",
    spellcheck: "false",
    "aria-invalid": blamed && "true",
    ...rest,
  };
  return h(
    "div",
    {},
    h(
      "label",
      { class: props.type === "checkbox" ? "check" : "field" },
      h("span", {}, label),
      options ? select(props, options) : h(tag, props),
    ),
    hint && h("small", {}, hint),
  );
}
