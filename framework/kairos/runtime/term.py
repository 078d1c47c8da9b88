"""One spell as the writer: from loading the store until something makes memory untrustworthy.

The core takes events and commands as they come, while the previous batch is being stored. Nothing
that it decides leaves the process until the batch that holds the decision is durable.

Fencing. The store refuses a former leader's commits, but Mesos obeys whoever subscribed last, and
a leader that was paused can wake and subscribe before it learns that it has been replaced. It
would then take its successor's tasks for strays and kill them, or acknowledge their updates and so
lose them. Those calls need not come with any change to store, so "commit before acting" would not
stop them. Hence no call leaves on a stream until a commit, empty if need be, has succeeded since
that stream opened. Whoever can commit after subscribing was the leader when it subscribed.
"""

import asyncio
import logging
import math
import time
from collections.abc import Callable, Coroutine
from typing import NoReturn, TypeVar

from kairos.core.commands.command import Command
from kairos.core.ports.events import (
    ClockJumped,
    Disconnected,
    Event,
    InventoryClosed,
    Subscribed,
    Update,
)
from kairos.core.ports.output import Output
from kairos.core.scheduler import Scheduler
from kairos.core.state.tables import View
from kairos.drivers.base import Driver
from kairos.drivers.giving_way import give_way
from kairos.model.errors import Refused, Unavailable
from kairos.store.base import Deposed, Store

from .clock import Clock
from .vault import Vault

Answer = TypeVar("Answer")
Shown = TypeVar("Shown")
log = logging.getLogger(__name__)

TICK = 1.0  # Seconds. The longest that a clock jump or a stalled store goes unnoticed.
PROBE_AFTER = 15.0  # Without a write, before one is made only to show that it can be.
STALLED_AFTER = 5.0
LEAVE_AFTER = 20.0
BULK = 10  # Changes in a commit that no request asked for.


