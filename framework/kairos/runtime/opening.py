"""Builds the core from the store, or from what Chronos left where ours is empty."""

import asyncio
import logging
from collections.abc import Awaitable, Callable

import msgspec

from kairos.core.jobs import takeover
from kairos.core.scheduler import Scheduler
from kairos.core.settings import Settings
from kairos.core.state import migrations
from kairos.store.base import FORMAT, Store, not_understood

from . import clock
from .chronos import Takeover

log = logging.getLogger(__name__)


async def open_core(
    policy: Settings, store: Store, read_takeover: Callable[[], Awaitable[Takeover | None]]
) -> Scheduler:
    stored = await store.load()
    chronos = None if stored else await read_takeover()
    found = store.format
    try:
        migrated = await asyncio.to_thread(migrations.migrate, stored, found)
        core = await asyncio.to_thread(Scheduler, policy, stored, clock.now())
    except (msgspec.DecodeError, KeyError, IndexError) as error:
        raise not_understood(error) from error
    if (
        found < FORMAT
    ):  # Only now that it has loaded, so a failure leaves it fit for the old Kairos.
        await store.commit(migrated, format=FORMAT)
        log.info("Migrated the state from format %d to format %d", found, FORMAT)
    if chronos:
        taken = chronos.framework_id, chronos.jobs, chronos.unread
        core.command(lambda s: takeover.begin(s, *taken), clock.now())
        await store.commit(core.take().changes)
        chronos.log_done()
    return core
