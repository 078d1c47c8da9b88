"""What a takeover makes of Chronos's nodes, and what it says while Chronos still runs."""

import asyncio
import json

import pytest

from kairos.drivers.mesos.driver import MesosDriver
from kairos.drivers.mesos.options import MesosSettings
from kairos.model.jobs.intake import JobDefaults
from kairos.model.time.times import parse_time
from kairos.runtime import chronos
from kairos.store.base import ChronosState
from mesos_lab import free_port
from tests.support.drivers import eventually

NOON = parse_time("2026-06-01T12:00:00Z")


def state(*jobs, **more):
    texts = {job["name"]: json.dumps({"command": "true", **job}).encode() for job in jobs}
    return ChronosState("framework", texts, {}, **more)


@pytest.mark.parametrize(
    ("stored", "planned", "imported"),
    [
        ("R/2026-06-02T12:00:00.000Z/P1D", [0], "R/2026-06-01T12:00:00.000Z/P1D"),
        ("R2/2026-06-01T12:01:00.000Z/PT20S", [0, 20, 40], "R5/2026-06-01T12:00:00.000Z/PT20S"),
        ("R0/2026-06-02T12:00:00.000Z/P1D", [0], "R1/2026-06-01T12:00:00.000Z/P1D"),
        ("R0/2026-06-01T12:00:00.000Z/PT0S", [0], "R1/2026-06-01T12:00:00.000Z/PT0S"),
        # Nodes that Chronos left behind: one that later runs overtook, and one off the schedule.
        ("R/2026-06-01T12:01:00.000Z/PT20S", [0, 40], "R/2026-06-01T12:00:40.000Z/PT20S"),
        ("R/2026-06-02T12:00:00.000Z/P1D", [7], "R/2026-06-02T12:00:00.000Z/P1D"),
    ],
)
def test_a_schedule_goes_back_over_the_slots_that_were_planned(agent, stored, planned, imported):
    ids = [f"ct:{NOON + 1000 * second}:0:j:" for second in planned]
    nodes = state({"name": "j", "schedule": stored}, planned=(*ids, f"ct:{NOON - 9}:1:j:", "junk"))
    (job,) = chronos.interpret(nodes, JobDefaults(), agent).jobs
    assert job.spec.when == imported


class Nodes:
    def __init__(self, state):
        self.state = state

    async def read_chronos(self, *, wait=True):
        await eventually(lambda: not (wait and self.state.running))
        return self.state


async def test_the_report_names_what_is_wrong_and_follows_its_mending(monkeypatch, caplog):
    monkeypatch.setattr(chronos, "REFRESH", 0.01)
    bad, child = {"name": "bad", "schedule": "whenever"}, {"name": "child", "parents": ["bad"]}
    nodes, told = Nodes(state(bad, child, running=True)), [""]
    driver = MesosDriver(MesosSettings(master=f"127.0.0.1:{free_port()}", user="nobody"))
    reading = asyncio.create_task(chronos.read_takeover(nodes, JobDefaults(), driver, told.append))
    try:
        await eventually(lambda: len(told) > 4)
        assert "import: 1. Of those, with a warning: 'child'. Left out: 'bad'." in told[-1]
        assert "The master cannot be reached: cannot connect" in told[-1]
        assert caplog.text.count("'bad' would be left out: schedule") == 1

        mended = {**bad, "schedule": "R//P1D"}
        nodes.state = state(mended, child, running=True)
        await eventually(lambda: "with a warning: none. Left out: none." in told[-1])
        assert not reading.done()
        nodes.state = state(mended, child)
        assert len((await reading).jobs) == 2 and told[-1] == ""
    finally:
        reading.cancel()
        await driver.close()


@pytest.mark.parametrize("zone", ["UTC+8", "+08:00", "europe/paris", "CEST"])
def test_a_zone_that_chronos_read_as_gmt_keeps_its_times_with_a_warning(agent, zone):
    job = {"name": "j", "schedule": "R/2026-06-01T12:00:00Z/P1D", "scheduleTimeZone": zone}
    takeover = chronos.interpret(state(job), JobDefaults(), agent)
    assert takeover.jobs[0].spec.schedule.start == NOON
    assert zone in takeover.changed["j"]


def test_port_mappings_that_chronos_ignored_are_reported():
    network = {"name": "n", "portMappings": [{"hostPort": 80, "containerPort": 80}]}
    container = {"image": "i", "network": "USER", "networkInfos": [network]}
    job = {"name": "j", "schedule": "R//P1D", "container": container}
    driver = MesosDriver(MesosSettings(master="127.0.0.1:5050", user="nobody"))
    takeover = chronos.interpret(state(job), JobDefaults(), driver)
    assert "portMappings" in takeover.changed["j"] and not takeover.jobs[0].spec.shape.ports
