"""Virtual time: one agenda of whole milliseconds, shared by the models and by Kairos's asyncio."""

import asyncio
import contextvars
import gc
import math
import sys
import time
from contextlib import ExitStack, contextmanager
from heapq import heappop, heappush
from itertools import count
from unittest import mock

EPOCH = 1_800_000_000_000
_BOOTED = 1_000_000  # What the monotonic clock shows at the start.
_SPIN = 20_000  # Callbacks at one instant. No history here needs a tenth of that.


class Agenda:
    """What is due at the same time runs in the order in which it was planned."""

    def __init__(self):
        self.time = 0
        self.skew = 0  # How far the wall clock has been set.
        self.error = None  # Raised as soon as the present callback returns.
        self._entries, self._order = [], count()

    @property
    def wall(self):
        return EPOCH + self.time + self.skew

    def later(self, delay, action, *arguments):
        heappush(self._entries, (self.time + delay, next(self._order), action, arguments))

    def run_for(self, duration, until=None):
        """Stops early once `until()` holds, and says whether it did."""
        end, entries, spins = self.time + duration, self._entries, 0
        while entries and entries[0][0] <= end:
            at, _, action, arguments = heappop(entries)
            spins = spins + 1 if at == self.time else 0
            assert spins < _SPIN, "Kairos spins without waiting"
            self.time = at
            action(*arguments)
            if self.error:
                raise self.error
            if until and until():
                return True
        self.time = end
        return False


class _Handle:
    __slots__ = ("arguments", "callback", "context")

    def __init__(self, callback, arguments, context):
        self.callback, self.arguments = callback, arguments
        self.context = context or contextvars.copy_context()

    def cancel(self):
        self.callback = None


class Loop(asyncio.AbstractEventLoop):
    """One process's event loop. Each process has its own, so that it can be frozen alone."""

    def __init__(self, agenda):
        self._agenda = agenda
        self._parked = None  # What fell due while it was frozen.

    @property
    def frozen(self):
        return self._parked is not None

    def freeze(self):
        self._parked = self._parked or []

    def thaw(self):
        parked, self._parked = self._parked or [], None
        for handle in parked:
            self._run(handle)

    def time(self):
        return time.monotonic()

    def call_soon(self, callback, *arguments, context=None):
        return self.after(0, callback, *arguments, context=context)

    def call_later(self, delay, callback, *arguments, context=None):
        wait = max(0, math.ceil(delay * 1000 - 1e-3))  # Less the error of a float.
        return self.after(wait, callback, *arguments, context=context)

    def call_at(self, when, callback, *arguments, context=None):
        return self.call_later(when - self.time(), callback, *arguments, context=context)

    def after(self, milliseconds, callback, *arguments, context=None):
        handle = _Handle(callback, arguments, context)
        self._agenda.later(milliseconds, self._run, handle)
        return handle

    def create_future(self):
        return asyncio.Future(loop=self)

    def create_task(self, coroutine, **options):
        return asyncio.Task(coroutine, loop=self, **options)

    def run_in_executor(self, executor, function, *arguments):
        async def inline():
            return function(*arguments)

        return self.create_task(inline())

    def get_debug(self):
        return False

    def is_closed(self):
        return False

    def call_exception_handler(self, context):
        """Only the garbage collector calls this, for what a killed process left behind."""

    def _run(self, handle):
        if self._parked is not None:
            self._parked.append(handle)
        elif handle.callback:
            asyncio._set_running_loop(self)
            try:
                handle.context.run(handle.callback, *handle.arguments)
            finally:
                asyncio._set_running_loop(None)


@contextmanager
def virtual_time(agenda):
    """Every clock that Kairos reads shows the agenda's time."""
    fakes = {
        "time": lambda: agenda.wall / 1000,
        "time_ns": lambda: agenda.wall * 1_000_000,
        "monotonic": lambda: (_BOOTED + agenda.time) / 1000,
        "monotonic_ns": lambda: (_BOOTED + agenda.time) * 1_000_000,
    }
    modules = [each for name, each in sys.modules.items() if name.startswith("kairos.")]
    with ExitStack() as patches:
        for name, fake in fakes.items():
            real = getattr(time, name)
            for module in [time, *modules]:  # Some have imported the function itself.
                if vars(module).get(name) is real:
                    patches.enter_context(mock.patch.object(module, name, fake))
        # The runtime collects garbage between terms, which would cost more than a whole seed.
        patches.enter_context(mock.patch.multiple(gc, collect=int, freeze=int, unfreeze=int))
        yield
