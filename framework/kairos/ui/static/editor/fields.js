// The fields that the form shows, by path: a label, a control, and that control's settings.

import {
  amount,
  assignments,
  lineList,
  menu,
  rows,
  shape,
  text,
  word,
  wordList,
} from "./controls.js";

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
const ORDERS = [
  ["", "Default"],
  ["start-first", "Start the new task first"],
  ["stop-first", "Stop the old task first"],
];
const VARIABLES = {
  noun: "variable",
  blank: {},
  columns: [
    ["name", "Name"],
    ["value", "Value", true],
    ["secret", "Secret"],
  ],
  hint: "Give each a value, or the name of a secret.",
};
const CONSTRAINTS = {
  noun: "constraint",
  blank: ["", "EQUALS", ""],
  columns: [
    [0, "Attribute"],
    [1, "Operator"],
    [2, "Value", true],
  ],
  hint: "Operators: EQUALS, LIKE, UNLIKE, UNIQUE, CLUSTER, GROUP_BY and MAX_PER.",
};
const usually = (placeholder, hint) => ({ placeholder, hint });

export const FIELDS = {
  name: ["Name", text, usually("nightly-report")],
  team: ["Team", word, usually("None")],
  command: ["Command", text, { tag: "textarea.code", rows: 4, placeholder: "echo hello" }],
  description: ["Description", text, { tag: "textarea", rows: 2 }],
  "container.image": ["Container image", word, usually("None")],
  environmentVariables: ["Environment", rows, VARIABLES],
  params: [
    "Parameters",
    assignments,
    {
      tag: "textarea.code",
      rows: 2,
      hint: "Variables that a request may set. One NAME=default to a line.",
    },
  ],

  type: ["Type", shape, { options: TYPES }],
  trigger: ["Runs", shape, { options: TRIGGERS }],
  schedule: [
    "Schedule",
    text,
    { tag: "input.code", ...usually("30 2 * * *", "Cron, or ISO 8601 like R//PT15M.") },
  ],
  scheduleTimeZone: ["Time zone", word, usually("UTC", "Such as Europe/Paris.")],
  parents: ["Parents", lineList, { tag: "textarea", rows: 3, hint: "One job to a line." }],
  instances: ["Instances", amount, usually("1")],
  retries: ["Retries", amount, usually("2")],
  priority: ["Priority", amount, usually("0", "From -100 to 100.")],
  pools: ["Pools", wordList, usually("None", "Each limits how many runs there are at once.")],
  "update.order": ["Updates", menu, { options: ORDERS }],

  cpus: ["CPUs", amount, usually("Default")],
  mem: ["Memory (MB)", amount, usually("Default")],
  disk: ["Disk (MB)", amount, usually("Default")],
  ports: ["Ports", wordList, usually("None", "0 is any free port.")],
  "healthCheck.path": [
    "Health check path",
    word,
    usually("Such as /health", "Asked for on the first port."),
  ],
  constraints: ["Constraints", rows, CONSTRAINTS],

  owner: ["Owner", text, { hint: "Addresses to tell about failures, with commas between them." }],
  "alert.succeedWithin": ["If no success in", word, usually("Never", "Of its slot, such as 4h.")],
  "alert.slowerThan": [
    "If slower than",
    word,
    usually("Never", "Such as 30m, or 2x its usual time."),
  ],
};

/** The form's name for a field, given its path. One that is not in the form keeps the JSON's. */
export function labelOf(path) {
  const [, list, index] = /^(\w+)\[(\d+)\]/.exec(path) ?? [];
  if (FIELDS[list]) return `${FIELDS[list][0]}, item ${Number(index) + 1}`;
  return FIELDS[path]?.[0] ?? `“${path}” in the JSON view`;
}
