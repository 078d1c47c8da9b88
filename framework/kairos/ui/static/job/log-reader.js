// Holds a bounded window on one stream of one run.

import { read } from "../lib/api.js";

const STEP = 128 * 1024;
const MOST_HELD = 8 * STEP;

export class LogReader {
  chunks = []; // Each has its own element, so that new output leaves a selection alone.
  size = 0;
  problem = "";
  opened = false;
  #request;
  #next;
  #ended = false;
  #decoder = new TextDecoder();
  #heldBack = "";

  constructor(runId, stream, fromStart) {
    this.#request = { runId, stream };
    this.#next = fromStart ? 0 : -STEP;
  }

  get start() {
    return this.chunks[0]?.offset ?? 0;
  }

  get end() {
    return Math.max(0, this.#next);
  }

  get complete() {
    return this.#ended && this.#next >= this.size;
  }

  /** With `keepUp`, output that comes faster than it can be read is passed over. */
  async advance(keepUp) {
    if (this.complete) return;
    if (keepUp && this.size - this.end > MOST_HELD) [this.chunks, this.#next] = [[], -STEP];
    const offset = this.#next;
    try {
      const length = keepUp ? MOST_HELD : STEP;
      const chunk = await read("ReadLog", { ...this.#request, offset, length });
      if (offset === this.#next) this.#take(chunk);
    } catch (error) {
      this.problem = error.message;
    }
  }

  #take({ data, offset, nextOffset, size, ended }) {
    [this.#next, this.size, this.#ended, this.problem, this.opened] = [
      nextOffset,
      size,
      ended,
      "",
      true,
    ];
    const bytes = Uint8Array.from(atob(data), (character) => character.charCodeAt(0));
    const text = this.#heldBack + this.#decoder.decode(bytes, { stream: !this.complete });
    // A chunk may end between the two halves of a CRLF.
    this.#heldBack = !this.complete && text.endsWith("\r") ? "\r" : "";
    if (bytes.length) this.chunks.push({ offset, text: this.#heldBack ? text.slice(0, -1) : text });
    this.chunks = this.chunks.filter((each) => nextOffset - each.offset <= MOST_HELD);
  }
}
