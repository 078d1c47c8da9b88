// Says how something went.

import { h, render } from "../lib/dom.js";
import { button } from "./blocks.js";

const TOAST_TIME = 5000;
const MAX_TOASTS = 4;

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
