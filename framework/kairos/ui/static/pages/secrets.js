// The names of the secrets. A value can be set here, and never read.

import { read, write } from "../lib/api.js";
import { mayCreate, ownTeams } from "../lib/caller.js";
import { h } from "../lib/dom.js";
import { counted } from "../lib/text.js";
import { action } from "../parts/action.js";
import { NONE, empty, heading, when } from "../parts/blocks.js";
import { table } from "../parts/lists.js";

const VALUE = { name: "value", label: "Value", tag: "textarea.code", rows: 3, required: true };
const COLUMNS = [
  [
    "Name",
    (secret) => [
      h("b", {}, secret.name),
      !secret.readable && h("p.problem", {}, "The server's key cannot read it."),
    ],
    "lead",
  ],
  ["Team", (secret) => secret.team || NONE],
  ["Set", (secret) => when(secret.updated), "tight"],
  ["By", (secret) => secret.updatedBy || NONE],
  ["Actions", (secret) => [replaceButton(secret), deleteButton(secret)], "tools"],
];

const keyOf = ({ team, name }) => `${team}/${name}`;
const look = (secret) => ({
  id: `secret ${keyOf(secret)}`,
  needs: ["write", secret.team],
  kind: "quiet",
  about: secret.name,
});

export function secretsPage() {
  return { title: "Secrets", load: () => read("ListSecrets"), view };
}

function view({ secrets }) {
  return [
    heading("Secrets", null, [
      secrets.length > 0 && rekeyButton(),
      mayCreate() && addButton(secrets),
    ]),
    h(
      "section.card",
      {},
      secrets.length
        ? table("Secrets", COLUMNS, secrets, keyOf)
        : empty(
            "No secrets",
            "A job's variable can name a secret. Its tasks get the value, and Kairos never shows it again.",
          ),
    ),
  ];
}

function addButton(secrets) {
  const teams = ownTeams();
  const question = {
    title: "Add a secret",
    text: "The team's jobs can then name it in a variable.",
    verb: "Add",
    fields: [
      { name: "name", label: "Name", required: true },
      {
        name: "team",
        label: "Team",
        ...(teams ? { options: teams.map((team) => [team, team]) } : { placeholder: "None" }),
      },
      VALUE,
    ],
  };
  function work({ name, team, value }) {
    const secret = { name: name.trim(), team: team.trim() };
    if (secrets.some((each) => keyOf(each) === keyOf(secret))) {
      throw new Error("There is such a secret already. Replace its value from the list.");
    }
    return set(secret, value);
  }
  return action("Add a secret", {
    id: "add secret",
    needs: ["write", teams?.[0]],
    question,
    work,
    kind: "primary",
  });
}

function rekeyButton() {
  const question = {
    title: "Encrypt every secret again?",
    text: "This uses the first key in the server's key file. Put the new key there first, above the old one, on every scheduler.",
  };
  async function work() {
    const { secrets } = await write("RekeySecrets", {});
    return `Encrypted ${counted(secrets.length, "secret")} under the first key. Only older backups need the others.`;
  }
  return action("Rekey", { id: "rekey", needs: ["admin"], question, work });
}

async function set({ name, team }, value) {
  await write("SetSecret", { name, team, value });
  return `Set the secret ${name}.`;
}

function replaceButton(secret) {
  const text = "Tasks that start from now on get the new value. Those that run keep the old one.";
  const question = { title: `Replace the value of ${secret.name}?`, text, fields: [VALUE] };
  return action("Replace", { question, work: ({ value }) => set(secret, value), ...look(secret) });
}

function deleteButton(secret) {
  const { name, team } = secret;
  const question = {
    title: `Delete the secret ${name}?`,
    text: "Its value cannot be brought back.",
    danger: true,
  };
  async function work() {
    await write("DeleteSecret", { name, team });
    return `Deleted the secret ${name}.`;
  }
  return action("Delete", { question, work, ...look(secret) });
}
