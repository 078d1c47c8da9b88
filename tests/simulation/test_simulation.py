"""The quick simulation. scripts/simulate runs many more seeds."""

import asyncio

import pytest

from kairos.core.settings import Settings
from tests.simulation.scenarios import SCENARIOS, simulate, why
from tests.simulation.world import World

# How many seeds of each scenario.
QUICK = {
    "churn": 40,
    "queue": 70,
    "holds": 30,
    "pipelines": 50,
    "services": 90,
    "why": 20,
    "crowd": 40,
    "edits": 10,
}


def test_a_task_that_is_about_to_wake_does_not_outlive_its_world():
    with World(0).existing() as world:
        world.begin(Settings(), [])
        (process,) = world.processes
        task = process.spawn(asyncio.sleep(1))
    assert task.cancelled()


def test_every_scenario_is_run():
    assert set(QUICK) == set(SCENARIOS)


@pytest.mark.parametrize(
    ("scenario", "seeds"),
    [
        pytest.param(scenario, range(first, first + 10), id=f"{scenario}-{first}")
        for scenario, count in QUICK.items()
        for first in range(0, count, 10)
    ],
)
def test_random_histories(scenario, seeds):
    for seed in seeds:
        simulate(scenario, seed)


@pytest.mark.parametrize("case", why.CASES, ids=lambda case: case.__name__)
def test_why_names_the_true_cause(case):
    for seed in range(2):
        simulate("why", seed, case=case)


@pytest.mark.parametrize(
    "seed",
    [
        pytest.param(736, id="a rack's maintenance is known only from offers"),
        pytest.param(6472, id="a drain while the list of agents is closed"),
    ],
)
def test_a_rare_history_of_a_service_settles(seed):
    assert simulate("services", seed).mesos.live_tasks()


def test_a_resume_lets_runs_go_though_the_commit_after_it_fails():
    assert not simulate("queue", 7795).unended


@pytest.mark.parametrize(
    "seed",
    [
        pytest.param(8082, id="a run and its job's deletion share a commit"),
        pytest.param(8376, id="the clock goes back to before a job was created"),
    ],
)
def test_a_rare_history_of_edits_is_judged_rightly(seed):
    assert simulate("churn", seed).mesos.executed
