// What surrounds every page: navigation, and the state of the connection.

import { h } from "../lib/dom.js";
import { href, path } from "../lib/route.js";
import { capital, sentence } from "../lib/text.js";
import { empty, notice } from "./blocks.js";
import { badge } from "./status.js";

const SECTIONS = ["jobs", "history", "agents", "offers"];

export function topBar({ data, error }, skip) {
  const current = SECTIONS.find((name) => path().startsWith(name)) ?? "jobs";
  const link = (name) =>
    h("a", { href: href([name]), "aria-current": name === current && "page" }, capital(name));
  const master =
    data?.master === "local" ? "Embedded agent" : data?.master && `Mesos ${data.master}`;
  return h(
    "div.bar",
    {},
    h("button.skip", { onclick: skip }, "Skip to content"),
    h(
      "a.brand",
      { href: href(["jobs"]), title: data && `Kairos ${data.version} on ${data.leader}` },
      h("img", { src: "ui/icon.svg", alt: "", width: 26, height: 26 }),
      h("span", {}, "Kairos"),
    ),
    h("nav", { "aria-label": "Main" }, SECTIONS.map(link)),
    h("span.master.muted", {}, master),
    error ? badge("offline") : data && badge(data.connected ? "live" : "disconnected"),
  );
}

export function alerts({ data, error }, feed) {
  if (error) {
    return notice(
      "bad",
      "Kairos cannot be reached. ",
      sentence(error.message),
      data && " What you see may be out of date.",
      " This page reconnects by itself.",
    );
  }
  const stale = feed?.data && feed.error && feed.error.code !== "NOT_FOUND";
  return [
    data &&
      !data.connected &&
      notice(
        "warn",
        "Kairos is disconnected from Mesos. ",
        "No task can start until it reconnects. ",
        sentence(data.trouble),
      ),
    data?.connected &&
      data.trouble &&
      notice("warn", "Kairos is not ready. ", sentence(data.trouble)),
    stale && notice("warn", "This page could not be refreshed. ", feed.error.message),
  ];
}

export function failure(error) {
  const title = error.code === "NOT_FOUND" ? "Not found" : "This page could not be loaded";
  return [
    h("h1.hidden", {}, title),
    h(
      "section.card",
      {},
      empty(title, sentence(error.message), h("a.button", { href: href(["jobs"]) }, "All jobs")),
    ),
  ];
}
