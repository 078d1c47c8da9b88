"""What is recorded of a task, which stop prevails, and the limits of gates and shards."""

import pytest

from kairos.core.commands.job_commands import Delete
from kairos.core.commands.pool_commands import DeletePool, PauseCluster, ResumeCluster, SetPool
from kairos.core.commands.run_commands import Kill, Report
from kairos.core.ports import calls
from kairos.core.ports import events as ev
from kairos.core.ports.events import TaskState
from kairos.core.ports.output import Count
from kairos.core.runs import kills, pools, shards, task_ids
from kairos.core.runs.pool_table import Gated, Pauses, Places, Pools
from kairos.core.teams.callers import KAIROS
from kairos.model.errors import NotFound, NotNow
from kairos.model.run import Run, Stop
from tests.support.bench import ON_DEMAND, Bench

HOUR = 3_600_000
RECONCILED = {"by_agent": False, "reason": "REASON_RECONCILIATION"}


def running(**fields):
    bench = Bench(agents="ab")
    bench.submit({"name": "j", **fields})
    return bench, *bench.start("a")


def start_delays(bench, run):
    bench.core.handle(ev.Update(run.id, "a", TaskState.RUNNING), bench.now)
    return bench.s.out.start_delays


@pytest.mark.parametrize(("late", "delay"), [(700, 700), (0, 0), (-50, 0)])
def test_the_delay_from_a_slot_to_its_start_is_reported_and_is_never_negative(late, delay):
    bench = Bench()
    bench.submit({"name": "j", "schedule": "R/2026-06-01T00:00:10Z/P1D"})
    bench.wait(10_000)
    (run,) = bench.offer()
    bench.now += late
    assert start_delays(bench, run) == [delay]


def test_retries_and_manual_runs_report_no_start_delay():
    bench = Bench()
    bench.submit({"name": "j", "schedule": "R//P1D"}, {"name": "k", "schedule": ON_DEMAND})
    bench.finish("j", "FAILED")
    bench.wait(60_000)
    bench.run("k")
    assert [start_delays(bench, run) for run in bench.offer()] == [[], []]


@pytest.mark.parametrize(
    ("state", "message", "kept"),
    [
        ("FAILED", "x" * 2_000, "x" * 2_000),
        ("FAILED", "x" * 2_001, "x" * 2_000),
        ("FINISHED", "", "TASK_FINISHED"),
    ],
    ids=["longest", "too long", "none"],
)
def test_a_tasks_last_words_are_cut_to_2000_characters_and_never_empty(state, message, kept):
    bench, run = running()
    bench.update(run, state, message=message)
    assert run.message == kept


@pytest.mark.parametrize("state", ["FAILED", "ERROR", "KILLED", "LOST", "GONE", "UNREACHABLE"])
def test_a_password_is_masked_in_whatever_state_mesos_quotes_it(state):
    bench, run = running()
    bench.update(run, state, by_agent=False, message="Cannot fetch https://me:hunter22@host/f")
    assert "Cannot fetch" in run.message and "hunter22" not in run.message


@pytest.mark.parametrize(
    ("before", "last", "cause"),
    [
        (False, None, "It failed its health check"),
        (True, False, "It failed its health check"),
        (True, None, "Something other than Kairos killed it"),
    ],
)
def test_a_kill_by_someone_else_is_put_down_to_health_only_after_a_failed_check(
    before, last, cause
):
    bench, run = running(type="service")
    bench.update(run, "RUNNING", healthy=before)
    bench.update(run, "RUNNING")
    bench.update(run, "KILLED", healthy=last, message="Killed")
    assert (run.outcome, run.message) == ("failed", f"{cause}. Killed")


