import pytest

from kairos.core.jobs import versions
from kairos.core.ports import events as ev
from kairos.core.ports.calls import Acknowledge, Kill, Reconcile
from kairos.core.ports.events import TaskState
from kairos.model.run import Run
from tests.support.bench import Bench

GRACE = 300_000
RECONCILED = {"by_agent": False, "reason": "REASON_RECONCILIATION"}

# What each state does to a running batch task that has retries left: the phases of the job's
# runs afterwards, and what its history says.
FROM_RUNNING = {
    "STAGING": (["running"], []),
    "STARTING": (["running"], []),
    "RUNNING": (["running"], []),
    "KILLING": (["running"], []),
    "FINISHED": ([], ["succeeded"]),
    "FAILED": (["delayed"], ["failed"]),
    "KILLED": (["delayed"], ["failed"]),
    "ERROR": ([], ["failed"]),
    "DROPPED": (["queued"], ["dropped"]),
    "GONE": (["delayed"], ["lost"]),
    "GONE_BY_OPERATOR": (["unreachable"], []),
    "UNREACHABLE": (["unreachable"], []),
    "UNKNOWN": (["unreachable"], []),
    "LOST": (["unreachable"], []),
}


def running(**fields):
    bench = Bench(agents=["a", "b"])
    bench.submit({"name": "j", **fields})
    return bench, *bench.start("a")


@pytest.mark.parametrize("state", TaskState)
def test_every_state_has_its_meaning(state):
    bench, run = running()
    bench.update(run, state.name, by_agent=False)
    assert (bench.phases("j"), bench.outcomes("j")) == FROM_RUNNING[state.name]


def test_a_rejected_task_is_a_final_failure_that_its_owner_hears_of():
    bench, run = running()
    bench.update(run, "ERROR", message="Task uses invalid resources")
    assert bench.status("j").error_count == 1
    assert "invalid resources" in bench.notices[0].detail


def test_a_redelivered_update_is_acknowledged_again_and_counted_once():
    bench, run = running()
    update = ev.Update(run.id, "a", TaskState.FINISHED, b"uuid")
    bench.tell(update)
    bench.restart()
    bench.tell(update)
    assert bench.sent(Acknowledge)[-2:] == [Acknowledge(run.id, "a", b"uuid", last=True)] * 2
    assert bench.status("j").success_count == 1


@pytest.mark.parametrize(
    ("state", "more"),
    [
        ("DROPPED", {"by_agent": False, "reason": "REASON_INVALID_OFFERS"}),
        ("GONE", RECONCILED),
        ("KILLED", {"reason": "REASON_AGENT_DRAINING"}),
    ],
)
def test_what_is_not_the_jobs_fault_uses_no_retry_and_counts_no_error(state, more):
    bench = Bench()
    bench.submit({"name": "j", "retries": 0})
    (run,) = bench.offer()
    bench.update(run, state, **more)
    (again,) = bench.offer()
    assert (again.attempt, again.due, bench.status("j").error_count) == (0, run.due, 0)
    assert again.id != run.id


def test_an_agent_that_drops_every_launch_is_not_hammered():
    bench = Bench()
    bench.submit({"name": "j"})
    for _ in range(3):
        bench.update(*bench.offer(), "DROPPED")
    assert bench.phases("j") == ["delayed"]


def test_a_restart_reconciles_and_repeats_for_those_not_heard_from():
    bench, run = running()
    bench.calls.clear()
    bench.restart()
    assert bench.sent(Reconcile) == [Reconcile([]), Reconcile([(run.id, "a")])]
    bench.wait(3_000)
    assert len(bench.sent(Reconcile)) == 3
    bench.update(run, "RUNNING", **RECONCILED)
    bench.wait(500_000)
    assert len(bench.sent(Reconcile)) == 3 and not bench.offer()
    bench.wait(100_000)
    assert Reconcile([]) in bench.sent(Reconcile)[3:]


def test_the_agents_own_words_replace_those_of_reconciliation():
    bench, run = running(retries=0)
    bench.update(run, "FAILED", message="Reconciliation: Latest task state", **RECONCILED)
    bench.update(run, "FAILED", message="Command exited with status 9")
    assert (run.exit_code, bench.status("j").error_count) == (9, 1)


