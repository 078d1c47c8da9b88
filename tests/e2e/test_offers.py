"""The offer policy, against the real master's own account."""

import time
from itertools import pairwise

import pytest

import starvation
from mesos_lab import wait_for
from tests.support.kairos import Kairos
from tests.support.live import BRISK, ON_DEMAND, live
from tests.support.mesos import cluster


def test_a_thousand_requests_make_few_revives_each_an_interval_apart(tmp_path):
    with live(tmp_path, "--min_revive_offers_interval", "1000", agents=0) as it:
        it.mesos.add_phantoms(2, cpus=10)
        it.submit(*({"name": f"j{n}", "command": "sleep 0.5", "mem": 1} for n in range(1000)))
        wait_for(lambda: it.framework_metric("/task_finished") == 1000, "the runs", 120)
        for _ in range(12):
            it.api("RunJob", name="j0")
            time.sleep(0.2)
        wait_for(lambda: not it.runs("j0", live=True), "the last run")
        it.until_suppressed()

        times = it.revive_times()
        assert it.counter("reviveOffersRequestCount") > 1000
        assert it.counter("reviveOffersCount") == len(times) >= 3
        assert len(times) == it.framework_metric("/calls/revive")
        assert all((b - a).seconds >= 1 for a, b in pairwise(times))


def test_an_idle_scheduler_gets_no_offers_even_from_a_new_agent(tmp_path):
    with live(tmp_path, *BRISK, allocation_interval="50ms") as it:
        it.submit({"name": "once", "command": "true"})
        it.ended("once", "succeeded")
        it.until_suppressed()
        offers, rounds = it.framework_metric("/offers/sent"), "allocator/mesos/allocation_runs"
        it.mesos.add_phantoms(3)
        later = it.mesos.metrics()[rounds] + 20
        wait_for(lambda: it.mesos.metrics()[rounds] > later, "allocation runs")
        assert it.framework_metric("/offers/sent") == offers > 0


@pytest.mark.parametrize(
    "flags", [(), ("--disable_revive_offers_for_new_jobs",)], ids=["on", "off"]
)
def test_every_registration_revives_under_the_same_framework_id(tmp_path, flags):
    with live(tmp_path, *BRISK, *flags, registry="replicated_log") as it:
        framework = it.api("GetCluster")["frameworkId"]

        def revives(count):
            wait_for(lambda: len(it.revive_times()) == count, f"revive {count}")
            listed = it.mesos.operator("GET_FRAMEWORKS")["frameworks"]
            assert [each["framework_info"]["id"]["value"] for each in listed] == [framework]

        revives(1)
        it.kairos.stop()
        it.kairos.start()
        revives(2)
        it.mesos.master.kill()
        it.mesos.master.start()
        revives(3)


@pytest.mark.parametrize("driver", ["http", "pymesos"])
def test_a_run_is_adopted_after_kill_9_and_counted_once(tmp_path, driver):
    if driver == "pymesos":
        pytest.importorskip("http_parser", reason="scripts/install-pymesos has not been run")
    record, gate = tmp_path / "record", tmp_path / "gate"
    command = f"echo ran >> {record}; until [ -e {gate} ]; do sleep 0.05; done"
    with live(tmp_path, *BRISK, "--mesos_driver", driver) as it:
        it.submit({"name": "long", "command": command})
        (run,) = it.running("long").values()
        it.kairos.kill()
        it.kairos.start().wait_ready()
        assert it.tasks() == {run["id"]: "TASK_RUNNING"}
        gate.touch()
        wait_for(lambda: it.tasks("completed_tasks") == {run["id"]: "TASK_FINISHED"}, "the end")
        assert [(each["id"], each["outcome"]) for each in it.runs("long")] == [
            (run["id"], "succeeded")
        ]
        assert (it.job("long")["successCount"], record.read_text()) == (1, "ran\n")
        assert not it.tasks()


def test_a_chain_runs_in_order_and_suppresses_only_at_its_ends(tmp_path):
    record = tmp_path / "record"
    step = {"command": f"echo $CHRONOS_JOB_NAME >> {record}"}
    with live(tmp_path) as it:
        it.submit({"name": "0", "schedule": ON_DEMAND, **step})
        it.submit(*({"name": str(n), "parents": [str(n - 1)], **step} for n in range(1, 10)))
        it.until_suppressed()
        it.api("RunJob", name="0")
        it.ended("9", "succeeded")
        assert record.read_text().split() == [str(n) for n in range(10)]
        it.until_suppressed()
        assert it.framework_metric("/calls/suppress") == 2


@pytest.mark.parametrize("policy", starvation.POLICIES)
def test_the_second_job_starves_only_without_revives(policy):
    starves = policy == "no revives"
    with cluster(resources=starvation.AGENT) as mesos:
        found = starvation.alone(mesos.address, starvation.POLICIES[policy], 12 if starves else 60)
        assert (found.wait == float("inf")) == starves
        assert not mesos.operator("GET_FRAMEWORKS").get("frameworks")
        wait_for(lambda: not mesos.operator("GET_TASKS").get("tasks"), "its tasks to go")


def test_state_that_has_been_on_mesos_is_not_run_here_by_mistake(tmp_path):
    with Kairos(tmp_path / "state") as embedded:
        embedded.wait_ready()
    with live(tmp_path) as it:
        it.until_suppressed()
    with pytest.raises(RuntimeError, match="there is no --master"), embedded:
        wait_for(lambda: embedded.process.poll(), "the refusal")
        embedded.wait_ready()
