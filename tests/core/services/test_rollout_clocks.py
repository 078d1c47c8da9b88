"""To the millisecond: when a rollout goes on, falls back or gives up."""

import pytest

from kairos.core.commands.agent_commands import Drain
from kairos.core.commands.service_commands import Restart
from kairos.core.ports import events as ev
from tests.support.bench import Bench
from tests.support.cluster import CHECKED, FIRST, Cluster, W, serving, stopping

HOUR = 3_600_000


def replace(c):
    c.confirm_kills()
    return c.start()


def comes_after(c, wait, condition):
    c.wait(wait - 1)
    assert not condition(), "too soon"
    c.wait(1)
    assert condition(), "too late"


def ends_after(c, wait):
    comes_after(c, wait, lambda: c.rollout.phase != "running")
    assert (c.rollout.ended, c.rollout.deadline) == (c.now, 0)
    return f"{c.rollout.phase}: {c.rollout.message}"


def set_clock(c, by):
    c.now += by
    c.tell(ev.ClockJumped(by))


@pytest.mark.parametrize(("count", "tasks"), [(1, "A new task was"), (2, "2 new tasks were")])
def test_new_tasks_have_the_whole_timeout_to_turn_healthy(count, tasks):
    c = serving(count, more=CHECKED, timeout="20s", batchSize=2)
    c.edit(command="two")
    replace(c)
    assert ends_after(c, 20_000) == f"failed: {tasks} not healthy within 20s (a)."


def test_only_the_late_tasks_of_a_batch_are_blamed():
    c = serving(2, "ab", more=CHECKED, timeout="20s", batchSize=2, **FIRST)
    c.edit(command="two")
    sound, sick = c.start()
    c.update(sound, "RUNNING", healthy=True)
    said = f"failed: A new task was not healthy within 20s ({sick.hostname})."
    assert ends_after(c, 20_000) == said
    assert c.rollout.replaced == 1


def test_each_batch_has_a_timeout_of_its_own():
    c = serving(2, timeout="20s")
    c.edit(command="two")
    c.wait(10_000)
    replace(c)
    comes_after(c, 5_000, lambda: stopping(c))
    c.confirm_kills()
    assert ends_after(c, 20_000) == (
        "blocked: No agent has room for a replacement. It waited for 20s."
    )
    assert (c.rollout.replaced, c.rollout.total) == (1, 2)


def test_a_task_that_is_slow_to_die_earns_its_batch_another_timeout():
    c = serving(timeout="20s")
    c.edit(command="two")
    c.wait(25_000)
    c.confirm_kills()
    assert ends_after(c, 15_000).startswith("blocked")


def test_an_unreachable_new_task_blocks_a_rollout_and_does_not_fail_it():
    c = serving(timeout="20s")
    c.edit(command="two")
    c.update(*replace(c), "UNREACHABLE", by_agent=False)
    assert ends_after(c, 20_000) == "blocked: A new task is unreachable. It waited for 20s."


def test_a_rollout_that_may_stop_nothing_says_so_and_is_blocked_in_the_end():
    c = serving(2, more=CHECKED, timeout="20s", batchWait="2s")
    c.edit(command="two")
    (new,) = replace(c)
    c.update(new, "RUNNING", healthy=True)
    c.wait(6_000)
    c.update(new, "RUNNING", healthy=False)
    c.wait(1_000)
    assert not stopping(c)
    assert "than the batch size allows" in c.explain("w").reasons[0].message
    assert ends_after(c, 20_000).endswith("than the batch size allows. It waited for 20s.")


def test_a_task_that_is_added_during_the_last_batch_of_a_restart_must_turn_healthy_too():
    c = serving(more=CHECKED, timeout="20s")
    c.edit(command="two")
    c.update(*replace(c), "RUNNING", healthy=True)
    c.wait(5_000)
    c.edit(command="two", instances=2)
    c.start()
    c.do(Restart, "w", timeout=8_000, size="2")
    for run in replace(c):
        c.update(run, "RUNNING", healthy=True)
    c.edit(command="two", instances=3)
    c.start()
    assert ends_after(c, 5_000 + 8_000) == "failed: A new task was not healthy within 8s (a)."


