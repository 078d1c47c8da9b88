"""Reads Chronos's state as jobs and, while Chronos still runs, says what a takeover would do."""

import asyncio
import logging
import re
from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import NoReturn

from msgspec.structs import replace

from kairos.drivers.base import Driver
from kairos.model.errors import Invalid, Unavailable
from kairos.model.jobs.intake import JobDefaults, read_stored_job
from kairos.model.jobs.spec import Spec, Submission
from kairos.model.text.decoding import decode_json
from kairos.model.text.wording import quoted
from kairos.model.time.schedule import parse_schedule
from kairos.store.base import ChronosState, Store

log = logging.getLogger(__name__)

REFRESH = 30.0  # Seconds between reports, so that a job mended in Chronos drops out of them.
_NAMED = 5  # Jobs of each kind in the one-line report.
_TASK_ID = re.compile(r"ct:(\d{1,14}):(\d{1,9}):([^:]+)")


@dataclass(slots=True)
class Takeover:
    framework_id: str
    jobs: list[Submission] = field(default_factory=list)  # Their warnings say what changes.
    unread: dict[str, str] = field(default_factory=dict)  # Those left out, with the reason.

    @property
    def changed(self) -> dict[str, str]:
        return {job.spec.name: "; ".join(job.warnings) for job in self.jobs if job.warnings}

    def log_done(self) -> None:
        log.info("Took over %d jobs from Chronos", len(self.jobs))
        for name, how in self.changed.items():
            log.warning("Chronos's job %r was imported with a warning: %s", name, how)
        for name, why in self.unread.items():
            log.error("Chronos's job %r was not imported: %s", name, why)


async def read_takeover(
    store: Store, defaults: JobDefaults, driver: Driver, tell: Callable[[str], None]
) -> Takeover | None:
    """Returns once no Chronos is alive. Until then, `tell` is given the report as one line."""
    state = await store.read_chronos(wait=False)
    if state and state.running:
        tell("Chronos is running. Kairos takes over once all of it stops.")
        stopped = asyncio.create_task(store.read_chronos())
        reporting = asyncio.create_task(_report(store, defaults, driver, tell, state))
        try:
            done, _ = await asyncio.wait([stopped, reporting], return_when=asyncio.FIRST_COMPLETED)
            state = done.pop().result()
        finally:
            stopped.cancel()
            reporting.cancel()
            await asyncio.gather(stopped, reporting, return_exceptions=True)
            tell("")
    return await asyncio.to_thread(interpret, state, defaults, driver) if state else None


def interpret(state: ChronosState, defaults: JobDefaults, driver: Driver) -> Takeover:
    planned: dict[str, set[int]] = defaultdict(set)
    for parts in filter(None, map(_TASK_ID.match, state.planned)):
        if not int(parts[2]):  # A retry is no slot.
            planned[parts[3]].add(int(parts[1]))
    takeover = Takeover(state.framework_id, unread=dict(state.unreadable))
    for name, text in state.jobs.items():
        try:
            job = read_stored_job(decode_json(text), defaults)
        except Invalid as error:
            takeover.unread[name] = str(error)
            continue
        takeover.jobs.append(_with_planned_slots(job, planned[name]) if name in planned else job)
    names = {job.spec.name for job in takeover.jobs}
    for job in takeover.jobs:
        if missing := [parent for parent in job.spec.parents if parent not in names]:
            job.warnings.append(f"it waits until its parent {quoted(missing[0])} is submitted")
        try:
            driver.check(job.spec)
        except Invalid as error:
            job.warnings.append(f"its runs will fail: {error}")
    return takeover


def _with_planned_slots(job: Submission, slots: Collection[int]) -> Submission:
    """Chronos 2.x moves a schedule past each slot as it plans it, up to a minute ahead.

    This moves the schedule back over the planned slots that lead up to it without a gap. Any
    other is left over from an earlier schedule, or has been overtaken by a later run.
    """
    spec = job.spec
    schedule = spec.schedule
    if schedule is None or schedule.start is None:
        return job
    text, following, count = "", schedule.start, schedule.repeats
    for slot in sorted((each for each in slots if each <= following), reverse=True):
        more = None if count is None else count + 1
        try:
            earlier = parse_schedule(cursor := schedule.cursor(slot, more, 0), spec.zone)
        except Invalid:
            break
        # A schedule with no period stays on its one slot.
        if (earlier.after(slot, 0) or slot) == following:
            text, following, count = cursor, slot, more
    if not text:
        return job
    message = spec.message
    message.schedule = text
    return replace(job, spec=Spec.of(message))


async def _report(
    store: Store,
    defaults: JobDefaults,
    driver: Driver,
    tell: Callable[[str], None],
    state: ChronosState,
) -> NoReturn:
    logged: set[str] = set()
    while True:
        takeover = await asyncio.to_thread(interpret, state, defaults, driver)
        changed, unread = takeover.changed, takeover.unread
        try:
            await driver.reach()
            master = "The master can be reached."
        except Unavailable as error:
            master = f"The master cannot be reached: {error}."
        summary = (
            "Chronos is running. Kairos takes over once all of it stops. "
            f"Jobs that it would import: {len(takeover.jobs):,}. "
            f"Of those, with a warning: {_some(changed)}. Left out: {_some(unread)}. {master}"
        )
        lines = [
            f"Chronos's job {n!r} would be imported with a warning: {w}" for n, w in changed.items()
        ]
        lines += [f"Chronos's job {n!r} would be left out: {why}" for n, why in unread.items()]
        for line in (*lines, summary):
            if line not in logged:
                log.warning("%s", line)
        logged = {*lines, summary}
        tell(f"{summary} The log gives the reasons." if lines else summary)
        await asyncio.sleep(REFRESH)
        state = await store.read_chronos(wait=False) or state


def _some(names: Collection[str]) -> str:
    shown = ", ".join(map(quoted, sorted(names)[:_NAMED]))
    return f"{shown} and {len(names) - _NAMED:,} more" if len(names) > _NAMED else shown or "none"
