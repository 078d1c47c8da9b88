// The form's kinds of control. Each shows one field of a draft, and changes it.

import { redraw } from "../lib/app.js";
import { h } from "../lib/dom.js";
import { words } from "../lib/text.js";
import { button, select } from "../parts/blocks.js";

const isRecord = (value) => value?.constructor === Object;
const lines = (text) =>
  text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);
// What is not plainly a number goes as it was typed, for the server to judge.
const asNumber = (text) => (/^-?\d+(\.\d+)?$/.test(text.trim()) ? Number(text) : text.trim());
const unlessEmpty = (value) => (Object.keys(value).length ? value : "");

// A faulty field comes from the JSON view as it was typed, which may be in any form.
const elsewhere = (props) => h("small", props, "Edit this in the JSON view.");

/** `show` turns a value into text, or into null if it cannot. `parse` turns text into a value. */
function typing(parse, show = (value) => (typeof value === "object" ? null : String(value))) {
  return (draft, path, { tag = "input", ...props }) => {
    const stored = draft.get(path);
    const value = draft.typed[path] ?? (stored == null ? "" : show(stored));
    function oninput({ target }) {
      draft.typed[path] = target.value;
      draft.set(path, parse(target.value));
    }
    return value === null
      ? elsewhere(props)
      : h(tag, { ...props, value, oninput, spellcheck: "false" });
  };
}

const joined = (separator) => (value) => (Array.isArray(value) ? value.join(separator) : null);

export const text = typing(String);
export const word = typing((typed) => typed.trim());
export const amount = typing(asNumber);
export const wordList = typing((typed) => unlessEmpty(words(typed)), joined(", "));
// An empty list is kept, to be refused: a job with no parents would run at once.
export const lineList = typing(lines, joined("\n"));
export const assignments = typing(
  (typed) => {
    const pair = (line) =>
      /^\s*([^=]*?)\s*(?:=(.*))?$/
        .exec(line)
        .slice(1)
        .map((part) => part ?? "");
    return unlessEmpty(
      Object.fromEntries(
        typed
          .split("\n")
          .filter((line) => line.trim())
          .map(pair),
      ),
    );
  },
  (value) => {
    const pairs = isRecord(value) && Object.entries(value).map((pair) => pair.join("="));
    return pairs && !pairs.some((pair) => /[\r\n]/.test(pair)) ? pairs.sort().join("\n") : null;
  },
);

export function menu(draft, path, { options, ...props }) {
  const onchange = (event) => draft.set(path, event.target.value);
  return select({ ...props, value: draft.get(path) ?? "", onchange }, options);
}

/** For the type and the trigger, which decide what other fields there are. */
export function shape(draft, path, { options, ...props }) {
  const value = path === "trigger" ? draft.trigger : (draft.job.type ?? "");
  const onchange = (event) => draft.reshape({ [path]: event.target.value });
  return select({ ...props, value, onchange }, options);
}

/** `columns` are [key, title], and then true where line breaks and outer spaces mean something. */
export function rows(draft, path, { noun, blank, columns, ...props }) {
  const items = draft.get(path) ?? [];
  if (!Array.isArray(items) || items.some((item) => item?.constructor !== blank.constructor)) {
    return elsewhere(props);
  }
  const change = (next) => {
    draft.set(path, unlessEmpty(next));
    redraw();
  };
  const cell =
    (item, index) =>
    ([key, title, verbatim]) =>
      h(verbatim ? "textarea.code" : "input.code", {
        rows: verbatim && 1,
        "aria-label": `${title} of ${noun} ${index + 1}`,
        placeholder: title,
        spellcheck: "false",
        value: String(item[key] ?? ""),
        oninput: ({ target: { value } }) => {
          const changed = { [key]: verbatim ? value : value.trim() };
          change(items.with(index, Object.assign(structuredClone(item), changed)));
        },
      });
  const row = (item, index) =>
    h(
      "div.row.snug",
      {},
      columns.map(cell(item, index)),
      button("Remove", () => change(items.toSpliced(index, 1)), {
        kind: "quiet",
        about: `${noun} ${index + 1}`,
      }),
    );
  return h(
    "div.stack.close",
    { ...props, role: "group", "aria-labelledby": `label-${path}`, tabindex: -1 },
    items.map(row),
    h(
      "div",
      {},
      button(`Add a ${noun}`, () => change([...items, structuredClone(blank)])),
    ),
  );
}
