"""Runs one term after another. Whatever goes wrong, the cure is to start again from the store."""

import asyncio
import gc
import logging
import time
from collections import deque
from collections.abc import Callable
from typing import NamedTuple, NoReturn, TypeVar

import tenacity

from kairos.core.commands.command import Command
from kairos.core.ports.output import Output
from kairos.core.scheduler import Scheduler
from kairos.core.settings import Settings
from kairos.core.state.tables import View
from kairos.drivers.base import Driver, Rejected, Superseded
from kairos.model.errors import Unavailable
from kairos.model.jobs.intake import JobDefaults
from kairos.store.base import Deposed, Store, StoreError, StoreUnusable

from .chronos import Takeover, read_takeover
from .opening import load_core
from .suspects import Suspects
from .term import Term
from .vault import Vault

Answer = TypeVar("Answer")
Shown = TypeVar("Shown")
log = logging.getLogger(__name__)

_CALM = 60.0  # Seconds. A term this long shows that the trouble before it is over.
_LONGEST_REST = 15.0
_MAX_EVICTIONS = 3  # In a row, each within `_CALM` of the last.


class Health(NamedTuple):
    ready: bool
    role: str  # "leader" or "standby".
    reason: str = ""


class Runtime:
    def __init__(
        self,
        policy: Settings,
        defaults: JobDefaults,
        store: Store,
        driver: Driver,
        *,
        elected: bool,
        vault: Vault | None = None,
    ) -> None:
        """The store is already open. `elected` says that it holds an election."""
        self.policy, self.defaults, self.store, self.driver = policy, defaults, store, driver
        self.vault = vault or Vault()
        # Each is given every batch once it is stored and sent. None may block.
        self.listeners: list[Callable[[Output], None]] = []
        self.terms = 0  # When this rises, changes may have been made that no listener saw.
        self.loaded = asyncio.Event()  # Set while `view` and `execute` work.
        self._elected = elected
        self._term: Term | None = None
        self._leading = False
        self._trouble = ""
        self._rest = 0.0
        self._suspects = Suspects()
        self._evictions: deque[float] = deque(maxlen=_MAX_EVICTIONS)

    def view(self) -> View:
        """For reading only, and only until the caller next awaits."""
        return self._current().view()

    async def execute(self, command: Command[Answer]) -> Answer:
        """Returns the command's answer once its result is stored."""
        return await self._current().reply(command, lambda _, answer: answer)

    async def reply(self, command: Command[Answer], show: Callable[[View, Answer], Shown]) -> Shown:
        """The same, with the answer shown as things stood just after the command."""
        return await self._current().reply(command, show)

    @property
    def stalled(self) -> bool:
        """Whether a write to the store is overdue."""
        return bool(self._term and not self._term.over and self._term.stalled_for)

    def health(self) -> Health:
        term = self._term
        if not self._leading:
            ready = self._elected and self.store.connected
            return Health(ready, "standby", "" if ready else "The store is out of reach.")
        if term is None or term.over:
            return Health(False, "leader", self._trouble or "The state is being loaded.")
        if term.stalled_for:
            return Health(False, "leader", f"The store has stalled for {term.stalled_for:.0f} s.")
        if not self.store.connected:
            return Health(False, "leader", "The store is out of reach.")
        link = term.core.state.link
        if not link.subscribed:
            return Health(False, "leader", self._trouble or f"Not subscribed: {link.trouble}")
        return Health(True, "leader")

    async def run(self) -> NoReturn:
        """Ends only when cancelled, or with `Rejected` or `StoreUnusable`."""
        retrying = tenacity.AsyncRetrying(
            retry=tenacity.retry_if_exception(self._recoverable), wait=tenacity.wait_fixed(0.1)
        )
        await retrying(self._serve_term)
        raise AssertionError("a term ends only by an exception")

    def _current(self) -> Term:
        if self._term is None or self._term.over:
            if self._elected and not self._leading:
                raise Unavailable("No leader is known yet.")
            raise Unavailable(self._trouble or "The state is being loaded.")
        return self._term

    async def _serve_term(self) -> NoReturn:
        began, suspects = time.monotonic(), self._suspects
        core = Scheduler(self.policy, suspects.aside)
        try:
            self._leading = False
            if self.terms:  # Or the last one's state would be frozen along with the next.
                gc.unfreeze()
                gc.collect()
            await self.store.lead()
            self._leading = True
            await load_core(core, self.store, self._read_takeover, suspects.newly_aside)
            gc.freeze()  # The collector need not walk through every job again and again.
            self._term = Term(core, self.store, self.driver, self.vault, self._publish)
            self.terms += 1
            self.loaded.set()
            try:
                await self._term.run(self._rest)
            except Superseded:
                if self._elected:
                    await self.store.commit({})  # Raises `Deposed` if it was our successor.
                raise
        except Deposed:
            self._leading, self._rest, self._suspects = False, 0, Suspects()
            raise
        except Exception as error:
            suspects.on_failure(core, error)
            if self._term is None:
                await asyncio.sleep(self._rest)
            calm = time.monotonic() - began > _CALM
            self._rest = 0.25 if calm else min(max(0.25, self._rest * 2), _LONGEST_REST)
            raise
        finally:
            self._term = None
            self.loaded.clear()

    async def _read_takeover(self) -> Takeover | None:
        def tell(report: str) -> None:
            self._trouble = report

        return await read_takeover(self.store, self.defaults, self.driver, tell)

    def _recoverable(self, error: BaseException) -> bool:
        if isinstance(error, Superseded) and self._elected:
            # A paused former leader can evict us once as it wakes. More than that is a rival.
            self._evictions.append(time.monotonic())
            span = self._evictions[-1] - self._evictions[0]
            if len(self._evictions) == _MAX_EVICTIONS and span < _CALM:
                return False
        elif isinstance(error, Rejected | StoreUnusable) or not isinstance(error, Exception):
            return False
        if isinstance(error, Deposed):
            log.warning("No longer the leader: %s", error)
            self._trouble = ""
        elif isinstance(error, StoreError | Superseded):
            log.error("%s", error)
            self._trouble = str(error)
        else:
            log.error("A bug. Starting again from the stored state; tasks go on", exc_info=error)
            self._trouble = "Kairos is recovering from a bug. See its log."
        return True

    def _publish(self, output: Output) -> None:
        if self._trouble and self._term and self._term.core.state.link.subscribed:
            self._trouble = ""
        if output.changes or output.calls or output.counts or output.notices:
            for listener in self.listeners:
                try:
                    listener(output)
                except Exception:
                    log.exception("A listener failed; scheduling goes on")
