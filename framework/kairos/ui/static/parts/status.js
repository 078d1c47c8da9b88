// How each of the API's state words looks. A tone has a symbol as well as a colour.

import { h } from "../lib/dom.js";
import { capital } from "../lib/text.js";

const SYMBOLS = { good: "✓", busy: "▸", wait: "◷", warn: "!", bad: "✕", off: "–", idle: "○" };
const WORDS = {
  good: "success succeeded done eligible available live healthy serving",
  busy: "running launching starting updating occupied assigned",
  wait: "queued delayed retrying waiting gated held",
  warn: "blocked unfit unreachable draining resting disconnected outdated missed unreported ineligible maintenance degraded missing paused",
  bad: "failure failed lost crash-looping unsatisfiable deleted offline unhealthy failing",
  off: "disabled killed cancelled skipped dropped interrupted deactivated excluded drained stopping",
};
const TONES = new Map(
  Object.entries(WORDS).flatMap(([name, words]) => words.split(" ").map((word) => [word, name])),
);

export const tone = (word) => TONES.get(word) ?? "idle";
export const symbol = (word) => SYMBOLS[tone(word)];
export const runState = (run) => run.outcome || run.phase;

export function mark(word) {
  return h("span.mark", { class: tone(word), "aria-hidden": "true" }, symbol(word));
}

export function badge(word, detail) {
  return h("span.badge", { class: tone(word) }, mark(word), capital(word), detail && ` ${detail}`);
}
