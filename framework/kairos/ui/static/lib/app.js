// Lets any module ask for the page to be drawn or read again, without importing the shell.

export const app = new EventTarget();
export const redraw = () => app.dispatchEvent(new Event("redraw"));
export const refresh = () => app.dispatchEvent(new Event("refresh"));
