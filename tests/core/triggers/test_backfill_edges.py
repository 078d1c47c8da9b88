"""The exact bounds of a backfill, and what it records."""

import pytest

from kairos.core.commands.job_commands import Delete
from kairos.core.commands.run_commands import CancelBackfill, Report, StartBackfill
from kairos.core.teams.callers import KAIROS
from kairos.core.triggers import backfills
from kairos.model.errors import Invalid, NotFound, NotNow
from kairos.model.time.durations import DAY, HOUR, MINUTE
from tests.support.pipelines import Pipeline, step

LONE, CHAIN = {"a": ""}, {"a": "", "b": "a"}


def plan(bench, first, last, *more, name="a"):
    return StartBackfill(KAIROS, name, f"2026-{first}", f"2026-{last}", *more).plan(bench.s)


def start(bench, first, last, *more, name="a"):
    return bench.do(StartBackfill, name, f"2026-{first}", f"2026-{last}", *more)


def test_from_one_to_a_thousand_slots_may_run_at_a_time():
    bench = Pipeline(LONE)
    assert [plan(bench, "05-01", "05-01", n).parallel for n in (1, 1_000)] == [1, 1_000]
    with pytest.raises(Invalid, match="from 1 to"):
        plan(bench, "05-01", "05-01", 0)


def test_a_range_may_hold_one_moment_or_ten_thousand_slots_and_no_more():
    bench = Pipeline(LONE, "R/2026-01-01T00:00:00Z/PT1M")
    assert plan(bench, "05-01T00:00:00.000Z", "05-01T00:00:00.000Z").total == 1
    planned = plan(bench, "05-01", "05-07T22:39:00Z")
    assert (planned.total, planned.last - planned.first) == (10_000, 9_999 * MINUTE)
    assert (planned.phase, planned.serial, planned.began) == ("planned", 0, bench.now)
    with pytest.raises(Invalid, match="more than"):
        plan(bench, "05-01", "05-07T22:40:00Z")


def test_a_range_may_end_today_and_then_takes_only_the_slots_that_have_come():
    bench = Pipeline(LONE)
    assert plan(bench, "05-31", "06-01").total == 1
    bench.wait(2 * HOUR - 1)
    assert plan(bench, "05-31", "06-01").total == 1
    bench.wait(1)
    assert plan(bench, "05-31", "06-01").total == 2


def test_a_slot_that_waits_out_its_jitter_is_left_to_the_schedule():
    bench = Pipeline(LONE, a={"jitter": "1h"})
    bench.wait(2 * HOUR)
    assert not bench.live("a") and plan(bench, "05-31", "06-01").total == 1


def test_the_slots_of_a_disabled_source_can_be_filled_in_below_it():
    bench = Pipeline(CHAIN)
    bench.disable("a")
    bench.wait(DAY + 2 * HOUR)
    assert plan(bench, "06-01", "06-02", name="b").total == 2


def test_a_job_whose_parents_are_gone_or_in_different_zones_has_no_calendar():
    bench = Pipeline({"a": "", "b": "", "c": "a b"}, b={"scheduleTimeZone": "Asia/Tokyo"})
    with pytest.raises(NotNow, match="follows 'a' and 'b'"):
        plan(bench, "05-01", "05-01", name="c")
    bench.do(Delete, "a")
    bench.do(Delete, "b")
    with pytest.raises(NotNow, match="parents have been deleted"):
        plan(bench, "05-01", "05-01", name="c")


def test_only_a_backfill_under_way_can_be_cancelled_and_its_waiting_runs_go_with_it():
    bench = Pipeline(LONE)
    with pytest.raises(NotFound, match="no backfill"):
        bench.do(CancelBackfill, "a")
    backfill = start(bench, "05-01", "05-09", 2)
    live = bench.run("a")
    bench.wait(MINUTE)
    bench.do(CancelBackfill, "a")
    assert (backfill.ended, backfill.under_way) == (bench.now, ())
    assert "may finish" in backfill.message and "backfill" not in bench.why("a")
    assert bench.outcomes("a") == ["cancelled"] * 2 and bench.live("a") == [live]
    with pytest.raises(NotNow, match="it is cancelled"):
        bench.do(CancelBackfill, "a")


def test_a_backfill_of_a_job_that_is_set_aside_is_cancelled():
    bench = Pipeline(LONE)
    start(bench, "05-01", "05-09")
    bench.restart(aside={"a": "A bug."})
    assert backfills.latest(bench.s, bench.s.jobs["a"]).phase == "cancelled"


