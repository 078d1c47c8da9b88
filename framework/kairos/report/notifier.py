"""Tells owners what happened to their jobs. Each channel has its own outbox, and waits alone.

The core stores each notice in the commit that gives rise to it. It stays there until every channel
has settled it, so whoever leads next sends what is left.
"""

import asyncio
import logging
from collections.abc import Coroutine
from contextlib import suppress
from functools import partial

from kairos.core.commands.report_commands import SettleNotices
from kairos.core.ports.notices import Notice
from kairos.core.ports.output import Output
from kairos.core.state.notice_table import NoticeTable
from kairos.core.teams.callers import KAIROS
from kairos.model.errors import Unavailable
from kairos.runtime.runtime import Runtime

from . import webhooks
from .channel import Channel
from .destinations import NotifySettings
from .letters import compose, owners
from .outbox import Outbox

log = logging.getLogger(__name__)

FLUSH = 0.5  # Seconds.
WATCH_EVERY = 0.5  # For a change of leader, of which no listener is told.
MAX_LOGGED = 50  # At once.


class Notifier:
    def __init__(self, runtime: Runtime, settings: NotifySettings, ui_url: str = "") -> None:
        """Raises `Invalid`, naming the flag, if a setting cannot be used."""
        channels: list[Channel] = list(webhooks.configured(settings))
        if settings.mail_server and settings.mail_from:
            from .mail import Mail  # Its libraries are slow to load.

            channels.append(Mail(settings))
        write = partial(compose, cluster_name=settings.cluster_name, ui_url=ui_url)
        self._runtime, self._channels, self._write = runtime, channels, write
        self._term = 0  # The one whose notices the outboxes hold. 0 is none.
        self._outboxes: list[Outbox] = []
        self._tasks: set[asyncio.Task[object]] = set()
        self._closed = asyncio.Event()
        self._unreached: set[str] = set()  # The owners that the log has warned of.
        runtime.listeners.append(self._listen)

    async def run(self) -> None:
        """Delivery goes on until `close`, even if this is cancelled first."""
        while self._channels and not self._closed.is_set():
            self._follow_term()
            await asyncio.sleep(WATCH_EVERY)
        await self._closed.wait()

    async def close(self) -> None:
        self._closed.set()
        with suppress(TimeoutError):
            async with asyncio.timeout(FLUSH):
                for outbox in self._outboxes:
                    await outbox.empty.wait()
        for outbox in self._outboxes:
            if unsent := len(outbox):
                name = outbox.channel.name
                log.warning("%s: %d notifications are left for the next start", name, unsent)
        await asyncio.gather(*self._cancel(), return_exceptions=True)

    def _follow_term(self) -> None:
        """A process that has stopped leading stops sending, or two would send the same."""
        runtime = self._runtime
        term = runtime.terms if runtime.loaded.is_set() else 0
        if term == self._term or self._closed.is_set():
            return
        self._cancel()
        self._term, self._outboxes = 0, []
        with suppress(Unavailable):
            stored = runtime.view().of(NoticeTable)
            self._term = term
            for channel in self._channels:
                self._outboxes.append(outbox := Outbox(channel, self._write, self._settle))
                outbox.post(stored.left_over(channel.name))
                self._spawn(outbox.work())

    def _listen(self, output: Output) -> None:
        if output.notices:
            _record(output.notices)
            self._warn_of_unreached(output.notices)
            self._follow_term()
            for outbox in self._outboxes:
                outbox.post(output.notices)

    def _warn_of_unreached(self, notices: list[Notice]) -> None:
        """With no channel, one warning says it all. With only mail, each owner is a mistake."""
        if self._channels:
            most, why = MAX_LOGGED, "it has no mail address, and mail is the only channel"
        else:
            most, why = 1, "no notification channel is set, such as --mail_server or --slack_url"
        for notice in notices:
            if len(self._unreached) >= most:
                return
            owner = ",".join(owners(notice))
            if not owner or owner in self._unreached:
                continue
            if not any(channel.recipients(notice) for channel in self._channels):
                self._unreached.add(owner)
                log.warning("The owner of job %r was not told: %s", notice.spec.name, why)

    def _settle(self, channel: str, notices: list[Notice]) -> None:
        if serials := [notice.serial for notice in notices if notice.serial]:
            channels = frozenset(each.name for each in self._channels)
            self._spawn(self._store(SettleNotices(KAIROS, channel, serials, channels)))

    async def _store(self, command: SettleNotices) -> None:
        with suppress(Unavailable):  # Then the next leader sends them again.
            await self._runtime.execute(command)

    def _spawn(self, work: Coroutine[None, None, object]) -> None:
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._tasks.discard)

    def _cancel(self) -> list[asyncio.Task[object]]:
        return [task for task in self._tasks if task.cancel()]


def _record(notices: list[Notice]) -> None:
    """Without the reason, which may quote a URL that has a password."""
    for notice in notices[:MAX_LOGGED]:
        task = f", task {notice.task_id}" if notice.task_id else ""
        log.info("Job %r: %s%s", notice.spec.name, notice.kind, task)
    if len(notices) > MAX_LOGGED:
        log.info("And %d more events of jobs", len(notices) - MAX_LOGGED)