@pytest.mark.parametrize("meanwhile", ["nothing", "restart", HOUR, -HOUR])
def test_the_pause_may_outlast_the_timeout_and_none_follows_the_last_batch(meanwhile):
    c = serving(2, timeout="20s", batchWait="1m")
    c.edit(command="two")
    replace(c)
    c.wait(5_000 + 13_000)
    if meanwhile == "restart":
        c.restart()
    elif meanwhile != "nothing":
        set_clock(c, meanwhile)
    comes_after(c, 47_000, lambda: stopping(c))
    replace(c)
    assert ends_after(c, 5_000) == "done: "


def test_a_restart_has_its_own_pause_and_by_default_5_min_for_one_task_at_a_time():
    c = serving(2, batchSize=2, batchWait="1h", timeout="20s")
    c.do(Restart, "w", wait=7_000)
    assert stopping(c) == ["0"]
    replace(c)
    comes_after(c, 5_000 + 7_000, lambda: stopping(c))
    c.confirm_kills()
    assert ends_after(c, 300_000).endswith("It waited for 5m.")


def test_a_drain_keeps_the_jobs_pause_between_batches():
    c = serving(2, batchWait="7s")
    c.add(ev.AgentFacts("b", "b", {"hostname": "b"}, c.agents["a"].total))
    c.do(Drain, "a")
    replace(c)
    comes_after(c, 5_000 + 7_000, lambda: stopping(c))


def test_a_drain_does_not_sit_out_the_pause_of_a_restart_nor_end_it():
    c = serving(3, "abc")
    c.do(Restart, "w", wait=HOUR)
    replace(c)
    c.wait(6_000)
    c.do(Drain, c.instance("w", "2").hostname)
    assert stopping(c) == ["2"]
    replace(c)
    c.wait(60_000)
    assert not stopping(c) and c.rollout.replaced == 2


@pytest.mark.parametrize("by", [HOUR, -HOUR])
def test_a_step_of_the_clock_changes_neither_the_warm_up_nor_the_timeout(by):
    c = serving(2, timeout="20s")
    c.edit(command="two")
    replace(c)
    c.wait(2_000)
    set_clock(c, by)
    comes_after(c, 3_000, lambda: stopping(c))
    c.confirm_kills()
    c.wait(2_000)
    set_clock(c, by)
    assert ends_after(c, 18_000).startswith("blocked")


def test_after_a_restart_the_timeout_begins_afresh():
    c = serving(more=CHECKED, timeout="20s")
    c.edit(command="two")
    replace(c)
    c.restart(after=19_000)
    assert ends_after(c, 20_000).startswith("failed")


def test_no_task_is_called_late_until_the_master_has_answered_for_it():
    c = serving(more=CHECKED, timeout="20s")
    c.edit(command="two")
    (new,) = replace(c)
    Bench.restart(c)
    c.wait(23_000)
    c.update(new, "RUNNING", by_agent=False)
    assert ends_after(c, 1_000).startswith("failed")


def test_no_task_is_called_steady_until_the_master_has_answered_for_it():
    c = serving(**FIRST)
    (old,) = c.live("w")
    c.edit(command="two")
    (new,) = c.start()
    Bench.restart(c)
    c.update(old, "RUNNING", by_agent=False)
    c.wait(8_000)
    c.update(new, "RUNNING", by_agent=False)
    comes_after(c, 1_000, lambda: stopping(c))


def test_a_task_that_the_master_has_not_answered_for_counts_as_down():
    c = serving(2)
    Bench.restart(c)
    first, second = c.live("w")
    c.update(first, "RUNNING", by_agent=False)
    c.add(ev.AgentFacts("b", "b", {"hostname": "b"}, c.agents["a"].total))
    c.do(Drain, "a")
    assert not first.stop
    c.update(second, "RUNNING", by_agent=False)
    c.wait(1_000)
    assert len(stopping(c)) == 1


