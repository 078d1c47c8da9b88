// Pausing all batch work, and the banner that says so on every page.

import { write } from "../lib/api.js";
import { counted } from "../lib/text.js";
import { action } from "./action.js";
import { notice, when } from "./blocks.js";

const LOOK = { id: "pause", needs: ["admin"] };

export function pauseButton() {
  const question = {
    title: "Pause all batch work?",
    text: "Tasks that run go on, and so do services. New batch runs are kept, and start when the pause ends.",
    verb: "Pause",
    danger: true,
    fields: [
      { name: "duration", label: "For", placeholder: "Until it is resumed", hint: "Such as 1h." },
    ],
  };
  async function work({ duration }) {
    await write("PauseCluster", { duration: duration.trim() });
    return "Paused all batch work.";
  }
  return action("Pause the cluster", { question, work, ...LOOK });
}

export function pauseNotice({ paused, until, waiting }) {
  async function work() {
    await write("ResumeCluster", {});
    return "Batch work goes on.";
  }
  return (
    paused &&
    notice(
      "warn",
      "Batch work is paused. ",
      until && ["It resumes ", when(until), ". "],
      waiting > 0 && `${counted(waiting, "run")} waiting. `,
      action("Resume", { work, ...LOOK }),
    )
  );
}