def test_a_batch_run_that_may_be_alive_is_not_started_again_within_the_grace():
    bench, run = running()
    bench.update(run, "UNREACHABLE", by_agent=False)
    bench.wait(GRACE - 1)
    assert not bench.offer()
    bench.wait(60_001)
    (second,) = bench.start("b")
    bench.update(run, "RUNNING", by_agent=False)
    assert bench.sent(Kill) == [Kill(run.id, "a")]
    assert (bench.outcomes("j"), second.attempt) == (["lost"], 1)


def test_a_task_that_returns_within_the_grace_is_left_alone():
    bench, run = running(type="service")
    bench.update(run, "UNREACHABLE", by_agent=False)
    bench.wait(GRACE - 1)
    bench.update(run, "RUNNING", by_agent=False)
    bench.wait(GRACE)
    assert bench.live("j") == [run] and not bench.sent(Kill)


def test_no_task_is_given_up_on_the_strength_of_stale_news():
    bench, run = running()
    bench.update(run, "UNREACHABLE", by_agent=False)
    bench.restart(after=10 * GRACE)
    bench.wait(30_000)
    bench.update(run, "FINISHED")
    assert bench.outcomes("j") == ["succeeded"]


def test_a_late_notice_about_a_hosts_old_agent_id_touches_nothing():
    bench, run = running()
    bench.tell(ev.Inventory([ev.AgentFacts("old", "a", {"hostname": "a"}, run.size)], []))
    bench.tell(ev.Inventory([], ["old"]))
    assert bench.phases("j") == ["running"] and "a" in bench.s.agents.by_hostname


def test_the_kill_of_a_deleted_jobs_task_repeats_across_a_restart_until_it_ends():
    bench, run = running()
    bench.do(versions.delete, ["j"])
    bench.wait(2_000)
    bench.restart()
    assert bench.sent(Kill) == [Kill(run.id, "a")] * 3
    bench.submit({"name": "j", "disabled": True})
    bench.update(run, "KILLED")
    bench.wait(100_000)
    assert len(bench.sent(Kill)) == 3
    assert not (bench.s.runs or bench.outcomes("j"))


def test_a_task_that_we_have_no_record_of_is_killed():
    bench = Bench()
    stray = Run("stray", "", 0, 0, "manual", 0, 0, "", agent_id="a")
    bench.update(stray, "RUNNING", **RECONCILED)
    bench.wait(2_000)
    bench.update(stray, "KILLED")
    bench.wait(100_000)
    assert bench.sent(Kill) == [Kill("stray", "a")] * 2


def test_a_task_stuck_launching_and_then_stuck_dying_is_closed_but_still_killed():
    bench = Bench(reconciliation_interval=10**9)
    bench.submit({"name": "j", "retries": 0})
    (run,) = bench.offer()
    bench.wait(30_000)
    assert Reconcile([(run.id, "a")]) in bench.calls
    bench.wait(870_000)
    assert bench.sent(Kill)
    bench.wait(300_000)
    assert (bench.outcomes("j"), bench.s.runs.on_agent) == (["failed"], {})
    bench.calls.clear()
    bench.wait(30_000)
    assert bench.sent(Kill)


def test_a_task_that_starts_after_its_job_was_deleted_is_still_killed():
    bench = Bench()
    bench.submit({"name": "j"})
    (run,) = bench.offer()
    bench.do(versions.delete, ["j"])
    bench.update(run, "RUNNING")
    assert bench.sent(Kill)[-1].task_id == run.id
    assert bench.confirm_kills() == [run] and not bench.s.runs


def test_hearing_again_that_a_child_runs_does_not_use_up_a_parents_later_success():
    bench = Bench()
    bench.submit({"name": "a"}, {"name": "b"}, {"name": "child", "parents": ["a", "b"]})
    for name in "ab":
        bench.finish(name)
    (child,) = bench.start()
    for name in "ab":
        bench.run(name)
        bench.finish(name)
        bench.update(child, "RUNNING", **RECONCILED)
    assert bench.phases("child") == ["running", "blocked"]
