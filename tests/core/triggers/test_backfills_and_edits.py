"""A backfill while its pipeline changes, and how a job shows after one."""

import pytest

from kairos.api.operations import views
from kairos.core.commands.run_commands import CancelBackfill, StartBackfill
from kairos.core.triggers import backfills
from kairos.model.time.durations import HOUR, MINUTE
from tests.support.pipelines import Pipeline, step

CHAIN = {"a": "", "b": "a"}


def start(bench, last, parallel=1):
    return bench.do(StartBackfill, "a", "2026-05-01", f"2026-{last}", parallel)


def tally(bench):
    backfill = backfills.latest(bench.s, bench.s.jobs["a"])
    return backfill.phase, backfill.succeeded, backfill.failed, backfill.left_out


@pytest.mark.parametrize("parents", [["a"], ["b"], ["a", "b"]])
def test_a_step_that_is_added_runs_once_for_the_slots_under_way_and_to_come(parents):
    bench = Pipeline(CHAIN)
    start(bench, "05-04", 2)
    bench.work(holds=lambda job, sees: job == "b" and sees["KAIROS_DATE"] > "2026-05-01")
    bench.submit(bench.documents["b"] | {"name": "new", "parents": parents})
    bench.restart()
    assert sorted(day for job, day in bench.work() if job == "new") == ["05-02", "05-03", "05-04"]
    assert tally(bench) == ("done", 4, 0, 0)
    start(bench, "05-04")
    assert bench.work() == [("new", "05-01")]


def test_a_step_that_is_put_between_two_others_runs_between_them():
    bench = Pipeline(CHAIN)
    start(bench, "05-01")
    bench.work(holds=step("a"))
    below = bench.documents["b"]
    bench.submit(below | {"name": "new"}, below | {"parents": ["new"]})
    assert [job for job, _ in bench.work()] == ["a", "new", "b"]
    assert tally(bench) == ("done", 1, 0, 0)


def test_a_step_that_is_enabled_runs_for_the_slot_under_way():
    bench = Pipeline(CHAIN, b={"disabled": True})
    start(bench, "05-01")
    bench.enable("b")
    assert [job for job, _ in bench.work()] == ["a", "b"] and tally(bench) == ("done", 1, 0, 0)


@pytest.mark.parametrize(("failing", "ran"), [("a", ["a"]), ("b", ["a", "b"])])
def test_a_slot_still_fails_if_the_new_step_or_its_parent_does(failing, ran):
    bench = Pipeline({"a": ""})
    start(bench, "05-01")
    bench.submit({"name": "b", "parents": ["a"], "retries": 0})
    assert [job for job, _ in bench.work(fails=step(failing))] == ran
    assert tally(bench) == ("failed", 0, 1, 0)


def test_the_steps_are_listed_once_for_all_the_slots_that_begin_together(monkeypatch):
    bench, steps_of, asked = Pipeline(CHAIN), backfills.steps_of, []
    monkeypatch.setattr(backfills, "steps_of", lambda s, job: asked.append(job) or steps_of(s, job))
    start(bench, "05-10", 10)
    assert len(bench.live("a")) == 10 and len(asked) == 1


def listed(bench):
    row = views.summary(bench.s, bench.s.jobs["a"])
    return row.last_outcome, row.last_run


def test_a_backfills_latest_success_is_the_last_run_until_the_job_has_a_result_of_its_own():
    bench = Pipeline({"a": ""})
    start(bench, "05-01")
    bench.work(fails=step("a"))
    assert listed(bench) == ("fresh", "")
    start(bench, "05-02")
    bench.work(holds=step("a", "05-02"))
    bench.wait(MINUTE)
    bench.work()
    bench.restart()
    assert listed(bench) == ("success", views.time(bench.now))

    bench.wait(2 * HOUR)
    bench.work(fails=step("a"))
    failed = ("failure", views.time(bench.now))
    bench.wait(MINUTE)
    start(bench, "05-03")
    assert bench.work() == [("a", "05-03")] and listed(bench) == failed


def hours(bench):
    return sorted(sees["KAIROS_SLOT"][8:13] for _, sees in bench.ran)


@pytest.mark.parametrize("parallel", [1, 3])
def test_a_job_below_two_sources_is_backfilled_for_every_slot_of_a_day(parallel):
    bench = Pipeline({"x": "", "y": "", "a": "x y"}, "0 1-3 * * *")
    start(bench, "05-01", parallel)
    bench.work()
    assert hours(bench) == ["01T01", "01T02", "01T03"] and tally(bench) == ("done", 3, 0, 0)


@pytest.mark.parametrize("edited", ["0 9 * * *", "R0//P1D"])
@pytest.mark.parametrize(
    ("schedule", "ran"),
    [("0 1,2 * * *", ["01T01", "01T02", "02T01", "02T02"]), ("0 2 * * *", ["01T02", "02T02"])],
)
def test_an_edit_of_the_schedule_does_not_change_which_slots_are_run(schedule, edited, ran):
    bench = Pipeline({"a": ""}, schedule)
    start(bench, "05-02")
    bench.submit(bench.documents["a"] | {"schedule": edited})
    bench.work()
    assert hours(bench) == ran and tally(bench) == ("done", len(ran), 0, 0)


def test_it_goes_on_from_a_task_that_a_cancelled_backfill_left_running():
    bench = Pipeline(CHAIN)
    start(bench, "05-01")
    bench.start()
    bench.do(CancelBackfill, "a")
    start(bench, "05-01")
    ran = bench.work()
    bench.wait(MINUTE)
    assert [job for job, _ in ran + bench.work()] == ["a", "b"]
    assert tally(bench) == ("done", 1, 0, 0)


@pytest.mark.parametrize("why", ["disabled", "another parent"])
def test_a_step_runs_that_could_not_when_its_parent_succeeded_but_can_now(why):
    bench = Pipeline({"a": "", "slow": "a", "b": "a" if why == "disabled" else "a slow"})
    start(bench, "05-01")
    if why == "disabled":
        bench.disable("b")
    bench.work(holds=step("slow"))
    bench.enable("b")
    bench.submit(bench.documents["b"] | {"parents": ["a"]})
    assert [job for job, _ in bench.work()] == ["slow", "b"] and tally(bench) == ("done", 1, 0, 0)
