// Lets any module ask for the page to be drawn or read again, without importing the shell.

/** The shell fills these in. */
export const app = { draw: null, refresh: null };

let drawing = false;

/** Taking a focused field away fires its `change`, so a drawing can ask for another. That waits. */
export function redraw() {
  if (drawing) return queueMicrotask(redraw);
  drawing = true;
  try {
    app.draw();
  } finally {
    drawing = false;
  }
}

/** Resolves once the page shows what the server holds now, or has failed to. */
export const refresh = () => app.refresh();
