"""Spare offers and holds, against the real master's own account."""

from itertools import count

import pytest

from mesos_lab import wait_for
from tests.support.live import BRISK, ON_DEMAND, live


def offers_out(it):
    return it.mesos.metrics()["master/outstanding_offers"]


def run_without_a_revive(it):
    """A busy machine may outwait the interval, so it tries until a run falls within one."""
    for _ in range(10):
        revives, run = len(it.revive_times()), it.api("RunJob", name="quick")["id"]
        wait_for(lambda run=run: it.api("GetRun", runId=run)["launched"], "the launch")
        if len(it.revive_times()) == revives:
            return
    pytest.fail("every run needed a revive")


@pytest.mark.parametrize("driver", ["http", "pymesos"])
def test_spare_offers_start_runs_between_revives_and_are_then_given_back(tmp_path, driver):
    if driver == "pymesos":
        pytest.importorskip("http_parser", reason="scripts/install-pymesos has not been run")
    flags = ("--mesos_driver", driver, "--min_revive_offers_interval", "3s")
    with live(tmp_path, *flags, agents=0) as it:
        it.mesos.add_phantoms(6)
        it.submit({"name": "quick", "command": "true", "schedule": ON_DEMAND, "overlap": "allow"})
        run_without_a_revive(it)
        assert it.api("GetCluster")["counters"]["offers_kept"] >= 3
        it.until_suppressed()
        wait_for(lambda: offers_out(it) == 0, "the offers to be given back")
        assert it.api("GetCluster")["spareAgents"] == []
        assert max(each["kept"] for each in it.api("GetOfferTimeline")["samples"]) == 3
        assert it.framework_metric("/task_dropped") == 0


def test_kept_offers_that_time_out_cost_no_run(tmp_path):
    flags = ("--min_revive_offers_interval", "2s")
    with live(tmp_path, *flags, agents=0, offer_timeout="300ms", allocation_interval="50ms") as it:
        it.mesos.add_phantoms(3)
        quick = {"command": "true", "retries": 0, "schedule": ON_DEMAND, "overlap": "allow"}
        it.submit({"name": "quick", **quick})
        for runs in count(1):
            it.api("RunJob", name="quick")
            it.ended("quick", "succeeded", runs)
            if it.api("GetCluster")["counters"]["offers_rescinded"] >= 6:
                break
        assert (it.job("quick")["successCount"], it.job("quick")["errorCount"]) == (runs, 0)
        wait_for(lambda: it.framework_metric("/task_finished") == runs, "the master to agree")


def test_a_whole_agent_run_starts_beside_small_ones_that_never_stop(tmp_path):
    with live(tmp_path, *BRISK, "--hold_after", "1s", agents=0, allocation_interval="50ms") as it:
        it.mesos.add_phantoms(1, cpus=2)
        small = {"cpus": 0.5, "schedule": "R//PT1S"}
        it.submit(*({"name": f"s{n}", "command": f"sleep 1.{n}7", **small} for n in range(8)))
        wait_for(lambda: it.framework_metric("/task_finished") >= 2, "small runs")
        it.submit({"name": "large", "command": "true", "cpus": 2})
        it.ended("large", "succeeded")
        done = it.framework_metric("/task_finished")
        wait_for(lambda: it.framework_metric("/task_finished") >= done + 4, "small runs again")
