// Lays out the form for a job's common fields.

import { h } from "../lib/dom.js";
import { sentence } from "../lib/text.js";
import { card } from "../parts/blocks.js";
import { FIELDS } from "./fields.js";

/** `preview` is shown under the schedule. */
export function form(draft, preview) {
  const one = (path) => field(draft, path);
  const row = (...paths) => h("div.row", {}, paths.map(one));
  const section = (title, ...fields) => card(title, h("div.padded.stack", {}, fields));
  return h(
    "div.columns",
    {},
    h(
      "div.stack",
      {},
      section(
        "What runs",
        row("name", "team"),
        ["command", "description", "container.image", "environmentVariables", "params"].map(one),
      ),
      section("Whom to tell", one("owner"), row("alert.succeedWithin", "alert.slowerThan")),
    ),
    h(
      "div.stack",
      {},
      section(
        "When",
        one("type"),
        one("trigger"),
        row("schedule", "scheduleTimeZone"),
        draft.applies("schedule") && preview,
        one("parents"),
        row("instances", "retries", "priority"),
        one("pools"),
        one("update.order"),
      ),
      section(
        "Where",
        row("cpus", "mem", "disk"),
        row("ports", "healthCheck.path"),
        one("constraints"),
      ),
    ),
  );
}

/** Whether the form shows this problem beside a field. */
export const showsBeside = (draft, problem) =>
  Object.keys(FIELDS).some((path) => draft.applies(path) && concerns(problem, path));

const concerns = ({ field }, path) => `${field.split("[")[0]}.`.startsWith(`${path}.`);

// Labels a control, and shows beside it what the server has against it.
function field(draft, path) {
  if (!draft.applies(path)) return null;
  const [label, control, { hint, ...settings }] = FIELDS[path];
  const problems = draft.problems.filter((each) => concerns(each, path));
  const props = {
    id: `field-${path}`,
    "aria-describedby": `about-${path}`,
    "aria-invalid": problems.length > 0 && "true",
    readonly: path === "name" && !draft.isNew,
  };
  return h(
    "div.field",
    {},
    h("label", { id: `label-${path}`, for: props.id }, label),
    control(draft, path, { ...settings, ...props }),
    h(
      "div",
      { id: `about-${path}` },
      problems.map((each) => h("p.problem", {}, complaint(each, draft))),
      hint && h("small", {}, hint),
    ),
  );
}

// Beside its field, a message need name only the item.
function complaint({ message, field }, draft) {
  const [, index, part] = /\[(\d+)\]\.?(\w*)/.exec(field) ?? [];
  if (index) return sentence(`Item ${Number(index) + 1}${part && `, ${part}`}: ${message}`);
  // The server advises leaving the field out, which the form does through its menu.
  if (["schedule", "parents"].includes(field) && !String(draft.get(field)).trim())
    return "This is empty. Fill it in, or choose otherwise under Runs.";
  return sentence(message.replace(/^(is|has) /, "This $1 "));
}
