// Tells when something has changed. A browser has six connections to a server for all its tabs,
// so the tab shown last holds the one stream and passes its news to the others. Web Locks would
// choose that tab for us, but they do not exist on plain HTTP.

import { BASE } from "./api.js";

const SILENCE = 25000; // The server sends a heartbeat every 10 s.
const RETRY = 2000;

/** `listener` gets the names of the jobs that changed, or null if anything may have. */
export function watch(listener) {
  const channel = new BroadcastChannel(BASE.href);
  let claim = 0;
  let stream = null;
  let watchdog;

  function expectNews(within) {
    clearTimeout(watchdog);
    watchdog = setTimeout(lead, within);
  }

  function drop() {
    stream?.abort();
    stream = null;
  }

  function tell(names) {
    channel.postMessage({ names });
    listener(names);
  }

  async function lead() {
    drop();
    if (document.hidden) return;
    const mine = (stream = new AbortController());
    claim = Date.now() + Math.random();
    channel.postMessage({ claim });
    expectNews(SILENCE);
    let opened = false;
    try {
      for await (const events of batches(mine.signal)) {
        expectNews(SILENCE);
        const gap = !opened || events.some((event) => event.kind === "reset");
        opened = true;
        tell(gap ? null : events.filter((e) => e.kind !== "heartbeat").map((e) => e.name));
      }
    } catch {
      // The reads that follow find out what is wrong, and say so.
    }
    if (stream !== mine) return;
    if (opened) tell(null);
    expectNews(RETRY);
  }

  function resign() {
    if (stream) channel.postMessage({ vacant: true });
    drop();
  }

  channel.onmessage = ({ data }) => {
    if (data.vacant) return stream || lead();
    if (data.claim > claim) drop();
    if (!stream) expectNews(SILENCE);
    if ("names" in data) listener(data.names);
  };
  document.addEventListener("visibilitychange", () => (document.hidden ? resign() : lead()));
  addEventListener("pagehide", resign);
  lead();
}

async function* batches(signal) {
  const response = await fetch(new URL("WatchEvents", BASE), { signal, cache: "no-store" });
  if (!response.ok) return;
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let part; !(part = await reader.read()).done;) {
    const lines = (rest + part.value).split("\n");
    rest = lines.pop();
    yield lines.filter(Boolean).map((line) => JSON.parse(line));
  }
}