@pytest.mark.parametrize(
    ("kind", "state", "more", "outcome"),
    [
        ("batch", "LOST", {}, "lost"),
        ("batch", "LOST", {"by_agent": False, "reason": "REASON_AGENT_DRAINING"}, "interrupted"),
        ("batch", "DROPPED", {"reason": "REASON_AGENT_DRAINING"}, "dropped"),
        ("batch", "GONE", RECONCILED, "lost"),
        ("service", "LOST", {"by_agent": False}, "lost"),
        ("service", "GONE_BY_OPERATOR", {"by_agent": False}, "lost"),
        ("service", "UNKNOWN", {"by_agent": False}, ""),
        ("service", "FINISHED", {}, "failed"),
    ],
)
def test_who_says_that_a_task_is_gone_and_why_decides_its_outcome(kind, state, more, outcome):
    bench, run = running(type=kind)
    bench.update(run, state, **more)
    assert run.outcome == outcome


@pytest.mark.parametrize(("state", "more"), [("GONE", {}), ("FAILED", RECONCILED)])
def test_a_task_that_never_ran_may_still_have_reached_its_agent(state, more):
    bench = Bench()
    bench.submit({"name": "j"})
    bench.update(*bench.offer(), state, **more)
    assert bench.live("j")[0].attempt == 1


def test_a_task_that_comes_back_keeps_its_start_and_container_and_loses_the_warning():
    bench = Bench()
    bench.submit({"name": "j"})
    (run,) = bench.offer()
    bench.update(run, "RUNNING", container_id="c1")
    started = bench.now
    bench.wait(1_000)
    bench.update(run, "UNREACHABLE", by_agent=False, message="Agent timed out")
    assert run.message == "Agent timed out"
    bench.update(run, "STARTING", by_agent=False)
    assert (run.phase, run.started, run.container_id, run.message) == ("running", started, "c1", "")


def test_a_task_that_a_backup_knew_only_as_queued_is_taken_as_launched():
    bench = Bench()
    bench.submit({"name": "j", "cpus": 2})
    (run,) = bench.live("j")
    bench.wait(1_000)
    bench.tell(ev.Update(run.id, "a", TaskState.RUNNING))
    assert (run.phase, run.hostname, run.launched) == ("running", "a", bench.now)
    assert bench.s.runs.used("a").cpus == 2_000


def test_the_agents_account_completes_a_reconciled_end_once_and_only_if_it_agrees():
    bench, run = running(retries=0)
    bench.update(run, "FAILED", message="first", **RECONCILED)
    bench.update(run, "FAILED", message="the master again", **RECONCILED)
    bench.update(run, "FINISHED", message="another outcome")
    assert run.message == "first"
    bench.update(run, "FAILED", message="the agent", peak_memory=7)
    bench.update(run, "FAILED", message="the agent again")
    assert (run.message, run.peak_memory) == ("the agent", 7)


@pytest.mark.parametrize(("status", "outcome"), [(0, "succeeded"), (3, "failed")])
def test_a_reported_result_stands_however_the_task_then_ends(status, outcome):
    bench, run = running(retries=0, **{"async": True})
    bench.do(Report, run.id, status)
    bench.update(run, "FINISHED" if status else "FAILED", peak_memory=9)
    assert (run.outcome, run.exit_code, run.peak_memory) == (outcome, status, 9)
    assert run.message == f"It reported status {status}."


def test_a_stray_task_is_counted_and_killed_once_however_often_it_is_heard_of():
    bench, stray = Bench(), Run("stray", "", 0, 0, "manual", 0, 0, "", agent_id="a")
    for _ in range(2):
        bench.update(stray, "RUNNING")
    assert bench.counts[Count.STRAYS] == len(bench.sent(calls.Kill)) == 1
    assert [call.last for call in bench.sent(calls.Acknowledge)] == [False, False]


@pytest.mark.parametrize(
    ("first", "second", "outcome", "again"),
    [
        (Stop.DRAIN, Stop.USER, "killed", []),
        (Stop.USER, Stop.DRAIN, "killed", []),
        (Stop.TIMEOUT, Stop.OVERLAP, "killed", []),
        (Stop.DRAIN, Stop.TIMEOUT, "interrupted", ["queued"]),
        (Stop.TIMEOUT, Stop.DRAIN, "failed", ["delayed"]),
    ],
)
def test_a_stop_for_good_overrides_one_that_brings_the_task_back(first, second, outcome, again):
    bench, run = running()
    for why in (first, second):
        bench.do(kills.stop, run, why)
    bench.update(run, "KILLED", exit_code=143)
    assert (run.outcome, bench.phases("j"), len(bench.sent(calls.Kill))) == (outcome, again, 1)
    assert run.exit_code == (None if outcome == "failed" else 143)


