"""What the tables keep, for how long, and what they tell the metrics."""

import pytest

from kairos.core.commands.job_commands import Delete
from kairos.core.commands.run_commands import AddProgress, Report
from kairos.core.ports.output import Result
from kairos.core.state import history_table
from kairos.core.triggers import requests
from kairos.model.errors import Invalid, NotFound
from tests.support.bench import ON_DEMAND, Bench


def job(name="j", **more):
    return {"name": name, "schedule": ON_DEMAND, "overlap": "allow", "retries": 0, **more}


def outputs(bench):
    """Collects all that the core puts out from now on."""
    taken, take = [], bench.core.take
    bench.core.take = lambda: (taken.append(take()), taken[-1])[1]
    return taken


def test_ten_versions_are_kept_and_any_that_a_task_still_runs():
    bench = Bench()
    bench.submit(job())
    bench.run("j")
    bench.start()
    for n in range(14):
        bench.submit(job(command=f"echo {n}"))
    bench.restart()
    assert [each.number for each in bench.s.jobs["j"].versions] == [1, *range(6, 16)]
    (run,) = bench.live("j")
    assert bench.s.jobs["j"].spec_of(run).message.command == "true"


def test_no_serial_is_given_twice_across_restarts():
    bench, given = Bench(), []
    for count in (1, 9_998, 9_999, 10_000, 10_001, 1):
        given += bench.do(lambda s, count=count: [s.next_serial() for _ in range(count)])
        bench.restart()
    assert given == sorted(set(given))


def test_the_metrics_get_each_wait_and_each_result():
    bench = Bench()
    taken = outputs(bench)
    bench.submit(job("good", schedule="R1/2026-06-01T00:00:01Z/P1D"), job("bad"))
    bench.wait(1_000)
    bench.run("bad")
    bench.wait(200)
    runs = {run.job: run for run in bench.offer()}
    bench.wait(30)
    for run in runs.values():
        bench.update(run, "RUNNING")
    bench.wait(4)
    bench.update(runs["good"], "FINISHED")
    bench.update(runs["bad"], "FAILED")
    assert [each for output in taken for each in output.queue_waits] == [200, 200]
    assert [each for output in taken for each in output.start_delays] == [230]
    results = [each for output in taken for each in output.results]
    assert results == [Result("good", True, 234), Result("bad", False, None)]


def test_the_last_success_and_the_last_error_never_tie():
    bench = Bench()
    bench.submit(job())
    stamps = []
    for state in ("FAILED", "FINISHED", "FAILED", "FAILED"):
        bench.run("j")
        bench.finish("j", state)
        status = bench.status("j")
        stamps.append((status.last_success, status.last_error))
    now = bench.now
    assert stamps == [(0, now), (now + 1, now), (now + 1, now + 2), (now + 1, now + 2)]
    counts = status.success_count, status.error_count, status.errors_since_last_success
    assert counts == (1, 3, 2)


def test_runs_that_await_a_report_stand_beside_the_limits_but_have_their_own(monkeypatch):
    monkeypatch.setattr(history_table, "MAX_UNREPORTED", 3)
    bench = Bench(history_per_job=2, history_total=2)
    bench.submit(job("told", **{"async": True}), job("plain"))
    ended = {"told": [], "plain": []}
    for name in ["told"] * 4 + ["plain"] * 3:
        bench.run(name)
        ended[name].append(bench.finish(name))
    assert list(bench.s.jobs["told"].history) == ended["told"][1:]
    assert list(bench.s.jobs["plain"].history) == ended["plain"][1:]
    for run in ended["told"][1:]:
        bench.do(Report, run.id, 0)
    assert len(bench.s.history) == 2


def test_only_the_latest_idempotency_keys_are_kept(monkeypatch):
    monkeypatch.setattr(requests, "KEPT_KEYS", 2)
    bench = Bench()
    bench.submit(job())
    first = {key: bench.run("j", key=key).id for key in "abc"}
    bench.restart()
    assert [bench.run("j", key=key).id == first[key] for key in "cba"] == [True, True, False]


def test_a_key_does_not_outlive_its_job():
    bench = Bench()
    bench.submit(job())
    old = bench.run("j", key="k")
    bench.do(Delete, "j")
    bench.submit(job())
    new = bench.run("j", key="k")
    bench.restart()
    assert bench.run("j", key="k").id == new.id != old.id


def test_progress_adds_up_and_stays_within_what_can_be_stored():
    bench = Bench()
    bench.submit(job(dataProcessingJobType=True), job("other", dataProcessingJobType=True))
    bench.submit(job("plain"))
    run = bench.run("j")
    for elements, total in ((0, 0), (5, 5), (2**53 - 1, 2**53 + 4)):
        bench.do(AddProgress, "j", run.id, elements)
        assert run.processed == total
    for name, elements in (("j", -1), ("j", 2**53), ("plain", 1)):
        with pytest.raises(Invalid):
            bench.do(AddProgress, name, run.id, elements)
    with pytest.raises(NotFound):
        bench.do(AddProgress, "other", run.id, 1)
    run.processed = 2**63 - 2
    bench.do(AddProgress, "j", run.id, 9)
    assert run.processed == 2**63 - 1
