"""Tells owners what happened to their jobs. Each channel has its own outbox, and waits alone."""

import asyncio
import logging
from contextlib import suppress
from functools import partial
from typing import NoReturn

from kairos.core.ports.notices import Notice
from kairos.core.ports.output import Output
from kairos.runtime.runtime import Runtime

from . import webhooks
from .channel import Channel
from .destinations import NotifySettings
from .letters import compose
from .outbox import Outbox

log = logging.getLogger(__name__)

FLUSH = 0.5  # Seconds.
MAX_LOGGED = 50  # At once.


class Notifier:
    def __init__(self, runtime: Runtime, settings: NotifySettings, ui_url: str = "") -> None:
        """Raises `Invalid`, naming the flag, if a setting cannot be used."""
        channels: list[Channel] = list(webhooks.configured(settings))
        if settings.mail_server and settings.mail_from:
            from .mail import Mail  # Its libraries are slow to load.

            channels.append(Mail(settings))
        write = partial(compose, cluster_name=settings.cluster_name, ui_url=ui_url)
        self._outboxes = [Outbox(channel, write, lambda *_: None) for channel in channels]
        self._workers: list[asyncio.Task[NoReturn]] = []
        self._closed = asyncio.Event()
        runtime.listeners.append(self._listen)

    async def run(self) -> None:
        """Delivery goes on until `close`, even if this is cancelled first."""
        self._workers = [asyncio.create_task(outbox.work()) for outbox in self._outboxes]
        await self._closed.wait()

    async def close(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(FLUSH):
                for outbox in self._outboxes:
                    await outbox.empty.wait()
        for outbox in self._outboxes:
            if unsent := len(outbox):
                log.warning("%s: %d notifications were not sent", outbox.channel.name, unsent)
        for worker in self._workers:
            worker.cancel()
        await asyncio.gather(*self._workers, return_exceptions=True)
        self._closed.set()

    def _listen(self, output: Output) -> None:
        if output.notices:
            _record(output.notices)
            for outbox in self._outboxes:
                outbox.post(output.notices)


def _record(notices: list[Notice]) -> None:
    """Without the reason, which may quote a URL that has a password."""
    for notice in notices[:MAX_LOGGED]:
        task = f", task {notice.task_id}" if notice.task_id else ""
        log.info("Job %r: %s%s", notice.spec.name, notice.kind, task)
    if len(notices) > MAX_LOGGED:
        log.info("And %d more events of jobs", len(notices) - MAX_LOGGED)
