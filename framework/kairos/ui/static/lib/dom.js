// Views describe elements with `h`, and `render` changes only what differs from last time, so a
// refresh keeps focus, selection and scroll. Text can enter the page here only, and only as text.

import { plain } from "./text.js";

const SVG = "http://www.w3.org/2000/svg";
const PROPERTIES = new Set(["value", "checked"]);
const SPOKEN = new Set(["title", "aria-label"]);
const shown = new WeakMap();
const heirs = new WeakMap(); // For each node that was removed, the element that took its place.

/**
 * `key` identifies an element among its siblings. One with another `purpose` is another element, so
 * a press or the focus is not handed on to it. `rendered` is called after each render.
 */
export function h(selector, props, ...children) {
  const [tag, ...classes] = selector.split(".");
  const { key, purpose = "", rendered, ...rest } = props ?? {};
  rest.class = [...classes, rest.class].filter(Boolean).join(" ") || null;
  return { tag, key, purpose, rendered, props: rest, children };
}

export function render(parent, children) {
  const focused = document.activeElement;
  patch(parent, children);
  if (!focused.isConnected) focusNear(focused);
}

/** If the node is gone, focuses what took its place: the next row, but none of its buttons. */
export function focusNear(node) {
  let heir = node;
  while (heir && !heir.isConnected) heir = heirs.get(heir.getRootNode());
  if (!heir) return;
  if (heir.tabIndex < 0) heir.tabIndex = -1;
  heir.focus({ preventScroll: true });
}

function patch(parent, children) {
  const before = shown.get(parent) ?? new Map();
  const after = new Map();
  for (const [key, view] of keyed([children], "")) {
    after.set(key, { view, node: before.get(key)?.node ?? create(parent, view) });
  }
  // Removal comes first, so that what stays need not move. A node that moves loses focus.
  for (const [key, { node }] of before) {
    if (after.has(key)) continue;
    const sibling = node.nextElementSibling ?? node.previousElementSibling;
    heirs.set(node, sibling?.matches("tr") ? sibling : parent);
    node.remove();
  }
  let next = parent.firstChild;
  for (const [key, { view, node }] of after) {
    if (node === next) next = node.nextSibling;
    else parent.insertBefore(node, next);
    update(node, before.get(key)?.view, view);
  }
  shown.set(parent, after);
}

// A child that is left out keeps its place, so its siblings keep their keys.
function* keyed(children, path) {
  for (const [index, child] of children.entries()) {
    if (Array.isArray(child)) yield* keyed(child, `${path}${index}.`);
    else if (child?.tag) yield [`${path}${child.key ?? index}:${child.tag}:${child.purpose}`, child];
    else if (child || child === 0) yield [`${path}${index}`, String(child)];
  }
}

function create(parent, { tag }) {
  if (!tag) return document.createTextNode("");
  const drawn = tag === "svg" || parent.namespaceURI === SVG;
  return drawn ? document.createElementNS(SVG, tag) : document.createElement(tag);
}

function update(node, old, view) {
  if (!view.tag) {
    if (view !== old) node.data = plain(view);
    return;
  }
  patch(node, view.children);
  for (const name of Object.keys({ ...old?.props, ...view.props })) {
    const value = view.props[name];
    if (PROPERTIES.has(name)) {
      if (node[name] !== value && value !== old?.props[name]) node[name] = value ?? "";
    } else if (value !== old?.props[name]) {
      set(node, name, value);
    }
  }
  view.rendered?.(node);
}

function set(node, name, value) {
  if (name.startsWith("on")) node[name] = value;
  else if (name === "style") Object.assign(node.style, value);
  else if (value == null || value === false) node.removeAttribute(name);
  else node.setAttribute(name, SPOKEN.has(name) ? plain(value) : value);
}
