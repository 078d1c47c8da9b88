"""Each wait lasts exactly as long as the docs say, whatever the clock is set to meanwhile."""

from itertools import pairwise

import pytest

from kairos.core.commands.job_commands import Delete
from kairos.core.commands.run_commands import Kill
from kairos.core.ports import calls
from kairos.core.ports import events as ev
from kairos.model.run import Phase
from tests.support.bench import Bench, agent

SECOND, MINUTE = 1_000, 60_000


def until(bench, condition):
    """How long it takes, to the millisecond."""
    began = bench.now
    while not condition():
        bench.wait(max(1, bench.core.next_step() - bench.now))
        assert bench.now - began < 60 * MINUTE
    return bench.now - began


def gaps(bench, sent, count):
    """Between the next calls that `sent` lists."""
    times = [bench.now]
    for _ in range(count):
        until(bench, lambda before=len(sent()): len(sent()) > before)  # noqa: B008
        times.append(bench.now)
    return [after - before for before, after in pairwise(times)]


def asked_about(bench, run):
    return [call for call in bench.sent(calls.Reconcile) if (run.id, "a") in call.tasks]


def set_clock(bench, by):
    bench.now += by
    bench.tell(ev.ClockJumped(by))


@pytest.fixture(params=[0, 20 * MINUTE, -20 * MINUTE], ids=["steady", "ahead", "back"])
def step(request):
    return request.param


def started(**more):
    bench = Bench()
    bench.submit({"name": "j", **more})
    return bench, *bench.start()


def test_a_kill_is_repeated_every_2_to_30_s():
    bench, _ = started()
    bench.do(Kill, "j")
    waits = gaps(bench, lambda: bench.sent(calls.Kill), 6)
    assert waits == [each * SECOND for each in (2, 4, 8, 16, 30, 30)]


@pytest.mark.parametrize(("grace", "quiet"), [(None, 7 * SECOND), ("35s", 37 * SECOND)])
def test_a_task_that_is_dying_gets_its_grace_before_the_next_kill(grace, quiet):
    bench, run = started(killGrace=grace)
    bench.do(Kill, "j")
    bench.update(run, "KILLING")
    assert gaps(bench, lambda: bench.sent(calls.Kill), 1) == [quiet]


@pytest.mark.parametrize("command", [Kill, Delete])
@pytest.mark.parametrize(("grace", "more"), [(None, 0), ("35s", 35 * SECOND)])
def test_an_unconfirmed_kill_is_given_up_after_5_min_and_its_grace(command, grace, more, step):
    bench, run = started(killGrace=grace)
    bench.do(command, "j")
    set_clock(bench, step)
    assert until(bench, lambda: run.phase is Phase.ENDED) == 5 * MINUTE + more


@pytest.mark.parametrize(("grace", "more"), [(None, 0), ("35s", 35 * SECOND)])
def test_a_deleted_jobs_task_that_comes_back_gets_that_time_afresh(grace, more):
    bench, run = started(killGrace=grace)
    bench.update(run, "UNREACHABLE", by_agent=False)
    bench.do(Delete, "j")
    bench.wait(MINUTE)
    bench.update(run, "RUNNING", by_agent=False)
    assert until(bench, lambda: run.phase is Phase.ENDED) == 5 * MINUTE + more


@pytest.mark.parametrize(("own", "grace"), [(None, 5 * MINUTE), ("7s", 7 * SECOND)])
def test_an_unreachable_task_is_lost_after_its_grace(own, grace, step):
    bench, run = started(unreachableGrace=own)
    bench.update(run, "UNREACHABLE", by_agent=False)
    set_clock(bench, step)
    assert until(bench, lambda: run.outcome == "lost") == grace


def test_a_retry_comes_after_a_minute(step):
    bench, run = started()
    bench.update(run, "FAILED")
    set_clock(bench, step)
    bench.restart(after=SECOND)
    assert until(bench, lambda: bench.phases("j") == ["queued"]) == MINUTE - SECOND


def test_a_back_off_grows_by_its_factor_less_up_to_a_quarter():
    bench, run = started(retries=40, backoff={"initial": "10s", "factor": 3, "max": "100s"})
    shares = []
    for full in (10, 30, 90, *[100] * 37):
        bench.update(run, "FAILED")
        shares.append(until(bench, lambda: bench.phases("j") == ["queued"]) / (full * SECOND))
        (run,) = bench.start()
    assert 0.75 <= min(shares) < 0.79 and 0.96 < max(shares) <= 1


def test_two_dropped_launches_cost_no_wait_and_later_ones_up_to_a_minute():
    bench, waits = Bench(), []
    bench.submit({"name": "j"})
    for _ in range(10):
        bench.update(*bench.offer(), "DROPPED", by_agent=False)
        waits.append(until(bench, lambda: bench.phases("j") == ["queued"]))
    assert waits == [each * SECOND for each in (0, 0, 1, 2, 4, 8, 16, 32, 60, 60)]


