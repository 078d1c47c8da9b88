"""Conditions of schedules, alerts and requests that no ordinary case decides."""

import pytest

from kairos.core.ports import events as ev
from kairos.model.errors import Invalid
from kairos.model.time.durations import HOUR
from tests.support.bench import Bench
from tests.support.pipelines import Pipeline, step


def test_slots_that_failed_while_only_slowness_was_watched_are_not_told_of_later():
    bench = Pipeline({"a": "", "b": "a"}, b={"alert": {"slowerThan": "1h"}})
    bench.days(2, fails=step("a"))
    bench.submit(bench.documents["b"] | {"alert": {"succeedWithin": "4h"}})
    bench.wait(HOUR)
    assert not bench.told("late")


def test_a_date_whose_slot_is_still_to_come_is_in_the_future():
    bench = Pipeline({"a": ""})
    with pytest.raises(Invalid, match="in the future"):
        bench.run("a", slot="2026-06-01")


def test_a_schedule_that_is_used_up_does_not_follow_the_clock_back():
    bench = Bench()
    bench.submit({"name": "j", "schedule": "R1/2026-06-01T00:00:00Z/PT1H"})
    bench.finish("j", "KILLED")
    bench.wait(5 * HOUR)
    bench.now -= 9 * HOUR
    bench.tell(ev.ClockJumped(-9 * HOUR))
    assert ("clock-stepped", "j") not in bench.news()


def test_a_run_of_a_job_that_was_set_aside_is_queued_again_after_a_restart():
    bench = Bench()
    bench.submit({"name": "j"})
    bench.restart(aside={"j": "A bug."})
    assert bench.phases("j") == ["blocked"]
    bench.restart()
    assert bench.phases("j") == ["queued"]
