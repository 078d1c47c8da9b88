"""The one word for a job or an agent, and the sentences that `why` gives."""

import pytest

from kairos.core.commands.agent_commands import SetEligibility
from kairos.core.commands.job_commands import Delete
from kairos.core.commands.run_commands import Kill, StartBackfill
from kairos.core.ports import events as ev
from kairos.core.queries import status
from tests.support.bench import ON_DEMAND, Bench


def word(bench, name="j"):
    return status.activity(bench.s, bench.s.jobs[name])


def verdict(bench):
    return status.verdict(bench.s.jobs["j"])


def said(bench, code, name="j"):
    (reason,) = (each for each in bench.explain(name).reasons if each.code == code)
    return reason


def test_a_batch_job_through_its_life():
    bench = Bench()
    bench.submit({"name": "j", "schedule": "R2/2026-06-01T00:00:01Z/PT1H", "retries": 1})
    assert (word(bench), verdict(bench)) == ("idle", "fresh")
    bench.wait(1_000)
    assert word(bench) == "queued"
    bench.offer()
    assert word(bench) == "running"
    bench.update(*bench.live("j"), "FAILED", message="oops")
    bench.run("j")
    assert (word(bench), verdict(bench)) == ("retrying", "fresh")
    retry = said(bench, "retry")
    assert retry.message.startswith("Attempt 2 starts at 2026-06-01T00:01:01.000Z (in 1m).")
    assert retry.message.endswith("oops") and retry.until == bench.now + 60_000
    bench.wait(60_000)
    bench.finish("j", "FAILED", message="again")
    assert verdict(bench) == "failure"
    assert said(bench, "last_run_failed").message == "Its last run failed: again"
    bench.finish("j")
    assert (word(bench), verdict(bench), bench.why("j")) == ("idle", "success", ["not_due"])
    bench.wait(3_600_000)
    bench.finish("j", "KILLED")
    bench.do(Kill, "j", waiting_too=True)
    assert word(bench) == "finished"
    bench.disable("j")
    assert word(bench) == "disabled"


def test_a_job_that_fits_nowhere_before_and_after_it_is_cancelled():
    bench = Bench()
    bench.submit({"name": "j", "cpus": 64, "schedule": ON_DEMAND})
    bench.run("j")
    assert word(bench) == "unsatisfiable"
    assert said(bench, "unsatisfiable").until == bench.now + 600_000
    bench.wait(600_000)
    assert said(bench, "unsatisfiable").message.startswith("Its last run was cancelled: No agent")
    assert "last_run_failed" not in bench.why("j")


def test_a_child_is_blocked_by_any_deleted_parent():
    bench = Bench()
    parents = [{"name": name, "schedule": ON_DEMAND} for name in "ab"]
    bench.submit(*parents, {"name": "j", "parents": ["a", "b"]})
    assert word(bench) == "idle"
    bench.do(Delete, "b")
    assert word(bench) == "blocked"


def test_each_agent_is_in_one_state():
    bench = Bench(agents="abcde")
    on = [["hostname", "EQUALS", name] for name in "abbd"]
    bench.submit(*({"name": f"j{n}", "constraints": [rule]} for n, rule in enumerate(on)))
    runs = {run.job: run for run in bench.offer()}
    bench.update(runs["j1"], "RUNNING")
    bench.do(SetEligibility, "d", False)
    uses = [status.use(bench.s, bench.s.agents[name]) for name in "abcd"]
    assert uses == ["assigned", "occupied", "available", "disabled"]
    assert status.census(bench.s)["available"] == 2


@pytest.mark.parametrize(
    ("count", "start", "hosts"),
    [
        (1, "1 task is", "h0"),
        (2, "2 tasks are", "h0, h1"),
        (5, "5 tasks are", "h0, h1, h2, h3, h4"),
        (6, "6 tasks are", "h0, h1, h2, h3, h4 and 1 more"),
        (8, "8 tasks are", "h0, h1, h2, h3, h4 and 3 more"),
    ],
)
def test_tasks_are_counted_and_the_first_five_hosts_named(count, start, hosts):
    bench = Bench(agents=[f"h{n}" for n in range(count)])
    bench.submit({"name": "j", "type": "sysbatch"})
    runs = bench.offer()
    assert said(bench, "launching").message == f"{start} launching on {hosts}."
    for run in runs:
        bench.update(run, "RUNNING")
    assert said(bench, "running").message == f"{start} running on {hosts}."
    bench.do(Kill, "j")
    assert bench.why("j") == ["stopping"]


@pytest.mark.parametrize(("passed", "left"), [(0, "10s"), (1, "10s"), (999, "10s"), (1_000, "9s")])
def test_the_time_left_is_rounded_up(passed, left):
    bench = Bench()
    bench.submit({"name": "j", "schedule": "R/2026-06-01T00:00:10Z/P1D"})
    bench.wait(passed)
    assert said(bench, "not_due").message.endswith(f"T00:00:10.000Z (in {left}).")


def test_a_queued_run_is_put_down_to_the_revive_interval_only_until_the_revive():
    bench = Bench()
    bench.submit({"name": "j"})
    reason = said(bench, "revive_interval")
    assert reason.message.startswith("1 run is queued. ")
    bench.wait(reason.until - bench.now - 1)
    assert said(bench, "revive_interval").message.startswith("1 run is queued for 5s. ")
    bench.wait(1)
    assert bench.revives[-1] == bench.now and bench.why("j") == ["no_offer"]
    bench.tell(ev.Disconnected("gone"))
    assert bench.why("j") == ["disconnected"]


def test_a_job_that_failures_disabled_says_how_many():
    bench = Bench(disable_after_failures=2)
    bench.submit({"name": "j", "schedule": ON_DEMAND, "retries": 0})
    for _ in range(2):
        assert "disabled" not in bench.why("j")
        bench.run("j")
        bench.finish("j", "FAILED")
    assert said(bench, "disabled").message == "It was disabled after 2 failed runs in a row."


def test_a_count_of_successes_that_was_imported_with_no_time_leaves_a_job_fresh():
    bench = Bench()
    bench.submit({"name": "j", "schedule": ON_DEMAND, "successCount": 3})
    assert (bench.status("j").success_count, verdict(bench)) == (3, "fresh")


def test_a_job_that_was_only_backfilled_last_ran_at_the_latest_success():
    bench = Bench()
    bench.submit({"name": "j", "schedule": "0 2 * * *", "retries": 0})
    bench.do(StartBackfill, "j", "2026-05-01", "2026-05-02")
    success = bench.finish("j")
    bench.wait(1_000)
    bench.finish("j", "FAILED")
    assert (verdict(bench), status.last_run(bench.s.jobs["j"])) == ("success", success.ended)
