"""Services and system jobs on real Mesos, with each agent in a process of its own."""

import sys
from itertools import pairwise

import pytest

from kairos.model.time.times import parse_time
from mesos_lab import wait_for
from tests.support.balancer import deploy
from tests.support.live import BRISK, live

QUICK = {"allocation_interval": "100ms"}
SLEEP = {"command": "sleep 1000", "update": {"minHealthy": "0s"}}
DAEMON = {"name": "daemon", "type": "system", **SLEEP}


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with live(tmp_path_factory.mktemp("services"), *BRISK, hosts="AB", **QUICK) as it:
        yield it


@pytest.fixture
def it(shared):
    yield shared
    for job in shared.api("ListJobs")["jobs"]:
        shared.api("DeleteJob", name=job["name"])
    for host in "AB":
        shared.api("SetEligibility", hostname=host, eligible=True)
    wait_for(lambda: not shared.tasks(), "the tasks to go")


def test_a_crash_loop_slows_down_spares_its_neighbours_and_leaves_nothing_behind(it):
    loop = {"name": "loop", "type": "service", "instances": 16, "cpus": 0.5, "command": "false"}
    it.submit({**loop, "backoff": {"initial": "500ms"}})
    it.submit({"name": "healthy", "command": "true", "schedule": "R4//PT2S", "cpus": 1})
    it.ended("healthy", "succeeded", 4)
    wait_for(lambda: min(run["attempt"] for run in it.runs("loop", live=True)) >= 4, "back-off")
    assert it.job("healthy")["errorCount"] == 0
    assert it.job("loop")["summary"]["activity"] == "crash-looping"
    wait_for(lambda: "exited with status 1" in it.kairos.cli("job", "why", "loop").stdout, "why")

    attempts = [
        run for run in reversed(it.runs("loop")) if run["instance"] == "0" and run["queued"]
    ]
    assert len(attempts) >= 4
    for before, after in pairwise(attempts):
        pause = parse_time(after["queued"]) - parse_time(before["ended"])
        assert pause >= 375 * 2 ** before["attempt"] - 1

    it.api("DeleteJob", name="loop")
    wait_for(lambda: it.api("GetCluster")["used"]["cpus"] == 0, "our count")
    wait_for(lambda: it.mesos.metrics()["master/cpus_used"] == 0, "the master's count")
    counts = {"registered": 2, "available": 2, "occupied": 0, "assigned": 0, "disabled": 0}
    assert it.cli("cluster", "status")["agents"] == counts


def test_an_ineligible_agent_keeps_its_old_system_task_until_it_is_eligible(it):
    it.submit(DAEMON)
    first = it.running("daemon", 2)
    it.cli("agent", "ineligible", "A")
    it.submit({**DAEMON, "command": "sleep 2000"})
    wait_for(lambda: it.api("GetRollout", name="daemon")["phase"] == "done", "the update")
    second = it.running("daemon", 2)
    assert (second["A"]["id"], second["A"]["outdated"]) == (first["A"]["id"], True)
    assert second["B"]["version"] == 2
    assert it.tasks() == {run["id"]: "TASK_RUNNING" for run in second.values()}

    it.cli("agent", "eligible", "A")
    wait_for(lambda: first["A"]["id"] not in it.tasks(), "the old task to go")
    assert it.running("daemon", 2)["A"]["version"] == 2


@pytest.mark.parametrize(("kind", "tasks"), [("batch", 1), ("service", 1), ("system", 2)])
def test_rescheduling_replaces_the_tasks(it, kind, tasks):
    it.submit(
        {"name": "j", "type": kind, **(SLEEP if kind != "batch" else {"command": "sleep 1000"})}
    )
    before = it.running("j", tasks)
    assert it.cli("job", "restart", "j", "--reschedule")["replaced"] == tasks
    after = it.running("j", tasks)
    assert it.tasks() == {run["id"]: "TASK_RUNNING" for run in after.values()}
    assert not {run["id"] for run in before.values()} & set(it.tasks())
    assert it.job("j")["errorCount"] == 0


def test_rescheduling_a_sysbatch_job_is_refused_and_stops_nothing(it):
    it.submit({"name": "j", "type": "sysbatch", "command": "sleep 1000"})
    before = it.running("j", 2)
    refused = it.kairos.cli("job", "restart", "j", "--reschedule")
    assert refused.returncode != 0 and "sysbatch" in refused.stderr
    assert it.running("j", 2) == before
    assert it.tasks() == {run["id"]: "TASK_RUNNING" for run in before.values()}


