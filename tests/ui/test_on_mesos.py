"""The UI in front of real Mesos: agents in every state, their logs, and a failover."""

import json
import re
import time

import pytest

from mesos_lab import wait_for
from tests.support.browser import (
    click,
    confirm,
    expect,
    expect_toast,
    field,
    region,
    run_to_end,
    submit,
    wait_until,
)
from tests.support.kairos import Kairos
from tests.support.live import BRISK, live
from tests.support.mesos import cluster
from tests.support.zookeeper import ZooKeeper

FLAGS = (*BRISK, "--grpc_port", 0)


@pytest.fixture(scope="module")
def mesos():
    with cluster(agents=0, allocation_interval="100ms") as mesos:
        mesos.add_agent("node-a", resources="cpus:4;cpus(other):2;mem:4096;disk:10000")
        for _ in range(2):
            mesos.add_agent("twin")
        yield mesos


@pytest.fixture(scope="module")
def kairos(browser, mesos, tmp_path_factory):
    resting = ("--rest_after_failures", 2, "--rest_max_share", 0.5)
    with Kairos(
        tmp_path_factory.mktemp("ui"), "--master", mesos.address, *FLAGS, *resting
    ) as server:
        server.wait_ready()
        wait_for(lambda: server.api("ListAgents")["total"] == 3, "the agents")
        yield server


def on(hostname):
    return [["hostname", "EQUALS", hostname]]


def start_service(kairos, name, hostname, **fields):
    submit(kairos, name, type="service", command="sleep 600", constraints=on(hostname), **fields)
    wait_for(lambda: kairos.api("ListRuns", name=name, phase=["running"])["runs"], name)
    return kairos.api("ListRuns", name=name)["runs"][0]


def test_a_log_is_followed_from_an_agents_sandbox(page, kairos, tmp_path):
    command = f"seq 50000; echo oops >&2; {wait_until(tmp_path / 'go')}; echo done"
    submit(kairos, "remote", command=command, constraints=on("node-a"))
    kairos.api("RunJob", name="remote")
    page.goto("/#/jobs/remote/logs")
    expect(region(page, "Output")).to_contain_text("49999 50000")
    (tmp_path / "go").touch()
    expect(region(page, "Output")).to_contain_text("50000 done")
    expect(region(page, "Logs")).to_contain_text("on node-a")
    with page.expect_download() as download:
        click(page, "Download")
    assert "".join(f"{n}\n" for n in range(1, 50001)) in download.value.path().read_text()
    click(page, "stderr")
    expect(region(page, "Output")).to_contain_text("oops")


def test_our_use_of_an_agent_stands_apart_from_others_and_from_reservations(
    page, kairos, mesos, tmp_path
):
    start_service(kairos, "ours", "node-a", cpus=0.5)
    with Kairos(tmp_path, "--master", mesos.address, *FLAGS) as neighbour:
        start_service(neighbour.wait_ready(), "theirs", "node-a", cpus=3)
        page.goto("/#/agents?search=node-a")
        expect(page.locator("td[data-label=CPUs]")).to_have_text(
            "0.5 ours, of 4" + "3 used by others \u00b7 2 more reserved"
        )
        neighbour.api("DeleteJob", name="theirs")
    kairos.api("DeleteJob", name="ours")


def test_a_drain_warns_that_it_takes_every_agent_with_that_hostname(page):
    page.goto("/#/agents?search=twin")
    page.get_by_role("button", name="Drain twin").first.click()
    expect(page.get_by_role("dialog")).to_contain_text("also applies to 1 other agent")


def test_an_agent_that_mesos_drains_is_not_said_to_be_eligible(page, kairos, mesos):
    agent = kairos.api("ListAgents", search="twin")["agents"][0]
    mesos.operator("DRAIN_AGENT", agent_id={"value": agent["id"]})
    page.goto(f"/#/agents/{agent['id']}")
    expect(region(page, "Details")).to_contain_text("only Mesos can undo that")
    click(page, "Make ineligible")
    confirm(page, "Make ineligible")
    click(page, "Make eligible")
    expect(page.get_by_role("dialog")).to_contain_text("until that is undone there")
    with expect_toast(page, "It is still draining in Mesos"):
        confirm(page, "Make eligible")
    expect(region(page, "Details")).to_contain_text("only Mesos can undo that")


