"""Nothing leaves the process before its commit, whether the store is slow, stalled or failing."""

import asyncio
import weakref
from contextlib import suppress

import pytest

from kairos.core.ports.calls import Accept, Acknowledge
from kairos.core.ports.events import TaskState, Update
from kairos.model.errors import Unavailable
from kairos.model.job_status import JobStatus
from kairos.model.run import Phase, Run
from kairos.runtime import term
from kairos.store.base import StoreError, StoreUnusable
from kairos.store.sqlite import SqliteStore
from tests.support.drivers import eventually
from tests.support.faulty import Rig


async def settled():
    """The runtime shares our event loop, so what it would do without its store, it has done."""
    for _ in range(20):
        await asyncio.sleep(0)


def in_phase(phase):
    return lambda record: isinstance(record, Run) and record.phase is phase


def launches(rig):
    return [launch for accept in rig.driver.sent(Accept) for launch in accept.launches]


def ends(rig):
    updates = [event for event in rig.driver.events if isinstance(event, Update)]
    return [each for each in updates if each.state is TaskState.FINISHED and each.uuid]


def acknowledged(rig, update):
    return update.uuid in {call.uuid for call in rig.driver.sent(Acknowledge)}


async def test_a_request_is_answered_only_after_its_commit(rig):
    rig.store.stall_on = lambda record: isinstance(record, JobStatus)
    first = asyncio.create_task(rig.submit("job"))
    await eventually(lambda: rig.store.stalled)
    repeat = asyncio.create_task(rig.submit("job"))  # It changes nothing, but promises as much.
    await settled()
    assert not first.done() and not repeat.done()
    rig.store.resume()
    await asyncio.gather(first, repeat)
    assert "standing/job" in rig.store.stored


async def test_a_task_is_launched_only_after_its_commit(rig, tmp_path):
    rig.store.stall_on = in_phase(Phase.LAUNCHING)
    submitting = asyncio.create_task(rig.submit("job", f"touch {tmp_path}/ran"))
    await eventually(lambda: rig.store.stalled)
    await settled()
    assert not launches(rig)
    rig.store.resume()
    await submitting
    await eventually((tmp_path / "ran").exists)
    assert len(launches(rig)) == 1


async def test_a_stall_as_a_task_ends_shows_and_the_redelivered_end_counts_once(rig, monkeypatch):
    rig.store.stall_on = in_phase(Phase.ENDED)
    await rig.submit("job")
    await eventually(lambda: rig.store.stalled)
    monkeypatch.setattr(term, "STALLED_AFTER", 0.05)
    await eventually(lambda: "stalled" in rig.health().reason)
    assert not rig.health().ready

    waiting = asyncio.create_task(rig.submit("caught"))
    await asyncio.sleep(0)
    monkeypatch.setattr(term, "LEAVE_AFTER", 0.05)
    with pytest.raises(Unavailable, match="may yet be stored"):
        await waiting
    with pytest.raises(Unavailable, match="has not answered"):
        await rig.submit("refused")
    assert not rig.view().link.subscribed
    (end,) = ends(rig)
    assert not acknowledged(rig, end)

    monkeypatch.undo()
    rig.store.resume()
    await eventually(lambda: acknowledged(rig, end))
    assert ends(rig).count(end) == 2
    assert rig.store.stored["standing/job"].success_count == 1
    await rig.until(lambda s: not s.runs)
    assert rig.view().jobs["job"].status.success_count == 1
    assert "refused" not in rig.view().jobs


async def test_a_failed_commit_leaves_no_trace_in_memory_and_a_later_one_works(rig, tmp_path):
    await rig.submit("kept")
    await rig.until(lambda s: s.jobs["kept"].status.success_count)
    rig.store.write_error = StoreError("The disk is full.")
    with pytest.raises(Unavailable, match="disk is full"):
        await rig.submit("job", f"echo first >>{tmp_path}/ran")
    await eventually(lambda: "disk is full" in rig.health().reason)

    rig.store.write_error = None
    await rig.ready()
    assert list(rig.view().jobs) == ["kept"]
    await rig.submit("job", f"echo second >>{tmp_path}/ran")
    await rig.until(lambda s: s.jobs["job"].status.success_count)
    assert (tmp_path / "ran").read_text() == "second\n"


async def test_an_end_that_could_not_be_stored_is_heard_again(rig):
    rig.store.stall_on = in_phase(Phase.ENDED)
    await rig.submit("job")
    await eventually(lambda: rig.store.stalled)
    rig.store.write_error = StoreError("The disk is full.")
    rig.store.resume()
    await eventually(lambda: rig.store.failures)
    assert not acknowledged(rig, ends(rig)[0])
    rig.store.write_error = None
    await eventually(lambda: acknowledged(rig, ends(rig)[0]))
    assert rig.store.stored["standing/job"].success_count == 1
    assert len(launches(rig)) == 1


async def test_an_idle_scheduler_finds_out_that_it_cannot_write(rig, monkeypatch):
    rig.store.write_error = StoreError("The disk is full.")
    monkeypatch.setattr(term, "PROBE_AFTER", 0)
    await eventually(lambda: "disk is full" in rig.health().reason)


async def test_a_failed_read_never_leads_to_a_new_framework_id(rig):
    framework_id = (await eventually(lambda: rig.store.stored.get("framework/"))).id
    rig.store.read_error = rig.store.write_error = StoreError("Input/output error.")
    with pytest.raises(Unavailable):
        await rig.submit("job")
    await eventually(lambda: rig.store.failures >= 3)
    assert not rig.health().ready
    assert rig.driver.ids == [""]
    rig.store.read_error = rig.store.write_error = None
    await rig.ready()
    assert framework_id and rig.driver.ids == ["", framework_id]


async def test_a_record_that_cannot_be_read_ends_it_before_it_subscribes(tmp_path, agent):
    rig = Rig(tmp_path / "state", agent)
    await rig.store.open()
    await SqliteStore.commit(rig.store, {"framework/": b"\xc1"})
    async with rig.running():
        with pytest.raises(StoreUnusable, match="Keep the state"):
            await rig.task
    assert not rig.driver.ids


async def test_starting_again_frees_the_memory_of_the_term_before(rig, caplog):
    caplog.set_level("CRITICAL", "kairos")  # Captured records would hold on to it.
    first = weakref.ref(rig.view())
    rig.store.write_error = StoreError("The disk is full.")
    with suppress(Unavailable):
        await rig.submit("job")
    await eventually(lambda: rig.terms >= 3)
    assert first() is None
