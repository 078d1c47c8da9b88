// The chart of offers: one lane for each measure, over a shared time axis.

import { h } from "../lib/dom.js";
import { clock, number, span } from "../lib/text.js";

const BUCKETS = 120;
const TICKS = 4;
// Two revives at the default interval. A shorter wait is ordinary.
const STARVED_AFTER = 10;

// A `level` holds until it changes. The others are counted.
export const LANES = [
  { label: "Runs queued", field: "mostQueued", tone: "wait", level: true },
  { label: "Revive requests", field: "reviveRequests", tone: "warn" },
  { label: "Revives sent", field: "revives", tone: "warn" },
  { label: "Offers received", field: "received", tone: "busy" },
  { label: "Offers used", field: "used", tone: "good" },
  { label: "Offers declined", field: "declined", tone: "idle" },
  { label: "Agents kept", field: "kept", tone: "busy", level: true },
  { label: "Suppressed", field: "suppressed", tone: "off", level: true, say: () => "Yes" },
];

export function timeline({ samples, now }, seconds) {
  const width = seconds / BUCKETS;
  // Buckets keep their edges as time passes, so bars slide along without changing height.
  const start = (Math.floor(Date.parse(now) / 1000 / width) + 1) * width - seconds;
  const { buckets, longest, share } = gather(samples, start, width, Date.parse(now) / 1000);
  const tick = (_, index) => h("span", {}, clock((start + (index * seconds) / TICKS) * 1000));
  return h(
    "div.timeline",
    {},
    LANES.map((each) =>
      lane(each, buckets, share, (index) => clock((start + index * width) * 1000)),
    ),
    h("div.axis", { "aria-hidden": "true" }, Array.from({ length: TICKS + 1 }, tick)),
    h(
      "p.legend",
      {},
      h("span.swatch.starved"),
      `Starved: runs were queued, and no offer was used for ${STARVED_AFTER}s or more. `,
      h(
        "b",
        {},
        longest ? `The longest stretch was ${span(longest * 1000)}.` : "None in this period.",
      ),
    ),
  );
}

function gather(samples, start, width, now) {
  const bySecond = new Map(samples.map((sample) => [Date.parse(sample.time) / 1000, sample]));
  const buckets = Array.from({ length: BUCKETS }, () => ({}));
  const bucketAt = (second) => buckets[Math.floor((second - start) / width)];
  let last = samples.findLast((sample) => Date.parse(sample.time) / 1000 < start) ?? {};
  // Before its first sample the server was not running, so that time says nothing either way.
  const first = Math.max(start, bySecond.keys().next().value ?? Math.floor(now));
  let [waited, longest, quiet] = [0, 0, 0];
  for (let second = first; second <= now; second++) {
    const { queued, suppressed } = last;
    last = bySecond.get(second) ?? { queued, mostQueued: queued, suppressed };
    const bucket = bucketAt(second);
    for (const { field, level } of LANES) {
      const [before, value] = [bucket[field] ?? 0, Number(last[field] ?? 0)];
      bucket[field] = level ? Math.max(before, value) : before + value;
    }
    if (last.suppressed) quiet++;
    waited = last.queued && !last.used ? waited + 1 : 0;
    if (waited >= STARVED_AFTER) {
      longest = Math.max(longest, waited);
      for (let back = 0; back < STARVED_AFTER; back++) bucketAt(second - back).starved = true;
    }
  }
  return { buckets, longest, share: quiet / (Math.floor(now) - first + 1) };
}

function lane({ label, field, tone, level, say }, buckets, share, timeOf) {
  const values = buckets.map((bucket) => bucket[field] ?? 0);
  const most = Math.max(...values);
  const sum = values.reduce((total, value) => total + value);
  const summary = say
    ? `${Math.round(100 * share)}% of the time`
    : !sum
      ? "none"
      : level
        ? `at most ${number(most)}`
        : `${number(sum)} in all`;
  const column = (value, index) =>
    h(
      "span",
      {
        class: buckets[index].starved && "starved",
        title: value ? `${timeOf(index)} · ${label}: ${(say ?? number)(value)}` : null,
      },
      value > 0 && h("span.fill", { class: tone, style: { height: `${(100 * value) / most}%` } }),
    );
  return [
    h("div.lane-name", {}, label, h("small", {}, summary)),
    h(
      "div.lane",
      {
        class: `${field} ${level ? "level" : ""}`,
        role: "img",
        "aria-label": `${label}: ${summary}`,
      },
      values.map(column),
    ),
  ];
}
