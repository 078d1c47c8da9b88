// What is shown lives in the address's fragment, so that it can be bookmarked under any prefix.

import { queryString } from "./api.js";

const parameters = () => new URLSearchParams(location.hash.replace(/^[^?]*/, ""));

export const path = () => location.hash.replace(/^#\/*|\?.*/g, "");
export const query = (name) => parameters().get(name) ?? "";
export const queryList = (name) => parameters().getAll(name);

export function href(parts, fields = {}) {
  return `#/${parts.map(encodeURIComponent).join("/")}${queryString(fields)}`;
}

export const jobHref = (name, tab, fields) => href(["jobs", name, ...(tab ? [tab] : [])], fields);
export const logHref = (run) => jobHref(run.job, "logs", { run: run.id });

/** Changes part of the query. Unless `page` is among the changes, a list goes back to its start. */
export function setQuery(changes) {
  const kept = [...parameters().keys()].map((name) => [name, queryList(name)]);
  const fields = { ...Object.fromEntries(kept), page: [], ...changes };
  location.replace(`#/${path()}${queryString(fields)}`);
}
