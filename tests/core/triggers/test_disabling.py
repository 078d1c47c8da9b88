"""What ends when a job is disabled, by an operator or for its failures."""

import pytest

from kairos.core.commands.run_commands import StartBackfill
from kairos.model.time.durations import HOUR
from tests.support.pipelines import Pipeline, step

THRICE = "R3/2026-06-01T00:00:00Z/PT1H"
STRICT = {"disable_after_failures": 1}


@pytest.mark.parametrize("how", ["command", "edit", "failure"])
def test_a_backfill_is_cancelled_at_once_and_enabling_the_job_does_not_resume_it(how):
    bench = Pipeline({"a": "", "b": "a"}, bench=STRICT)
    backfill = bench.do(StartBackfill, "a", "2026-05-01", "2026-05-03")
    bench.work(holds=step("b"))
    if how == "command":
        bench.disable("a")
    elif how == "edit":
        bench.submit(bench.documents["a"] | {"disabled": True})
    else:
        bench.run("a")
        bench.finish("a", "FAILED")
    assert backfill.phase == "cancelled"
    bench.enable("a")
    assert bench.work() == [("b", "05-01")]


@pytest.mark.parametrize("by_operator", [False, True])
def test_a_slot_that_was_still_waiting_does_not_use_up_the_count(by_operator):
    bench = Pipeline({"a": ""}, THRICE, bench=STRICT)
    bench.start()
    bench.wait(HOUR)
    if by_operator:
        bench.disable("a")
    bench.finish("a", "FAILED")
    bench.enable("a")
    bench.days(2)
    assert sorted(bench.outcomes("a")) == ["cancelled", "failed", "succeeded", "succeeded"]


@pytest.mark.parametrize("fields", [{"instances": 2}, {"type": "sysbatch"}])
@pytest.mark.parametrize("launched", [0, 1])
def test_a_slot_of_many_runs_counts_if_any_of_them_was_launched(fields, launched):
    bench = Pipeline({"a": ""}, THRICE, bench={"agents": "xy"}, a={"cpus": 3} | fields)
    if launched:
        bench.start("x")
    bench.disable("a")
    assert len(bench.live("a")) == launched == bench.status("a").fired


def test_a_slot_counts_though_its_cancelled_shards_push_the_launched_one_out_of_the_history():
    bench = Pipeline({"a": ""}, THRICE, bench={"history_per_job": 2}, a={"cpus": 3, "instances": 4})
    bench.finish("a")
    bench.disable("a")
    assert bench.outcomes("a") == ["cancelled"] * 2 and bench.status("a").fired == 1
