"""One `kairos serve`, and what can go wrong with its master, its disk and itself."""

import resource

import pytest

from mesos_lab import wait_for
from tests.support.kairos import ApiError, Kairos
from tests.support.mesos import cluster
from tests.support.witness import (
    LATER,
    Witness,
    framework_id,
    health,
    job_names,
    submit,
    task_states,
    wait_for_run,
)

QUICK = ("--min_revive_offers_interval", "100ms", "--grpc_port", 0)


@pytest.fixture
def mesos():
    with cluster(allocation_interval="50ms") as mesos:
        yield mesos


def refusal(kairos):
    """What a start that must fail says."""
    earlier = len(kairos.log)
    kairos.launch()
    try:
        assert kairos.process.wait(60) == 1
    finally:
        kairos.kill()
    assert "Traceback" not in kairos.log
    return kairos.log[earlier:]


def test_a_silent_master_fails_health_and_is_rejoined_under_the_same_id(mesos, tmp_path):
    # Mesos's heartbeat is fixed at 15 s, so the process is made less patient instead.
    (tmp_path / "sitecustomize.py").write_text(
        "from kairos.drivers.mesos import session\nsession.SILENT_HEARTBEATS /= 20\n"
    )
    witness, env = Witness(tmp_path), {"PYTHONPATH": str(tmp_path)}
    with Kairos(tmp_path / "state", "--master", mesos.address, *QUICK, env=env) as kairos:
        submit(kairos, "long", witness.long)
        task_id, ours = witness.wait("long"), framework_id(kairos)
        mesos.master.freeze()
        wait_for(lambda: "the master has" in health(kairos)["reason"], "health to fail")
        assert kairos.request("GET", "/health").status == 503
        submit(kairos, "meanwhile", witness.quick)
        mesos.master.thaw()
        witness.wait("meanwhile")
        witness.release()
        assert wait_for_run(kairos, task_id)["outcome"] == "succeeded"
        (framework,) = mesos.operator("GET_FRAMEWORKS")["frameworks"]
        assert framework["framework_info"]["id"]["value"] == framework_id(kairos) == ours
        assert witness.executed("long") == [task_id]


def test_sigterm_leaves_tasks_running_and_a_removed_framework_costs_no_job(mesos, tmp_path):
    witness = Witness(tmp_path)
    with Kairos(tmp_path / "state", "--master", mesos.address, *QUICK) as kairos:
        submit(kairos, "long", witness.long, retries=0)
        task_id, old = witness.wait("long"), framework_id(kairos)
        wait_for_run(kairos, task_id, "running")
        assert kairos.stop() == 0
        wait_for(lambda: mesos.metrics()["master/frameworks_disconnected"], "the master to notice")
        assert task_states(mesos) == {task_id: "TASK_RUNNING"}
        assert "TEARDOWN" not in mesos.master.log.read_text()

        mesos.operator("TEARDOWN", framework_id={"value": old})
        assert "kairos state reset-framework" in refusal(kairos)
        assert not mesos.operator("GET_FRAMEWORKS").get("frameworks")
        reset = kairos.cli("state", "reset-framework", "--state_dir", kairos.state_dir)
        assert reset.returncode == 0 and old in reset.stdout

        kairos.start().wait_ready()
        assert framework_id(kairos) not in ("", old)
        assert wait_for_run(kairos, task_id)["outcome"] == "lost"
        witness.release()
        again = kairos.api("RunJob", name="long")
        assert wait_for_run(kairos, again["id"])["outcome"] == "succeeded"


def test_a_task_that_vanishes_while_kairos_is_down_is_closed_and_the_next_slot_runs(tmp_path):
    witness = Witness(tmp_path)
    with (
        cluster(agents=0, allocation_interval="50ms") as mesos,
        Kairos(tmp_path / "state", "--master", mesos.address, *QUICK) as kairos,
    ):
        doomed = mesos.add_agent("doomed")
        submit(kairos, "job", witness.long, schedule="R//PT1S", retries=0, unreachableGrace="1s")
        first = wait_for_run(kairos, witness.wait("job"), "running")
        kairos.kill()
        mesos.add_agent("spare")
        doomed.kill()
        mesos.operator("MARK_AGENT_GONE", agent_id={"value": first["agentId"]})

        kairos.start()
        second = wait_for_run(kairos, witness.wait("job", 2), "running")
        assert kairos.api("GetRun", runId=first["id"])["outcome"] == "lost"
        assert (second["hostname"], second["attempt"]) == ("spare", 0)
        assert second["due"] > first["due"]


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="only Linux limits another process")
def test_a_disk_that_takes_no_more_gives_a_clear_error_and_loses_nothing(tmp_path):
    with Kairos(tmp_path, *QUICK) as kairos:
        kairos.wait_ready()
        _, hard = before = resource.prlimit(kairos.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(kairos.pid, resource.RLIMIT_FSIZE, (300_000, hard))
        acknowledged = []
        with pytest.raises(ApiError, match="disk that is not full") as refused:
            for name in (f"job-{n:03}" for n in range(200)):
                submit(kairos, name, schedule=LATER, description="x" * 4000)
                acknowledged.append(name)
        assert acknowledged and refused.value.status == 503
        wait_for(lambda: f"Cannot write the state in {tmp_path}" in kairos.log, "the log to say so")

        resource.prlimit(kairos.pid, resource.RLIMIT_FSIZE, before)
        kairos.wait_ready()
        submit(kairos, "later", schedule=LATER)
        kairos.kill()
        assert job_names(kairos.start()) == [*acknowledged, "later"]


def test_a_second_process_and_a_corrupt_database_are_refused_and_change_nothing(tmp_path):
    state, backup = tmp_path / "state", tmp_path / "backup"
    with Kairos(state, *QUICK) as kairos:
        submit(kairos, "precious", "echo the-command", schedule=LATER)
        assert f"Another Kairos is using {state}" in refusal(Kairos(state, *QUICK))
        submit(kairos, "second", schedule=LATER)
        assert kairos.cli("state", "backup", backup, "--state_dir", state).returncode == 0
        kairos.stop()

        database = state / "state.db"
        damaged = database.read_bytes().replace(b"the-command", b"the-commanD")
        database.write_bytes(damaged)
        said = refusal(kairos)
        assert "is corrupt" in said and "kairos state restore" in said
        assert "Subscribed" not in said
        assert database.read_bytes() == damaged

        state.rename(tmp_path / "aside")
        assert kairos.cli("state", "restore", backup, "--state_dir", state).returncode == 0
        assert job_names(kairos.start()) == ["precious", "second"]
