"""A task's variables on their way to Mesos, and how large they may be."""

import bisect

import pytest

from kairos.core.ports.events import TaskState
from kairos.drivers.mesos.tasks import Variables
from kairos.model.errors import Invalid
from tests.support.drivers import mesos_driver, playing, spec_of
from tests.support.mesos import cluster


@pytest.fixture
def mesos():
    with cluster(allocation_interval="20ms") as mesos:
        yield mesos


def variables(*values):
    return [{"name": f"V{n}", "value": value} for n, value in enumerate(values)]


@pytest.mark.parametrize(
    ("job", "field"),
    [
        ({"environmentVariables": variables("x" * 70_000, "y" * 70_000)}, "environmentVariables"),
        ({"environmentVariables": variables("x" * 70_000)}, "environmentVariables"),
        ({"environmentVariables": variables("\1" * 11_000)}, "environmentVariables"),
        ({"environmentVariables": variables(*[""] * 2000)}, "environmentVariables"),
        ({"command": "x" * 125_000}, "command"),
    ],
)
def test_what_cannot_fit_the_launchers_one_argument_is_refused_but_not_for_docker(job, field):
    with pytest.raises(Invalid, match="Mesos can start a task only if") as refusal:
        mesos_driver("unused").check(spec_of(**job))
    assert refusal.value.field == field
    mesos_driver("unused").check(spec_of(container={"image": "i"}, **job))


async def test_the_largest_variables_that_are_accepted_fit_the_real_agents_argument(
    mesos, tmp_path
):
    def spec_with(size):  # A custom executor gets them from the agent, once.
        return spec_of(
            executor=f"echo ${{#V0}} >{tmp_path}/size",
            environmentVariables=variables("/" * size, "é"),
        )

    def refused(size):
        try:
            driver.check(spec_with(size))
        except Invalid:
            return True
        return False

    driver = mesos_driver(mesos.address)
    # Less a little for the trial run's shorter id and hostname.
    size = bisect.bisect(range(1 << 17), False, key=refused) - 100
    async with playing(driver, mesos=mesos) as player:
        run = await player.launch(spec_with(size))
        await player.update(run, TaskState.FAILED)  # It never subscribes.
        assert 50_000 < size == int((tmp_path / "size").read_text())


def test_no_task_gets_a_variable_of_the_one_before():
    series = Variables()
    for values in ({"A": "1", "B": "2"}, {"B": "3", "A": "1"}, {"A": "1"}, {}, {"A": "", "C": "4"}):
        assert {each.name: each.value for each in series.of(values).variables} == values
    with pytest.raises(ValueError):
        series.of({"A": "half done", "C": "\ud800"})
    assert series.of({"A": "", "C": "4"}).variables[0].value == ""