def test_a_batch_task_that_finishes_before_its_kill_arrives_has_succeeded():
    bench, run = running()
    bench.do(Kill, "j")
    bench.update(run, "FINISHED")
    assert run.outcome == "succeeded"


def test_a_killed_task_that_comes_back_is_sent_its_kill_at_once():
    bench, run = running()
    bench.update(run, "UNREACHABLE", by_agent=False)
    bench.do(Kill, "j")
    bench.calls.clear()
    bench.update(run, "RUNNING", by_agent=False)
    assert bench.sent(calls.Kill) == [calls.Kill(run.id, "a")]


@pytest.mark.parametrize("event", ["nothing", "restart", "clock"])
def test_a_services_kill_waits_out_its_stop_delay(event):
    bench, run = running(type="service", update={"stopDelay": "20s"})
    bench.do(kills.stop, run, Stop.USER)
    if event == "restart":
        bench.restart(after=15_000)
    elif event == "clock":
        bench.now -= HOUR
        bench.tell(ev.ClockJumped(-HOUR))
    bench.wait(19_999)
    assert not bench.sent(calls.Kill)
    bench.wait(1)
    assert bench.sent(calls.Kill) == [calls.Kill(run.id, "a")]


def test_a_task_that_never_ran_has_no_stop_delay():
    bench = Bench()
    bench.submit({"name": "j", "type": "service", "update": {"stopDelay": "20s"}})
    bench.do(kills.stop, *bench.offer(), Stop.USER)
    assert len(bench.sent(calls.Kill)) == 1


@pytest.mark.parametrize(("why", "pin"), [(Stop.RESTART, "a"), (Stop.DRAIN, "")])
def test_only_a_restart_brings_a_task_back_to_its_own_agent_and_both_come_at_once(why, pin):
    bench, run = running()
    bench.do(kills.stop, run, why)
    bench.core.handle(ev.Update(run.id, "a", TaskState.KILLED), bench.now)
    (new,) = bench.live("j")
    assert (new.phase, new.pin, new.attempt) == ("queued", pin, 0)


def test_a_retry_carries_the_last_error_until_it_is_queued():
    bench, run = running()
    bench.update(run, "FAILED", message="no such file")
    (new,) = bench.live("j")
    assert new.message == "no such file"
    assert new.id.startswith(f"ct:{run.due}:1:j:")
    bench.wait(60_000)
    assert (new.phase, new.message, new.queued) == ("queued", "", bench.now)


def test_a_run_is_found_by_its_id_live_or_ended_but_not_by_one_like_it():
    bench, run = running()
    assert task_ids.find_run(bench.s, run.id) is run
    bench.update(run, "FINISHED")
    assert task_ids.find_run(bench.s, run.id) is run
    for other in (f"{run.id}0", "ct:1:0:nobody:k1", "j"):
        with pytest.raises(NotFound):
            task_ids.find_run(bench.s, other)


@pytest.mark.parametrize(("overlap", "phase"), [("allow", "queued"), ("queue", "blocked")])
def test_a_job_that_is_created_again_waits_for_the_old_ones_task_unless_it_may_overlap(
    overlap, phase
):
    bench, _ = running()
    bench.do(Delete, "j")
    bench.submit({"name": "j", "overlap": overlap})
    assert bench.phases("j") == [phase]
    bench.confirm_kills()
    assert bench.phases("j") == ["queued"]


def test_the_run_of_a_job_that_was_set_aside_goes_at_the_next_start():
    bench = Bench()
    bench.submit({"name": "j"})
    bench.restart(aside={"j": "a bug"})
    assert not bench.offer()
    bench.restart()
    assert len(bench.offer()) == 1


