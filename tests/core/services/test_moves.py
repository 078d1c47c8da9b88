"""An instance in the middle of a move, and what a step may do at most."""

import pytest

from kairos.core.commands.agent_commands import Drain, SetEligibility
from kairos.core.commands.job_commands import Delete
from kairos.core.commands.run_commands import Kill
from kairos.core.commands.service_commands import CancelRollout, Restart, Scale
from kairos.core.ports import events as ev
from kairos.core.ports.events import AgentFacts
from kairos.core.scheduler import Scheduler
from kairos.core.services import moves, reconciler, rollouts
from kairos.core.services.desired import RolloutKind
from kairos.core.services.instances import BUDGET, Services
from kairos.core.teams.callers import KAIROS
from kairos.model.run import Phase
from tests.core.services.test_rollout_clocks import CHECKED, FIRST, serving, stopping
from tests.support.bench import AGENT, Bench, agent
from tests.support.cluster import Cluster, W


def own(c):
    return c.s.of(Services).by_name["w"]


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


@pytest.mark.parametrize(("sick", "allowed"), [(0, 3), (1, 2), (2, 1), (4, -1)])
def test_each_instance_that_is_down_takes_one_from_what_may_be_stopped(sick, allowed):
    c = serving(5, more=CHECKED, batchSize=3)
    for run in c.live("w")[:sick]:
        c.update(run, "RUNNING", healthy=False)
    assert moves.allowance(c.s, own(c)) == allowed


@pytest.mark.parametrize("answered", range(4))
def test_a_task_counts_as_down_once_until_the_master_has_answered_for_it(answered):
    c = serving(4, more=CHECKED, batchSize=4)
    sick, *well = c.live("w")
    c.update(sick, "RUNNING", healthy=False)
    c.tell(ev.Disconnected("gone"), ev.Subscribed("framework", "master"))
    for run in well[:answered]:
        c.update(run, "RUNNING", by_agent=False, healthy=True)
    assert moves.allowance(c.s, own(c)) == answered


def test_no_task_falls_back_to_stop_first_while_more_than_a_batch_is_down():
    c = serving(4, more=CHECKED, batchSize=1, **FIRST)
    c.edit(command="two")
    for run in c.live("w")[2:4]:
        c.update(run, "RUNNING", healthy=False)
    c.wait(60_000)
    assert not stopping(c)


@pytest.mark.parametrize("state", ["STAGING", "RUNNING"])
def test_no_task_falls_back_for_a_replacement_that_has_its_room(state):
    c = serving(more=CHECKED, **FIRST)
    c.edit(command="two")
    c.update(*c.offer(), state)
    c.wait(60_000)
    assert not stopping(c)


@pytest.mark.parametrize(
    ("failed", "ran_for", "version"), [(0, 0, 1), (1, 4_999, 0), (1, 5_000, 1), (1, 9_000, 1)]
)
def test_a_version_that_has_failed_works_only_once_it_has_served_for_min_healthy(
    failed, ran_for, version
):
    c = Bench()
    c.submit({**W, "instances": 2})
    one, _ = c.offer()
    if failed:
        c.update(one, "FAILED")
        c.wait(1_000)
        (one,) = c.offer()
    c.update(one, "RUNNING")
    c.wait(ran_for)
    c.submit({**W, "instances": 2, "command": "two"})
    assert reconciler.stable_version(c.s, c.s.jobs["w"]) == version


def test_a_batch_job_has_no_stable_version_and_is_never_degraded():
    c = Bench()
    c.submit({"name": "j"})
    job = c.s.jobs["j"]
    assert (reconciler.stable_version(c.s, job), reconciler.degraded(c.s, job)) == (0, "")


@pytest.mark.parametrize("kind", RolloutKind)
@pytest.mark.parametrize("state", ["queued", "launching", "running", "stopping", "unreachable"])
def test_what_keeps_a_system_task_as_it_is(kind, state):
    c = Bench()
    c.submit({**W, "type": "system"})
    (run,) = c.live("w")
    if state != "queued":
        c.offer()
    if state in ("running", "unreachable"):
        c.update(run, state.upper(), by_agent=False)
    if state == "stopping":
        c.do(Kill, "w")
    job, away = c.s.jobs["w"], "the agent is unreachable" * (state == "unreachable")
    assert rollouts.obstacle(c.s, job, kind, run) == (away, False)
    c.do(SetEligibility, "a", False)
    barred = "the agent is ineligible" * (state in ("launching", "running"))
    assert rollouts.obstacle(c.s, job, kind, run) == (away or barred, False)


