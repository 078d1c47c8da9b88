"""The real 0.1.0 hands its state and its running tasks to this version, on real Mesos."""

import subprocess
from contextlib import nullcontext
from pathlib import Path

import pytest

from mesos_lab import wait_for
from tests.support.kairos import Kairos
from tests.support.mesos import cluster
from tests.support.witness import (
    LATER,
    Witness,
    framework_id,
    submit,
    task_states,
    wait_for_run,
    wait_to_be,
)
from tests.support.zookeeper import ZooKeeper

RELEASE = "4559917"  # The commit of 0.1.0.
KEPT_OF_A_RUN = ("id", "outcome", "exitCode", "hostname", "started", "ended")


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """The environment in which `python -m kairos` is 0.1.0."""
    repository, folder = Path(__file__).parents[2], tmp_path_factory.mktemp("released")
    archive = subprocess.run(
        ["git", "-C", repository, "archive", RELEASE, "framework"], capture_output=True
    )
    if archive.returncode:
        pytest.skip(f"needs the repository's history: {archive.stderr.decode()}")
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    return {"PYTHONPATH": str(folder / "framework")}


def account(kairos):
    """What an operator sees of every job. Later versions may show more."""
    jobs = {}
    for name in (job["name"] for job in kairos.api("ListJobs")["jobs"]):
        job, runs = kairos.api("GetJob", name=name), kairos.api("ListRuns", name=name)["runs"]
        jobs[name] = (
            [job["summary"]["version"], job["successCount"], job["errorCount"]],
            [job["job"].get(field) for field in ("command", "schedule", "parents")],
            sorted([run.get(field) for field in KEPT_OF_A_RUN] for run in runs),
        )
    return jobs


@pytest.mark.parametrize("store", ["sqlite", "zookeeper"])
def test_state_of_the_last_release_opens_whole_and_its_tasks_are_adopted(released, store, tmp_path):
    witness, backup = Witness(tmp_path), tmp_path / "backup"
    with (
        cluster(allocation_interval="50ms") as mesos,
        ZooKeeper() if store == "zookeeper" else nullcontext() as zookeeper,
    ):
        place = ("--zk_hosts", zookeeper.address, "--zk_path", "/k") if zookeeper else ()
        quick = ("--min_revive_offers_interval", "100ms", "--grpc_port", 0)
        flags = (tmp_path / "state", "--master", mesos.address, *place, *quick)
        place = place or ("--state_dir", tmp_path / "state")

        with Kairos(*flags, env=released) as old:
            wait_to_be(old, "leader")
            submit(old, "quick", "echo draft", schedule=LATER)
            submit(old, "quick", witness.quick, schedule=LATER)
            submit(old, "broken", "exit 3", schedule=LATER, retries=0)
            submit(old, "long", witness.long, schedule=LATER)
            submit(old, "join", witness.quick, parents=["quick", "long"])
            submit(old, "web", f"{witness.quick}; sleep 900", type="service", cpus=0.1, ports=[0])
            for name in ("quick", "broken"):
                wait_for_run(old, old.api("RunJob", name=name)["id"])
            long, web = old.api("RunJob", name="long")["id"], witness.wait("web")
            for task in (long, web):
                wait_for_run(old, task, "running")
            before, identity = account(old), framework_id(old)
            assert old.cli("state", "backup", backup, *place).returncode == 0
        assert backup.read_bytes().startswith(b"kairos-backup 1\n")

        with Kairos(*flags) as new:
            wait_to_be(new, "leader")
            assert "Migrated the state from format 1" in new.log
            assert (account(new), framework_id(new)) == (before, identity)
            witness.release()
            assert wait_for_run(new, long)["outcome"] == "succeeded"
            wait_for_run(new, witness.wait("join"))  # Its other parent succeeded under 0.1.0.
            assert task_states(mesos)[web] == "TASK_RUNNING"
            assert [witness.executed(name) for name in ("long", "web")] == [[long], [web]]
            assert mesos.metrics()["master/messages_kill_task"] == 0

        old.launch()
        try:
            wait_for(lambda: old.process.poll() is not None, "0.1.0 to give up")
        finally:
            old.kill()
        assert old.process.returncode and "has format 2" in old.log

        assert new.cli("state", "restore", backup, "--overwrite", *place).returncode == 0
        with old:
            wait_to_be(old, "leader")
            assert account(old)["broken"] == before["broken"]
