// Tables, and the search and filters that go with them.

import { h } from "../lib/dom.js";
import { query, setQuery } from "../lib/route.js";
import { capital } from "../lib/text.js";
import { select } from "./blocks.js";

/** Columns are [heading, cell(row), class], or false. On a narrow screen each row becomes a card. */
export function table(label, wanted, rows, keyOf) {
  const columns = wanted.filter(Boolean);
  const head = ([name, , kind]) =>
    h(
      "th",
      { scope: "col", class: kind },
      h("span", { class: kind === "tools" && "hidden" }, name),
    );
  const cells = (row) =>
    columns.map(([name, cell, kind]) =>
      h("td", { class: kind, "data-label": name }, h("div", {}, cell(row))),
    );
  return h(
    "div.table",
    {},
    h(
      "table",
      { "aria-label": label },
      h("thead", {}, h("tr", {}, columns.map(head))),
      h(
        "tbody",
        {},
        rows.map((row) => h("tr", { key: keyOf(row) }, cells(row))),
      ),
    ),
  );
}

export function searchBox(label, placeholder, name = "search") {
  return h("input.search", {
    type: "search",
    "aria-label": label,
    "aria-keyshortcuts": "/",
    placeholder,
    value: query(name),
    oninput: (event) => setQuery({ [name]: event.target.value }),
  });
}

/** `also` holds other changes to the query, for a filter that rules another out. */
export function filter(name, label, words, { also, say = capital } = {}) {
  const onchange = (event) => setQuery({ ...also, [name]: event.target.value });
  const options = [["", `Any ${label}`], ...words.map((word) => [word, say(word)])];
  return select({ "aria-label": capital(label), value: query(name), onchange }, options);
}

export function dateFilter(name, label) {
  const onchange = (event) => setQuery({ [name]: event.target.value });
  return h("label.inline", {}, label, h("input", { type: "date", value: query(name), onchange }));
}

export function sinceFilter() {
  const onchange = (event) => setQuery({ since: event.target.value });
  const periods = {
    "": "Any time",
    "1h": "Last hour",
    "12h": "Last 12 hours",
    "24h": "Last day",
    "168h": "Last week",
  };
  const since = query("since");
  const options = Object.entries({ [since]: `Since ${since}`, ...periods });
  return select({ "aria-label": "Period", value: since, onchange }, options);
}
