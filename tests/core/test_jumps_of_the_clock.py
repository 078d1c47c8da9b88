"""Waits keep what they had left: those counted from a run's own times, and stored ones."""

import pytest

from kairos.core.commands.agent_commands import Drain
from kairos.core.commands.pool_commands import PauseCluster
from kairos.core.commands.run_commands import Kill
from kairos.core.placement import forecast
from kairos.core.placement.queue import Queue
from kairos.core.ports import calls
from kairos.core.runs.pool_table import Pauses
from kairos.model.time.durations import DAY, HOUR, MINUTE, SECOND
from tests.core.services.test_rollout_clocks import comes_after, set_clock
from tests.support.bench import ON_DEMAND, Bench
from tests.support.cluster import CHECKED, FIRST, Cluster, W, serving, stopping


@pytest.fixture(params=[0, HOUR, -HOUR], ids=["steady", "ahead", "back"])
def by(request):
    return request.param


def started(**more):
    bench = Bench()
    bench.submit({"name": "j", **more})
    return bench, *bench.start()


def test_a_task_that_returns_from_out_of_reach_has_the_rest_of_its_time_limit(by):
    bench, run = started(maxCompletionTime=60)
    bench.update(run, "UNREACHABLE", by_agent=False)
    bench.wait(20 * SECOND)
    set_clock(bench, by)
    bench.update(run, "RUNNING")
    comes_after(bench, 42 * SECOND, lambda: run.stop)


def test_a_slow_run_is_told_of_on_time_and_with_its_true_duration(by):
    bench, _ = started(alert={"slowerThan": "5m"})
    bench.wait(MINUTE)
    set_clock(bench, by)
    bench.restart()
    comes_after(bench, 4 * MINUTE, lambda: bench.notices)
    assert "has taken 5m so far" in bench.notices[0].detail


def test_a_dying_task_keeps_its_grace(by):
    bench, run = started(killGrace="35s")
    bench.do(Kill, "j")
    bench.update(run, "KILLING")
    set_clock(bench, by)
    comes_after(bench, 37 * SECOND, lambda: len(bench.sent(calls.Kill)) > 1)


@pytest.mark.parametrize(("waited", "passed"), [(59_999, True), (60_000, False)])
def test_a_queued_run_is_defended_after_hold_after(waited, passed, by):
    bench, _ = started(cpus=1, maxCompletionTime=600)
    bench.submit({"name": "large", "cpus": 4})
    set_clock(bench, by)
    bench.wait(waited)
    bench.submit({"name": "small"})
    assert bool(bench.start()) == passed


def test_a_step_back_does_not_put_off_the_room_that_a_held_run_expects():
    bench, _ = started(cpus=1, maxCompletionTime=600)
    bench.submit({"name": "large", "cpus": 4})
    set_clock(bench, -HOUR)
    (line,) = bench.s.of(Queue).lines()
    assert forecast.room_comes(bench.s, bench.s.agents["a"], line).time == bench.now + 10 * MINUTE


def test_the_queue_keeps_its_order_through_a_restart(by):
    bench = Bench()
    for name in ("first", "second"):
        bench.submit({"name": name, "cpus": 4})
        set_clock(bench, by)
    bench.restart()
    assert [run.job for run in bench.start()] == ["first"]


def test_a_new_task_of_a_service_waits_for_the_revive_that_may_bring_an_empty_agent(by):
    c = serving(agents="ab", policy={"spare_offers": 0})
    c.submit({"name": "other"})
    c.start()
    c.wait(SECOND)
    c.edit(instances=2)
    set_clock(c, by)
    (host,) = filter(None, c.hosts())
    assert not c.offer(host)


@pytest.mark.parametrize(("age", "condition"), [(4_999, "starting"), (5_000, "healthy")])
def test_a_restart_of_kairos_warms_up_only_a_new_task(age, condition, by):
    c = Cluster()
    c.submit(W)
    c.start()
    c.wait(age)
    set_clock(c, by)
    c.restart()
    assert c.condition == condition


