"""What Kairos says of runs and agents, where the facts come from real Mesos."""

import json

import pytest

from mesos_lab import wait_for
from tests.support.kairos import Kairos
from tests.support.mesos import cluster
from tests.support.witness import LATER, submit, wait_for_run


def domain(region):
    return json.dumps({"fault_domain": {"region": {"name": region}, "zone": {"name": "z"}}})


@pytest.fixture(scope="module")
def kairos(tmp_path_factory):
    with cluster(agents=0, domain=domain("home"), allocation_interval="20ms") as mesos:
        mesos.add_agent("localhost", domain=domain("home"))
        mesos.add_agent("far", domain=domain("abroad"))
        flags = ("--master", mesos.address, "--min_revive_offers_interval", "100ms")
        with Kairos(tmp_path_factory.mktemp("state"), *flags, "--grpc_port", 0) as kairos:
            wait_for(lambda: len(kairos.wait_ready().api("ListAgents")["agents"]) == 2, "agents")
            yield kairos


def ended(kairos, name, command, **fields):
    submit(kairos, name, command, schedule=LATER, retries=0, **fields)
    return wait_for_run(kairos, kairos.api("RunJob", name=name)["id"])


def test_a_run_at_its_time_limit_timed_out_and_has_no_exit_code(kairos):
    run = ended(kairos, "slow", "sleep 600", maxCompletionTime=1)
    assert (run["outcome"], run.get("exitCode")) == ("failed", None)
    assert run["message"].startswith("It timed out")


def test_the_fetchers_exit_code_is_not_the_runs(kairos, tmp_path):
    run = ended(kairos, "unfetched", "true", uris=[str(tmp_path / "missing")])
    assert (run["outcome"], run.get("exitCode")) == ("failed", None)


def test_a_round_ends_without_an_agent_in_a_remote_region_and_why_names_it(kairos):
    submit(kairos, "there", constraints=[["hostname", "EQUALS", "far"]])
    submit(kairos, "round", type="sysbatch")
    wait_for(lambda: kairos.api("GetJob", name="round")["successCount"], "the round to end")
    assert [run["hostname"] for run in kairos.api("ListRuns", name="round")["runs"]] == [
        "localhost"
    ]
    assert "in a remote region" in kairos.api("ExplainJob", name="there")["reasons"][0]["message"]