class Term:
    def __init__(
        self,
        core: Scheduler,
        store: Store,
        driver: Driver,
        vault: Vault,
        publish: Callable[[Output], None],
    ) -> None:
        self.core, self._store, self._driver, self._publish = core, store, driver, publish
        self._vault = vault
        self._loop = asyncio.get_running_loop()
        self._clock = Clock()
        self._failure: asyncio.Future[NoReturn] = self._loop.create_future()
        self._unstored = asyncio.Event()
        self._waiting: list[asyncio.Future[None]] = []  # For the next commit.
        self._storing: list[asyncio.Future[None]] = []  # For the one under way.
        self._commit_began: float | None = None
        self._committed = time.monotonic()
        self._stream = 0  # Calls decided for one stream must not leave on the next.
        self._fenced = 0  # The last stream that a commit has followed.
        self._link: asyncio.Task[NoReturn] | None = None
        self._timer: asyncio.Handle | None = None
        self._wake = math.inf
        self._stepping_soon = False
        self._ahead = False  # The core has stepped since its output was last taken.
        self._held_back = False
        self._resting_until = 0.0

    @property
    def stalled_for(self) -> float:
        waited = time.monotonic() - self._commit_began if self._commit_began else 0
        return waited if waited >= STALLED_AFTER else 0

    @property
    def over(self) -> bool:
        return self._failure.done()

    def view(self) -> View:
        return self.core.view(self._now())

    async def reply(self, command: Command[Answer], show: Callable[[View, Answer], Shown]) -> Shown:
        if self.stalled_for >= LEAVE_AFTER:
            raise Unavailable(f"The store has not answered for {self.stalled_for:.0f} s.")
        try:
            now = self._now()
            answer = self.core.execute(command, now)
            shown = show(self.core.view(now), answer)
        except Refused:
            raise
        except Exception as error:
            self._fail(error)
            raise Unavailable("Kairos hit a bug and stored nothing. See its log.") from error
        stored = self._loop.create_future()
        self._waiting.append(stored)
        self._step_soon()
        await stored
        return shown

    async def run(self, rest: float) -> NoReturn:
        """For the first `rest` seconds it takes only commands, which may cure what went wrong."""
        self._resting_until = time.monotonic() + rest
        tasks = [self._watch(self._write()), self._watch(self._await_deposal())]
        self._step_soon()
        try:
            await self._failure
        except Exception as error:
            self._refuse_all(f"The change may not have been stored: {error}")
            raise
        finally:
            self._failure.cancel()
            self._refuse_all("Kairos is stopping. The change may not have been stored.")
            if self._timer:
                self._timer.cancel()
            tasks += [self._link] if self._link else []
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
        raise AssertionError("a term ends only by an exception")

    def _watch(self, work: Coroutine[None, None, NoReturn]) -> asyncio.Task[NoReturn]:
        def ended(task: asyncio.Task[NoReturn]) -> None:
            if not task.cancelled() and (error := task.exception()):
                self._fail(error)

        task = asyncio.create_task(work)
        task.add_done_callback(ended)
        return task

    def _fail(self, error: BaseException) -> None:
        if not self.over:
            self._failure.set_exception(error)

    def _refuse_all(self, why: str) -> None:
        for stored in self._storing + self._waiting:
            if not stored.done():
                stored.set_exception(Unavailable(why))

    def _now(self) -> int:
        now, jump = self._clock.read()
        if jump:
            log.warning("The system clock jumped by %+.1f s", jump / 1000)
            self.core.handle(ClockJumped(jump), now)
        return now

    def _tell(self, event: Event) -> None:
        if self.over:
            return
        if type(event) is Update:
            if event.message:
                self._vault.mask(self.core.state, event)
        elif isinstance(event, Subscribed | Disconnected):
            self._stream += 1
        elif isinstance(event, InventoryClosed) and not self.core.state.agents.closed:
            log.warning("Agents are known only from offers, and nothing is cancelled for size")
        try:
            self.core.handle(event, self._now())
        except Exception as error:
            self._fail(error)
        self._step_soon()

    def _step_soon(self) -> None:
        if not self._stepping_soon:
            self._stepping_soon = True
            self._loop.call_soon(self._step)

    def _step(self) -> None:
        self._stepping_soon = False
        if self.over:
            return
        wait = min(TICK, self._resting_until - time.monotonic())
        try:
            if wait <= 0:
                self._mind_link()
                wait = self._advance()
        except Exception as error:
            self._fail(error)
        self._unstored.set()
        if wait <= 0:
            self._step_soon()
        elif (wake := time.monotonic() + wait) < self._wake - 0.001:
            # A timer that is set early enough stays. An early step costs less than a new timer.
            if self._timer:
                self._timer.cancel()
            self._timer, self._wake = self._loop.call_later(max(wait, 0.001), self._ring), wake

    def _advance(self) -> float:
        """Stays one step ahead of the store, so that no batch is slow to encode and send."""
        self._held_back = self._ahead
        if self._held_back:
            return TICK
        self._ahead = True
        self.core.step(self._now())
        due = self.core.next_step()
        return TICK if due is None else min(TICK, due / 1000 - time.time())

    def _ring(self) -> None:
        self._wake = math.inf
        self._step_soon()

    def _mind_link(self) -> None:
        """We cannot answer offers while the store is stalled. Leaving hands them back."""
        if self.stalled_for >= LEAVE_AFTER:
            if self._link and not self._link.cancelling():
                log.error("The store is stalled. Leaving Mesos until it answers; tasks go on")
                self._link.cancel()
                self._tell(Disconnected("the store is stalled"))
                self._refuse_all("The store is stalled. The change may yet be stored.")
        elif self._link is None or self._link.cancelled():
            self._link = self._watch(self._driver.run(self.core.state.framework.id, self._tell))

    async def _write(self) -> NoReturn:
        while True:
            await self._unstored.wait()
            self._unstored.clear()
            if self.over:  # A half-made decision must never be stored.
                continue
            output, stream = self.core.take(), self._stream
            self._storing, self._waiting, self._ahead = self._waiting, [], False
            if self._held_back:
                self._step_soon()
            unfenced = output.calls and stream != self._fenced
            if output.changes or unfenced or time.monotonic() - self._committed > PROBE_AFTER:
                self._commit_began = time.monotonic()
                await self._store.commit(output.changes)
                self._commit_began, self._committed = None, time.monotonic()
                self._fenced = stream
            if stream != self._stream:
                output.calls.clear()
            if output.calls:
                self._vault.supply(self.core.state, output.calls)
                self._driver.send(output.calls)
            for stored in self._storing:
                if not stored.done():
                    stored.set_result(None)
            self._publish(output)
            if len(output.changes) >= BULK and not self._storing:
                await give_way()

    async def _await_deposal(self) -> NoReturn:
        await self._store.deposed()
        raise Deposed("another process may lead now")
