"""A progress bar on standard error, if that is a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from .printing import is_terminal
from .text import plain

# Takes the label, how much is done, and the total, which is None if it is not known.
Advance = Callable[[str, int, int | None], None]


@contextmanager
def progress_bar() -> Iterator[Advance | None]:
    """Gives None where no bar can be shown. The bar is erased at the end."""
    if not is_terminal(sys.stderr):
        yield None
        return
    from rich import progress  # Slow to load.
    from rich.console import Console

    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    ) as bar:
        task = bar.add_task("", total=None, visible=False)
        yield lambda label, done, total: bar.update(
            task, description=plain(label), completed=done, total=total, visible=True, refresh=True
        )