def test_a_restart_in_place_does_not_count_on_room_elsewhere():
    c = serving(agents="ab", more={"cpus": 3}, **FIRST)
    (old,) = c.live("w")
    c.do(Restart, "w")
    assert old.stop and "fell back to stop-first" in old.message


def test_a_drain_that_is_called_off_leaves_a_stopping_task_stopping_and_replaces_it():
    c = serving(agents="ab")
    (old,) = c.live("w")
    c.do(Drain, old.hostname)
    c.do(SetEligibility, old.hostname, True)
    assert c.confirm_kills() == [old]
    assert c.phases("w") == [Phase.QUEUED]


def test_a_stopped_service_comes_back_on_its_latest_version():
    c = serving(2)
    c.edit(command="two")
    c.disable("w")
    c.confirm_kills()
    assert reconciler.stable_version(c.s, c.job) == 0
    c.enable("w")
    assert c.commands() == {"two": 2}


@pytest.mark.parametrize("count", [BUDGET - 1, BUDGET, BUDGET + 1])
def test_services_share_the_starts_of_one_step(count):
    c = Bench(agents=[])
    c.submit(*({**W, "name": name, "instances": 0} for name in ("w", "x", "gone")))
    for command in (Scale(KAIROS, "w", count), Delete(KAIROS, "gone"), Scale(KAIROS, "x", 2)):
        c.core.execute(command, c.now)
    assert len(c.s.runs) == BUDGET
    assert c.core.next_step() == c.now
    c.core.step(c.now)
    assert len(c.s.runs) == count + 2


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


def test_a_task_that_is_down_is_replaced_though_the_batch_size_is_used_up():
    c = serving(3, more=CHECKED, batchSize=1)
    for run in c.live("w")[:2]:
        c.update(run, "RUNNING", healthy=False)
    c.edit(command="two")
    assert sorted(stopping(c)) == ["0", "1"]


def test_an_instance_whose_task_is_stopping_gets_no_extra_task_from_an_update():
    c = serving(**FIRST)
    c.do(Kill, "w")
    c.edit(command="two")
    assert c.commands() == {"good": 1}
    c.confirm_kills()
    assert c.commands() == {"two": 1}


def test_nothing_is_stopped_for_an_update_while_mesos_is_away():
    c = serving()
    c.tell(ev.Disconnected("gone"))
    c.edit(command="two")
    assert not stopping(c)
    c.restart()
    assert stopping(c) == ["0"]


@pytest.mark.parametrize(
    ("kind", "state", "waits"),
    [
        ("service", "RUNNING", True),
        ("service", "UNREACHABLE", True),
        ("system", "RUNNING", True),
        ("system", "UNREACHABLE", False),
    ],
)
def test_a_rollout_ends_only_when_the_tasks_it_did_not_replace_are_healthy_too(kind, state, waits):
    c = serving(more={**CHECKED, "type": kind})
    c.do(Restart, "w")
    c.confirm_kills()
    (new,) = c.start()
    c.update(new, "RUNNING", healthy=True)
    c.add(agent("b"))
    if kind == "service":
        c.do(Scale, "w", 2)
    (added,) = c.start("b")
    c.update(added, state, by_agent=False)
    c.wait(6_000)
    assert c.rollout.phase == ("running" if waits else "done")


@pytest.mark.parametrize(("drained", "stopped"), [(False, ["0"]), (True, [])])
def test_a_task_on_an_agent_never_seen_is_restarted_there_but_not_drained_to_nowhere(
    drained, stopped
):
    c = serving()
    c.core = Scheduler(c.policy)
    c.core.load(dict(c.stored), c.now)
    c.tell(ev.Subscribed("framework", "master"), ev.InventoryClosed("forbidden"))
    c.update(*c.live("w"), "RUNNING", by_agent=False)
    c.do(*((Drain, "a") if drained else (Restart, "w")))
    assert stopping(c) == stopped


def test_stop_first_stops_nothing_for_more_memory_than_is_free():
    c = serving(more={"cpus": 1, "mem": 1000})
    c.submit({**W, "name": "hog", "mem": 3000})
    c.start()
    c.edit(cpus=2, mem=2000)
    assert not stopping(c)


def test_a_stalled_drain_asks_for_no_offers_while_the_master_lists_its_agents():
    c = serving()
    c.revives.clear()
    c.do(Drain, "a")
    c.wait(20_000)
    assert not c.revives


