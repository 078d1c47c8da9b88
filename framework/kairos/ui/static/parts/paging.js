// The one way to read and show a list that comes a page at a time. The address holds its filters,
// and the tokens of all the pages passed, because tokens only lead forwards.

import { read } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { hrefWith, query, queryList, setQuery } from "../lib/route.js";
import { number } from "../lib/text.js";
import { button, empty } from "./blocks.js";

const PAGE_SIZE = 50;

/** `noun` is the reply's field that holds the rows. `filters` name fields of the request. */
export async function readPage(method, noun, filters, fields = {}) {
  const address = location.hash;
  const chosen = Object.fromEntries(filters.map((name) => [name, query(name).trim()]));
  const request = { ...chosen, ...fields, pageSize: PAGE_SIZE };
  const passed = queryList("page");
  let reply = await read(method, { ...request, pageToken: passed.at(-1) });
  while (!reply[noun].length && passed.length) {
    passed.pop(); // All that was on this page has gone.
    reply = await read(method, { ...request, pageToken: passed.at(-1) });
  }
  if (address === location.hash && passed.length < queryList("page").length) {
    setQuery({ page: passed });
  }
  const filtered = Object.values(chosen).some(Boolean);
  return { ...reply, rows: reply[noun], noun, filters, filtered, passed };
}

/** `table` shows the rows. `nothing` stands for a list that is empty with no filter. */
export function pageOf(list, table, nothing) {
  if (list.rows.length) return [table(list.rows), pager(list)];
  if (!list.filtered) return nothing;
  const clear = () => setQuery(Object.fromEntries(list.filters.map((name) => [name, ""])));
  return empty(
    `No ${list.noun} match`,
    "Nothing here passes these filters.",
    button("Clear filters", clear),
  );
}

function position({ rows, total, nextPageToken, passed }) {
  if (total === undefined) return `Page ${number(passed.length + 1)}`;
  // Earlier pages may have grown or shrunk since they were passed. Only the last can count back.
  const most = Math.max(0, total - rows.length);
  const first = nextPageToken ? Math.min(passed.length * PAGE_SIZE, most) : most;
  return `${number(first + 1)}–${number(first + rows.length)} of ${number(total)}`;
}

function pager(list) {
  const { nextPageToken, passed } = list;
  if (!passed.length && !nextPageToken) return null;
  const turn = (page) => (event) => {
    location.hash = hrefWith({ page });
    if (event.detail) scrollTo(0, 0); // From the keyboard, the focused button stays in sight.
  };
  const rendered = (node) => {
    const turned = node.dataset.page !== String(passed.length);
    if (turned && node.querySelector(":focus-visible")) node.scrollIntoView({ block: "nearest" });
    node.dataset.page = passed.length;
  };
  return h(
    "nav.pager",
    { "aria-label": "Pages", rendered },
    h("span.muted", {}, position(list)),
    button("Previous", turn(passed.slice(0, -1)), { off: !passed.length }),
    button("Next", turn([...passed, nextPageToken]), { off: !nextPageToken }),
  );
}
