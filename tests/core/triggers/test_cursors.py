"""Chronos's clients post a job back with its schedule as they read it: what is left of it."""

import pytest

from kairos.core.triggers import schedules
from kairos.model.time.times import parse_time
from tests.support.bench import Bench

HOUR = 3_600_000


def at(hour, minute=0):
    return f"2026-06-01T{hour:02}:{minute:02}:00.000Z"


def after_three_runs(count):
    bench = Bench()
    bench.submit({"name": "j", "schedule": f"R{count}/{at(1)}/PT1H", "overlap": "allow"})
    assert schedules.cursor(bench.s.jobs["j"]) == f"R{count}/{at(1)}/PT1H"
    bench.wait(3 * HOUR)
    return bench


@pytest.mark.parametrize(("count", "left"), [(9, 6), ("", "")])
def test_the_cursor_is_the_next_slot_and_the_runs_left(count, left):
    assert schedules.cursor(after_three_runs(count).s.jobs["j"]) == f"R{left}/{at(4)}/PT1H"


@pytest.mark.parametrize(
    ("count", "posted", "echo"),
    [
        (9, f"R6/{at(4)}/PT1H", True),
        (9, "R6/2026-06-01T04:00:00Z/PT1H", True),
        (9, f"R8/{at(2)}/PT1H", True),  # It was read two runs ago.
        (9, f"R7/{at(2)}/PT1H", False),
        (9, f"R9/{at(2)}/PT1H", False),
        (9, f"R5/{at(5)}/PT1H", False),  # It leaves a slot out.
        (9, f"R7/{at(2, 30)}/PT1H", False),
        (9, f"R6/{at(4)}/PT2H", False),
        (9, f"R/{at(4)}/PT1H", False),
        (9, "R6//PT1H", False),
        ("", f"R/{at(2)}/PT1H", True),
        ("", f"R/{at(2, 30)}/PT1H", False),
        ("", f"R/{at(5)}/PT1H", False),
        ("", f"R6/{at(4)}/PT1H", False),
    ],
)
def test_only_a_cursor_that_the_job_once_had_is_no_change(count, posted, echo):
    bench = after_three_runs(count)
    (plan,) = bench.submit({"name": "j", "schedule": posted, "overlap": "allow"}, as_chronos=True)
    assert plan.change == ("unchanged" if echo else "updated")


@pytest.mark.parametrize(("late", "first"), [(60_000, at(0)), (60_001, at(1))])
def test_a_new_job_runs_a_slot_of_up_to_a_minute_ago(late, first):
    bench = Bench()
    bench.wait(late)
    (plan,) = bench.submit({"name": "j", "schedule": f"R/{at(0)}/PT1H"})
    assert plan.next_slot == parse_time(first)


@pytest.mark.parametrize(
    ("down", "missed", "message"),
    [
        (HOUR + 10_000, [], None),
        (HOUR + 10_001, [1], f"The slot at {at(1)} passed"),
        (2 * HOUR, [1], f"The slot at {at(1)} passed"),
        (3 * HOUR + 10_001, [3], f"3 slots from {at(1)} passed"),
    ],
)
def test_what_downtime_misses_is_counted_and_told(down, missed, message):
    bench = Bench()
    bench.submit({"name": "j", "schedule": f"R/{at(1)}/PT1H", "epsilon": "10s"})
    bench.restart(after=down)
    assert [run.slots for run in bench.s.jobs["j"].history] == missed
    assert bench.counts["slots_missed"] == sum(missed)
    assert [each.detail[: len(message)] for each in bench.notices] == [message] * len(missed)


def test_jitter_stays_within_nine_tenths_of_the_period_and_is_not_lateness():
    bench = Bench()
    schedule = {"schedule": f"R/{at(1)}/PT10S", "jitter": "1h", "epsilon": "1s"}
    bench.submit(*({"name": f"j{n}", **schedule} for n in range(100)))
    delays = [time - parse_time(at(1)) for time in bench.s.jobs.slots.times.values()]
    assert 0 <= min(delays) < 500 and 8_500 < max(delays) < 9_000
    bench.wait(HOUR + 9_000)
    assert len(bench.s.runs) == 100


def test_until_a_job_has_run_its_schedule_is_shown_as_it_was_last_written():
    bench = Bench()
    for start in ("2026-06-01T01:00:00Z", at(1)):
        bench.submit({"name": "j", "schedule": f"R3/{start}/PT1H"})
        assert schedules.cursor(bench.s.jobs["j"]) == f"R3/{start}/PT1H"
