"""Where in its schedule a deleted job goes on when it is brought back."""

import pytest

from kairos.api.operations.reverts import _brought_back
from kairos.core.commands.job_commands import Delete, Submit
from kairos.core.teams.deleted_jobs import deleted
from kairos.model.time.durations import DAY, HOUR
from tests.support.pipelines import Pipeline


def bring_back(bench, dry_run=False):
    gone = deleted(bench.s, "a")
    submission = _brought_back(gone, gone.versions[-1])
    (plan,) = bench.do(Submit, [submission], revert_to=1, dry_run=dry_run)
    return plan


@pytest.mark.parametrize("disabled", [False, True])
@pytest.mark.parametrize("away", [0, DAY])
def test_it_runs_neither_its_last_slot_again_nor_one_that_it_missed(away, disabled):
    bench = Pipeline({"a": ""}, a={"epsilon": "PT12H"})
    bench.wait(3 * HOUR)
    assert bench.work() == [("a", "06-01")]
    if disabled:
        bench.disable("a")
    bench.do(Delete, "a")
    bench.wait(away)
    bring_back(bench)
    bench.enable("a")
    assert bench.work() == []
    bench.wait(DAY)
    assert bench.work() == [("a", "06-03" if away else "06-02")]


@pytest.mark.parametrize("dry_run", [False, True])
@pytest.mark.parametrize("schedule", ["R//P1D", "R1//P1D"])
def test_an_empty_start_keeps_its_times_unless_the_schedule_is_used_up(schedule, dry_run):
    bench = Pipeline({"a": ""}, schedule)
    bench.work()
    bench.do(Delete, "a")
    bench.wait(3 * HOUR)
    expected = bench.now - 3 * HOUR + DAY if schedule == "R//P1D" else None
    assert bring_back(bench, dry_run).next_slot == expected