def test_an_agent_shows_its_maintenance_window(page, mesos):
    window = {
        "machine_ids": [{"hostname": "node-a", "ip": "127.0.0.1"}],
        "unavailability": {"start": {"nanoseconds": time.time_ns() + 7170 * 10**9}},
    }
    mesos.operator("UPDATE_MAINTENANCE_SCHEDULE", schedule={"windows": [window]})
    page.goto("/#/agents?search=node-a")
    expect(page.locator("td[data-label=Eligibility]")).to_contain_text("MaintenanceStarts in 1h 5")
    mesos.operator("UPDATE_MAINTENANCE_SCHEDULE", schedule={"windows": []})
    expect(page.locator("td[data-label=Eligibility]")).to_have_text(re.compile("Eligible$"))


def test_an_agent_where_jobs_fail_says_why_it_rests_and_can_be_woken(page, kairos):
    for n in range(2):
        submit(kairos, f"doomed-{n}", command="false", retries=0, constraints=on("node-a"))
        run_to_end(kairos, f"doomed-{n}")
    page.goto("/#/agents?search=node-a")
    state = page.locator("td[data-label=Eligibility]")
    expect(state).to_contain_text("RestingSeveral jobs failed here. Back in ")
    click(page, "Make eligible node-a")
    expect(state).not_to_contain_text("Resting")


def test_an_unreachable_agent_still_has_a_page(page, tmp_path):
    pings = {"agent_ping_timeout": "1secs", "max_agent_ping_timeouts": "4"}
    with live(tmp_path, *FLAGS, hosts=["far"], allocation_interval="100ms", **pings) as it:
        start_service(it.kairos, "stranded", "far", unreachableGrace="1h")
        it.nodes["far"].freeze()
        wait_for(lambda: not it.api("ListAgents")["total"], "the agent to leave the list")
        page.goto(f"{it.kairos.url}/#/jobs/stranded/runs")
        click(page, "far", "link")
        expect(region(page, "Details")).to_contain_text("Mesos has lost touch with it")
        expect(region(page, "Tasks")).to_contain_text("stranded")
        page.close()


def test_sizes_are_unknown_while_the_operator_api_is_closed(page, tmp_path):
    credentials = tmp_path / "credentials"
    credentials.write_text(json.dumps({"credentials": [{"principal": "ops", "secret": "word"}]}))
    with live(
        tmp_path,
        *FLAGS,
        allocation_interval="100ms",
        authenticate_http_readwrite="true",
        http_credentials=str(credentials),
        credentials=str(credentials),
    ) as it:
        submit(it.kairos, "blind", type="service", command="sleep 600", cpus=1)
        it.running("blind")
        page.goto(f"{it.kairos.url}/#/agents")
        expect(page.locator("p.notice")).to_have_text(re.compile(r"^Mesos will not list[^.]*\.$"))
        expect(page.locator(".tile", has_text="CPUs")).to_have_text("CPUs1 ours, of unknown")
        page.close()


def test_a_page_on_a_standby_works_and_outlasts_a_failover(page, mesos, tmp_path, refusals):
    refusals.append("Failed to load resource")
    with ZooKeeper() as zookeeper:
        flags = ("--master", mesos.address, "--zk_hosts", zookeeper.address, *FLAGS)
        with Kairos(tmp_path / "a", *flags) as leader:
            submit(leader.wait_ready(), "before")
            with Kairos(tmp_path / "b", *flags) as standby:
                page.goto(standby.url)
                click(page, "Disable before")
                expect(page.locator("tbody")).to_contain_text("Disabled")
                assert leader.api("GetJob", name="before")["summary"]["disabled"]
                click(page, "before", "link")
                click(page, "Edit", "link")
                field(page, "Description").fill("typed under the old leader")

                leader.stop()
                standby.wait_ready()
                wait_for(
                    lambda: standby.request("GET", "/api/v1/GetCluster").status == 200, "a term"
                )
                click(page, "Save")
                expect(page.locator(".description")).to_have_text("typed under the old leader")
                page.locator(".crumb").click()
                submit(standby, "after")
                expect(page.locator("a.name")).to_have_text(["after", "before"])
                expect(page.get_by_role("alert")).to_be_empty()
                page.close()
