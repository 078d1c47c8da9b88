"""Where an update or a revert meets a scaling, a crash loop, or agents that are out of sight."""

import pytest

from kairos.core.commands.agent_commands import SetEligibility
from kairos.core.commands.service_commands import CancelRollout, Scale
from kairos.core.ports import events as ev
from kairos.core.scheduler import Scheduler
from kairos.core.services import reconciler
from kairos.core.services.instances import Services
from tests.support.bench import agent
from tests.support.cluster import FIRST, Cluster, W, own, stopping

DAEMON = {**W, "type": "system"}


def only(hosts):
    return {"constraints": [["hostname", "LIKE", f"[{hosts}]"]]}


def list_agents(c):
    c.tell(ev.Inventory(list(c.agents.values()), [], whole=True))


def test_a_system_job_stays_off_the_agents_that_its_update_has_left():
    c = Cluster({**DAEMON, "update": {"batchWait": "10s"}}, "abc")
    c.edit(**only("c"))
    c.run_for(60_000)
    assert (c.rollout.phase, c.hosts(), len(c.job.history)) == ("done", {"c": 1}, 3)


@pytest.mark.parametrize("ending", ["failed", "cancelled"])
def test_a_system_job_returns_to_the_agents_that_an_unfinished_update_had_left(ending):
    c = Cluster(DAEMON, "ab")
    c.update(c.instance("w", "a"), "FAILED")
    c.edit(command="late", **only("b"))
    c.tick()
    if ending == "cancelled":
        c.do(CancelRollout, "w")
    assert (c.finish_rollout(), c.hosts()) == (ending, {"a": 1, "b": 1})


@pytest.mark.parametrize("change", [only("z"), {"cpus": 99}])
@pytest.mark.parametrize("doubt", ["not yet listed", "new master"])
def test_no_system_task_is_stopped_for_a_misfit_while_the_agents_are_in_doubt(doubt, change):
    c = Cluster(DAEMON, "ab")
    if doubt == "new master":
        c.tell(ev.Subscribed("framework", "another"))
        list_agents(c)
    else:
        c.core = Scheduler(c.policy)
        c.core.load(dict(c.stored), c.now)
        c.tell(ev.Subscribed("framework", "master"))
    c.edit(**change)
    assert not stopping(c)
    list_agents(c)
    assert (c.finish_rollout(), c.ids()) == ("blocked", c.before)


def test_a_revert_goes_past_a_stopped_task_that_is_out_of_reach(monkeypatch):
    c = Cluster({**W, "instances": 3, "update": FIRST}, "abc")
    c.edit(command="two")
    c.until(lambda: c.rollout.replaced == 2)
    c.run_for(2_000)
    silent, _, failing = (run for run in c.live("w") if run.version == 2)
    c.update(silent, "UNREACHABLE", by_agent=False)
    c.update(failing, "FAILED")
    step = c.core.step

    def step_without_spinning(now):
        step(now)
        assert not c.s.of(Services).postponed

    monkeypatch.setattr(c.core, "step", step_without_spinning)
    c.run_for(30_000)
    assert [run.version for run in c.serving()] == [1, 1, 1]


def test_a_version_that_never_ran_is_not_made_stable_by_scaling_to_nothing():
    c = Cluster(W)
    c.edit(command="crash")
    c.do(Scale, "w", 0)
    c.run_for(10_000)
    assert reconciler.stable_version(c.s, c.job) == 0


def test_going_back_to_a_version_that_is_crash_looping_is_no_success():
    c = Cluster()
    c.file = {**W, "command": "late", "update": {"minHealthy": "1s"}}
    c.edit()
    c.until(lambda: c.job.status.failing)
    c.edit(command="crash")
    c.until(lambda: c.rollout.phase == "failed")
    c.until(lambda: own(c).looping and c.phases("w") == ["delayed"])
    c.edit(update={})
    assert c.finish_rollout() == "failed"
    assert ("recovered", "w") not in c.news()


def test_an_update_to_a_version_whose_back_off_outlasts_the_timeout_fails():
    c = Cluster()
    c.file = {**W, "command": "late", "update": {"minHealthy": "1s"}}
    c.edit()
    c.until(lambda: c.live("w")[0].attempt == 6)
    c.edit(command="crash")
    c.until(lambda: c.rollout.phase == "failed")
    c.until(lambda: c.live("w")[0].attempt == 6)
    c.edit(update={"timeout": "6s"})
    assert (c.finish_rollout(), c.rollout.message[:19]) == ("failed", "It is crash looping")


def test_a_system_jobs_update_does_not_time_out_while_a_new_master_settles():
    c = Cluster({**DAEMON, "update": {"timeout": "8s"}}, "ab")
    c.tell(ev.Subscribed("framework", "another"))
    list_agents(c)
    for run in c.live("w"):
        c.update(run, "RUNNING", by_agent=False)
    c.edit(command="two")
    assert (c.finish_rollout(), c.commands()) == ("done", {"two": 2})