def test_a_restart_that_is_over_leaves_the_waiting_run_free_to_go_anywhere():
    c = serving(agents="ab")
    (old,) = c.live("w")
    c.do(Restart, "w")
    c.confirm_kills()
    assert [run.pin for run in c.live("w")] == [old.agent_id]
    c.do(CancelRollout, "w")
    assert [run.pin for run in c.live("w")] == [""]


def test_a_rescheduling_that_has_to_skip_a_task_blames_no_version():
    c = serving()
    c.do(SetEligibility, "a", False)
    c.do(Restart, "w", reschedule=True)
    assert (c.rollout.phase, c.rollout.skipped) == ("done", 1)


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


def test_a_job_that_is_set_aside_does_not_keep_the_others_from_being_reconciled():
    c = Bench()
    c.submit({**W, "name": "x"}, W)
    c.restart(aside={"w": "a bug"})
    for name in "xw":
        c.s.of(Services).wake(c.s.of(Services).by_name[name])
    reconciler.settle(c.s)
    assert not c.s.of(Services).awake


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


def test_a_rescheduling_starts_its_extra_task_wherever_there_is_room():
    c = serving(agents="ab", more={"cpus": 3}, **FIRST)
    c.do(Restart, "w", reschedule=True)
    assert [run.pin for run in c.live("w")] == ["", ""] and not stopping(c)


def test_an_updated_system_job_also_comes_to_the_agents_that_only_its_new_version_suits():
    c = serving(agents="ab", more={"type": "system", "constraints": [["hostname", "EQUALS", "a"]]})
    c.edit(constraints=[])
    assert c.finish_rollout() == "done"
    assert c.hosts() == {"a": 1, "b": 1}


def test_a_system_jobs_version_is_stable_once_any_task_has_tried_it():
    c = serving(agents="ab", more={"type": "system"})
    c.do(SetEligibility, "b", False)
    c.edit(command="two")
    assert c.finish_rollout() == "done"
    assert c.rollout.notes == ("b: the agent is ineligible",)
    assert reconciler.stable_version(c.s, c.job) == 2


def test_stop_first_stops_nothing_for_a_port_that_the_agent_does_not_have():
    c = serving(agents=["a", AgentFacts("b", "b", {}, AGENT, ((80, 80),))], more={"cpus": 3})
    c.submit({**W, "name": "hog", "cpus": 3})
    c.start()
    assert c.hosts() == {"a": 1}
    c.edit(ports=[80], update={"order": "stop-first"})
    assert not stopping(c)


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


def test_a_version_that_ends_a_crash_loop_is_told_of_once():
    c = Cluster({**W, "command": "crash"})
    assert c.status("w").failing
    c.edit(command="good")
    assert c.finish_rollout() == "done"
    assert [kind for kind, _ in c.news()] == ["crash-looping", "recovered"]
    assert not c.status("w").failing


def test_reverting_is_over_once_every_instance_is_back():
    c = serving(2)
    c.edit(command="crash")
    assert c.finish_rollout() == "failed"
    assert c.commands() == {"good": 2} and not own(c).desired.reverting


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


def test_a_system_rollout_does_not_wait_for_a_run_that_has_never_had_room():
    c = Cluster(agents="ab")
    c.file = {**W, "type": "system"}
    c.refused = {"b"}
    c.edit()
    c.run_for(6_000)
    c.edit(command="two")
    c.until(lambda: c.rollout.phase == "done", 10_000)
    assert c.commands() == {"two": 2}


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


def test_groups_are_evened_out_after_a_service_grows_from_one_task():
    c = serving(1, more={"constraints": [["hostname", "GROUP_BY"]]})
    c.do(Scale, "w", 3)
    c.start()
    c.add(agent("b"))
    c.run_for(20_000)
    assert c.hosts() == {"a": 2, "b": 1}


def test_an_agent_that_joins_a_settled_service_moves_nothing_and_nor_does_an_edit():
    c = serving(3, more={"constraints": [["hostname", "GROUP_BY"]]})
    c.add(agent("b"))
    c.edit(description="new")
    c.run_for(2_000)
    assert c.hosts() == {"a": 3}


def test_a_system_task_on_an_ineligible_agent_is_not_reverted_until_it_could_come_back():
    c = serving(agents="ab", more={"type": "system"}, batchSize=1)
    c.edit(command="two")
    c.until(lambda: c.rollout.replaced == 1)
    (updated,) = (run for run in c.live("w") if run.version == 2)
    c.do(SetEligibility, updated.hostname, False)
    c.confirm_kills()
    c.update(*c.offer(), "FAILED")
    c.run_for(5_000)
    assert c.rollout.phase == "failed" and updated.phase is Phase.RUNNING and not updated.stop
