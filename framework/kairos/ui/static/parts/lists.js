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

export function searchBox(label, placeholder) {
  return h("input.search", {
    type: "search",
    "aria-label": label,
    "aria-keyshortcuts": "/",
    placeholder,
    value: query("search"),
    oninput: (event) => setQuery({ search: event.target.value }),
  });
}

/** `also` holds other changes to the query, for a filter that rules another out. */
export function filter(name, label, words, also = {}) {
  const onchange = (event) => setQuery({ ...also, [name]: event.target.value });
  const options = [["", `Any ${label}`], ...words.map((word) => [word, capital(word)])];
  return select({ "aria-label": capital(label), value: query(name), onchange }, options);
}
