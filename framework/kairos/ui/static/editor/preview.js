// The next times of the schedule being typed, as the server reads it.

import { read } from "../lib/api.js";
import { redraw } from "../lib/app.js";
import { h } from "../lib/dom.js";
import { moment, momentIn, relative, sentence } from "../lib/text.js";

const TYPING_PAUSE = 300;

/** Returns a view of a job, which asks the server again when the schedule has changed. */
export function previewer() {
  let [asked, answer, timer] = ["", null, 0];

  async function ask(key, request) {
    const reply = await read("PreviewSchedule", request).catch((error) => error);
    if (key !== asked) return;
    answer = Object.assign(reply, { zone: request.zone || "UTC" });
    redraw();
  }

  return ({ schedule, scheduleTimeZone: zone }) => {
    const key = JSON.stringify([schedule, zone]);
    if (key !== asked) {
      asked = key;
      clearTimeout(timer);
      if (schedule) timer = setTimeout(ask, TYPING_PAUSE, key, { schedule, zone });
      else answer = null;
    }
    const line = (time) => {
      const there = momentIn(time, answer.zone) || moment(time);
      const here = there !== moment(time) && h("small", {}, `${moment(time)} here`);
      return h("li", {}, h("span", {}, there, here), h("span.muted", {}, relative(time)));
    };
    const instead = answer
      ? sentence(
          answer.message?.replace(`${answer.field}: `, "") ?? "This schedule has no runs ahead.",
        )
      : "Type a schedule to see them.";
    return h(
      "div.preview",
      { role: "group", "aria-label": "Next runs" },
      h("b", {}, "Next runs"),
      answer?.times?.length ? h("ol", {}, answer.times.map(line)) : h("p.muted", {}, instead),
    );
  };
}
