"""Kairos takes the place of a Chronos, on real ZooKeeper and real Mesos."""

import getpass
import json
import time
import urllib.request

from kairos.model.time.times import format_time
from mesos_lab import wait_for
from tests.support.chronos_state import join_as_chronos, write_chronos_state, write_entry
from tests.support.kairos import Kairos
from tests.support.mesos import cluster
from tests.support.witness import (
    LATER,
    Witness,
    framework_id,
    health,
    job_names,
    task_states,
    wait_for_run,
)
from tests.support.zookeeper import ZooKeeper, dump_tree, raw_client

PATH = "/chronos/state"


class Chronos:
    """Registers as Chronos does, with one role and no capabilities, and launches its tasks."""

    def __init__(self, mesos):
        self._url, self._headers = f"http://{mesos.address}/api/v1/scheduler", {}
        info = {"user": getpass.getuser(), "name": "chronos", "role": "*", "checkpoint": True}
        info["failover_timeout"] = 604_800
        self.stream = self._post(type="SUBSCRIBE", subscribe={"framework_info": info})
        self._headers["Mesos-Stream-Id"] = self.stream.headers["Mesos-Stream-Id"]
        self.id = self._next("subscribed")["framework_id"]

    def launch(self, commands):
        """By task id. Returns once all of them run."""
        (offer,) = self._next("offers")["offers"]
        size = [
            {"name": name, "type": "SCALAR", "scalar": {"value": amount}}
            for name, amount in {"cpus": 0.1, "mem": 32}.items()
        ]
        common = {"name": "ChronosTask", "agent_id": offer["agent_id"], "resources": size}
        tasks = [
            {**common, "task_id": {"value": task_id}, "command": {"value": command}}
            for task_id, command in commands.items()
        ]
        launch = {"type": "LAUNCH", "launch": {"task_infos": tasks}}
        self._call("accept", offer_ids=[offer["id"]], operations=[launch])
        running = set()
        while len(running) < len(tasks):
            status = self._next("update")["status"]
            self._call("acknowledge", **{n: status[n] for n in ("agent_id", "task_id", "uuid")})
            if status["state"] == "TASK_RUNNING":
                running.add(status["task_id"]["value"])

    def _next(self, kind):
        while kind not in (event := json.loads(self.stream.read(int(self.stream.readline())))):
            pass
        return event[kind]

    def _call(self, kind, **body):
        self._post(type=kind.upper(), framework_id=self.id, **{kind: body}).close()

    def _post(self, **call):
        headers = {"Content-Type": "application/json", **self._headers}
        request = urllib.request.Request(self._url, json.dumps(call).encode(), headers)
        return urllib.request.urlopen(request, timeout=60)


def chronos_nodes(client):
    """With their versions, so that writing the same bytes again would show too."""
    nodes = dump_tree(client, PATH)
    return {
        path: (data, client.exists(PATH + path).version)
        for path, data in nodes.items()
        if not path.startswith("/kairos")
    }


def test_it_waits_for_chronos_then_takes_its_jobs_and_tasks_and_leaves_its_nodes(tmp_path):
    witness, now = Witness(tmp_path), time.time_ns() // 1_000_000
    report, unread = f"ct:{now}:0:report:", f"ct:{now}:0:nonsense:"
    overdue = f"R/{format_time(now - 3_600_000)}/PT24H"
    tomorrow = f"R/{format_time(now + 86_400_000)}/PT24H"
    jobs = [
        {"name": "report", "command": witness.long, "schedule": LATER, "successCount": 41},
        {"name": "mail", "command": witness.quick, "parents": ["report"]},
        {"name": "overdue", "command": witness.quick, "schedule": overdue},
        {"name": "planned", "command": witness.quick, "schedule": tomorrow},
        {"name": "nonsense", "command": witness.long, "schedule": "whenever"},
    ]
    with (
        ZooKeeper() as zookeeper,
        raw_client(zookeeper.address) as client,
        cluster(allocation_interval="50ms") as mesos,
    ):
        chronos = Chronos(mesos)
        chronos.launch({t: f"MESOS_TASK_ID={t}; {witness.long}" for t in (report, unread)})
        write_chronos_state(client, PATH, jobs, chronos.id["value"])
        write_entry(client, PATH, "J_truncated", b'{"name": "trunc')
        write_entry(client, PATH, f"T_ct:{now}:0:planned:", b"{}")
        candidate = join_as_chronos(client, PATH)
        before = chronos_nodes(client)

        flags = ("--master", mesos.address, "--zk_hosts", zookeeper.address, "--zk_timeout", "100s")
        with Kairos(tmp_path / "state", *flags, "--min_revive_offers_interval", "100ms") as kairos:
            wait_for(lambda: "The master" in health(kairos)["reason"], "the report")
            said = kairos.cli("cluster", "status").stderr
            assert "would import: 4" in said and "Left out: 'nonsense', 'truncated'." in said
            assert "The master can be reached." in said
            assert "'nonsense' would be left out: schedule" in kairos.log
            assert not health(kairos)["ready"] and "Subscribed" not in kairos.log
            chronos.stream.close()
            client.delete(candidate)

            kairos.wait_ready()
            assert framework_id(kairos) == chronos.id["value"]
            assert job_names(kairos) == ["mail", "overdue", "planned", "report"]
            assert set(kairos.api("GetCluster")["notImported"]) == {"nonsense", "truncated"}
            assert "'nonsense' was not imported" in kairos.log
            witness.wait("overdue")  # Slots are held until Chronos's tasks are known.
            assert witness.wait("planned").startswith(f"ct:{now}:0:")
            assert wait_for_run(kairos, report, "running")["trigger"] == "adopted"
            assert task_states(mesos)[report] == task_states(mesos)[unread] == "TASK_RUNNING"

            kairos.api("DeleteJob", name="overdue")
            kairos.stop()
            kairos.start().wait_ready()
            assert job_names(kairos) == ["mail", "planned", "report"]  # One import only.
            witness.release()
            witness.wait("mail")
            assert kairos.api("GetJob", name="report")["successCount"] == 42
            wait_for(lambda: unread not in task_states(mesos), "the spared task to end")

        assert witness.executed("report") == [report]
        states = {
            task["task_id"]["value"]: task["state"]
            for task in mesos.operator("GET_TASKS")["completed_tasks"]
        }
        assert states[report] == states[unread] == "TASK_FINISHED"
        assert chronos_nodes(client) == before
