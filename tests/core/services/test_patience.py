"""What a service does not take on trust."""

import pytest

from kairos.core.commands.agent_commands import Drain
from kairos.model.resources import Size
from tests.support.cluster import WEB, Cluster, W


def test_a_task_that_was_new_when_kairos_restarted_warms_up_again():
    c = Cluster()
    c.submit(W)
    c.until(c.serving)
    c.run_for(1_000)
    c.restart()
    c.run_for(3_000)
    assert c.condition == "starting"
    c.run_for(3_000)
    assert c.condition == "healthy"


def test_a_replacement_that_started_long_ago_but_turned_healthy_just_now_warms_up_again():
    c = Cluster(WEB)
    (old,) = c.serving()
    c.edit(command="sick")
    c.run_for(20_000)
    (new,) = (run for run in c.live("w") if run is not old)
    c.update(new, "RUNNING", healthy=True)
    c.restart()
    c.run_for(4_000)
    assert old.id in {run.id for run in c.serving()}


def test_each_batch_waits_in_full_for_room_before_it_stops_first():
    c = Cluster({**WEB, "cpus": 4, "instances": 2}, agents="abc")
    c.edit(command="two")
    c.until(lambda: len(c.serving()) == 3)
    c.refused = set(c.agents)
    c.until(lambda: "queued" in c.phases("w"))
    c.run_for(28_000)
    assert c.lowest == 2
    c.run_for(30_000)
    assert c.lowest == 1


def test_a_service_that_never_looped_is_not_said_to_have_recovered():
    c = Cluster({**W, "backoff": {"resetAfter": "10s"}})
    c.update(*c.serving(), "FAILED")
    c.run_for(20_000)
    assert not c.news() and not c.job.status.errors_since_last_success


def test_a_service_of_hundreds_is_healthy_too():
    c = Cluster()
    c.submit({**W, "instances": 300, "cpus": 0.01, "mem": 1, "disk": 1})
    c.start()
    c.wait(5_000)
    assert c.condition == "healthy"


def test_a_first_version_is_failing_at_its_first_failure_though_another_was_once_stable():
    c = Cluster(W)
    c.disable("w")
    c.run_for(2_000)
    c.edit(command="crash")
    c.enable("w")
    c.until(lambda: c.job.status.error_count)
    assert c.condition in ("failing", "degraded")


def test_no_task_is_stopped_to_make_room_on_an_agent_that_is_being_drained():
    c = Cluster({**WEB, "cpus": 4})
    (host,) = c.hosts()
    c.refused = set(c.agents)
    c.do(Drain, host, 3_600_000)
    c.run_for(60_000)
    assert c.lowest == 1


@pytest.mark.parametrize(("unused", "stopped"), [(1, True), (0.5, False)])
def test_a_larger_version_stops_first_only_if_the_old_task_and_the_last_offer_would_hold_it(
    unused, stopped
):
    c = Cluster({**WEB, "cpus": 1}, agents="a")
    (old,) = c.serving()
    c.edit(cpus=2)
    c.offer(size=Size.of(cpus=unused, mem=1000, disk=1000))
    c.wait(40_000)
    assert bool(old.stop) == stopped
