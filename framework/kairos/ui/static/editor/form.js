// The form for a job's common fields.

import { redraw } from "../lib/app.js";
import { h } from "../lib/dom.js";
import { sentence } from "../lib/text.js";
import { button, card, select } from "../parts/blocks.js";
import { keptAlive } from "../parts/job-actions.js";

const LABELS = {
  name: "Name",
  command: "Command",
  description: "Description",
  owner: "Owner",
  "container.image": "Container image",
  environmentVariables: "Environment",
  type: "Type",
  trigger: "Runs",
  schedule: "Schedule",
  scheduleTimeZone: "Time zone",
  parents: "Parents",
  instances: "Instances",
  retries: "Retries",
  cpus: "CPUs",
  mem: "Memory (MB)",
  disk: "Disk (MB)",
  constraints: "Constraints",
};
const TYPES = [
  ["", "Batch: runs to completion"],
  ["service", "Service: copies that are kept alive"],
  ["system", "System: kept alive on every agent"],
  ["sysbatch", "Sysbatch: runs once on every agent"],
];
const TRIGGERS = [
  ["schedule", "On a schedule"],
  ["parents", "After other jobs"],
  ["once", "Once, as soon as it is created"],
  ["request", "Only on request"],
];
const TABLES = {
  environmentVariables: {
    noun: "variable",
    blank: {},
    columns: [
      ["name", "Name"],
      ["value", "Value", "lines"],
    ],
  },
  constraints: {
    noun: "constraint",
    blank: ["", "EQUALS", ""],
    columns: [
      [0, "Attribute"],
      [1, "Operator"],
      [2, "Value", "lines"],
    ],
    hint: "Operators: EQUALS, LIKE, UNLIKE, UNIQUE, CLUSTER, GROUP_BY and MAX_PER.",
  },
};

// What is not plainly a number goes as it was typed, for the server to judge.
const asNumber = (text) => (String(Number(text)) === text && isFinite(text) ? Number(text) : text);
const asLines = (text) => text.split("\n");
const trimmed = (text) => text.trim();

/** The form's name for a field, given its path. One that is not in the form keeps the JSON's. */
export function labelOf(path) {
  const [, list, index] = /^(\w+)\[(\d+)\]/.exec(path) ?? [];
  if (list in LABELS) return `${LABELS[list]}, row ${Number(index) + 1}`;
  return LABELS[path] ?? `“${path}” in the JSON view`;
}

/** `preview` is shown under the schedule. */
export function form(draft, preview) {
  // Labels a control, and shows beside it what the server has against it.
  function labelled(path, hint, control) {
    const blamed = draft.problems.find(({ field }) => field.split("[")[0] === path);
    const props = {
      id: `field-${path}`,
      "aria-describedby": `about-${path}`,
      "aria-invalid": blamed && "true",
    };
    return (
      draft.applies(path) &&
      h(
        "div.field",
        {},
        h("label", { for: props.id }, LABELS[path]),
        control(props),
        h(
          "div",
          { id: `about-${path}` },
          blamed && h("p.problem", {}, complaint(blamed)),
          hint && h("small", {}, hint),
        ),
      )
    );
  }

  function field(path, { hint, tag = "input", parse = String, ...rest } = {}) {
    const value = [draft.get(path) ?? ""].flat().join("\n");
    const oninput = (event) => draft.set(path, parse(event.target.value));
    return labelled(path, hint, (props) =>
      h(tag, { ...props, ...rest, value, oninput, spellcheck: "false" }),
    );
  }

  function choice(name, value, options) {
    const onchange = (event) => draft.reshape({ [name]: event.target.value });
    return labelled(name, "", (props) => select({ ...props, value, onchange }, options));
  }

  const amount = (path, placeholder, hint) =>
    field(path, { parse: asNumber, inputmode: "decimal", placeholder, hint });
  const list = (path) => labelled(path, TABLES[path].hint, (props) => rows(draft, path, props));
  const section = (title, ...fields) => card(title, h("div.padded.stack", {}, fields));

  return h(
    "div.columns",
    {},
    section(
      "What runs",
      field("name", { readonly: !draft.isNew, placeholder: "nightly-report" }),
      field("command", { tag: "textarea.code", rows: 4, placeholder: "echo hello" }),
      field("description", { tag: "textarea", rows: 2 }),
      field("owner", { hint: "Addresses to tell about failures, with commas between them." }),
      field("container.image", { parse: trimmed, placeholder: "None" }),
      list("environmentVariables"),
    ),
    h(
      "div.stack",
      {},
      section(
        "When",
        choice("type", draft.job.type ?? "", TYPES),
        !keptAlive(draft.job) && choice("trigger", draft.trigger, TRIGGERS),
        h(
          "div.row",
          {},
          field("schedule", {
            tag: "input.code",
            placeholder: "30 2 * * *",
            hint: "Cron, or ISO 8601 like R//PT15M.",
          }),
          field("scheduleTimeZone", {
            parse: trimmed,
            placeholder: "UTC",
            hint: "Such as Europe/Paris.",
          }),
        ),
        draft.applies("schedule") && preview,
        field("parents", { tag: "textarea", rows: 3, parse: asLines, hint: "One job to a line." }),
        amount("instances", "1"),
        amount("retries", "2"),
      ),
      section(
        "Where",
        h(
          "div.row",
          {},
          amount("cpus", "Default"),
          amount("mem", "Default"),
          amount("disk", "Default"),
        ),
        list("constraints"),
      ),
    ),
  );
}

// Beside its field, a message need name only the row.
function complaint({ message, field }) {
  const row = /\[(\d+)\]\.?(\w*)/.exec(field);
  if (row) return sentence(`Row ${Number(row[1]) + 1}${row[2] && `, ${row[2]}`}: ${message}`);
  return sentence(message.replace(/^(is|has) /, "This $1 "));
}

function rows(draft, path, props) {
  const { noun, blank, columns } = TABLES[path];
  const items = draft.get(path) ?? [];
  // A faulty list comes from the JSON view as it was typed, which may be in any form.
  if (!Array.isArray(items) || items.some((item) => item?.constructor !== blank.constructor)) {
    return h("small", props, "Edit these in the JSON view.");
  }
  const change = (next) => {
    draft.set(path, next.length ? next : "");
    redraw();
  };
  // Only a value may hold line breaks, or spaces at its ends.
  const cell =
    (item, index) =>
    ([name, title, lines]) =>
      h(lines ? "textarea.code" : "input.code", {
        rows: lines && 1,
        "aria-label": `${title} of ${noun} ${index + 1}`,
        placeholder: title,
        spellcheck: "false",
        value: String(item[name] ?? ""),
        oninput: ({ target: { value } }) => {
          const changed = { [name]: lines ? value : value.trim() };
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
    { ...props, role: "group", "aria-label": LABELS[path], tabindex: -1 },
    items.map(row),
    h(
      "div",
      {},
      button(`Add a ${noun}`, () => change([...items, structuredClone(blank)])),
    ),
  );
}