def test_start_first_counts_min_healthy_from_the_last_time_that_the_task_turned_healthy():
    c = serving(more=CHECKED, **FIRST)
    (old,) = c.live("w")
    c.edit(command="two")
    (new,) = c.start()
    for healthy in (True, False, True):
        c.wait(2_000)
        c.update(new, "RUNNING", healthy=healthy)
    comes_after(c, 5_000, lambda: old.stop)
    assert c.rollout.phase == "running"
    c.confirm_kills()
    assert (c.rollout.phase, c.rollout.replaced) == ("done", 1)


def test_a_shorter_min_healthy_applies_to_the_task_that_is_warming_up():
    c = serving(minHealthy="1m")
    c.edit(command="two")
    replace(c)
    c.wait(2_000)
    c.edit(command="two", update={"minHealthy": "9s"})
    assert ends_after(c, 7_000) == "done: "


@pytest.mark.parametrize(("age", "condition"), [(4_999, "starting"), (5_000, "healthy")])
def test_a_restart_of_kairos_warms_up_only_the_tasks_that_may_be_new(age, condition):
    c = Cluster()
    c.submit(W)
    c.start()
    c.restart(after=age)
    assert c.condition == condition


@pytest.mark.parametrize(("interval", "patience"), [(5_000, 30_000), (7_000, 36_000)])
def test_start_first_waits_15_s_and_three_revives_for_an_offer(interval, patience):
    c = serving(policy={"min_revive_interval": interval}, **FIRST)
    (old,) = c.live("w")
    c.edit(command="two")
    comes_after(c, patience, lambda: old.stop)
    assert "fell back to stop-first" in old.message
    assert c.explain("w").reasons[0].message.endswith(old.message)


def test_the_wait_for_an_offer_begins_afresh_with_a_new_subscription():
    c = serving(**FIRST)
    c.edit(command="two")
    c.restart(after=20_000)
    comes_after(c, 30_000, lambda: stopping(c))


def test_falling_back_keeps_to_the_batch_size():
    c = serving(4, more=CHECKED, batchSize=2, **FIRST)
    c.edit(command="two")
    c.update(sick := c.instance("w", "3"), "RUNNING", healthy=False)
    c.wait(32_000)
    assert len(stopping(c)) == 1
    c.update(sick, "RUNNING", healthy=True)
    comes_after(c, 8_000, lambda: len(stopping(c)) == 2)


def test_a_task_is_not_stopped_for_a_successor_that_its_room_could_not_hold():
    c = serving(more={"cpus": 1}, **FIRST)
    c.submit({"name": "hog", "cpus": 2.5})
    c.start()
    c.edit(command="two", cpus=2)
    c.wait(60_000)
    assert c.phases("w") == ["running", "queued"] and not stopping(c)


def test_a_stalled_drain_looks_for_room_every_5_s():
    c = serving(more={"cpus": 3})
    c.add(ev.AgentFacts("b", "b", {"hostname": "b"}, c.agents["a"].total))
    c.submit({"name": "hog", "cpus": 3})
    (hog,) = c.start()
    c.do(Drain, "a")
    c.wait(6_000)
    c.update(hog, "FINISHED")
    comes_after(c, 4_000, lambda: stopping(c))


def test_the_timeout_of_a_batch_runs_from_its_first_move():
    c = serving(2, timeout="20s", batchWait="3s")
    c.edit(command="two")
    c.until(lambda: c.rollout.replaced == 1)
    c.update(*(run for run in c.live("w") if run.version == 2), "RUNNING", healthy=False)
    c.wait(9_000)
    assert not stopping(c)
    c.update(*(run for run in c.live("w") if run.version == 2), "RUNNING", healthy=True)
    c.until(lambda: stopping(c), 7_000)
    assert 19_500 <= c.rollout.deadline - c.now <= 20_000


def test_a_task_that_is_added_during_the_last_batch_has_the_timeout_and_not_just_the_pause():
    c = serving(more=CHECKED)
    c.do(Restart, "w", wait=1_000, timeout=8_000)
    c.update(*replace(c), "RUNNING", healthy=True)
    c.edit(instances=2)
    c.start()
    assert ends_after(c, 5_000 + 8_000).startswith("failed")
