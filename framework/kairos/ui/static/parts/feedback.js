// Asks before an action, carries it out, and says how it went.

import { refresh } from "../lib/app.js";
import { h, render } from "../lib/dom.js";
import { button } from "./blocks.js";

const TOAST_TIME = 5000;
const MAX_TOASTS = 4;

const dialog = document.querySelector("dialog");
const underWay = new Set();
let toasts = [];
let serial = 0;

/** Bad news stays until it is dismissed. */
export function toast(tone, text) {
  const key = ++serial;
  const dismiss = () => show(toasts.filter((each) => each.key !== key));
  const view = h(
    "div.notice",
    { key, class: tone },
    h("span", {}, text),
    button("Dismiss", dismiss, { kind: "quiet" }),
  );
  show([...toasts, view].slice(-MAX_TOASTS));
  if (tone === "good") setTimeout(dismiss, TOAST_TIME);
}

function show(views) {
  toasts = views;
  render(document.getElementById("toasts"), toasts);
}

/** `work` returns what to tell the user. While it lasts, the same `id` again does nothing. */
export async function act(id, work) {
  if (underWay.has(id)) return;
  underWay.add(id);
  try {
    toast("good", await work());
  } catch (error) {
    toast("bad", error.message);
  }
  underWay.delete(id);
  refresh();
}

/** Like `act`, once the user agrees. `work` gets the values of `fields`; a refusal keeps them. */
export function ask({ title, text, verb, danger, fields = [] }, work) {
  const key = ++serial;
  let busy = false;

  async function onsubmit(event) {
    event.preventDefault();
    if (busy) return;
    busy = true;
    try {
      toast("good", await work(Object.fromEntries(new FormData(event.target))));
      dialog.close();
    } catch (error) {
      if (dialog.open) draw(error.message);
      else toast("bad", error.message);
    }
    busy = false;
    refresh();
  }

  const input = ({ label, ...props }) =>
    h(
      "label",
      { class: props.type === "checkbox" ? "check" : "field" },
      h("span", {}, label),
      h("input", props),
    );
  const draw = (problem) =>
    render(
      dialog,
      h(
        "form.stack",
        { key, onsubmit },
        h("h2", { id: "question" }, title),
        h("p", {}, text),
        fields.map(input),
        problem && h("p.problem", { role: "alert" }, problem),
        h(
          "div.actions",
          {},
          button("Go back", () => dialog.close()),
          h("button", { class: danger ? "danger" : "primary" }, verb),
        ),
      ),
    );
  draw();
  dialog.showModal();
}
