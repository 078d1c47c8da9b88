"""What one channel has yet to send. Each recipient has a queue, and waits alone."""

import asyncio
import logging
import time
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NoReturn

from kairos.core.ports.notices import Notice, NoticeKind

from .channel import Channel, Undelivered
from .letters import Letter
from .turns import in_slices

log = logging.getLogger(__name__)

# Times are in seconds.
TIMEOUT = 10.0  # For one attempt.
FIRST_WAIT = 1.0  # It doubles with each attempt.
LONGEST_WAIT = 60.0
LONGEST_RETRY_AFTER = 3600.0
GIVE_UP_AFTER = 24 * 3600.0
SUSPECT_AFTER = 6  # Attempts in a row, after which the fault may be in the letter itself.
FLOOD = 20  # With more notices than this for one recipient...
FEW = 3  # ...each kind that has more than this becomes one letter.
MAX_WAITING = 100_000  # For each recipient.


@dataclass(slots=True)
class _Queue:
    notices: list[Notice] = field(default_factory=list)
    failures: int = 0  # In a row.


class Outbox:
    def __init__(
        self,
        channel: Channel,
        compose: Callable[[Sequence[Notice]], Letter],
        settle: Callable[[str, list[Notice]], None],
    ) -> None:
        """`settle` is told the notices that this channel has sent, or has given up on."""
        self.channel, self._compose, self._settle = channel, compose, settle
        self._posted: list[Notice] = []  # Not yet sorted by recipient.
        self._queues: dict[str, _Queue] = {}
        self._ready: OrderedDict[str, None] = OrderedDict()  # Recipients that wait out no failure.
        self._owed: Counter[int] = Counter()  # How many recipients each notice has left, by `id`.
        self._news = asyncio.Event()
        self.empty = asyncio.Event()
        self.empty.set()

    def __len__(self) -> int:
        return len(self._posted) + len(self._owed)

    def post(self, notices: Iterable[Notice]) -> None:
        self._posted += notices
        if self._posted:
            self.empty.clear()
            self._news.set()

    async def work(self) -> NoReturn:
        while True:
            self._news.clear()
            await self._sort()
            if self._ready:
                await self._serve(self._ready.popitem(last=False)[0])
            else:
                if not len(self):
                    self.empty.set()
                await self._news.wait()

    async def _sort(self) -> None:
        posted, self._posted = self._posted, []
        async for some in in_slices(posted):
            unwanted = []
            for notice in some:
                recipients = self.channel.recipients(notice)
                for recipient in recipients:
                    if recipient not in self._queues:
                        self._queues[recipient], self._ready[recipient] = _Queue(), None
                    self._queues[recipient].notices.append(notice)
                    self._owed[id(notice)] += 1
                if not recipients:
                    unwanted.append(notice)
            self._settle(self.channel.name, unwanted)

    async def _serve(self, recipient: str) -> None:
        """Tries one letter."""
        queue = self._queues[recipient]
        letters = _letters(queue.notices)
        # A letter that the server always chokes on must not keep back those behind it.
        suspect = queue.failures >= SUSPECT_AFTER and queue.failures % 2
        batch = letters[min(1, len(letters) - 1) if suspect else 0]
        error = await self._attempt(batch, recipient)
        if error is None or error.final:
            queue.failures = 0
            self._finish(queue, batch, error)
        else:
            queue.failures += 1
            if queue.failures == SUSPECT_AFTER:
                log.warning("%s: notifications wait: %s", self.channel.name, error)
            oldest, spare = (time.time() - GIVE_UP_AFTER) * 1000, len(queue.notices) - MAX_WAITING
            stale = [n for at, n in enumerate(queue.notices) if at < spare or n.time < oldest]
            self._finish(queue, stale, error)
        if not queue.notices:
            del self._queues[recipient]
        elif error is None or error.final:
            self._ready[recipient] = None
        else:
            wait = min(FIRST_WAIT * 2 ** min(queue.failures - 1, 30), LONGEST_WAIT)
            wait = max(wait, min(error.retry_after, LONGEST_RETRY_AFTER))
            asyncio.get_running_loop().call_later(wait, self._resume, recipient)

    def _resume(self, recipient: str) -> None:
        self._ready[recipient] = None
        self._news.set()

    async def _attempt(self, batch: Sequence[Notice], recipient: str) -> Undelivered | None:
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(TIMEOUT):
                    await self.channel.send(self._compose(batch), recipient)
                    return None
            return Undelivered(f"no answer in {TIMEOUT:g} s", final=False)
        except Undelivered as error:
            return error
        except Exception as error:  # Its text might quote a secret.
            return Undelivered(f"a bug ({type(error).__name__})", final=True)

    def _finish(self, queue: _Queue, batch: Sequence[Notice], error: Undelivered | None) -> None:
        if error and batch:
            first, more = batch[0], f" and {len(batch) - 1} more" if len(batch) > 1 else ""
            log.warning(
                "%s: gave up on the notification '%s' for job %r%s: %s",
                *(self.channel.name, first.kind, first.spec.name, more, error),
            )
        done = set(map(id, batch))
        queue.notices = [notice for notice in queue.notices if id(notice) not in done]
        self._owed.subtract(done)
        settled = [notice for notice in batch if not self._owed[id(notice)]]
        for notice in settled:
            del self._owed[id(notice)]
        self._settle(self.channel.name, settled)


def _letters(notices: list[Notice]) -> list[list[Notice]]:
    """What each letter would be about, in the order of sending."""
    if len(notices) <= FLOOD:
        return [[notice] for notice in notices]
    by_kind: dict[NoticeKind, list[Notice]] = defaultdict(list)
    for notice in notices:
        by_kind[notice.kind].append(notice)
    letters: list[list[Notice]] = []
    for same in by_kind.values():
        letters += [same] if len(same) > FEW else ([notice] for notice in same)
    return letters
