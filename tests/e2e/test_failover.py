"""A leader and a standby, on real ZooKeeper and real Mesos."""

import http.client
import json
from contextlib import closing

import pytest

from mesos_lab import wait_for
from tests.support.kairos import Kairos
from tests.support.mesos import cluster
from tests.support.witness import (
    LATER,
    Witness,
    framework_id,
    job_names,
    submit,
    task_states,
    wait_for_run,
    wait_to_be,
)
from tests.support.zookeeper import ZooKeeper

# Tests wait for a short session to expire, but it must outlast the stalls of a busy machine.
SHORT, LONG = "10s", "100s"


@pytest.fixture(scope="module")
def zookeeper():
    with ZooKeeper() as zookeeper:
        yield zookeeper


@pytest.fixture
def mesos():
    with cluster(allocation_interval="50ms") as mesos:
        yield mesos


@pytest.fixture
def in_zookeeper(zookeeper, tmp_path):
    return "--zk_hosts", zookeeper.address, "--zk_path", f"/{tmp_path.name}"


@pytest.fixture
def scheduler(mesos, in_zookeeper, tmp_path):
    def make(zk_timeout=None):
        store = (*in_zookeeper, "--zk_timeout", zk_timeout) if zk_timeout else ()
        quick = ("--min_revive_offers_interval", "100ms", "--grpc_port", 0)
        return Kairos(tmp_path / "state", "--master", mesos.address, *store, *quick)

    return make


def assert_nothing_was_lost_or_doubled(kairos, witness, mesos, long_task):
    """For a job "tick" that is due every second, and a job "long" that has been running."""
    witness.wait("tick", len(witness.executed("tick")) + 1)
    assert task_states(mesos)[long_task] == "TASK_RUNNING"
    witness.release()
    assert wait_for_run(kairos, long_task)["outcome"] == "succeeded"
    assert witness.executed("long") == [long_task]
    assert kairos.api("GetJob", name="long")["successCount"] == 1

    ticks = witness.executed("tick")
    runs = kairos.api("ListRuns", name="tick", pageSize=1000)["runs"]
    assert set(ticks) <= {run["id"] for run in runs if run["outcome"] != "dropped"}
    assert len({task_id.split(":")[1] for task_id in ticks}) == len(ticks)
    firsts = {int(run["id"].split(":")[1]): run["slots"] for run in runs}
    slots = sorted(first + 1000 * n for first, count in firsts.items() for n in range(count))
    assert slots == list(range(slots[0], slots[-1] + 1, 1000))
    assert mesos.metrics()["master/messages_kill_task"] == 0
    assert len(mesos.operator("GET_FRAMEWORKS")["frameworks"]) == 1


def start_work(kairos, witness):
    submit(kairos, "long", witness.long)
    submit(kairos, "tick", witness.quick, schedule="R//PT1S")
    witness.wait("tick")
    return witness.wait("long")


def test_a_standby_answers_as_the_leader_does_and_succeeds_it_on_sigterm(
    scheduler, mesos, tmp_path
):
    witness = Witness(tmp_path)
    with scheduler(LONG) as leader:
        wait_to_be(leader, "leader")
        with scheduler(LONG) as standby:
            wait_for(lambda: "Standing by" in standby.log, "the standby to find the leader")
            wait_to_be(standby, "standby")
            long_task = start_work(standby, witness)
            for status, *request in [
                (200, "POST", "/api/v1/ListVersions", {"name": "long"}),
                (404, "POST", "/api/v1/GetJob", {"name": "lonk"}),
                (409, "POST", "/api/v1/DeleteJob", {"name": "long", "ifVersion": 7}),
                (400, "POST", "/v1/scheduler/iso8601", {"name": "bad", "schedule": "soon"}),
                (400, "POST", "/v1/scheduler/iso8601", "{"),
                (200, "GET", "/v1/scheduler/leader"),
            ]:
                direct, proxied = leader.request(*request), standby.request(*request)
                assert (proxied.status, proxied.body) == (status, direct.body)
                assert proxied.headers["Content-Type"] == direct.headers["Content-Type"]

            assert leader.stop() == 0
            wait_to_be(standby, "leader")  # Sooner than the session could have expired.
            assert_nothing_was_lost_or_doubled(standby, witness, mesos, long_task)


def test_a_standby_succeeds_a_killed_leader_which_comes_back_as_a_standby(
    scheduler, mesos, tmp_path
):
    witness = Witness(tmp_path)
    with scheduler(SHORT) as first:
        wait_to_be(first, "leader")
        long_task = start_work(first, witness)
        with scheduler(LONG) as second:
            submit(first, "last-word", schedule=LATER)
            first.kill()
            wait_to_be(second, "leader")
            wait_to_be(first.start(), "standby")
            assert job_names(second) == ["last-word", "long", "tick"]
            assert_nothing_was_lost_or_doubled(second, witness, mesos, long_task)


def test_a_paused_leader_wakes_to_write_nothing_launch_nothing_and_depose_nobody(
    scheduler, mesos, tmp_path
):
    witness = Witness(tmp_path)
    with scheduler(SHORT) as old:
        wait_to_be(old, "leader")
        long_task = start_work(old, witness)
        submit(old, "doomed", witness.quick, schedule=LATER)
        with (
            scheduler(LONG) as new,
            closing(http.client.HTTPConnection("127.0.0.1", old.port, timeout=60)) as early,
        ):
            old.freeze()
            # It finds this request as it wakes, along with overdue slots of "tick".
            body, headers = json.dumps({"name": "doomed"}), {"Content-Type": "application/json"}
            early.request("POST", "/api/v1/RunJob", body, headers)
            wait_to_be(new, "leader")
            new.api("DeleteJob", name="doomed")
            witness.wait("tick", len(witness.executed("tick")) + 2)

            old.thaw()
            assert early.getresponse().status in (503, 404)  # Refused, or passed on.
            wait_to_be(old, "standby")
            assert_nothing_was_lost_or_doubled(new, witness, mesos, long_task)
            assert not witness.executed("doomed")
            assert new.log.count("Subscribed to") == 1

            new.stop()  # The next leader reads what is really stored.
            wait_to_be(old, "leader")
            assert job_names(old) == ["long", "tick"]


def test_state_moves_to_zookeeper_and_back_under_a_running_task(scheduler, in_zookeeper, tmp_path):
    def move(source, *destination):
        for arguments in (("backup", file, *source), ("restore", file, *destination)):
            done = alone.cli("state", *arguments)
            assert done.returncode == 0, done.stderr

    witness, file = Witness(tmp_path), tmp_path / "backup"
    with scheduler() as alone:
        in_sqlite = ("--state_dir", alone.state_dir)
        submit(alone, "long", witness.long)
        submit(alone, "child", witness.quick, parents=["long"])
        task_id, ours = witness.wait("long"), framework_id(alone)
        wait_for_run(alone, task_id, "running")
        before = alone.api("ExportJobs")
        alone.stop()

        move(in_sqlite, *in_zookeeper)
        with scheduler(LONG) as elected:
            wait_to_be(elected, "leader")
            assert (elected.api("ExportJobs"), framework_id(elected)) == (before, ours)
            submit(elected, "added", schedule=LATER)

        move(in_zookeeper, *in_sqlite, "--overwrite")
        assert job_names(alone.start()) == ["added", "child", "long"]
        witness.release()
        witness.wait("child")
        assert witness.executed("long") == [task_id]
        assert framework_id(alone) == ours