def test_start_first_waits_30_s_for_an_offer(by):
    c = serving(**FIRST)
    c.edit(command="two")
    set_clock(c, by)
    comes_after(c, 30 * SECOND, lambda: stopping(c))


def test_a_first_deploy_has_its_whole_timeout(by):
    c = Cluster()
    c.wait(10 * MINUTE)
    c.submit({**W, **CHECKED})
    c.start()
    set_clock(c, by)
    comes_after(c, 5 * MINUTE, lambda: c.condition == "failing")


@pytest.mark.parametrize(("pause", "rests"), [(10 * MINUTE - 1, True), (10 * MINUTE, False)])
def test_a_failure_on_an_agent_is_remembered_for_10_min(pause, rests, by):
    bench = Bench("abcd", rest_after_failures=2)
    bench.submit(*({"name": name, "retries": 0} for name in "jk"))
    first, second = bench.start("a")
    bench.update(first, "FAILED")
    set_clock(bench, by)
    bench.wait(pause)
    bench.update(second, "FAILED")
    assert bench.s.agents["a"].resting == rests


def a_time_limit(bench):
    bench.submit({"name": "j", "maxCompletionTime": 598})
    (run,) = bench.start()
    return lambda: bench.s.runs[run.id].stop


def a_back_off(bench):
    bench.submit({"name": "j"})
    bench.finish("j", "FAILED")
    return lambda: bench.phases("j") == ["queued"]


def a_drain(bench):
    bench.submit({"name": "j"})
    (run,) = bench.start()
    bench.do(Drain, "a", 10 * MINUTE)
    return lambda: bench.s.runs[run.id].stop


def a_pause(bench):
    bench.do(PauseCluster, 10 * MINUTE)
    return lambda: not bench.s.of(Pauses).current


@pytest.mark.parametrize("begin", [a_time_limit, a_back_off, a_drain, a_pause])
@pytest.mark.parametrize("back", [HOUR, DAY])
@pytest.mark.parametrize("stopped", [False, True])
def test_a_step_back_moves_a_stored_wait_once_though_kairos_was_stopped(begin, back, stopped):
    c = Cluster(agents="a", failure_retry=10 * MINUTE)
    c.wait(HOUR)
    over = begin(c)
    if stopped:
        c.restart(after=-back)
    else:
        set_clock(c, -back)
    c.restart(after=MINUTE)
    comes_after(c, 9 * MINUTE, over)


def test_a_step_back_while_kairos_is_stopped_does_not_cut_a_stop_delay_short():
    c = serving(stopDelay="20s")
    c.do(Kill, "w")
    c.restart(after=-HOUR)
    comes_after(c, 20 * SECOND, lambda: c.sent(calls.Kill))


def test_a_step_back_while_kairos_is_stopped_does_not_lengthen_the_pause_of_a_rollout():
    c = serving(2, batchWait="10m", minHealthy="0s")
    c.edit(command="two")
    c.confirm_kills()
    c.start()
    c.wait(4 * MINUTE)
    c.submit({"name": "other", "schedule": ON_DEMAND})
    c.restart(after=-HOUR)
    comes_after(c, 6 * MINUTE, lambda: stopping(c))


def test_the_time_is_stored_only_with_other_changes_and_at_most_once_a_minute():
    bench = Bench()
    began = bench.now
    bench.wait(MINUTE)
    bench.submit({"name": "j", "schedule": ON_DEMAND})
    bench.wait(HOUR)
    assert bench.s.framework.clock == began
    bench.disable("j")
    assert bench.s.framework.clock == bench.now


@pytest.mark.parametrize("behind", [1, 5 * SECOND])
def test_a_new_leader_whose_clock_is_a_little_behind_repeats_no_slot_and_keeps_each_wait(behind):
    bench = Bench()
    bench.submit({"name": "j", "schedule": "0 2 * * *", "maxCompletionTime": 58})
    bench.wait(2 * HOUR)
    (run,) = bench.start()
    bench.restart(after=-behind)
    bench.update(run, "RUNNING")
    comes_after(bench, MINUTE, lambda: bench.s.runs[run.id].stop)
    assert (list(bench.s.runs), bench.outcomes("j"), bench.notices) == ([run.id], [], [])
