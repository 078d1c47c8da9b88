from collections import Counter

import pytest

from kairos.core.commands.job_commands import Delete
from kairos.core.commands.run_commands import CancelBackfill, Report, StartBackfill
from kairos.core.state import cell_table
from kairos.core.triggers import backfills
from kairos.model.errors import Refused
from kairos.model.time.durations import HOUR, MINUTE
from tests.core.jobs.test_bringing_back import bring_back
from tests.support.pipelines import STEPS, Pipeline, step

CHAIN = {"a": "", "b": "a"}


def backfill(bench, name, first, last, *more):
    return bench.do(StartBackfill, name, f"2026-{first}", f"2026-{last}", *more)


def state(bench, name):
    return backfills.latest(bench.s, bench.s.jobs[name])


def test_each_step_runs_once_for_each_day_oldest_first_and_so_many_at_a_time():
    bench = Pipeline()
    backfill(bench, "extract", "05-01", "05-10", 3)
    widths = set()

    def watch(job, sees):
        widths.add(len({run.context.slot for run in bench.s.runs.values()}))
        return job == "t3" and sees["KAIROS_DATE"] == "2026-05-05"

    done = bench.work(holds=watch)
    bench.restart()
    done += bench.work()
    days = [f"05-{day:02}" for day in range(1, 11)]
    assert Counter(done) == {(job, day): 1 for job in STEPS for day in days} and max(widths) == 3
    assert [day for job, day in done if job == "extract"] == days
    assert (state(bench, "extract").phase, state(bench, "extract").succeeded) == ("done", 10)


@pytest.mark.parametrize("overlap", ["queue", "skip", "replace"])
def test_a_live_slot_is_neither_delayed_nor_skipped_and_replaces_nothing(overlap):
    bench = Pipeline(CHAIN, each={"overlap": overlap})
    backfill(bench, "a", "05-01", "05-02", 2)
    bench.work(holds=lambda job, sees: (job, sees["KAIROS_DATE"][-1]) != ("a", "1"))
    bench.wait(2 * HOUR)
    live = bench.work(holds=lambda _, sees: "-05-" in sees["KAIROS_DATE"])
    assert live == [("a", "06-01"), ("b", "06-01")]
    assert len(bench.work()) == 3 and state(bench, "a").phase == "done"


def test_it_leaves_out_what_has_succeeded_unless_told_not_to():
    bench = Pipeline()
    bench.days(3, fails=step("t2", "06-02"))
    backfill(bench, "extract", "06-01", "06-03")
    assert bench.work() == [("t2", "06-02"), ("load", "06-02"), ("report", "06-02")]
    assert (state(bench, "extract").left_out, state(bench, "extract").succeeded) == (2, 1)
    backfill(bench, "t1", "06-02", "06-03", 1, True)
    assert bench.work() == [(j, d) for d in ("06-02", "06-03") for j in ("t1", "load", "report")]


def test_a_lone_jobs_history_says_what_has_succeeded_even_under_an_earlier_schedule():
    bench = Pipeline({"a": ""})
    bench.days(3, fails=step("a", "06-02"))
    bench.submit(bench.documents["a"] | {"schedule": "0 5 * * *"})
    backfill(bench, "a", "05-31", "06-03")
    assert bench.work() == [("a", "05-31"), ("a", "06-02")]


def test_it_uses_up_no_count_and_does_not_change_whether_the_job_is_failing():
    bench = Pipeline({"a": ""}, "R3/2026-06-01T02:00:00Z/P1D", bench={"disable_after_failures": 2})
    bench.days(1)
    before = (bench.status("a").fired, bench.status("a").last_success, 0)
    backfill(bench, "a", "05-01", "05-04")
    bench.work(fails=lambda _, sees: sees["KAIROS_DATE"] > "2026-05-01")
    status, result = bench.status("a"), state(bench, "a")
    assert (status.fired, status.last_success, status.last_error) == before
    assert (result.phase, result.succeeded, result.failed) == ("failed", 1, 3)
    assert "Slot: 2026-05-02T02:00:00Z" in bench.told("failed")[0][1]

    bench.days(1, fails=step("a"))
    backfill(bench, "a", "05-01", "06-02")
    bench.work()
    assert "last_run_failed" in bench.why("a") and not bench.told("recovered")


def test_cancelling_lets_tasks_finish_and_starts_nothing_more():
    bench = Pipeline(CHAIN, each={"retries": 1})
    backfill(bench, "a", "05-01", "05-09", 2)
    bench.start()
    with pytest.raises(Refused, match="being backfilled"):
        backfill(bench, "a", "05-01", "05-01")
    assert "backfill" in bench.why("a") and bench.do(CancelBackfill, "a").phase == "cancelled"
    bench.restart()
    assert bench.work(fails=step("a", "05-02")) == [("a", "05-01"), ("a", "05-02")]
    assert not bench.s.runs
    backfill(bench, "a", "05-01", "05-02")
    assert bench.work() == [("b", "05-01"), ("a", "05-02"), ("b", "05-02")]


