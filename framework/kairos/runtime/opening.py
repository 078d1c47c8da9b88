"""Builds the core from the store, or from what Chronos left where ours is empty."""

import asyncio
import logging

import msgspec

from kairos.core.jobs import takeover
from kairos.core.scheduler import Scheduler
from kairos.core.settings import Settings
from kairos.core.state import migrations
from kairos.model.errors import Invalid
from kairos.model.jobs.intake import JobDefaults, read_job
from kairos.model.text.decoding import decode_json
from kairos.store.base import FORMAT, Store, not_understood

from . import clock

log = logging.getLogger(__name__)


async def open_core(policy: Settings, defaults: JobDefaults, store: Store) -> Scheduler:
    stored = await store.load()
    chronos = None if stored else await store.read_chronos()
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
        jobs, unread = [], dict(chronos.unreadable)
        for name, text in chronos.jobs.items():
            try:
                jobs.append(read_job(decode_json(text), defaults))
            except Invalid as error:
                unread[name] = str(error)
        core.command(lambda s: takeover.begin(s, chronos.framework_id, jobs, unread), clock.now())
        await store.commit(core.take().changes)
        log.info("Took over %d jobs from Chronos", len(jobs))
        for name, why in unread.items():
            log.error("Chronos's job %r was not imported: %s", name, why)
    return core
