// What surrounds every page: navigation, and the state of the connection.

import { caller, mayCreate } from "../lib/caller.js";
import { h } from "../lib/dom.js";
import { href, path } from "../lib/route.js";
import { capital, sentence } from "../lib/text.js";
import { empty, notice } from "./blocks.js";
import { pauseNotice } from "./pause.js";
import { badge } from "./status.js";

// Each section, and who has any use for it.
const anyone = () => true;
const admins = () => caller.admin;
const SECTIONS = {
  jobs: anyone,
  history: anyone,
  agents: admins,
  offers: admins,
  pools: admins,
  secrets: mayCreate,
  users: admins,
  audit: anyone,
};

export function topBar({ data, error }, skip) {
  const names = Object.keys(SECTIONS).filter((name) => SECTIONS[name]());
  const current = names.find((name) => path().startsWith(name)) ?? "jobs";
  const link = (name) =>
    h(
      "a",
      { key: name, href: href([name]), "aria-current": name === current && "page" },
      capital(name),
    );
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
    h("nav", { "aria-label": "Main" }, names.map(link)),
    h("span.master.muted", {}, master),
    caller.name && h("span.caller", {}, h("span.muted", {}, "Signed in as "), caller.name),
    error ? badge("offline") : data && badge(data.connected ? "live" : "disconnected"),
  );
}

export function alerts({ data, error }, feed) {
  if (error?.code === "UNAUTHENTICATED") {
    return notice("bad", "You are no longer signed in. ", "Reload the page to sign in again.");
  }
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
        sentence(data.trouble.replace(/^Not subscribed: /, "")),
      ),
    data?.connected &&
      data.trouble &&
      notice("warn", "Kairos is not ready. ", sentence(data.trouble)),
    data && pauseNotice(data.pause),
    stale && notice("warn", "This page could not be refreshed. ", feed.error.message),
  ];
}

export function failure(error) {
  const titles = { NOT_FOUND: "Not found", PERMISSION_DENIED: "You may not see this page" };
  const title = titles[error.code] ?? "This page could not be loaded";
  return [
    h("h1.hidden", {}, title),
    h(
      "section.card",
      {},
      empty(title, sentence(error.message), h("a.button", { href: href(["jobs"]) }, "All jobs")),
    ),
  ];
}
