"""Agents that freeze, drain or go into maintenance, and jobs that fit on none."""

import json
import time

from mesos_lab import wait_for
from tests.support.live import BRISK, live

QUICK = {"allocation_interval": "100ms"}
WEB = {"name": "web", "type": "service", "command": "sleep 1000"}


def other(host):
    return "B" if host == "A" else "A"


def test_a_frozen_agents_service_is_replaced_and_the_surplus_is_killed_on_its_return(tmp_path):
    pings = {"agent_ping_timeout": "1secs", "max_agent_ping_timeouts": "10"}
    with live(tmp_path, *BRISK, hosts="AB", **pings, **QUICK) as it:
        it.submit({**WEB, "unreachableGrace": "2s"})
        ((host, frozen),) = it.running("web").items()
        it.nodes[host].freeze()
        (lost,) = it.ended("web", "lost")
        replacement = it.running("web")[other(host)]
        assert lost["id"] == frozen["id"] and frozen["id"] in it.tasks("unreachable_tasks")
        it.nodes[host].thaw()
        wait_for(lambda: it.tasks("completed_tasks").get(frozen["id"]) == "TASK_KILLED", "the kill")
        assert it.tasks() == {replacement["id"]: "TASK_RUNNING"}


def test_a_launch_that_died_with_its_agent_is_made_again_when_the_agent_is_back(tmp_path):
    pings = {"agent_ping_timeout": "1secs", "max_agent_ping_timeouts": "10"}
    with live(tmp_path, *BRISK, hosts="A", **pings, **QUICK) as it:
        it.submit(WEB)
        it.running("web")
        it.nodes["A"].freeze()
        it.submit({"name": "j", "command": "true", "retries": 0, "unreachableGrace": "1h"})
        wait_for(lambda: "TASK_STAGING" in it.tasks().values(), "the launch")
        it.nodes["A"].kill()
        wait_for(lambda: it.runs("j")[0]["phase"] == "unreachable", "the master to give up")
        it.nodes["A"].start()
        it.ended("j", "dropped")
        (run,) = it.ended("j", "succeeded")
        assert run["attempt"] == it.job("j")["errorCount"] == 0


def test_a_drain_by_mesos_moves_a_batch_run_without_using_a_retry(tmp_path):
    with live(tmp_path, *BRISK, hosts="AB", **QUICK) as it:
        it.submit({"name": "j", "command": "sleep 1000", "retries": 0})
        ((host, run),) = it.running("j").items()
        it.mesos.operator("DRAIN_AGENT", agent_id={"value": run["agentId"]})
        it.ended("j", "interrupted")
        assert it.running("j")[other(host)]["attempt"] == it.job("j")["errorCount"] == 0
        wait_for(lambda: it.api("GetCluster")["agents"]["disabled"] == 1, "the inventory")


def test_a_service_leaves_before_maintenance_and_then_our_drain_stops_it(tmp_path):
    with live(tmp_path, *BRISK, hosts="AB", **QUICK) as it:
        it.submit(WEB)
        ((host, run),) = it.running("web").items()
        it.until_suppressed()
        window = {
            "machine_ids": [{"hostname": host, "ip": "127.0.0.1"}],
            "unavailability": {"start": {"nanoseconds": time.time_ns() + 120 * 10**9}},
        }
        it.mesos.operator("UPDATE_MAINTENANCE_SCHEDULE", schedule={"windows": [window]})
        it.ended("web", "interrupted")
        assert set(it.running("web")) == {other(host)}
        assert it.tasks("completed_tasks") == {run["id"]: "TASK_KILLED"}

        (warning,) = it.api("DrainAgent", hostname=other(host), deadline="2s")["warnings"]
        assert "'web'" in warning  # The only other agent is about to go into maintenance.
        it.ended("web", "interrupted", 2)
        wait_for(lambda: not it.tasks(), "the drain")
        assert it.job("web")["errorCount"] == 0


def test_only_the_job_too_big_for_any_agent_is_cancelled(tmp_path):
    with live(tmp_path, *BRISK, "--unsatisfiable_grace", "1s", hosts="AB", **QUICK) as it:
        wait_for(lambda: it.api("GetCluster")["agents"]["registered"] == 2, "the inventory")
        it.submit({"name": "hog", "type": "system", "command": "sleep 1000", "cpus": 4})
        it.running("hog", 2)
        sizes = {"first": 1, "huge": 64, "last": 4}
        results = it.submit(*({"name": k, "command": "true", "cpus": v} for k, v in sizes.items()))
        assert [bool(result["warnings"]) for result in results] == [False, True, False]
        (cancelled,) = it.ended("huge", "unsatisfiable")
        assert "asks for 64 cpus" in cancelled["message"] and "has 4 cpus" in cancelled["message"]
        assert [run["phase"] for name in ("first", "last") for run in it.runs(name)] == [
            "queued"
        ] * 2
        it.api("DeleteJob", name="hog")
        it.ended("first", "succeeded")
        it.ended("last", "succeeded")
        assert not any(":huge:" in task for task in it.tasks("completed_tasks"))


def test_node_sizes_and_limits_decide_at_once(tmp_path):
    sizes = tmp_path / "sizes.json"
    medium = {"name": "medium", "cpus": 8, "mem": 16384, "price": 1}
    sizes.write_text(json.dumps([medium, {"name": "large", "cpus": 32, "mem": 65536, "price": 9}]))
    limits = ("--node_sizes", sizes, "--max_nodes", "3", "--max_price", "5")
    with live(tmp_path, *limits, hosts="AB") as it:
        wait_for(lambda: it.api("GetCluster")["agents"]["registered"] == 2, "the inventory")
        it.submit(
            {"name": "big", "command": "true", "cpus": 33},
            {"name": "dear", "command": "true", "cpus": 9},
            {"name": "buyable", "command": "true", "cpus": 8},
            {**WEB, "instances": 4, "constraints": [["hostname", "UNIQUE"]]},
        )
        reasons = {
            name: it.ended(name, "unsatisfiable")[0]["message"] for name in ("big", "dear", "web")
        }
        assert "asks for 33 cpus" in reasons["big"] and "has 32 cpus" in reasons["big"]
        assert "would cost 9" in reasons["dear"] and "--max_price is 5" in reasons["dear"]
        assert "needs 4 distinct nodes" in reasons["web"] and "--max_nodes is 3" in reasons["web"]
        (wish,) = it.cli("cluster", "wishlist")["wishes"]
        assert (wish["name"], wish["nodes"]) == ("medium", 1)
        it.mesos.add_agent("C", resources="cpus:8;mem:4096;disk:10000")
        assert it.ended("buyable", "succeeded")[0]["hostname"] == "C"
