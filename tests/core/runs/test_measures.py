"""What the core hands on about each run, for the metrics and for fetching stderr."""

import pytest

from kairos.core.commands.job_commands import Delete
from kairos.core.commands.pool_commands import PauseCluster
from kairos.core.commands.run_commands import Kill, MarkSuccess, Report, StartBackfill
from kairos.core.ports import calls
from kairos.core.ports import events as ev
from kairos.core.ports.calls import Reconcile
from kairos.core.ports.events import Reason, TaskState
from kairos.core.ports.output import Result
from kairos.core.state.cell_table import CellTable
from kairos.model.run import Phase, Timer
from kairos.model.time.durations import HOUR
from tests.support.bench import ON_DEMAND, Bench, agent

NIGHTLY = {"name": "j", "schedule": "0 2 * * *"}
ENDS = ["FINISHED", "FAILED", "ERROR", "KILLED", "DROPPED", "GONE", "LOST"]


def running(**fields):
    bench = Bench()
    bench.submit({"name": "j", **(fields or {"retries": 0})})
    return bench, *bench.start()


@pytest.mark.parametrize("deleted", [False, True])
@pytest.mark.parametrize("state", ENDS)
def test_stderr_is_asked_for_only_after_a_failure_of_a_job_that_exists(state, deleted):
    bench, run = running()
    spec = bench.s.jobs["j"].spec
    if deleted:
        bench.do(Delete, "j")
    bench.update(run, state)
    failed = state not in ("FINISHED", "DROPPED") and not deleted
    assert bench.failed == [(run, spec)] * failed


@pytest.mark.parametrize("reason", Reason)
@pytest.mark.parametrize("state", ENDS)
def test_a_run_is_rejected_only_by_an_error_and_reconciled_only_if_mesos_says_so(state, reason):
    bench, run = running()
    bench.tell(ev.Update(run.id, "a", TaskState[state], b"uuid", reason=reason))
    assert (run.rejected, run.reconciled) == (state == "ERROR", reason is Reason.RECONCILIATION)


@pytest.mark.parametrize(("late", "delay"), [(0, 0), (1, 1), (7_000, 7_000), (-5, 0)])
def test_the_delay_of_a_start_is_measured_from_its_slot_once(late, delay):
    bench = Bench()
    bench.submit(NIGHTLY)
    bench.wait(2 * HOUR)
    (run,) = bench.offer()
    bench.now += late
    bench.update(run, "RUNNING")
    bench.update(run, "FAILED")
    bench.wait(60_000)
    bench.finish("j")
    bench.run("j")
    bench.finish("j")
    assert bench.start_delays == [delay]


def test_each_result_is_handed_on_with_its_time_whatever_made_the_run():
    bench = Bench()
    bench.submit({**NIGHTLY, "retries": 0})
    for state in ("FINISHED", "FAILED"):
        bench.run("j")
        bench.wait(3_000)
        bench.finish("j", state)
    for state, day in (("FINISHED", "2026-05-20"), ("FAILED", "2026-05-21")):
        bench.do(StartBackfill, "j", day, day)
        assert bench.s.of(CellTable).backfill_runs == 1
        bench.wait(2_000)
        bench.finish("j", state)
    bench.do(MarkSuccess, "j")
    said = [(True, 3_000), (False, None), (True, 2_000), (False, None), (True, None)]
    assert bench.results == [Result("j", *each) for each in said]
    assert bench.s.of(CellTable).backfill_runs == 0


@pytest.mark.parametrize("failed_before", [False, True])
@pytest.mark.parametrize("kind", ["batch", "service"])
def test_only_a_service_that_has_failed_waits_to_become_stable(kind, failed_before):
    bench, run = running(type=kind)
    if failed_before:
        bench.update(run, "FAILED")
        bench.wait(60_000)
        (run,) = bench.start()
    assert run.timer is (Timer.STABLE if kind == "service" and failed_before else Timer.NONE)


def test_any_new_task_of_a_service_that_lasts_wipes_its_errors():
    bench = Bench()
    bench.submit(job := {"name": "w", "type": "service"})
    bench.finish("w", "FAILED")
    bench.submit({**job, "instances": 2})
    bench.start()
    assert [run.attempt for run in bench.live("w", Phase.RUNNING)] == [0]
    bench.wait(300_000)
    assert bench.status("w").errors_since_last_success == 0


def test_a_launch_that_is_still_starting_when_its_agent_returns_gets_its_time_afresh():
    bench = Bench()
    bench.submit({"name": "j"})
    (run,) = bench.offer()
    bench.update(run, "UNREACHABLE", by_agent=False)
    bench.wait(10_000)
    bench.update(run, "STARTING")
    assert (run.timer, run.timer_at) == (Timer.LAUNCH, bench.now + 900_000)