@pytest.mark.parametrize("restored", [False, True])
def test_a_launch_has_15_min_to_start(restored):
    bench = Bench(reconciliation_interval=10**9)
    bench.submit({"name": "j"})
    (run,) = bench.live("j")
    if restored:  # The state is from before the launch, and Mesos tells of the task.
        bench.tell(ev.Update(run.id, "a", ev.TaskState.STAGING))
        assert (run.phase, run.hostname, run.launched) == ("launching", "a", bench.now)
    else:
        bench.offer()
    assert until(bench, lambda: run.stop) == 15 * MINUTE


def test_a_time_limit_runs_from_the_start_and_the_executor_gets_2_s_to_keep_it(step):
    bench = Bench()
    bench.submit({"name": "j", "maxCompletionTime": 30})
    (run,) = bench.offer()
    bench.wait(4 * SECOND)
    bench.update(run, "RUNNING")
    set_clock(bench, step)
    assert until(bench, lambda: run.stop) == 32 * SECOND


def test_only_a_launch_that_has_been_silent_for_15_s_is_asked_about():
    bench = Bench()
    bench.submit({"name": "old"})
    (old,) = bench.offer()
    bench.wait(1)
    bench.submit({"name": "new"})
    (new,) = bench.offer()
    assert gaps(bench, lambda: asked_about(bench, old), 1) == [15 * SECOND - 1]
    assert not asked_about(bench, new)
    assert gaps(bench, lambda: asked_about(bench, new), 2) == [15 * SECOND] * 2


@pytest.mark.parametrize("closed", [False, True])
def test_an_unreachable_task_is_asked_about_every_15_s_once_its_agent_may_be_back(closed):
    bench, run = started()
    bench.tell(ev.Inventory([], ["a"]))
    bench.update(run, "UNREACHABLE", by_agent=False)
    bench.calls.clear()
    bench.wait(MINUTE)
    assert not asked_about(bench, run)
    if closed:
        bench.tell(ev.InventoryClosed("403"))
    else:
        bench.add(agent("a"))
    first, second = gaps(bench, lambda: asked_about(bench, run), 2)
    assert first <= second == 15 * SECOND


def test_the_master_is_asked_again_every_2_to_60_s_and_afresh_every_10_min():
    bench, run = started()
    bench.restart()
    began = bench.now
    waits = gaps(bench, lambda: asked_about(bench, run), 7)
    assert waits == [each * SECOND for each in (2, 4, 8, 16, 32, 60, 60)]
    bench.update(run, "RUNNING", by_agent=False)
    gaps(bench, lambda: asked_about(bench, run), 1)
    assert bench.now - began == 10 * MINUTE
    assert gaps(bench, lambda: asked_about(bench, run), 1) == [2 * SECOND]


def test_a_long_list_is_given_longer_to_be_answered():
    bench = Bench()
    bench.submit(*({"name": f"j{n}", "mem": 1, "disk": 1} for n in range(30)))
    run = bench.start()[0]
    bench.restart()
    assert gaps(bench, lambda: asked_about(bench, run), 1) == [2 * SECOND + 30 // 5]


def test_an_overdue_task_is_looked_at_within_a_second_of_fresh_news():
    bench, run = started(unreachableGrace="7s")
    bench.update(run, "UNREACHABLE", by_agent=False)
    bench.restart(after=MINUTE)
    (run,) = bench.live("j")
    bench.update(run, "UNREACHABLE", by_agent=False)
    assert until(bench, lambda: run.outcome == "lost") == SECOND


def test_a_run_that_fits_nowhere_has_10_min_however_often_it_is_judged(step):
    bench = Bench()
    bench.submit({"name": "j", "cpus": 64})
    bench.wait(MINUTE)
    set_clock(bench, step)
    bench.restart()
    assert until(bench, lambda: bench.outcomes("j")) == 9 * MINUTE


def test_it_is_judged_within_5_s_once_the_list_of_agents_is_back():
    bench = Bench(unsatisfiable_grace=SECOND)
    bench.submit({"name": "j", "cpus": 64})
    bench.tell(ev.Disconnected("gone"))
    bench.wait(SECOND)
    bench.tell(ev.Subscribed("framework", "master"))
    bench.tell(ev.Inventory(list(bench.agents.values()), [], whole=True))
    assert until(bench, lambda: bench.outcomes("j")) == 5 * SECOND


def test_a_kill_is_repeated_from_2_s_again_after_a_restart():
    bench, _ = started()
    bench.do(Kill, "j")
    bench.restart()
    assert gaps(bench, lambda: bench.sent(calls.Kill), 2) == [2 * SECOND, 4 * SECOND]
