// What stands between a draft and saving it.

import { redraw } from "../lib/app.js";
import { h } from "../lib/dom.js";
import { jobHref } from "../lib/route.js";
import { sentence } from "../lib/text.js";
import { button, notice } from "../parts/blocks.js";
import { table } from "../parts/lists.js";
import { labelOf } from "./fields.js";
import { showsBeside } from "./form.js";
import { orphaned } from "./saving.js";

/** What has become of the stored job since the edit began. */
export function news(draft, latest, discard) {
  const { name, version } = draft.base.summary;
  const restart = button("Discard my edit", discard);
  if (orphaned(draft, latest)) {
    const again = () => {
      draft.detach();
      redraw();
    };
    return latest
      ? notice(
          "bad",
          "This job was deleted, and another now has its name. ",
          "Your edit is kept for you to copy, but it cannot be saved over that one. ",
          restart,
        )
      : notice(
          "bad",
          "This job has been deleted. ",
          "Your edit is kept. ",
          button("Make it a new job", again),
        );
  }
  return (
    !draft.isNew &&
    latest.summary.version > version &&
    notice(
      "warn",
      `This job is now at version ${latest.summary.version}. `,
      "Saving applies only the fields that you changed, and first shows any that clash. ",
      h("a", { href: jobHref(name, "versions") }, "See what changed"),
      " ",
      restart,
    )
  );
}

export function refusal(draft, takeTheirs) {
  const { problems, clashes, json } = draft;
  const others = problems.filter((each) => json !== null || !showsBeside(draft, each));
  const line = ({ field, message }) => {
    const name = json === null ? labelOf(field) : `“${field}”`;
    return h("p", {}, sentence(field ? `${name}: ${message}` : message));
  };
  const value = (each) =>
    each === undefined
      ? h("span.muted", {}, "unset")
      : h("code", {}, typeof each === "string" ? each : JSON.stringify(each));
  const label = (clash) => labelOf(clash.path.join("."));
  const columns = [
    ["Field", label, "lead"],
    ["Yours", (clash) => value(clash.mine)],
    ["Theirs", (clash) => value(clash.theirs)],
    [
      "Actions",
      (clash) =>
        button("Use theirs", () => takeTheirs(clash), {
          kind: "quiet",
          about: `for ${label(clash)}`,
        }),
      "tools",
    ],
  ];
  return (
    problems.length + clashes.length > 0 &&
    h(
      "div.refusal.stack.close",
      { tabindex: -1 },
      problems.length > 0 &&
        notice(
          "bad",
          "Not saved. ",
          others.length < problems.length && "Mend the fields that are marked above.",
          others.map(line),
        ),
      clashes.length > 0 && [
        notice(
          "warn",
          "Not saved: somebody else has changed these fields too. ",
          "Save again to keep yours.",
        ),
        h("section.card", {}, table("Clashes", columns, clashes, label)),
      ],
    )
  );
}
