// Why a job is waiting, how its rollout is going, and how its runs have gone.

import { read } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { href, jobHref } from "../lib/route.js";
import { capital, counted, localTimes, number, resources } from "../lib/text.js";
import { adminLink, bar, card, commas, empty, facts, jobLink, when } from "../parts/blocks.js";
import { BY_AGENT, runsTable } from "../parts/runs.js";
import { badge } from "../parts/status.js";
import { runChart } from "./chart.js";
import { alarm, instances } from "./instances.js";
import { cancelRolloutButton } from "./service-actions.js";
import { trigger } from "./summary.js";

const CHARTED = 40;
const LISTED = 5;
const INSTANCES = 50;

export function overviewTab(name) {
  return {
    load: ({ service }) =>
      Promise.all([
        read("ExplainJob", { name }),
        read("ListRuns", { name, pageSize: CHARTED }),
        service && read("ListRuns", { name, live: true, pageSize: INSTANCES }),
      ]),
    view: ([explanation, { runs, total }, live], detail) => [
      alarm(detail),
      live && instances(live, detail),
      h(
        "div.columns",
        {},
        h(
          "div.stack.filling",
          {},
          status(explanation),
          detail.rollout && rollout(detail.rollout, detail.summary),
          card(
            "Durations",
            runs.length
              ? runChart(runs)
              : empty(
                  "No runs yet",
                  "Each run appears here with its duration, its outcome and its log.",
                ),
          ),
        ),
        card("Details", details(detail)),
      ),
      total > 0 &&
        card(
          "Recent runs",
          runsTable(runs.slice(0, LISTED), BY_AGENT),
          total > LISTED && h("a", { href: jobHref(name, "runs") }, `All ${counted(total, "run")}`),
        ),
    ],
  };
}

function status({ summary, reasons, funnel }) {
  const waiting = summary.wanted > summary.running || !summary.running;
  return card(waiting ? "Why it is waiting" : "Status", [
    h(
      "ul.reasons",
      {},
      reasons.map(({ message }) => h("li", {}, localTimes(message))),
    ),
    funnel.length > 0 && stages(funnel),
  ]);
}

function stages(funnel) {
  const stage = ({ test, agents, detail }) =>
    h(
      "tr",
      { class: !agents && "dead-end" },
      h("th", { scope: "row" }, test, detail && h("small", {}, detail)),
      h("td", {}, bar(funnel[0].agents, [agents, "busy"])),
      h("td", {}, agents ? number(agents) : "✕ none"),
    );
  return h(
    "table.funnel",
    {},
    h("caption", {}, "Agents left after each test"),
    h("tbody", {}, funnel.map(stage)),
  );
}

function details({ job: whole, masked: job = whole, summary, children, childCount, ...past }) {
  const more = childCount - children.length;
  const constraints = job.constraints?.map((words) => h("code", {}, words.join(" ")));
  const last = (time) => time && h("span.muted", {}, ", last ", when(time));
  return facts([
    ["Command", job.command && h("pre.command", { tabindex: 0 }, job.command)],
    ["Image", job.container?.image && h("code", {}, job.container.image)],
    ["Type", capital(summary.type)],
    ["Overrides", overrides(past)],
    ["Trigger", trigger(summary, Infinity)],
    ["Next run", summary.nextRun && when(summary.nextRun)],
    ["Runs left", past.remainingRuns > 0 && number(past.remainingRuns)],
    [
      "Children",
      childCount > 0 && [commas(children.map(jobLink)), more > 0 && ` and ${number(more)} more`],
    ],
    [
      "Parameters",
      Object.keys(job.params ?? {})
        .sort()
        .join(", "),
    ],
    ["Team", job.team && h("a", { href: href(["jobs"], { team: job.team }) }, job.team)],
    ["Priority", job.priority ?? (job.highPriority && 50)],
    ["Pools", job.pools && adminLink(href(["pools"]), job.pools.join(", "))],
    ["Resources", resources(job)],
    ["Constraints", constraints && commas(constraints)],
    ["Owner", [job.ownerName, job.owner].filter(Boolean).join(", ")],
    ["Successes", [number(past.successCount), last(past.lastSuccess)]],
    ["Failures", [number(past.errorCount), last(past.lastError)]],
    ["Version", [summary.version, h("span.muted", {}, ", submitted ", when(past.submitted))]],
  ]);
}

function overrides({ instancesOverride: count, disabledOverride: disabled }) {
  const set = [
    count !== undefined && `scaled to ${number(count)}`,
    disabled !== undefined && (disabled ? "disabled" : "enabled"),
  ].filter(Boolean);
  return (
    set.length > 0 && [
      `${capital(set.join(" and "))} by hand`,
      h("small.below", {}, "Until a submitted file changes that field."),
    ]
  );
}

function rollout(progress, job) {
  const { kind, phase, version, total, replaced, skipped, notes, message } = progress;
  const title = kind === "update" ? `Update to version ${version}` : capital(kind);
  return card(
    "Rollout",
    h(
      "div.padded.stack.close",
      {},
      h(
        "p",
        {},
        badge(phase),
        " ",
        h("b", {}, title),
        `: ${number(replaced)} of ${counted(total, "task")} replaced`,
        skipped > 0 && `, ${number(skipped)} skipped`,
        h(
          "span.muted",
          {},
          progress.ended
            ? [" · ended ", when(progress.ended)]
            : [` · ${number(progress.batchSize)} at a time · began `, when(progress.began)],
        ),
      ),
      phase !== "done" && bar(total, [replaced + skipped, phase === "running" ? "busy" : "off"]),
      message && h("p", {}, message),
      notes.map((note) => h("small", {}, `Skipped ${note}`)),
    ),
    phase === "running" && cancelRolloutButton(job),
  );
}
