"""The system clock is set while the runtime runs."""

import itertools
import time
from types import SimpleNamespace

import pytest

from kairos.model.time.durations import HOUR, MINUTE
from kairos.model.time.times import format_time
from kairos.runtime import clock, term


@pytest.fixture
def wall(monkeypatch):
    """Its `ahead` moves the runtime's wall clock, in milliseconds."""
    wall = SimpleNamespace(ahead=0, monotonic=time.monotonic, monotonic_ns=time.monotonic_ns)
    wall.time_ns = lambda: time.time_ns() + wall.ahead * 1_000_000
    wall.time = lambda: wall.time_ns() / 1e9
    for module in (clock, term):
        monkeypatch.setattr(module, "time", wall)
    return wall


def history(s, name):
    return [(run.outcome, run.slots) for run in s.jobs[name].history]


@pytest.mark.parametrize("by", [HOUR, -HOUR])
def test_a_jump_is_reported_once(wall, by):
    watch = clock.Clock()
    assert watch.read()[1] == 0
    wall.ahead = by
    assert watch.read()[1] == pytest.approx(by, abs=MINUTE)
    assert watch.read()[1] == 0


@pytest.mark.parametrize("reading", range(6))
def test_a_pause_of_the_process_is_no_jump(wall, reading):
    readings = itertools.count()

    def read():
        return HOUR * 1_000_000 * (next(readings) > reading)

    wall.time_ns = wall.monotonic_ns = read
    watch = clock.Clock()
    assert [watch.read()[1] for _ in range(3)] == [0, 0, 0]


async def test_slots_follow_the_calendar_and_a_small_step_back_repeats_none(wall, rig):
    first = clock.now() + HOUR
    await rig.submit("hourly", schedule=f"R/{format_time(first)}/PT1H")
    wall.ahead = 5 * HOUR + 30 * MINUTE
    await rig.until(lambda s: history(s, "hourly") == [("missed", 4), ("succeeded", 1)])

    for ahead in (3 * HOUR, 5 * HOUR + 30 * MINUTE):
        wall.ahead = ahead
        await rig.submit(witness := f"witness-{ahead}")
        await rig.until(lambda s, name=witness: history(s, name) and not s.runs)
    wall.ahead += HOUR
    await rig.until(lambda s: s.jobs["hourly"].status.success_count == 2)
    assert [run.due for run in rig.view().jobs["hourly"].history] == [
        first,
        first + 4 * HOUR,
        first + 5 * HOUR,
    ]


@pytest.mark.parametrize("by", [24 * HOUR, -24 * HOUR])
async def test_a_retry_keeps_the_wait_that_it_had_left(wall, rig, by):
    await rig.submit("failing", "false", backoff={"initial": "1h", "max": "1h"})
    await rig.until(lambda s: history(s, "failing"))
    (retry,) = rig.view().runs.values()
    left = retry.timer_at - clock.now()
    wall.ahead = by
    await rig.submit("witness")
    await rig.until(lambda s: history(s, "witness"))
    stored = rig.store.stored[f"run/{retry.serial:012}"]
    assert stored.phase == "delayed"
    assert stored.timer_at - clock.now() == pytest.approx(left, abs=3 * MINUTE)
