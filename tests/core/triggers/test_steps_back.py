"""What a large step back of the clock leaves of a job's past."""

import pytest

from kairos.core.ports import events as ev
from kairos.core.queries import status
from tests.support.bench import ON_DEMAND, Bench

HOUR = 3_600_000


def step_back(bench, by):
    bench.now -= by
    bench.tell(ev.ClockJumped(-by))


@pytest.mark.parametrize(
    ("ends", "verdict"),
    [
        (["FAILED", "FINISHED"], "success"),
        (["FINISHED", "FAILED"], "failure"),
        (["FINISHED"], "success"),
        (["FAILED"], "failure"),
    ],
)
def test_how_a_job_last_ended_stays_and_is_no_longer_in_the_future(ends, verdict):
    bench = Bench()
    bench.submit({"name": "j", "schedule": ON_DEMAND, "retries": 0})
    for state in ends:
        bench.run("j")
        bench.finish("j", state)
    step_back(bench, 4 * HOUR)
    job = bench.s.jobs["j"]
    assert status.verdict(job) == verdict
    assert max(job.status.last_success, job.status.last_error) == bench.now


@pytest.mark.parametrize("stopped", [False, True])
@pytest.mark.parametrize(("by", "told"), [(3 * HOUR, []), (3 * HOUR + 1, ["hourly"])])
def test_only_owners_whose_next_run_moves_are_told(stopped, by, told):
    bench = Bench(at="2026-06-01T12:00:00Z")
    hourly = {"schedule": "0 * * * *"}
    others = {"name": "off", "disabled": True, **hourly}, {"name": "yearly", "schedule": "@yearly"}
    bench.submit({"name": "hourly", **hourly}, *others)
    if stopped:
        bench.restart(after=-by)
    else:
        step_back(bench, by)
    assert [name for _, name in bench.news()] == told
    for notice in bench.notices:
        assert "back by 3h. " in notice.detail and "2026-06-01T09:00:00" in notice.detail
