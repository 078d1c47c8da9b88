// Tables, and the search, filters and paging that go with them.

import { h } from "../lib/dom.js";
import { query, queryList, setQuery } from "../lib/route.js";
import { capital, number } from "../lib/text.js";
import { button, empty, select } from "./blocks.js";

const PAGE_SIZE = 50;

/** `columns` are [heading, cell(row), class]. On a narrow screen each row becomes a card. */
export function table(label, columns, rows, keyOf) {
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

export function filter(name, label, words) {
  const onchange = (event) => setQuery({ [name]: event.target.value });
  const options = [["", `Any ${label}`], ...words.map((word) => [word, capital(word)])];
  return select({ "aria-label": capital(label), value: query(name), onchange }, options);
}

export function noMatch(nouns, filters) {
  const clear = () => setQuery(Object.fromEntries(filters.map((name) => [name, ""])));
  return empty(
    `No ${nouns} match`,
    "Nothing here passes these filters.",
    button("Clear filters", clear),
  );
}

/** The request fields for the filters and the page that the address names. */
export function listRequest(filters) {
  const chosen = Object.fromEntries(filters.map((name) => [name, query(name).trim()]));
  return { ...chosen, pageSize: PAGE_SIZE, pageToken: queryList("page").at(-1) };
}

// Tokens only lead forwards, so the address holds those of all the pages passed.
export function pager(count, { total, nextPageToken }) {
  const passed = queryList("page");
  if (!passed.length && !nextPageToken) return null;
  const first = passed.length * PAGE_SIZE;
  const turn = (page) => () => {
    setQuery({ page });
    scrollTo(0, 0);
  };
  const next = [...new Set([...passed, nextPageToken])];
  return h(
    "nav.pager",
    { "aria-label": "Pages" },
    h("span.muted", {}, `${number(first + 1)}–${number(first + count)} of ${number(total)}`),
    button("Previous", turn(passed.slice(0, -1)), { off: !passed.length }),
    button("Next", turn(next), { off: !nextPageToken }),
  );
}