@pytest.mark.parametrize(("gone", "phase"), [("b", "done"), ("a", None)])
def test_deleting_a_step_leaves_no_backfill_waiting(gone, phase):
    bench = Pipeline(CHAIN)
    backfill(bench, "a", "05-01", "05-02")
    bench.work(holds=step("b"))
    bench.do(Delete, gone)
    bench.confirm_kills()
    bench.work()
    table = bench.s.of(backfills.Backfills)
    assert not table.running and (table.rows["a"].phase if table.rows else None) == phase
    assert not any(key.startswith(f"cell/{gone}/") for key in bench.stored)


def test_disabling_the_job_cancels_it_and_a_disabled_descendant_is_left_out():
    bench = Pipeline(CHAIN)
    bench.disable("b")
    backfill(bench, "a", "05-01", "05-09")
    assert bench.work(holds=step("a", "05-02")) == [("a", "05-01")]
    bench.disable("a")
    bench.work()
    assert (state(bench, "a").phase, state(bench, "a").failed) == ("cancelled", 0)


def test_a_slot_waits_for_a_report_and_for_a_live_run_of_it():
    bench = Pipeline(CHAIN, b={"async": True})
    bench.wait(2 * HOUR)
    backfill(bench, "a", "06-01", "06-01")
    assert bench.work() == [("a", "06-01"), ("b", "06-01")]
    bench.wait(MINUTE)
    assert state(bench, "a").phase == "running"
    bench.do(Report, bench.s.jobs["b"].history[0].id, 0)
    bench.wait(MINUTE)
    assert state(bench, "a").phase == "done"


def test_it_goes_on_after_a_task_that_reported_before_it_ended():
    bench = Pipeline(CHAIN, b={"async": True})
    backfill(bench, "a", "05-01", "05-02")
    for day in ("05-01", "05-02"):
        bench.work(holds=step("b", day))
        bench.do(Report, bench.live("b")[0].id, 0)
    bench.work()
    assert (state(bench, "a").phase, state(bench, "a").succeeded) == ("done", 2)


def test_a_step_that_ran_under_another_sources_slot_is_not_run_again():
    bench = Pipeline({"a": "", "b": "", "x": "a b", "end": "x"}, b={"schedule": "30 2 * * *"})
    bench.days(2, fails=step("end", "06-02"))
    backfill(bench, "a", "06-01", "06-02")
    assert bench.work() == [("end", "06-02")] and state(bench, "a").phase == "done"
    with pytest.raises(Refused, match="schedules differ"):
        backfill(bench, "x", "06-01", "06-02")


@pytest.mark.parametrize(
    ("schedule", "range_", "complaint"),
    [
        ("@daily", ("05-09", "05-01"), "reversed"),
        ("@daily", ("05-09", "06-02"), "future"),
        ("@monthly", ("05-09", "05-20"), "no past slot"),
        ("* * * * *", ("05-01", "05-20"), "more than 10,000 slots"),
        ("@daily", ("05-01", "13-01"), "not a real time"),
        ("@daily", ("05-01", "05-02", 1001), "from 1 to 1,000"),
    ],
)
def test_a_bad_range_is_refused_and_changes_nothing(schedule, range_, complaint):
    bench = Pipeline(CHAIN, schedule)
    before = dict(bench.stored)
    with pytest.raises(Refused, match=complaint):
        backfill(bench, "b", *range_)
    bench.settle()
    assert bench.stored == before


def test_slots_whose_success_is_forgotten_run_again_only_when_that_is_asked_for(monkeypatch):
    monkeypatch.setattr(cell_table, "_KEPT", 2)
    bench = Pipeline(CHAIN)
    bench.days(4)
    with pytest.raises(Refused, match="up to 2026-06-02T02:00:00Z succeeded"):
        backfill(bench, "a", "05-31", "06-04")
    backfill(bench, "a", "05-31", "05-31")
    assert len(bench.work()) == 2
    backfill(bench, "a", "06-01", "06-02", 1, True)
    assert len(bench.work(fails=step("b", "06-01"))) == 4
    backfill(bench, "a", "05-31", "06-04")
    assert bench.work() == [("b", "06-01")]


@pytest.mark.parametrize("days", [0, 2])
def test_a_job_that_is_brought_back_has_forgotten_the_successes_that_it_had(days):
    bench = Pipeline({"a": ""})
    bench.days(days)
    bench.do(Delete, "a")
    bring_back(bench)
    bench.days(1)
    bench.restart()
    if days:
        with pytest.raises(Refused, match="up to 2026-06-02T02:00:00Z succeeded"):
            backfill(bench, "a", "05-31", "06-03")
    backfill(bench, "a", "05-31", "05-31", 1, bool(days))
    assert bench.work() == [("a", "05-31")]