def test_the_limit_on_pools_refuses_a_new_one_but_not_a_new_size(monkeypatch):
    monkeypatch.setattr(pools, "MOST_POOLS", 2)
    bench = Bench()
    for name in "xyy":
        bench.do(SetPool, name, 1)
    with pytest.raises(NotNow, match="2 pools, which is the limit"):
        bench.do(SetPool, "z", 1)


def test_a_pool_may_be_deleted_though_a_command_mentions_it():
    bench = Bench()
    bench.do(SetPool, "db", 1)
    bench.submit({"name": "j", "command": "dump db"})
    bench.do(DeletePool, "db")
    assert not bench.s.of(Pools).rows


def test_pausing_again_sets_a_new_end_and_keeps_the_beginning():
    bench = Bench()
    since = bench.now
    bench.do(PauseCluster, 10_000)
    bench.wait(5_000)
    bench.do(PauseCluster)
    bench.now += HOUR
    bench.tell(ev.ClockJumped(HOUR))
    pause = bench.s.of(Pauses).current
    assert (pause.since, pause.until) == (since, 0)


@pytest.mark.parametrize(("command", "phase"), [(PauseCluster, "gated"), (ResumeCluster, "queued")])
def test_a_step_moves_200_runs_through_a_gate(command, phase):
    bench = Bench()
    bench.submit({"name": "j", "instances": 310})
    bench.wait(10)
    if command is ResumeCluster:
        bench.do(PauseCluster)
    bench.core.execute(command(KAIROS), bench.now)
    bench.core.step(bench.now)
    assert bench.phases("j").count(phase) == 200


@pytest.mark.parametrize("command", [PauseCluster(KAIROS), SetPool(KAIROS, "db", 0)])
def test_runs_that_a_crash_left_queued_behind_a_closed_gate_are_called_back(command):
    bench = Bench()
    bench.do(SetPool, "db", 1)
    bench.submit({"name": "j", "pools": ["db"]})
    bench.core.execute(command, bench.now)
    bench.stored.update(bench.core.take().changes)
    bench.restart()
    assert bench.phases("j") == ["gated"]


@pytest.mark.parametrize(("waited", "phase"), [(59_999, "queued"), (60_000, "gated")])
def test_a_place_is_saved_for_a_run_with_two_pools_from_exactly_hold_after(waited, phase):
    bench = Bench()
    for name in "xy":
        bench.do(SetPool, name, 1)
    for name, needs in (("first", "y"), ("both", "xy")):
        bench.submit({"name": name, "pools": list(needs)})
    bench.wait(waited)
    bench.submit({"name": "late", "pools": ["x"]})
    assert bench.phases("late") == [phase]
    bench.do(Kill, "both", waiting_too=True)
    assert bench.phases("late") == ["queued"]


def test_a_pool_counts_its_waiting_runs_and_keeps_nothing_once_all_have_ended():
    bench = Bench()
    for name in "xy":
        bench.do(SetPool, name, 1)
    for name, needs in (("a", "x"), ("b", "x"), ("c", "xy")):
        bench.submit({"name": name, "pools": list(needs)})
    gated, places = bench.s.of(Gated), bench.s.of(Places)
    assert (len(gated), gated.count_for("x"), gated.count_for("y")) == (2, 2, 1)
    bench.start()
    bench.do(Delete, "a")
    bench.confirm_kills()
    for name in "bc":
        bench.finish(name)
    assert not (len(gated) or gated.waiting or gated.by_pool or places.taken)


@pytest.mark.parametrize("count", [2, 7, 8, 9, 16, 17])
def test_every_shard_is_made_once_and_a_piece_at_a_time(count, monkeypatch):
    monkeypatch.setattr(shards, "PIECE", 8)
    bench = Bench()
    bench.submit({"name": "j", "instances": count})
    assert len(bench.live("j")) == min(count, 8)
    bench.wait(10)
    assert sorted(run.shard for run in bench.live("j", "queued")) == list(range(count))
