// What is shown lives in the address's fragment, so that it can be bookmarked under any prefix.

import { queryString } from "./api.js";

const parameters = () => new URLSearchParams(location.hash.replace(/^[^?]*/, ""));

export const path = () => location.hash.replace(/^#\/*|\?.*/g, "") || "jobs";
export const query = (name) => parameters().get(name) ?? "";
export const queryList = (name) => parameters().getAll(name);

export function href(parts, fields = {}) {
  return `#/${parts.map(encodeURIComponent).join("/")}${queryString(fields)}`;
}

export const jobHref = (name, tab, fields) => href(["jobs", name, ...(tab ? [tab] : [])], fields);
export const logHref = (run) => jobHref(run.job, "logs", { run: run.id });
export const runHref = (id) => href(["runs", id]);

/** This address with other values. Unless `page` is among them, a list goes back to its start. */
export function hrefWith(changes) {
  const kept = [...parameters().keys()].map((name) => [name, queryList(name)]);
  return `#/${path()}${queryString({ ...Object.fromEntries(kept), page: [], ...changes })}`;
}

/** Adds nothing to the browser's history, or Back would undo a search letter by letter. */
export const setQuery = (changes) => location.replace(hrefWith(changes));
