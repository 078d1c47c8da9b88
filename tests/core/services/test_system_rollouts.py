"""Rollouts of a system job, whose tasks belong to their agents."""

import pytest

from kairos.core.commands.agent_commands import SetEligibility
from kairos.core.commands.run_commands import Kill
from kairos.core.commands.service_commands import CancelRollout, Restart, Scale
from kairos.core.ports import events as ev
from kairos.core.services import reconciler, rollouts
from kairos.core.services.desired import RolloutKind
from kairos.model.resources import Size
from kairos.model.run import Phase
from tests.support.bench import Bench, agent
from tests.support.cluster import CHECKED, Cluster, W, serving, stopping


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


def test_a_system_rollout_does_not_wait_for_a_run_that_has_never_had_room():
    c = Cluster(agents="ab")
    c.file = {**W, "type": "system"}
    c.refused = {"b"}
    c.edit()
    c.run_for(6_000)
    c.edit(command="two")
    c.until(lambda: c.rollout.phase == "done", 10_000)
    assert c.commands() == {"two": 2}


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


def test_a_restart_is_not_done_while_a_task_that_it_stopped_has_not_come_back():
    c = serving(more={"type": "system"})
    c.do(Restart, "w")
    c.confirm_kills()
    c.wait(60_000)
    c.edit(description="new")
    assert c.rollout.phase == "running"
    c.wait(300_000)
    assert c.rollout.phase == "blocked"


def test_a_task_whose_agent_is_no_longer_listed_does_not_delay_the_update_of_the_others():
    c = serving(agents="ab", more={"type": "system"})
    c.update(c.instance("w", "a"), "UNREACHABLE", by_agent=False)
    c.tell(ev.Inventory([], ["a"]))
    c.edit(command="two")
    assert stopping(c) == ["b"]


def test_a_version_that_every_task_skipped_is_not_yet_stable():
    c = serving(more={"type": "system"})
    c.do(SetEligibility, "a", False)
    c.edit(command="two")
    assert (c.finish_rollout(), reconciler.stable_version(c.s, c.job)) == ("done", 1)


def test_a_blocked_update_is_not_tried_again_for_another_agent_that_is_too_small():
    big = agent("b", Size.of(cpus=8, mem=4096, disk=999))
    c = serving(agents=["a", big], more={"type": "system"})
    c.edit(cpus=6)
    assert c.finish_rollout() == "blocked"
    blocked = c.rollout
    c.add(agent("c"))
    assert c.rollout is blocked and len(c.news()) == 1
    assert [run.version for run in c.start("c")] == [1]


def test_a_run_that_waited_for_room_all_through_an_update_starts_on_the_new_version():
    c = serving(more={"type": "system"})
    c.refused = {"b"}
    c.add(agent("b"))
    c.edit(command="two")
    assert c.finish_rollout() == "done"
    assert [run.version for run in c.start("b")] == [2]


def test_a_cancelled_restart_leaves_a_system_run_to_its_own_agent():
    c = serving(agents="ab", more={"type": "system"})
    c.do(Restart, "w")
    c.confirm_kills()
    c.do(CancelRollout, "w")
    assert [run.hostname for run in c.start("b", "a")] == ["a"]


def test_an_update_that_loses_its_only_agent_has_no_task_left_to_count():
    c = serving(more={"type": "system"})
    c.edit(command="two")
    c.do(SetEligibility, "a", False)
    c.confirm_kills()
    assert (c.rollout.replaced, c.rollout.total) == (0, 0)


def test_leaving_an_agent_that_the_new_version_does_not_suit_is_no_failure():
    c = serving(agents="ab", more={"type": "system"})
    c.edit(constraints=[["hostname", "EQUALS", "b"]])
    assert (c.finish_rollout(), c.hosts(), c.news()) == ("done", {"b": 1}, [])


def moving(agents="abc", old="a", new="[bc]"):
    """A system job whose update has stopped its tasks, since it suits none of their agents."""
    c = serving(agents=agents, more={"type": "system", "constraints": [["hostname", "LIKE", old]]})
    c.edit(constraints=[["hostname", "LIKE", new]])
    c.confirm_kills()
    return c


def test_an_update_to_other_agents_is_done_only_once_it_is_healthy_there():
    c = moving()
    assert c.rollout.phase == "running"
    c.start("b")
    c.wait(4_000)
    assert (c.rollout.phase, reconciler.stable_version(c.s, c.job)) == ("running", 1)
    c.wait(1_000)
    assert (c.rollout.phase, reconciler.stable_version(c.s, c.job)) == ("done", 2)
    assert [run.version for run in c.start("c")] == [2]


def test_an_update_that_fails_on_other_agents_returns_to_the_old_ones():
    c = moving()
    c.start("c")
    c.update(*c.offer("b"), "FAILED")
    c.run_for(10_000)
    assert (c.rollout.phase, c.hosts()) == ("failed", {"a": 1})
    assert [run.version for run in c.live("w")] == [1]


def test_an_update_that_finds_no_room_on_other_agents_returns_to_the_old_ones():
    c = moving()
    c.refused = {"b", "c"}
    c.run_for(299_000)
    assert c.rollout.phase == "running"
    c.run_for(5_000)
    assert (c.rollout.phase, c.hosts()) == ("blocked", {"a": 1})


def test_an_update_whose_other_agents_go_out_of_use_is_blocked_until_one_is_back():
    c = moving(new="b")
    c.do(SetEligibility, "b", False)
    c.run_for(10_000)
    assert (c.rollout.phase, c.hosts()) == ("blocked", {"a": 1})
    c.do(SetEligibility, "b", True)
    c.run_for(20_000)
    assert (c.rollout.phase, c.hosts()) == ("done", {"b": 1})


def test_a_skipped_task_that_serves_does_not_prove_an_update_to_other_agents():
    only = [["hostname", "LIKE", "[ab]"]]
    c = serving(agents="abc", more={"type": "system", "constraints": only})
    c.do(SetEligibility, "a", False)
    c.refused = {"c"}
    c.edit(constraints=[["hostname", "EQUALS", "c"]])
    c.run_for(60_000)
    assert c.rollout.phase == "running"
    c.do(SetEligibility, "c", False)
    c.run_for(300_000)
    assert (c.rollout.phase, c.hosts()) == ("blocked", {"a": 1, "b": 1})


@pytest.mark.parametrize("launched", [False, True])
def test_an_update_to_other_agents_goes_on_after_a_restart_of_kairos(launched):
    c = moving()
    if launched:
        c.start("b")
    c.restart()
    assert c.rollout.phase == "running"
    assert (c.finish_rollout(), c.hosts()) == ("done", {"b": 1, "c": 1})


@pytest.mark.parametrize(("away", "phase"), [(0, "running"), (10_000, "blocked")])
def test_a_skipped_task_tries_the_update_on_its_return_if_no_other_could(away, phase):
    c = serving(agents="ab", more={"type": "system"})
    c.update(silent := c.instance("w", "b"), "UNREACHABLE", by_agent=False)
    c.edit(constraints=[["hostname", "EQUALS", "b"]])
    if away:
        c.tell(ev.Inventory([], ["b"]))
    c.run_for(10_000)
    assert c.rollout.phase == phase
    c.add(agent("b"))
    c.update(silent, "RUNNING")
    c.run_for(30_000)
    assert (c.rollout.phase, [run.version for run in c.live("w")]) == ("done", [2])
