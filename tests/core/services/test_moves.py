"""An instance in the middle of a move."""

import pytest

from kairos.core.commands.agent_commands import Drain, SetEligibility
from kairos.core.commands.run_commands import Kill
from kairos.core.commands.service_commands import CancelRollout, Restart, Scale
from kairos.core.ports import events as ev
from kairos.model.run import Phase
from tests.support.cluster import CHECKED, FIRST, own, serving, stopping


def moving(instances=1, **update):
    """Instance 0 has an old task, and beside it a new one that has yet to turn healthy."""
    c = serving(instances, "ab", more=CHECKED, **FIRST, **update)
    c.edit(command="two")
    (new,) = c.start()
    return c, own(c).previous[new.instance], new


def test_an_extra_task_begins_with_no_failures_to_its_name():
    c = serving(**FIRST)
    c.do(Restart, "w")
    assert [run.attempt for run in c.live("w")] == [0, 0]


@pytest.mark.parametrize("healthy", [False, True])
def test_a_cancelled_update_keeps_one_task_of_an_instance(healthy):
    c, old, new = moving()
    c.update(new, "RUNNING", healthy=healthy)
    c.do(CancelRollout, "w")
    assert c.rollout.replaced == 0
    assert [run for run in c.live("w") if run.stop] == [new]
    c.confirm_kills()
    assert c.live("w") == [old]


def test_a_cancelled_update_counts_the_instance_whose_old_task_is_stopping():
    c, old, new = moving(2)
    c.update(new, "RUNNING", healthy=True)
    c.wait(5_000)
    assert old.stop
    c.do(CancelRollout, "w")
    assert (c.rollout.replaced, c.rollout.total) == (1, 2)


@pytest.mark.parametrize("old_serves", [True, False])
def test_of_two_tasks_that_a_cancelled_update_leaves_the_one_that_serves_stays(old_serves):
    c, old, new = moving()
    c.update(new, "RUNNING", healthy=True)
    c.update(old, "RUNNING", healthy=old_serves)
    c.do(CancelRollout, "w")
    c.wait(5_000)
    assert [run for run in c.live("w") if not run.stop] == [old if old_serves else new]


def test_an_extra_task_that_is_killed_by_hand_is_tried_again():
    c, old, new = moving()
    c.do(Kill, "w", run_id=new.id)
    c.confirm_kills()
    assert [(run.version, run.phase) for run in c.live("w")] == [(1, "running"), (2, "queued")]
    assert not old.stop


def test_an_old_task_that_dies_beside_its_replacement_gets_no_other():
    c, old, new = moving()
    c.update(old, "FAILED")
    assert c.live("w") == [new] and c.rollout.phase == "running"


def test_a_drain_that_is_called_off_leaves_a_stopping_task_stopping_and_replaces_it():
    c = serving(agents="ab")
    (old,) = c.live("w")
    c.do(Drain, old.hostname)
    c.do(SetEligibility, old.hostname, True)
    assert c.confirm_kills() == [old]
    assert c.phases("w") == [Phase.QUEUED]


def test_an_old_task_that_is_stopping_keeps_its_waiting_replacement_unless_the_version_changes():
    c = serving(**FIRST)
    c.edit(command="two")
    old, new = c.live("w")
    c.do(Kill, "w", run_id=old.id)
    assert c.live("w") == [old, new]
    c.do(CancelRollout, "w")
    assert c.live("w") == [old]
    c.confirm_kills()
    assert c.commands() == {"good": 1}


def test_a_cancelled_update_withdraws_the_run_that_had_yet_to_start_the_new_version():
    c = serving()
    c.edit(command="two")
    c.confirm_kills()
    assert c.commands() == {"two": 1}
    c.do(CancelRollout, "w")
    assert c.commands() == {"good": 1}


def test_an_extra_task_that_serves_is_not_withdrawn_for_an_old_one_that_is_unheard_of():
    c, old, new = moving()
    c.update(new, "RUNNING", healthy=True)
    c.tell(ev.Disconnected("gone"), ev.Subscribed("framework", "master"))
    c.do(CancelRollout, "w")
    assert not stopping(c)
    c.update(old, "RUNNING", by_agent=False, healthy=True)
    assert new.stop and not old.stop


def test_an_instance_whose_task_is_stopping_gets_no_extra_task_from_an_update():
    c = serving(**FIRST)
    c.do(Kill, "w")
    c.edit(command="two")
    assert c.commands() == {"good": 1}
    c.confirm_kills()
    assert c.commands() == {"two": 1}


def test_scaling_down_prefers_the_instance_whose_proven_task_covers_for_its_move():
    c = serving(2, "ab", batchSize=1, **FIRST)
    c.edit(command="two")
    (new,) = c.start()
    assert new.instance == "0"
    c.do(Scale, "w", 1)
    assert stopping(c) == ["1"]


def test_an_old_task_that_has_served_all_along_need_not_warm_up_when_its_extra_task_goes():
    c, old, new = moving()
    c.do(CancelRollout, "w")
    c.confirm_kills()
    assert c.live("w") == [old] and new.outcome and own(c).steady("0")


def test_an_old_task_that_dies_gets_no_successor_though_its_replacement_must_leave_too():
    c = serving(agents="ab", **FIRST)
    (old,) = c.live("w")
    c.do(Drain, old.hostname)
    (new,) = c.start()
    c.do(Drain, new.hostname)
    c.update(old, "FAILED")
    assert c.live("w") == [new]
