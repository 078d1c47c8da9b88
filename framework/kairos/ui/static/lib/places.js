// Remembers how each page was left, so that the way back leads to the same filters, scroll and link.

import { href, path } from "./route.js";

const places = new Map(); // By path.

// The browser would scroll before the page has loaded, and so fall short.
history.scrollRestoration = "manual";

export function leave(from, address) {
  places.set(from, { address, top: scrollY, link: document.activeElement.getAttribute("href") });
}

/** Call it once the page is drawn. A page that is new to the user starts at its top. */
export function enter(main) {
  const place = places.get(path());
  const { top = 0, link } = place?.address === location.hash ? place : {};
  const focus = link && main.querySelector(`a[href="${CSS.escape(link)}"]`);
  (focus || main).focus({ preventScroll: true });
  scrollTo(0, top);
}

/** The address of a list, as the user last saw it. */
export const backTo = (list) => places.get(list)?.address ?? href([list]);
