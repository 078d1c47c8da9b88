// Small pieces that pages are built from.

import { may } from "../lib/caller.js";
import { h } from "../lib/dom.js";
import { href, jobHref } from "../lib/route.js";
import { moment, relative } from "../lib/text.js";

export const NONE = h("span.muted.none", {}, "–");

export const jobLink = (name) => h("a", { href: jobHref(name) }, name);
/** To a page for admins. Others get just the text. */
export const adminLink = (href, text) => (may("admin") ? h("a", { href }, text) : text);
export const agentLink = (id, hostname) => adminLink(href(["agents", id]), hostname || id);
export const commas = (items) => items.map((item, index) => [index > 0 && ", ", item]);

export function when(time) {
  return time ? h("time", { datetime: time, title: moment(time) }, relative(time)) : NONE;
}

export function heading(title, beside, actions) {
  return h("div.heading", {}, h("h1", {}, title), beside, h("div.actions", {}, actions));
}

export function crumb(label, address) {
  return h("a.crumb", { href: address }, h("span", { "aria-hidden": "true" }, "‹ "), label);
}

export function card(title, body, tools) {
  return h(
    "section.card",
    { "aria-label": title },
    h("div.card-top", {}, h("h2", {}, title), tools),
    body,
  );
}

export function empty(title, text, ...rest) {
  return h("div.empty", {}, h("h2", {}, title), h("p", {}, text), rest);
}

export function notice(tone, title, ...text) {
  return h("div.notice", { class: tone }, h("strong", {}, title), text);
}

/** Takes [label, value] pairs, and leaves out those without a value. */
export function facts(pairs) {
  const fact = ([label, value]) => value && [h("dt", {}, label), h("dd", {}, value)];
  return h(
    "dl.facts",
    {},
    pairs.map((pair) => fact(pair) || null),
  );
}

export function tile(label, value, hint) {
  return h("div.tile", {}, h("span.muted", {}, label), h("b", {}, value), h("small", {}, hint));
}

/** `parts` are [amount, tone] pairs, laid end to end. */
export function bar(whole, ...parts) {
  const fill = ([part, tone]) => {
    const width = `${Math.min(100, (100 * part) / whole)}%`;
    return whole > 0 && part > 0 && h("span.fill", { class: tone, style: { width } });
  };
  return h("span.track", { "aria-hidden": "true" }, parts.map(fill));
}

/**
 * Stays focusable when it does not apply, so that a change of state never drops the focus. `about`
 * tells it from its like for those who cannot see its row, and `name` speaks for a symbol.
 * `purpose` is for a switch, which stays one button while its label changes.
 */
export function button(label, onclick, { off, kind, about, name, purpose = label } = {}) {
  const props = {
    purpose,
    type: "button",
    class: kind,
    "aria-disabled": off && "true",
    "aria-label": name ?? (about && `${label} ${about}`),
    title: name,
    onclick: off ? null : onclick,
  };
  return h("button", props, label);
}

/** `options` are [value, label] pairs. */
export function select(props, options) {
  return h(
    "select",
    props,
    options.map(([value, label]) => h("option", { key: value, value }, label)),
  );
}

export function toggles(label, options, chosen, choose) {
  const toggle = ([value, text]) => {
    const props = { type: "button", key: value, "aria-pressed": String(value === chosen) };
    return h("button", { ...props, onclick: () => choose(value) }, text);
  };
  return h("div.toggles", { role: "group", "aria-label": label }, options.map(toggle));
}
