// Holds a bounded window on one stream of one run. The window can move either way.

import { decodeBase64, read } from "../lib/api.js";

const STEP = 128 * 1024;
const MOST_HELD = 8 * STEP;

const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
const continues = (byte) => byte >> 6 === 0b10;

export class LogReader {
  // {offset, text}. Each has its own element, so that new output leaves a selection alone.
  // They meet between characters, so each is decoded by itself.
  chunks = [];
  size = 0;
  problem = "";
  opened = false;
  kept = false; // The sandbox has gone, and this is the copy of its end that the server kept.
  #request;
  #next;
  #ended = false;
  #turn = Promise.resolve();

  constructor(runId, stream, fromStart) {
    this.#request = { runId, stream };
    this.#next = fromStart ? 0 : -STEP;
  }

  get start() {
    return this.chunks[0]?.offset ?? this.end;
  }

  get end() {
    return Math.max(0, this.#next);
  }

  get complete() {
    return this.#ended && this.#next >= this.size;
  }

  /** With `keepUp`, output that comes faster than it can be read is passed over. */
  advance(keepUp) {
    return this.#inTurn(async () => {
      if (this.complete) return;
      if (keepUp && this.size - this.end > MOST_HELD) [this.chunks, this.#next] = [[], -STEP];
      const { bytes, offset } = await this.#read(this.#next, keepUp ? MOST_HELD : STEP);
      const last = this.#ended && offset + bytes.length >= this.size;
      const from = this.#next < 0 && offset > 0 ? firstCharacter(bytes) : 0;
      const to = last ? bytes.length : wholeCharacters(bytes);
      if (to > from) this.chunks.push(chunk(offset + from, bytes.subarray(from, to)));
      this.#next = offset + to;
      while (this.chunks.length > 1 && this.end - this.start > MOST_HELD) this.chunks.shift();
    });
  }

  retreat() {
    return this.#inTurn(async () => {
      const offset = Math.max(0, this.start - STEP);
      const bytes = new Uint8Array(await (await this.#between(offset, this.start)).arrayBuffer());
      const from = offset > 0 ? firstCharacter(bytes) : 0;
      if (bytes.length) this.chunks.unshift(chunk(offset + from, bytes.subarray(from)));
      while (this.chunks.length > 1 && this.end - this.start > MOST_HELD)
        this.#next = this.chunks.pop().offset;
    });
  }

  /** Learns how long the log has grown, and leaves the window where it is. */
  measure() {
    return this.#inTurn(() => this.#ended || this.#read(this.end, 1));
  }

  /** All that has been written so far, byte for byte. */
  async whole() {
    await this.#read(0, 1);
    return this.#between(0, this.size);
  }

  // The page's refresh and the user's clicks both move the window, and must not cross.
  #inTurn(work) {
    this.#turn = this.#turn.then(work).catch((error) => (this.problem = error.message));
    return this.#turn;
  }

  async #between(from, to) {
    const parts = [];
    for (let offset = from; offset < to;) {
      const { bytes } = await this.#read(offset, Math.min(MOST_HELD, to - offset));
      if (!bytes.length) throw new Error("The log became shorter while it was being read.");
      parts.push(new Blob([bytes])); // The browser may keep these on disk.
      offset += bytes.length;
    }
    return new Blob(parts);
  }

  async #read(from, length) {
    const { data, offset, size, ended, kept } = await read("ReadLog", {
      ...this.#request,
      offset: from,
      length,
    });
    [this.size, this.#ended, this.problem, this.opened] = [size, ended, "", true];
    this.kept = kept;
    return { offset, bytes: decodeBase64(data) };
  }
}

const chunk = (offset, bytes) => ({ offset, text: decoder.decode(bytes) });

/** A character of UTF-8 is a leading byte, and up to three that continue it. */
function firstCharacter(bytes) {
  return Math.max(
    0,
    bytes.subarray(0, 4).findIndex((byte) => !continues(byte)),
  );
}

/** How many bytes are left without a character whose end has yet to come. */
function wholeCharacters(bytes) {
  const lead = bytes.findLastIndex((byte) => !continues(byte));
  const length = Math.clz32(~bytes[lead] << 24); // Its leading ones.
  return lead >= 0 && length <= 4 && lead + length > bytes.length ? lead : bytes.length;
}
