// Who is signed in, and what they may do. The server decides: this only spares them its refusals.

import { read } from "./api.js";

export const caller = { name: "", admin: false, read: [], run: [], write: [] };

export async function readCaller() {
  Object.assign(caller, await read("GetCaller"));
}

/** `right` is read, run, write or admin. A job with no team has the team "". */
export function may(right, team) {
  if (caller.admin || right === "admin") return caller.admin;
  return caller[right].includes("*") || caller[right].includes(team);
}

export const mayCreate = () => caller.admin || caller.write.length > 0;

/** The teams whose jobs they may change, or null if that is any. */
export const ownTeams = () => (may("write", "*") ? null : caller.write);
