"""Rollouts of a system job, whose tasks belong to their agents."""

import pytest

from kairos.core.commands.agent_commands import SetEligibility
from kairos.core.commands.run_commands import Kill
from kairos.core.commands.service_commands import Restart, Scale
from kairos.core.services import reconciler, rollouts
from kairos.core.services.desired import RolloutKind
from kairos.model.run import Phase
from tests.support.bench import Bench, agent
from tests.support.cluster import CHECKED, Cluster, W, serving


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
