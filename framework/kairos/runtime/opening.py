"""Loads the core from the store, or from what Chronos left where ours is empty."""

import asyncio
import logging
from collections.abc import Awaitable, Callable

import msgspec

from kairos.core.commands.job_commands import TakeOver
from kairos.core.scheduler import Scheduler
from kairos.core.state import migrations
from kairos.core.teams.callers import KAIROS
from kairos.store.base import FORMAT, Store, not_understood

from . import clock
from .chronos import Takeover

log = logging.getLogger(__name__)


async def load_core(
    core: Scheduler,
    store: Store,
    read_takeover: Callable[[], Awaitable[Takeover | None]],
    newly_aside: str,
) -> None:
    stored = await store.load()
    chronos = None if stored else await read_takeover()
    found = store.format
    try:
        migrated = await asyncio.to_thread(migrations.migrate, stored, found)
        await asyncio.to_thread(core.load, stored, clock.now(), newly_aside)
    except (msgspec.DecodeError, KeyError, IndexError) as error:
        if core.suspect:  # That one job can be set aside.
            raise
        raise not_understood(error) from error
    # Only now that it has loaded, so that a failure leaves it fit for the old Kairos.
    if found < FORMAT:
        await store.commit(migrated, format=FORMAT)
        log.info("Migrated the state from format %d to format %d", found, FORMAT)
    if chronos:
        taken = chronos.framework_id, chronos.jobs, chronos.unread
        core.execute(TakeOver(KAIROS, *taken), clock.now())
        await store.commit(core.take().changes)
        chronos.log_done()
