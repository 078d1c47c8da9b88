"""What a rollout keeps when Kairos restarts, or Mesos comes back."""

import pytest
from msgspec import msgpack

from kairos.core.commands.agent_commands import Drain
from kairos.core.commands.service_commands import CancelRollout, Restart, Scale
from kairos.core.ports import events as ev
from kairos.core.services import reconciler
from tests.support.cluster import CHECKED, own, serving, stopping


@pytest.mark.parametrize("stage", range(4))
@pytest.mark.parametrize("order", ["start-first", "stop-first"])
def test_a_restart_of_kairos_finds_a_rollout_where_it_was(order, stage):
    c = serving(4, "ab", order=order, batchSize=1)
    c.edit(command="two")
    c.until(lambda: c.rollout.replaced == 1)
    c.run_for(stage * 500)

    def standing():
        progress = own(c).progress
        return [set(each) for each in (own(c).batch, progress.remaining, progress.replaced)]

    before = standing(), c.ids(), stopping(c)
    c.restart()
    assert (standing(), c.ids(), stopping(c)) == before


def test_an_instance_that_is_being_removed_hides_no_other_from_a_resumed_rollout():
    c = serving(3, more=CHECKED, batchSize=1)
    c.update(c.instance("w", "0"), "RUNNING", healthy=False)
    c.do(Scale, "w", 2)
    c.edit(command="two")
    assert stopping(c) == ["0", "1"]
    c.restart()
    assert list(own(c).batch) == ["1"] and c.rollout.total == 2


def test_nothing_is_stopped_for_an_update_while_mesos_is_away():
    c = serving()
    c.tell(ev.Disconnected("gone"))
    c.edit(command="two")
    assert not stopping(c)
    c.restart()
    assert stopping(c) == ["0"]


@pytest.mark.parametrize("order", ["start-first", "stop-first"])
def test_a_resumed_restart_takes_neither_an_added_instance_nor_an_old_retry_for_its_work(order):
    c = serving(3, order=order, batchSize=1)
    c.update(c.instance("w", "2"), "FAILED")
    c.run_for(8_000)
    c.do(Restart, "w")
    c.do(Scale, "w", 4)
    c.start()
    before = set(own(c).batch), c.rollout.replaced, c.rollout.total
    c.restart()
    assert (set(own(c).batch), c.rollout.replaced, c.rollout.total) == before
    assert before[1:] == (0, 3)


@pytest.mark.parametrize("resting", [False, True])
def test_a_new_subscription_gives_a_batch_its_time_afresh_but_not_a_pause(resting):
    c = serving(2, timeout="20s", batchWait="9s" if resting else "0s")
    c.edit(command="two")
    if resting:
        c.until(lambda: c.rollout.replaced == 1)
    before = c.rollout.deadline
    c.wait(1_000)
    c.tell(ev.Disconnected("gone"), ev.Subscribed("framework", "master"))
    assert c.rollout.deadline == (before if resting else c.now + 20_000)


@pytest.mark.parametrize("outcome", ["done", "running", "restart"])
def test_where_none_is_stored_a_job_is_degraded_only_by_a_rollout_that_left_it_mixed(outcome):
    c = serving(2)
    if outcome == "restart":
        c.do(Restart, "w")
        c.do(CancelRollout, "w")
    else:
        c.edit(command="two")
    if outcome == "done":
        c.finish_rollout()
    del c.stored["desired/w"]
    c.restart(after=5_000)
    assert not reconciler.degraded(c.s, c.job)


def test_a_restart_that_was_stored_without_its_last_launch_takes_every_task():
    c = serving(3)
    before = c.ids()
    c.do(Restart, "w")
    stored = msgpack.decode(c.stored["rollout/w"])
    del stored["last_launch"]
    c.stored["rollout/w"] = msgpack.encode(stored)
    c.restart()
    assert (c.finish_rollout(), c.rollout.replaced, c.ids() & before) == ("done", 3, set())


def test_what_is_left_out_of_a_stored_rollout_or_service_was_nothing():
    c = serving()
    c.do(Restart, "w")
    c.finish_rollout()
    assert "skipped" not in msgpack.decode(c.stored["rollout/w"])
    assert msgpack.decode(c.stored["desired/w"]) == {"job": "w", "stable": 1}
    c.restart()
    assert (c.rollout.replaced, c.rollout.skipped, c.rollout.deadline) == (1, 0, 0)
    assert c.condition == "healthy"


def test_a_restart_of_kairos_takes_no_earlier_batch_for_the_present_one():
    c = serving(3, batchWait="9s", minHealthy="1s")
    c.edit(command="two")
    c.until(lambda: c.rollout.replaced == 2)
    c.wait(2_000)
    c.restart()
    assert c.rollout.replaced == 2
    c.wait(7_000)
    assert stopping(c) == ["2"]


def test_an_instance_that_is_being_removed_costs_a_resumed_rollout_none_of_its_count():
    c = serving(3, more=CHECKED, batchWait="1m")
    c.update(c.instance("w", "0"), "RUNNING", healthy=False)
    c.do(Scale, "w", 2)
    c.edit(command="two")
    c.update(c.instance("w", "1"), "KILLED")
    c.update(*c.start(), "RUNNING", healthy=True)
    c.wait(5_000)
    c.restart()
    assert (c.rollout.replaced, c.rollout.total) == (1, 2)


def test_batch_runs_that_are_back_while_their_batch_goes_on_are_counted_once():
    c = serving(3, more={"type": "batch"})
    c.do(Restart, "w", size="3")
    c.confirm_kills()
    for run in c.offer()[:2]:
        c.update(run, "RUNNING")
    c.restart()
    assert (c.rollout.replaced, c.rollout.total) == (2, 3)


def test_no_pause_comes_before_the_first_batch_of_a_resumed_rollout():
    c = serving(2, batchWait="1m")
    c.tell(ev.Disconnected("gone"))
    c.edit(command="two")
    c.restart()
    c.wait(1_000)
    assert stopping(c) == ["0"]


def test_a_drain_during_a_pause_gets_the_timeout_afresh_from_a_new_subscription():
    c = serving(2, "ab")
    c.do(Restart, "w", wait=3_600_000, timeout=20_000)
    c.until(lambda: c.rollout.replaced == 1)
    c.do(Drain, c.instance("w", "1").hostname)
    c.wait(1_000)
    c.tell(ev.Disconnected("gone"), ev.Subscribed("framework", "master"))
    assert c.rollout.deadline == c.now + 20_000


def test_where_none_is_stored_a_second_try_that_was_cancelled_leaves_the_job_degraded():
    c = serving(2, order="start-first")
    for timeout in ("1m", "2m"):
        c.edit(command="two", update={"order": "start-first", "timeout": timeout})
        c.do(CancelRollout, "w")
    del c.stored["desired/w"]
    c.restart()
    assert c.condition == "degraded" and c.commands() == {"good": 2}


def test_a_resumed_restart_spares_a_run_that_was_launched_in_the_millisecond_it_began():
    c = serving(1, batchWait="1m")
    c.do(Scale, "w", 2)
    c.start()
    c.do(Scale, "w", 3)
    c.do(Restart, "w")
    c.start()
    spared = c.instance("w", "2").id
    c.restart()
    assert (c.finish_rollout(), c.rollout.replaced, spared in c.ids()) == ("done", 2, True)
