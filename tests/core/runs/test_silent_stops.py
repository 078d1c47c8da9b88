"""Whatever keeps a job from running, someone can see it."""

import pytest

from kairos.core.commands.run_commands import Kill as KillJob
from kairos.core.commands.run_commands import MarkSuccess, Report
from kairos.core.ports.calls import Kill
from kairos.core.ports.events import AgentFacts, Reason
from tests.support.bench import AGENT, ON_DEMAND, Bench

MINUTE = 60_000


def test_the_owner_is_told_once_that_slots_are_skipped_and_again_after_a_clean_run():
    bench = Bench()
    bench.submit({"name": "j", "schedule": "R//PT1M", "overlap": "skip"})
    for _ in range(2):
        bench.start()
        bench.wait(2 * MINUTE)
        bench.restart()
        bench.finish("j")
        bench.wait(MINUTE)
    assert (bench.news(), bench.counts["slots_skipped"]) == ([("skipped", "j")], 4)
    bench.finish("j")
    bench.wait(2 * MINUTE)
    assert bench.news() == [("skipped", "j")] * 2
    assert "still queued" in bench.notices[-1].detail


def test_a_task_that_someone_else_killed_has_failed():
    bench = Bench()
    bench.submit({"name": "j", "retries": 1})
    first = bench.finish("j", "KILLED")
    assert (first.outcome, bench.phases("j")) == ("failed", ["delayed"])
    bench.wait(MINUTE)
    bench.finish("j", "KILLED")
    assert (bench.news(), bench.status("j").error_count) == ([("failed", "j")], 1)
    assert "other than Kairos killed it" in bench.notices[0].detail


def test_an_async_run_is_kept_until_it_reports():
    bench = Bench(history_per_job=2, history_total=3)
    job = {"name": "j", "schedule": ON_DEMAND, "async": True}
    bench.submit(job, {"name": "child", "parents": ["j"]}, {"name": "noise", "schedule": ON_DEMAND})
    bench.run("j")
    first = bench.finish("j")
    assert bench.why("j")[0] == "unreported"
    for name in ["j", "noise"] * 4:
        bench.run(name)
        run = bench.finish(name)
        bench.do(Report, run.id, 1 if name == "j" else 0)
        bench.do(KillJob, name, waiting_too=True)
    bench.restart()
    bench.do(Report, first.id, 0)
    assert bench.phases("child") == ["queued"]
    assert len(bench.s.history) <= 3 and "unreported" not in bench.why("j")


def test_a_key_gives_the_same_id_after_its_run_has_left_the_history():
    bench = Bench(history_per_job=2)
    bench.submit({"name": "j", "schedule": ON_DEMAND})
    first = bench.run("j", key="monday")
    for _ in range(4):
        bench.finish("j")
        bench.run("j")
    bench.finish("j")
    bench.restart()
    assert (bench.run("j", key="monday").id, bench.live("j")) == (first.id, [])


def test_a_success_counts_while_the_child_is_disabled_and_enabling_starts_nothing():
    bench = Bench()
    roots = [{"name": name, "schedule": ON_DEMAND} for name in "ab"]
    bench.submit(*roots, {"name": "child", "parents": ["a", "b"]})
    bench.disable("child")
    bench.do(MarkSuccess, "a")
    bench.enable("child")
    assert not bench.live("child")
    bench.do(MarkSuccess, "b")
    assert bench.phases("child") == ["queued"]


@pytest.mark.parametrize("deleted", [False, True])
def test_a_kill_is_not_repeated_during_the_grace(deleted):
    bench = Bench()
    bench.submit({"name": "j", "killGrace": "35s"})
    (run,) = bench.start()
    if deleted:
        bench.submit({"name": "other", "schedule": ON_DEMAND}, prune=True)
    else:
        bench.do(KillJob, "j")
    bench.update(run, "KILLING")
    bench.wait(20_000)
    bench.restart()
    bench.update(run, "KILLING", by_agent=False)
    bench.wait(15_000)
    assert len(bench.sent(Kill)) == 1
    bench.wait(2_000)
    assert len(bench.sent(Kill)) == 2


def test_the_core_keeps_the_time_limit_of_an_executor_that_does_not():
    bench = Bench()
    bench.submit({"name": "j", "executor": "/bin/mine", "maxCompletionTime": 10, "retries": 1})
    (run,) = bench.start()
    bench.wait(10_000)
    assert not bench.sent(Kill)
    bench.wait(2_000)
    bench.update(run, "KILLED", exit_code=143)
    assert (run.outcome, run.exit_code, bench.phases("j")) == ("failed", None, ["delayed"])
    assert run.message.startswith("It timed out") and bench.sent(Kill)


def test_a_time_limit_that_mesos_kept_is_called_a_timeout():
    bench = Bench()
    bench.submit({"name": "j", "maxCompletionTime": 10})
    run = bench.finish("j", "FAILED", reason=Reason.TIME_LIMIT, message="terminated with signal")
    assert run.message.startswith("It timed out") and run.exit_code is None


def test_an_excluded_agent_is_left_out_and_why_says_so():
    far = AgentFacts("far", "far", {"hostname": "far"}, AGENT, excluded="in a remote region")
    bench = Bench(["near", far])
    there = {"name": "j", "constraints": [["hostname", "EQUALS", "far"]]}
    bench.submit({"name": "round", "type": "sysbatch"}, there)
    bench.finish("round")
    assert bench.status("round").success_count == 1 and bench.phases("j") == ["queued"]
    assert "in a remote region" in bench.explain("j").reasons[0].message
