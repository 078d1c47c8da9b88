// The form for a job's common fields.

import { redraw } from "../lib/app.js";
import { h } from "../lib/dom.js";
import { capital } from "../lib/text.js";
import { button, card, select } from "../parts/blocks.js";
import { keptAlive } from "../parts/job-actions.js";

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
      ["value", "Value"],
    ],
  },
  constraints: {
    noun: "constraint",
    blank: ["", "EQUALS", ""],
    columns: [
      [0, "Attribute"],
      [1, "Operator"],
      [2, "Value"],
    ],
    hint: "Operators: EQUALS, LIKE, UNLIKE, UNIQUE, CLUSTER, GROUP_BY and MAX_PER.",
  },
};

// What is not plainly a number goes as it was typed, for the server to judge.
const asNumber = (text) => (String(Number(text)) === text && isFinite(text) ? Number(text) : text);
const asLines = (text) => text.split("\n");

/** `problem` is the server's refusal, if any. `preview` is shown under the schedule. */
export function form(draft, problem, preview) {
  // Labels a control, and shows the refusal beside it if it is the one named.
  function labelled(path, label, hint, control) {
    const blamed = problem?.field?.split("[")[0] === path;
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
        h("label", { for: props.id }, label),
        control(props),
        h(
          "div",
          { id: `about-${path}` },
          blamed && h("p.problem", {}, complaint(problem, path)),
          hint && h("small", {}, hint),
        ),
      )
    );
  }

  function field(path, label, { hint, tag = "input", parse = String, ...rest } = {}) {
    const value = [draft.get(path) ?? ""].flat().join("\n");
    const oninput = (event) => draft.set(path, parse(event.target.value));
    return labelled(path, label, hint, (props) =>
      h(tag, { ...props, ...rest, value, oninput, spellcheck: "false" }),
    );
  }

  function choice(name, label, value, options) {
    const onchange = (event) => draft.reshape({ [name]: event.target.value });
    return labelled(name, label, "", (props) => select({ ...props, value, onchange }, options));
  }

  const amount = (path, label, placeholder) =>
    field(path, label, { parse: asNumber, inputmode: "decimal", placeholder });
  const list = (path, label) =>
    labelled(path, label, TABLES[path].hint, (props) => rows(draft, path, label, props));
  const section = (title, ...fields) => card(title, h("div.padded.stack", {}, fields));
  const type = draft.job.type === "batch" ? "" : (draft.job.type ?? "");

  return h(
    "div.columns",
    {},
    section(
      "What runs",
      field("name", "Name", { readonly: draft.version > 0, placeholder: "nightly-report" }),
      field("command", "Command", { tag: "textarea.code", rows: 4, placeholder: "echo hello" }),
      field("description", "Description", { tag: "textarea", rows: 2 }),
      field("owner", "Owner", {
        hint: "Addresses to tell about failures, with commas between them.",
      }),
      field("container.image", "Container image", { placeholder: "None" }),
      list("environmentVariables", "Environment"),
    ),
    h(
      "div.stack",
      {},
      section(
        "When",
        choice("type", "Type", type, TYPES),
        !keptAlive(draft.job) && choice("trigger", "Runs", draft.trigger, TRIGGERS),
        h(
          "div.row",
          {},
          field("schedule", "Schedule", {
            tag: "input.code",
            placeholder: "30 2 * * *",
            hint: "Cron, or ISO 8601 like R//PT15M.",
          }),
          field("scheduleTimeZone", "Time zone", {
            placeholder: "UTC",
            hint: "Such as Europe/Paris.",
          }),
        ),
        draft.applies("schedule") && preview,
        field("parents", "Parents", {
          tag: "textarea",
          rows: 3,
          parse: asLines,
          hint: "One job to a line.",
        }),
        amount("instances", "Instances", "1"),
        amount("retries", "Retries", "2"),
      ),
      section(
        "Where",
        h(
          "div.row",
          {},
          amount("cpus", "CPUs", "Default"),
          amount("mem", "Memory (MB)", "Default"),
          amount("disk", "Disk (MB)", "Default"),
        ),
        list("constraints", "Constraints"),
      ),
    ),
  );
}

// Beside its field, a message need not name the job and the field.
function complaint({ message, field }, path) {
  const cause = message.replace(/^job .*?: /, "").replace(`${path}: `, "");
  return field === path ? capital(cause.replace(/^(is|has) /, "This $1 ")) : cause;
}

function rows(draft, path, label, props) {
  const { noun, blank, columns } = TABLES[path];
  const items = draft.get(path) ?? [];
  // The JSON view can hold forms that the server reads and these rows cannot.
  if (!Array.isArray(items) || items.some((item) => item?.constructor !== blank.constructor)) {
    return h("small", props, "Edit these in the JSON view.");
  }
  const change = (next) => () => {
    draft.set(path, next.length ? next : "");
    redraw();
  };
  const cell =
    (item, index) =>
    ([name, title]) =>
      h("textarea.code", {
        rows: 1,
        "aria-label": `${title} of ${noun} ${index + 1}`,
        placeholder: title,
        spellcheck: "false",
        value: String(item[name] ?? ""),
        oninput: (event) => (item[name] = event.target.value),
      });
  const row = (item, index) =>
    h(
      "div.row.snug",
      {},
      columns.map(cell(item, index)),
      button("Remove", change(items.toSpliced(index, 1)), {
        kind: "quiet",
        about: `${noun} ${index + 1}`,
      }),
    );
  return h(
    "div.stack.close",
    { ...props, role: "group", "aria-label": label, tabindex: -1 },
    items.map(row),
    h("div", {}, button(`Add a ${noun}`, change([...items, structuredClone(blank)]))),
  );
}
