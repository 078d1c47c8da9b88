// The users, and their rights.

import { read, write } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { sentence, words } from "../lib/text.js";
import { action } from "../parts/action.js";
import { NONE, empty, heading } from "../parts/blocks.js";
import { table } from "../parts/lists.js";

const LISTS = { read: "May read", run: "May run", write: "May change", runAs: "Accounts" };
const COLUMNS = [
  [
    "Name",
    (user) => [h("b", {}, user.name), user.admin && h("span.muted", {}, " · admin")],
    "lead",
  ],
  ...Object.entries(LISTS).map(([name, label]) => [label, (user) => listed(user, name)]),
  ["Highest priority", (user) => (user.admin ? "Any" : user.maxPriority), "figure"],
  ["Actions", deleteButton, "tools"],
];
const QUESTION = {
  title: "Add a user",
  text: "Each right takes team names with commas between them, or * for every team. Whoever may change a job may run it, and whoever may run it may read it.",
  verb: "Add",
  fields: [
    { name: "name", label: "Name", required: true },
    { name: "read", label: LISTS.read },
    { name: "run", label: LISTS.run },
    { name: "write", label: LISTS.write },
    { name: "runAs", label: LISTS.runAs, hint: "That their jobs may run as." },
    {
      name: "maxPriority",
      label: "Highest priority",
      type: "number",
      min: -100,
      max: 100,
      value: "0",
    },
    { name: "admin", label: "An admin, who may do everything", type: "checkbox" },
  ],
};

export function usersPage() {
  return { title: "Users", load: () => read("ListUsers"), view };
}

function view({ users }) {
  const add = action("Add a user", {
    id: "add user",
    needs: ["admin"],
    question: QUESTION,
    work: addUser,
    kind: "primary",
  });
  return [
    heading("Users", null, add),
    h(
      "section.card",
      {},
      users.length
        ? table("Users", COLUMNS, users, (user) => user.name)
        : empty("No users", "A user signs in with a token, and has rights over some teams' jobs."),
    ),
  ];
}

function listed(user, name) {
  return user.admin || user[name].includes("*") ? "All" : user[name].join(", ") || NONE;
}

async function addUser(answers) {
  const name = answers.name.trim();
  const lists = Object.fromEntries(Object.keys(LISTS).map((each) => [each, words(answers[each])]));
  const user = { ...lists, name, admin: answers.admin, maxPriority: Number(answers.maxPriority) };
  const { token, warnings } = await write("AddUser", user);
  return {
    title: `Added ${name}`,
    text: [
      "This token is their password. Copy it now: it is never shown again. ",
      warnings.map(sentence).join(" "),
    ],
    fields: [
      {
        name: "token",
        label: "Token",
        tag: "input.code",
        readonly: true,
        value: token,
        onfocus: (event) => event.target.select(),
      },
    ],
  };
}

function deleteButton({ name }) {
  const question = {
    title: `Delete the user ${name}?`,
    text: "Their token stops working at once. Their jobs stay.",
    danger: true,
  };
  async function work() {
    await write("DeleteUser", { name });
    return `Deleted the user ${name}.`;
  }
  return action("Delete", {
    id: `user ${name}`,
    needs: ["admin"],
    question,
    work,
    kind: "quiet",
    about: name,
  });
}