def test_its_progress_counts_slots_that_succeeded_failed_or_were_left_out():
    bench = Pipeline(LONE)
    start(bench, "05-01", "05-01")
    bench.work()
    start(bench, "05-01", "05-09")
    bench.work(fails=lambda _, sees: sees["KAIROS_DATE"] < "2026-05-04", holds=step("a", "05-07"))
    assert "A backfill has done 6 of 9 slots." in bench.reasons("a")


def test_the_earliest_hundred_failed_slots_are_listed():
    bench = Pipeline(LONE, "@hourly", bench={"at": "2026-06-01T00:30:00Z"})
    backfill = start(bench, "05-01", "05-05T04:00:00Z", 101)
    bench.work(fails=step("a"))
    assert (backfill.phase, backfill.failed, bench.status("a").error_count) == ("failed", 101, 101)
    assert backfill.failed_slots == tuple(backfill.first + n * HOUR for n in range(100))


def test_it_takes_up_twenty_slots_in_a_step_and_the_rest_in_later_ones():
    bench = Pipeline(LONE)
    bench.core.execute(StartBackfill(KAIROS, "a", "2026-05-01", "2026-05-25", 30), bench.now)
    assert len(bench.live("a")) == 20
    bench.settle()
    assert len(bench.live("a")) == 25


def test_a_slot_that_awaits_a_report_is_looked_at_again_every_two_seconds():
    bench = Pipeline(LONE, a={"async": True})
    backfill = start(bench, "05-01", "05-01")
    bench.work()
    bench.wait(2_000)
    assert backfill.phase == "running"
    bench.do(Report, bench.s.jobs["a"].history[0].id, 1)
    bench.wait(2_000)
    assert (backfill.phase, backfill.failed) == ("failed", 1)


def test_the_steps_below_a_disabled_one_are_left_out_too():
    bench = Pipeline(CHAIN | {"c": "b", "d": "a"}, b={"disabled": True})
    backfill = start(bench, "05-01", "05-01")
    assert [job for job, _ in bench.work()] == ["a", "d"] and backfill.phase == "done"


def test_a_slot_in_which_nothing_can_start_fails_and_does_not_hold_up_the_rest():
    bench = Pipeline({"a": "", "other": "", "end": "a other"})
    start(bench, "05-01", "05-02")
    bench.work()
    backfill = start(bench, "05-01", "05-02")
    assert not bench.s.runs and (backfill.phase, backfill.failed) == ("failed", 2)


@pytest.mark.parametrize(("everything", "shards"), [(False, ["1"]), (True, ["0", "1"])])
def test_shards_that_succeeded_run_again_only_when_everything_is_asked_for(everything, shards):
    bench = Pipeline(LONE, a={"instances": 2})
    bench.days(1, fails=lambda _, sees: sees["KAIROS_INSTANCE"] == "1")
    bench.ran.clear()
    start(bench, "06-01", "06-01", 1, everything)
    bench.work()
    assert sorted(sees["KAIROS_INSTANCE"] for _, sees in bench.ran) == shards


def test_its_successes_are_counted_but_are_not_the_jobs_last_success():
    bench = Pipeline(LONE)
    start(bench, "05-01", "05-02")
    bench.work()
    assert (bench.status("a").success_count, bench.status("a").last_success) == (2, 0)


def test_deleting_the_job_removes_its_ended_backfill_from_the_store():
    bench = Pipeline(LONE)
    start(bench, "05-01", "05-01")
    bench.work()
    assert "backfill/a" in bench.stored
    bench.do(Delete, "a")
    assert "backfill/a" not in bench.stored


def test_a_backfill_that_is_cancelled_while_it_awaits_a_report_starts_nothing_more():
    bench = Pipeline(LONE, a={"async": True})
    backfill = start(bench, "05-01", "05-03")
    bench.work()
    bench.do(CancelBackfill, "a")
    bench.wait(MINUTE)
    assert not bench.live("a") and (backfill.phase, backfill.reached) == (
        "cancelled",
        backfill.first,
    )


def test_a_backfill_keeps_to_days_that_an_edit_takes_out_of_the_schedule():
    bench = Pipeline(LONE)
    start(bench, "05-04", "05-06")
    bench.submit(bench.documents["a"] | {"schedule": "0 2 * * SUN"})
    assert [day for _, day in bench.work()] == ["05-04", "05-05", "05-06"]
