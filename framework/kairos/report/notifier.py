"""Tells owners what happened to their jobs. Each channel has its own queue, and waits alone."""

import asyncio
import logging
from contextlib import suppress
from typing import NoReturn

import tenacity

from kairos.core.ports.calls import Notice
from kairos.core.ports.output import Output
from kairos.runtime.runtime import Runtime

from . import webhooks
from .channel import TIMEOUT, Channel, Delivery, Undelivered
from .destinations import NotifySettings
from .letters import compose

log = logging.getLogger(__name__)

MAX_WAITING = 10_000  # For each channel.
ATTEMPTS = 6
FIRST_WAIT = 1.0  # Seconds. It doubles with each attempt.
FLUSH = 0.5
MAX_LOGGED = 50  # At once.


class Notifier:
    def __init__(self, runtime: Runtime, settings: NotifySettings) -> None:
        """Raises `Invalid`, naming the flag, if a setting cannot be used."""
        channels: list[Channel] = list(webhooks.configured(settings))
        if settings.mail_server and settings.mail_from:
            from .mail import Mail  # Its libraries are slow to load.

            channels.append(Mail(settings))
        self._outboxes = [_Outbox(channel, settings.cluster_name) for channel in channels]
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
                    await outbox.waiting.join()
        for outbox in self._outboxes:
            if unsent := outbox.waiting.qsize() + outbox.busy + outbox.dropped:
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


class _Outbox:
    def __init__(self, channel: Channel, cluster_name: str) -> None:
        self.channel, self._cluster_name = channel, cluster_name
        self.waiting: asyncio.Queue[Notice] = asyncio.Queue()
        self.busy = False
        self.dropped = 0  # Since the log last said so.

    def post(self, notices: list[Notice]) -> None:
        room = MAX_WAITING - self.waiting.qsize()
        self.dropped += max(0, len(notices) - room)
        for notice in notices[:room]:
            self.waiting.put_nowait(notice)

    async def work(self) -> NoReturn:
        name = self.channel.name
        while True:
            notice = await self.waiting.get()
            if self.dropped:
                log.warning("%s: the queue was full; %d notifications dropped", name, self.dropped)
            self.busy, self.dropped = True, 0
            try:
                await self._deliver(notice)
            except Exception as error:  # Its text might quote a secret.
                log.error("%s: a bug lost a notification (%s)", name, type(error).__name__)
            self.busy = False
            self.waiting.task_done()
            await asyncio.sleep(0)  # A job with no address to mail has awaited nothing.

    async def _deliver(self, notice: Notice) -> None:
        retrying = tenacity.AsyncRetrying(
            retry=tenacity.retry_if_exception(lambda e: isinstance(e, Undelivered) and not e.final),
            wait=tenacity.wait_exponential(multiplier=FIRST_WAIT),
            stop=tenacity.stop_after_attempt(ATTEMPTS),
            reraise=True,
        )
        for delivery in self.channel.deliveries(compose(notice, self._cluster_name)):
            try:
                await retrying(_attempt, delivery)
            except Undelivered as error:
                log.warning(
                    "%s: the notification '%s' for job %r was not sent: %s",
                    *(self.channel.name, notice.kind, notice.spec.name, error),
                )


async def _attempt(delivery: Delivery) -> None:
    try:
        async with asyncio.timeout(TIMEOUT):
            await delivery()
    except TimeoutError:
        raise Undelivered(f"no answer in {TIMEOUT:g} s", final=False) from None