def test_a_restart_across_agents_keeps_each_task_on_its_own_and_outlasts_kairos(it):
    it.submit({"name": "web", "type": "service", "instances": 3, **SLEEP})
    it.running("web", 3)
    homes = {run["instance"]: run["hostname"] for run in it.runs("web")}
    assert set(homes.values()) == {"A", "B"}
    old = set(it.tasks())
    it.api("RestartJob", name="web", batchWait="1s")
    it.kairos.kill()
    it.kairos.start().wait_ready()
    wait_for(lambda: it.api("GetRollout", name="web")["phase"] != "running", "the rollout")
    rollout = it.api("GetRollout", name="web")
    assert (rollout["phase"], rollout["replaced"]) == ("done", 3)
    assert {run["instance"]: run["hostname"] for run in it.runs("web", live=True)} == homes
    # The master holds an ended task until that is acknowledged, which the crash may have put off.
    wait_for(lambda: not old & set(it.tasks()), "the old tasks to go")
    assert len(it.tasks()) == 3


@pytest.mark.parametrize("protocol", ["HTTP", "TCP"])
def test_a_health_check_finds_its_assigned_port_and_stops_an_update(offered_ports, it, protocol):
    check = {"protocol": protocol, "portIndex": 1, "interval": "200ms", "maxFailures": 2}
    web = {"name": "web", "type": "service", **SLEEP, "ports": [0, 0], "healthCheck": check}
    web["constraints"] = [["hostname", "EQUALS", "A"]]  # B has the same ports, on the same machine.
    serve = f"exec {sys.executable} -m http.server -b 127.0.0.1"
    assert deploy(it.kairos, {**web, "command": f"{serve} $PORT1"}).returncode == 0
    (run,) = it.runs("web")
    listed = it.cli("job", "endpoints", "web", "--port-index", 1)["addresses"]
    assert listed == [f"{run['hostname']}:{run['ports'][1]}"]

    wrong_port = {"command": f"{serve} $PORT0", "healthCheck": {**check, "grace": "0s"}}
    failed = deploy(it.kairos, {**web, **wrong_port})
    assert failed.returncode == 1 and "health check" in failed.stderr
    wait_for(lambda: it.tasks() == {run["id"]: "TASK_RUNNING"}, "only the old task to be left")


def test_the_log_of_a_lost_task_can_be_read_while_its_agent_answers(tmp_path):
    pings = {"agent_ping_timeout": "1secs", "max_agent_ping_timeouts": "3"}
    with live(tmp_path, *BRISK, hosts="A", **pings, **QUICK) as it:
        lasting = {"command": "echo last words; sleep 1000", "unreachableGrace": "1s"}
        it.submit({"name": "web", "type": "service", **lasting})
        run = it.running("web")["A"]
        wait_for(lambda: "last words" in it.kairos.cli("job", "logs", "web").stdout, "its output")
        it.nodes["A"].freeze()
        it.ended("web", "lost")
        it.nodes["A"].kill()
        away = it.kairos.cli("job", "logs", "web", "--run", run["id"])
        assert away.returncode == 1 and "agent" in away.stderr and "Traceback" not in away.stderr
        it.nodes["A"].start()

        def read():
            return it.kairos.cli("job", "logs", "web", "--run", run["id"]).stdout

        wait_for(lambda: "last words" in read(), "the lost task's output")


def test_a_new_agent_gets_its_system_job_while_offers_are_suppressed(tmp_path):
    with live(tmp_path, *BRISK, hosts="A") as it:
        it.submit(DAEMON)
        it.running("daemon")
        it.until_suppressed()
        it.mesos.add_agent("B")
        assert set(it.running("daemon", 2)) == {"A", "B"}


def test_with_the_operator_api_closed_system_jobs_still_run_and_nothing_is_cancelled(tmp_path):
    logins = tmp_path / "logins"
    logins.write_text('{"credentials": [{"principal": "admin", "secret": "secret"}]}')
    closed = {"authenticate_http_readwrite": "true", "credentials": str(logins), "agents": 0}
    with live(tmp_path, *BRISK, "--unsatisfiable_grace", "1ms", **closed) as it:
        wait_for(lambda: it.api("GetCluster")["inventoryClosed"], "the refusal")
        it.mesos.add_phantoms(1)
        it.submit({"name": "huge", "command": "true", "cpus": 64}, DAEMON)
        it.running("daemon")
        it.mesos.add_phantoms(1)
        it.running("daemon", 2)
        assert [run["phase"] for run in it.runs("huge")] == ["queued"]