def test_a_task_that_is_killed_while_out_of_reach_ends_as_killed_when_its_grace_does():
    bench, run = running()
    bench.update(run, "UNREACHABLE", by_agent=False)
    bench.do(Kill, "j")
    bench.wait(300_000)
    assert run.outcome == "killed" and "not confirmed the kill" in run.message


def test_the_master_is_asked_nothing_while_it_is_away():
    bench = Bench()
    bench.submit({"name": "j"})
    bench.offer()
    bench.tell(ev.Disconnected("gone"))
    bench.calls.clear()
    bench.wait(700_000)
    assert not bench.calls


def test_only_a_launch_that_has_been_silent_for_15_s_is_asked_about():
    bench, _ = running()
    bench.wait(10_000)
    bench.submit({"name": "k"})
    (run,) = bench.offer()
    bench.calls.clear()
    bench.wait(19_999)
    assert not bench.sent(Reconcile)
    bench.wait(1)
    assert bench.sent(Reconcile) == [Reconcile([(run.id, "a")])]


def test_a_retry_with_no_wait_set_is_still_left_to_a_later_step():
    bench = Bench(failure_retry=0)
    bench.submit({"name": "j"})
    bench.finish("j", "FAILED")
    assert [run.timer_at - bench.now for run in bench.live("j")] == [1]


def test_a_subscription_that_replaces_another_ends_its_offers():
    bench = Bench()
    bench.submit({"name": "j", "schedule": ON_DEMAND})
    bench.tell(ev.Congested(True), ev.Offered([bench.offer_of("a")]))
    bench.tell(ev.Subscribed("framework", "master"))
    assert not bench.s.agents.current
    bench.run("j")
    assert len(bench.offer()) == 1 and not bench.counts["offers_declined"]


@pytest.mark.parametrize("took", [0, 1, 5_000])
def test_a_success_is_timed_from_when_it_was_queued(took):
    bench, run = running()
    bench.now += took
    bench.update(run, "FINISHED")
    assert bench.results == [Result("j", True, took)]


@pytest.mark.parametrize("deleted", [False, True])
def test_a_task_that_starts_while_it_is_being_killed_is_neither_spared_nor_killed_anew(deleted):
    bench = Bench()
    bench.submit({"name": "j"})
    (run,) = bench.offer()
    bench.do(Delete if deleted else Kill, "j")
    bench.update(run, "RUNNING")
    assert (run.timer, run.timer_at) == (Timer.KILL, bench.now + 300_000)
    assert len(bench.sent(calls.Kill)) == 1


@pytest.mark.parametrize(("healthy", "delay"), [(None, 0), (True, 7_001)])
def test_a_kill_waits_for_the_stop_delay_only_of_a_task_that_has_served(healthy, delay):
    check = {"healthCheck": {"command": "true"}, "update": {"stopDelay": "7001ms"}}
    bench, run = running(type="service", **check)
    bench.update(run, "RUNNING", healthy=healthy)
    bench.do(Kill, "j")
    assert bool(bench.sent(calls.Kill)) == (not delay)
    assert run.timer_at == bench.now + 300_000 + delay


@pytest.mark.parametrize("how", ["killed", "reported"])
def test_the_agents_last_words_do_not_replace_those_of_a_kill_or_a_report(how):
    bench, run = running(retries=0, **{"async": True})
    bench.do(*((Kill, "j") if how == "killed" else (Report, run.id, 3)))
    bench.update(run, "FAILED", by_agent=False, reason=Reason.RECONCILIATION)
    said = run.message, run.exit_code
    bench.update(run, "FAILED", message="Command exited with status 9")
    assert (run.message, run.exit_code) == said


def test_a_retry_keeps_its_instance_unless_the_task_before_it_may_still_run():
    bench, first = running(**{"async": True})
    bench.update(first, "FAILED")
    bench.wait(60_000)
    (second,) = bench.start()
    bench.do(Report, second.id, 1)
    assert second.instance == first.instance != bench.live("j")[-1].instance


def test_a_pause_ends_on_time_whatever_else_is_due_before_and_after():
    bench = Bench()
    bench.do(PauseCluster, 2_000)
    bench.submit({"name": "j"})
    bench.wait(9_000)
    assert [bench.now - run.queued for run in bench.live("j")] == [7_000]


def test_a_round_begins_only_once_the_agents_are_all_listed():
    bench = Bench()
    bench.tell(ev.Inventory([], [], filling=True))
    bench.submit({"name": "j", "type": "sysbatch"})
    assert bench.phases("j") == ["unfit"]
    bench.tell(ev.Inventory([agent("b")], []))
    assert [run.pin for run in bench.live("j")] == ["a", "b"]


def test_a_queued_run_is_judged_as_soon_as_the_list_of_agents_can_be_trusted():
    bench = Bench(agents=[])
    bench.submit({"name": "j", "cpus": 9})
    assert bench.phases("j") == ["queued"]
    bench.add(agent("a"))
    assert bench.phases("j") == ["unfit"]
