// Keeps the result of a read fresh, one request at a time, and only while the tab is shown.

const LEAST_GAP = 500;
// A read that is slow is repeated less often, so an open page cannot keep the scheduler busy.
const REST_PER_WORK = 10;
const MOST_GAP = 5000;

export class Feed {
  data = null; // Kept when a later read fails.
  error = null;
  #load;
  #changed;
  #period;
  #timer;
  #busy = false;
  #stopped = false;
  #due = Infinity;
  #rested = 0;
  #awaiting = [];

  /** `period` is for what no event reports, such as agents coming and going. */
  constructor(load, changed, period = 5000) {
    this.#load = load;
    this.#changed = changed;
    this.#period = period;
    this.#run();
  }

  /** Because the user did something. Resolves after a read that began later than this call. */
  now() {
    this.#due = 0;
    this.#schedule();
    return new Promise((resolve) => this.#awaiting.push(resolve));
  }

  /** Because the server did. */
  soon() {
    this.#due = Math.min(this.#due, Date.now());
    this.#schedule();
  }

  stop() {
    this.#stopped = true;
    clearTimeout(this.#timer);
    for (const resolve of this.#awaiting) resolve();
  }

  #schedule() {
    clearTimeout(this.#timer);
    if (this.#busy || this.#stopped || document.hidden || this.#due === Infinity) return;
    const time = this.#due && Math.max(this.#due, this.#rested);
    this.#timer = setTimeout(() => this.#run(), time - Math.min(time, Date.now()));
  }

  async #run() {
    const began = Date.now();
    const answered = this.#awaiting.splice(0);
    this.#busy = true;
    this.#due = Infinity;
    try {
      this.data = await this.#load();
      this.error = null;
    } catch (error) {
      this.error = error;
    }
    const ended = Date.now();
    this.#busy = false;
    this.#rested = ended + Math.min(MOST_GAP, Math.max(LEAST_GAP, (ended - began) * REST_PER_WORK));
    this.#due = Math.min(this.#due, ended + this.#period);
    this.#schedule();
    for (const resolve of answered) resolve();
    if (!this.#stopped) this.#changed();
  }
}
