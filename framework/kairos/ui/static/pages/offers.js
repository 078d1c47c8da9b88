// How Kairos and Mesos have traded offers, and whether work is waiting for them.

import { read } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { href, query, runHref, setQuery } from "../lib/route.js";
import { clock, counted, number, relative } from "../lib/text.js";
import { NONE, agentLink, card, heading, notice, tile, toggles } from "../parts/blocks.js";
import { table } from "../parts/lists.js";
import { LANES, timeline } from "./timeline.js";

const WINDOWS = [
  ["120", "2 minutes"],
  ["600", "10 minutes"],
  ["3600", "1 hour"],
];
const COUNTERS = {
  offers_received: "Offers received",
  offers_used: "Used",
  offers_declined: "Declined",
  offers_kept: "Kept in hand",
  revive_requests: "Revive requests",
  revives: "Revives sent",
  suppresses: "Suppressions",
};
const LATEST = 15;

const COLUMNS = [
  ["Time", (sample) => clock(sample.time), "lead"],
  ...LANES.map(({ label, field, say = number }) => [
    label,
    (sample) => (sample[field] ? say(sample[field]) : NONE),
    "figure",
  ]),
];

const chosen = () => WINDOWS.find(([seconds]) => seconds === query("seconds"))?.[0] ?? "600";

export function offersPage() {
  async function load() {
    const seconds = Number(chosen());
    const [history, cluster] = await Promise.all([
      read("GetOfferTimeline", { seconds }),
      read("GetCluster"),
    ]);
    return { history, cluster, seconds };
  }
  return { title: "Offers", period: 2000, load, view };
}

function view({ history, cluster, seconds }) {
  const latest = history.samples.slice(-LATEST).reverse();
  const counter = ([name, label]) => tile(label, number(cluster.counters[name] ?? 0));
  return [
    heading("Offers"),
    h(
      "p.description",
      {},
      "Kairos asks Mesos for offers (a revive) when runs are queued, and suppresses them when none are.",
    ),
    cluster.connected && verdict(cluster),
    holds(cluster),
    card(
      "Timeline",
      timeline(history, seconds),
      toggles("Period", WINDOWS, chosen(), (value) => setQuery({ seconds: value })),
    ),
    spare(cluster),
    h("h2", {}, "Since the server started"),
    h("div.tiles", {}, Object.entries(COUNTERS).map(counter)),
    latest.length > 0 &&
      card(
        "Latest activity",
        table("Latest activity", COLUMNS, latest, (each) => each.time),
      ),
  ];
}

function spare({ spareAgents }) {
  const text = spareAgents.length
    ? ["Now: ", h("b", {}, spareAgents.join(", ")), ". "]
    : "None at the moment. ";
  return card(
    "Offers in hand",
    h(
      "p.padded",
      {},
      text,
      h(
        "span.muted",
        {},
        "While a revive would have to wait, Kairos keeps a few spare offers for some seconds, so that a new run starts at once.",
      ),
    ),
  );
}

function holds({ holds: some, holdCount }) {
  const columns = [
    ["Agent", (hold) => agentLink(hold.agentId, hold.hostname), "lead"],
    ["Held for", (hold) => h("a", { href: runHref(hold.runId) }, `A run of ${hold.job}`)],
  ];
  return (
    holdCount > 0 &&
    card(
      `${counted(holdCount, "agent")} held`,
      table("Holds", columns, some, (hold) => hold.runId),
      h(
        "span.muted",
        {},
        "Later runs are kept off each, until a run that was passed over has room.",
      ),
    )
  );
}

function verdict({ runsByPhase: { queued }, suppressed, reviveRequested, nextReviveAllowed }) {
  if (!queued) {
    return notice(
      "good",
      "Nothing is waiting for an offer. ",
      suppressed
        ? "Offers are suppressed, which leaves the cluster to other frameworks until a run is queued."
        : "Kairos is open to offers.",
    );
  }
  const next =
    reviveRequested && nextReviveAllowed
      ? `The next revive may be sent ${relative(nextReviveAllowed)}. `
      : "Mesos has yet to offer an agent that suits. ";
  return notice(
    "wait",
    `${counted(queued, "run")} waiting for an offer. `,
    next,
    h("a", { href: href(["history"], { phase: "queued" }) }, "See the queued runs"),
  );
}