def test_instances_that_only_the_new_version_can_have_come_with_it():
    c = Cluster({**W, "instances": 2, "constraints": [["hostname", "UNIQUE"]]}, max_nodes=2)
    c.edit(instances=4, constraints=[])
    assert (c.finish_rollout(), len(c.serving()), c.condition) == ("done", 4, "healthy")
    assert not c.news()


@pytest.mark.parametrize("job", [W, DAEMON])
def test_disabling_resets_the_back_off_though_the_task_has_yet_to_stop(job):
    c = Cluster(job, "a")
    for _ in range(3):
        c.until(c.serving)
        c.update(*c.serving(), "FAILED")
    c.until(c.serving)
    c.disable("w")
    c.enable("w")
    c.run_for(10_000)
    assert ([run.attempt for run in c.serving()], c.activity) == ([0], "running")


def test_no_system_task_is_stopped_for_a_version_that_suits_only_an_ineligible_agent():
    c = Cluster(DAEMON, "ab")
    c.do(SetEligibility, "b", False)
    c.edit(**only("b"))
    assert (c.finish_rollout(), c.ids()) == ("blocked", c.before)
    c.do(SetEligibility, "b", True)
    assert (c.finish_rollout(), c.hosts(), c.condition) == ("done", {"b": 1}, "healthy")


def test_no_system_task_is_stopped_on_an_agent_that_the_master_has_dropped():
    c = Cluster(DAEMON, "ab")
    c.tell(ev.Inventory([], ["a"]))
    c.edit(command="two")
    assert stopping(c) == ["b"]


@pytest.mark.parametrize("wait", ["0s", "10s"])
def test_a_system_job_moves_to_other_agents_though_a_task_is_skipped(wait):
    c = Cluster({**DAEMON, **only("ab"), "update": {"batchWait": wait}}, "abc")
    c.do(SetEligibility, "b", False)
    c.edit(**only("c"))
    c.run_for(60_000)
    assert (c.rollout.phase, c.hosts(), len(c.job.history)) == ("done", {"b": 1, "c": 1}, 1)
    assert reconciler.stable_version(c.s, c.job) != 1


def test_a_version_is_not_made_stable_by_a_run_that_waits_for_room():
    c = Cluster(DAEMON, "a")
    c.refused = {"b"}
    c.add(agent("b"))
    c.edit(command="crash", **only("b"))
    assert (c.finish_rollout(), reconciler.stable_version(c.s, c.job)) == ("blocked", 1)


def test_an_update_that_resumes_is_not_held_to_what_the_old_version_could_not_have():
    c = Cluster({**W, "instances": 2, "constraints": [["hostname", "UNIQUE"]]}, max_nodes=2)
    c.edit(instances=4, **only("c"))
    assert (c.finish_rollout(), bool(c.job.status.unsatisfiable)) == ("blocked", True)
    c.add(agent("c"))
    assert (c.finish_rollout(), c.hosts(), c.condition) == ("done", {"c": 4}, "healthy")


@pytest.mark.parametrize("job", [W, DAEMON])
@pytest.mark.parametrize(("change", "phase"), [({}, "failed"), ({"cpus": 99}, "blocked")])
def test_a_crash_loop_is_not_cured_by_a_version_that_is_no_better(job, change, phase):
    c = Cluster({**job, "command": "crash"})
    c.edit(command="crash again", **change)
    assert (c.finish_rollout(), reconciler.stable_version(c.s, c.job)) == (phase, 0)
    assert ("recovered", "w") not in c.news()


def test_an_agent_catches_up_though_a_task_of_the_stable_version_fails_elsewhere():
    c = Cluster(DAEMON, "ab")
    c.do(SetEligibility, "b", False)
    c.edit(command="two")
    c.finish_rollout()
    c.do(SetEligibility, "b", True)
    c.update(c.instance("w", "a"), "FAILED")
    assert (c.finish_rollout(), c.condition, c.news()) == ("done", "healthy", [])


def test_an_instance_that_is_wanted_again_counts_as_down_until_it_is_back():
    c = Cluster({**W, "instances": 3})
    c.do(Scale, "w", 2)
    c.do(Scale, "w", 3)
    c.edit(command="two")
    assert stopping(c) == ["2"]
    assert (c.finish_rollout(), c.commands(), c.lowest) == ("done", {"two": 3}, 2)


def test_an_update_that_only_lacked_room_for_its_first_task_goes_on_when_that_has_started():
    c = Cluster()
    c.file, c.refused = W, {"a", "b"}
    c.edit()
    c.edit(command="two")
    assert c.finish_rollout() == "blocked"
    c.refused = set()
    c.run_for(10_000)
    assert (c.rollout.phase, c.condition) == ("done", "healthy")


@pytest.mark.parametrize("job", [W, DAEMON])
def test_a_version_that_fits_nowhere_is_not_tried_again_because_the_list_of_agents_closes(job):
    c = Cluster(job)
    c.edit(cpus=99)
    assert c.finish_rollout() == "blocked"
    c.tell(ev.InventoryClosed("403"))
    assert (c.rollout.phase, stopping(c)) == ("blocked", [])
