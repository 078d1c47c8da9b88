"""Sends the registry to Graphite, in its plaintext protocol."""

import asyncio
import logging
import re
import time
from itertools import chain
from typing import NoReturn

from .destinations import split_address
from .dropwizard import Entry, sections
from .metrics import Metrics
from .turns import in_turns

log = logging.getLogger(__name__)

_TIMEOUT = 10.0  # Seconds, to connect and for each write.
# A dot between two words stays, as dashboards made for Chronos expect.
_UNSAFE = re.compile(r"[^\w#.-]|^\.|\.(?=\.|$)", re.ASCII)


async def report_forever(
    metrics: Metrics, host_port: str, prefix: str, interval_ms: int
) -> NoReturn:
    """A report that fails is not repeated: counters are cumulative, so the next one covers it."""
    host, port = split_address(host_port, "--graphite_host_port")
    prefix = re.sub(r"\s+", "-", prefix.strip()).strip(".")
    interval, failing = interval_ms / 1000, False
    due = time.monotonic()
    while True:
        due = max(due + interval, time.monotonic())
        await asyncio.sleep(due - time.monotonic())
        try:
            await _report(metrics, host, port, f"{prefix}." if prefix else "")
        except Exception as error:  # No fault in reporting is worth stopping the scheduler.
            if not failing:
                log.warning("Graphite at %s took no metrics: %r", host_port, error)
            failing = True
        else:
            if failing:
                log.info("Graphite at %s takes metrics again", host_port)
            failing = False


def spell(name: str) -> str:
    """Escapes as a URL does, so that two jobs never share a path."""
    return _UNSAFE.sub(lambda found: "".join(f"%{b:02X}" for b in found[0].encode()), name)


async def _report(metrics: Metrics, host: str, port: int, prefix: str) -> None:
    async with asyncio.timeout(_TIMEOUT):
        _, writer = await asyncio.open_connection(host, port)
    try:
        now = int(time.time())
        entries = chain(*(await sections(metrics, "milliseconds", spell)).values())
        async for lines in in_turns(entry and _lines(prefix, entry, now) for entry in entries):
            if writer.is_closing():
                raise ConnectionResetError("it closed the connection")
            writer.write("".join(lines).encode())
            async with asyncio.timeout(_TIMEOUT):
                await writer.drain()
        writer.close()
        async with asyncio.timeout(_TIMEOUT):
            await writer.wait_closed()
    finally:
        writer.transport.abort()


def _lines(prefix: str, entry: Entry, now: int) -> str:
    name, values = entry
    return "".join(
        f"{prefix}{name}{'' if key == 'value' else '.' + key} {round(value, 3)} {now}\n"
        for key, value in values.items()
        if not isinstance(value, str)
    )
