// Chooses the page that the address names, and keeps it fresh.
//
// A page is {title, load(), view(data, cluster)}. It may set `job`, to be refreshed by that job's
// events alone, and `period`. Pages with the same `key` share their elements, and so the focus.

import { editorPage } from "./editor/page.js";
import { jobPage } from "./job/page.js";
import { read } from "./lib/api.js";
import { app, redraw } from "./lib/app.js";
import { readCaller } from "./lib/caller.js";
import { h, render } from "./lib/dom.js";
import { watch } from "./lib/events.js";
import { Feed } from "./lib/feed.js";
import { enter, leave } from "./lib/places.js";
import { path } from "./lib/route.js";
import { plain, setClock } from "./lib/text.js";
import { agentPage } from "./pages/agent.js";
import { agentsPage } from "./pages/agents.js";
import { auditPage } from "./pages/audit.js";
import { deletedPage } from "./pages/deleted.js";
import { historyPage } from "./pages/history.js";
import { jobsPage } from "./pages/jobs.js";
import { offersPage } from "./pages/offers.js";
import { poolsPage } from "./pages/pools.js";
import { runPage } from "./pages/run.js";
import { secretsPage } from "./pages/secrets.js";
import { usersPage } from "./pages/users.js";
import { alerts, failure, topBar } from "./parts/shell.js";

const ROUTES = [
  [/^jobs$/, jobsPage],
  [/^new$/, editorPage],
  [/^jobs\/([^/]+)\/edit$/, editorPage],
  [/^jobs\/([^/]+)(?:\/(runs|logs|grid|graph|versions|audit|definition))?$/, jobPage],
  [/^history$/, historyPage],
  [/^runs\/([^/]+)$/, runPage],
  [/^agents$/, agentsPage],
  [/^agents\/([^/]+)$/, agentPage],
  [/^offers$/, offersPage],
  [/^pools$/, poolsPage],
  [/^deleted$/, deletedPage],
  [/^secrets$/, secretsPage],
  [/^users$/, usersPage],
  [/^audit$/, auditPage],
];
const NOWHERE = {
  title: "Not found",
  load: () => Promise.reject({ code: "NOT_FOUND", message: "No page has this address." }),
};

const main = document.querySelector("main");
const cluster = new Feed(readCluster, redraw, 3000);
let wanted; // The page that the address names...
let shown; // ...and the one on the screen, which stays until that has loaded.

async function readCluster() {
  const [reply] = await Promise.all([read("GetCluster"), readCaller()]);
  setClock(reply.now);
  return reply;
}

function choose() {
  const [pattern, make] = ROUTES.find(([each]) => each.test(path())) ?? [];
  try {
    const parts = pattern?.exec(path()).slice(1);
    return parts ? make(...parts.map((part) => decodeURIComponent(part ?? ""))) : NOWHERE;
  } catch (error) {
    if (error instanceof URIError) return NOWHERE;
    throw error;
  }
}

function navigate(event) {
  if (shown && shown === wanted) leave(shown.path, new URL(event.oldURL).hash);
  if (wanted?.path === path()) {
    wanted.feed.now();
  } else {
    wanted?.feed.stop();
    const page = choose();
    const feed = new Feed(page.load, arrive, page.period);
    wanted = { page, feed, path: path(), key: page.key ?? path() };
  }
  redraw();
}

function arrive() {
  const moved = shown && shown.key !== wanted.key;
  shown = wanted;
  redraw();
  if (moved) enter(main);
}

function draw() {
  render(
    document.getElementById("top"),
    topBar(cluster, () => main.focus()),
  );
  render(document.getElementById("alerts"), alerts(cluster, shown?.feed));
  main.setAttribute("aria-busy", shown !== wanted);
  // What a page offers depends on who is signed in, so it waits for the first answer about that.
  if (!shown || !(cluster.data || cluster.error)) return render(main, h("p.muted", {}, "Loading…"));
  const { page, feed, key } = shown;
  const lost = !feed.data || feed.error?.code === "NOT_FOUND";
  document.title = `${plain(page.title)} · Kairos`;
  render(
    main,
    h("div.stack", { key }, lost ? failure(feed.error) : page.view(feed.data, cluster.data)),
  );
}

function refresh() {
  cluster.now();
  return wanted.feed.now();
}

Object.assign(app, { draw, refresh });
addEventListener("hashchange", navigate);
document.addEventListener("visibilitychange", refresh);
document.addEventListener("keydown", (event) => {
  const search = main.querySelector("[type=search]");
  if (event.key === "/" && search && !event.target.matches("input, textarea, select, dialog *")) {
    event.preventDefault();
    search.focus();
  }
});
setInterval(() => document.hidden || redraw(), 1000); // For relative times.

navigate();
watch((names) => {
  const { job } = wanted.page;
  if (!names) cluster.soon();
  if (!names || (job ? names.includes(job) : names.length)) wanted.feed.soon();
});
