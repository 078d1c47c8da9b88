// How the resources of an agent, or of the cluster, are shared out.

import { h } from "../lib/dom.js";
import { megabytes, number } from "../lib/text.js";
import { bar, tile } from "./blocks.js";

const RESOURCES = { cpus: "CPUs", mem: "Memory", disk: "Disk", gpus: "GPUs" };

/** Only `used`, which is ours, is always known. What is `reserved` is not part of `total`. */
export function usage({ used, others, reserved, total }, resource) {
  const say = resource === "mem" || resource === "disk" ? megabytes : number;
  const [ours, theirs, apart, open] = [used, others, reserved, total].map(
    (each) => each?.[resource] ?? 0,
  );
  const notes = [
    theirs > 0 && `${say(theirs)} used by others`,
    apart > 0 && `${say(apart)} more reserved`,
  ];
  return h(
    "span.usage",
    {},
    h("span", {}, say(ours), h("span.muted", {}, ` ours, of ${total ? say(open) : "unknown"}`)),
    bar(total ? open + apart : 0, [ours, "busy"], [theirs, "idle"]),
    notes.some(Boolean) && h("small", {}, notes.filter(Boolean).join(" · ")),
  );
}

export function usageTiles(holder) {
  const shown = Object.entries(RESOURCES).filter(([name]) => name !== "gpus" || holder.total?.gpus);
  return h(
    "div.tiles",
    {},
    shown.map(([name, label]) => tile(label, usage(holder, name))),
  );
}
