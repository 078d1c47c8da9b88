import pytest

from kairos.core.ports.events import ClockJumped
from kairos.core.ports.output import Result
from kairos.model.time.times import format_time
from tests.support.bench import Bench

MINUTE, HOUR, DAY = 60_000, 3_600_000, 86_400_000


def jump(bench, by):
    bench.now += by
    bench.tell(ClockJumped(by))


def stop_and_set(bench, by):
    bench.restart(after=by)


@pytest.mark.parametrize("step_back", [jump, stop_and_set])
@pytest.mark.parametrize("schedule", ["*/5 * * * *", "R//PT5M"])
def test_schedules_follow_a_clock_that_was_a_day_ahead(schedule, step_back):
    bench = Bench()
    bench.submit({"name": "j", "schedule": schedule, "retries": 0})
    bench.finish("j")
    jump(bench, DAY)
    bench.finish("j")
    step_back(bench, -DAY)
    bench.restart()
    assert format_time(bench.s.jobs.slots.times["j"]) == "2026-06-01T00:05:00.000Z"
    assert bench.news().count(("clock-stepped", "j")) == 1
    bench.wait(5 * MINUTE)
    bench.finish("j", "FAILED")
    assert bench.status("j").last_success < bench.status("j").last_error == bench.now


def test_a_job_that_was_created_during_the_glitch_follows_too():
    bench = Bench()
    jump(bench, DAY)
    bench.submit({"name": "j", "schedule": "0 9 * * *"})
    jump(bench, -DAY)
    assert format_time(bench.s.jobs.slots.times["j"]) == "2026-06-01T09:00:00.000Z"


@pytest.mark.parametrize("step_back", [jump, stop_and_set])
def test_a_step_of_three_hours_repeats_no_slot(step_back):
    bench = Bench(at="2026-06-01T12:00:00Z")
    bench.submit({"name": "j", "schedule": "@hourly"})
    bench.finish("j")
    step_back(bench, -3 * HOUR)
    assert format_time(bench.s.jobs.slots.times["j"]) == "2026-06-01T13:00:00.000Z"
    assert not bench.notices


def test_a_step_back_gives_no_slot_to_a_job_that_has_none_to_come():
    bench = Bench()
    jump(bench, DAY)
    bench.submit({"name": "once", "schedule": "R1//PT5M"}, {"name": "child", "parents": ["once"]})
    bench.submit({"name": "asked", "schedule": "R0"})
    bench.finish("once")
    bench.finish("child")
    jump(bench, -DAY)
    assert not bench.s.jobs.slots.times
    assert "clock-stepped" not in dict(bench.news())


def test_a_run_across_a_step_back_takes_no_negative_time():
    bench = Bench()
    bench.submit({"name": "j"})
    bench.start()
    jump(bench, -HOUR)
    bench.finish("j")
    assert bench.results == [Result("j", True, 0)]


def test_a_step_back_leaves_alone_what_happened_before_the_time_that_it_goes_back_to():
    bench = Bench()
    bench.submit({"name": "j", "schedule": "@weekly"})
    bench.wait(6 * DAY)
    bench.finish("j")
    ran = bench.now
    bench.wait(DAY)
    jump(bench, -4 * HOUR)
    assert (bench.status("j").last_slot, bench.status("j").last_success) == (ran, ran)


def test_a_step_back_passes_over_a_schedule_whose_next_slot_is_beyond_the_calendar():
    bench = Bench()
    bench.submit({"name": "j", "schedule": "R/2026-06-01T00:00:00Z/P9000Y", "jitter": "1s"})
    bench.wait(5 * HOUR)
    bench.finish("j")
    jump(bench, -6 * HOUR)
    assert bench.why("j") == ["finished"] and not bench.notices
