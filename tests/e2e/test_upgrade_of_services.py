"""The real 0.1.0 hands over services that are at rest, mid-rollout, and after a failed one."""

from mesos_lab import wait_for
from tests.e2e.test_upgrade import released  # noqa: F401 - a fixture.
from tests.support.kairos import Kairos
from tests.support.live import BRISK, Live
from tests.support.mesos import cluster

NAMES = ("resting", "rolling", "failed", "too-big", "restarting")


def service(name, command="sleep 900", **fields):
    update = {"minHealthy": "0s", "batchWait": "1h"}
    job = {"name": name, "type": "service", "instances": 2, "command": command, "update": update}
    return {**job, "ports": [0], **fields}


def live_runs(it, name):
    return {run["id"]: run["version"] for run in it.runs(name, phase=["running"])}


def rollout(it, name):
    found = it.api("GetRollout", name=name)
    return found["phase"], found["replaced"], found["total"]


def test_services_and_rollouts_carry_on_with_no_task_restarted(released, tmp_path):  # noqa: F811
    with cluster(allocation_interval="50ms") as mesos:
        flags = (tmp_path / "state", "--master", mesos.address, *BRISK, "--grpc_port", 0)
        with Kairos(*flags, env=released) as kairos:
            it = Live(mesos, kairos.wait_ready())
            it.submit(*map(service, NAMES))
            for name in NAMES:
                it.running(name, 2)
            it.submit(
                service("rolling", "sleep 901"),
                service("failed", "exit 1", update={}, backoff={"initial": "1h", "max": "1h"}),
                service("too-big", mem=999_999),
            )
            it.api("RestartJob", name="restarting", batchWait="1h")
            wanted = {
                "rolling": ("running", 1, 2),
                "restarting": ("running", 1, 2),
                "failed": ("failed", 0, 2),
            }
            wait_for(lambda: all(rollout(it, n) == wanted[n] for n in wanted), "the rollouts")
            before = {name: live_runs(it, name) for name in NAMES}
            kills = mesos.metrics()["master/messages_kill_task"]

        with Kairos(*flags) as kairos:
            it = Live(mesos, kairos.wait_ready())
            # The instance that 0.1.0 left down comes back, on the version that worked.
            it.running("failed", 2)
            wait_for(lambda: rollout(it, "too-big")[0] == "blocked", "the true outcome")
            after = {name: live_runs(it, name) for name in NAMES}
            assert before.pop("failed").items() < after["failed"].items()
            assert set(after.pop("failed").values()) == {1}
            assert after == before
            assert mesos.metrics()["master/messages_kill_task"] == kills
            assert {name: rollout(it, name) for name in wanted} == wanted
            states = [it.job(name)["service"]["state"] for name in NAMES]
            assert states == ["healthy", "updating", "degraded", "degraded", "updating"]
