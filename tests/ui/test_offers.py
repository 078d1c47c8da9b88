"""The offers page."""

from mesos_lab import wait_for
from tests.support.browser import (
    amend,
    click,
    expect,
    region,
    submit,
)


def test_the_timeline_marks_starvation_until_an_offer_is_used(page):
    def sample(second, **fields):
        return {"time": f"2030-01-01T00:00:{second:02}.000Z", **fields}

    # Canned, because real starvation takes longer than a test should.
    samples = [sample(0, queued=2, mostQueued=2), sample(25, used=1, queued=0, mostQueued=2)]
    timeline = {"samples": samples, "now": "2030-01-01T00:01:00.000Z"}
    page.route("**/GetOfferTimeline*", lambda route: route.fulfill(json=timeline))
    page.goto("/#/offers?seconds=120")
    expect(region(page, "Timeline")).to_contain_text("The longest stretch was 25s")
    expect(page.get_by_role("img", name="Runs queued").locator(".starved")).to_have_count(25)


def test_time_before_the_server_started_is_not_counted(page):
    samples = [
        {"time": "2030-01-01T00:00:00.000Z"},
        {"time": "2030-01-01T00:00:10.000Z", "suppressed": True},
    ]
    timeline = {"samples": samples, "now": "2030-01-01T00:00:39.500Z"}
    page.route("**/GetOfferTimeline*", lambda route: route.fulfill(json=timeline))
    page.goto("/#/offers?seconds=3600")
    expect(page.get_by_role("img", name="Suppressed: 75% of the time")).to_be_visible()


def test_the_queued_runs_include_those_of_a_service_that_partly_runs(page, kairos):
    cpus = kairos.api("GetCluster")["total"]["cpus"] * 0.6
    submit(kairos, "halfway", type="service", instances=2, cpus=cpus, command="sleep 600")
    wait_for(lambda: kairos.api("GetJob", name="halfway")["summary"]["running"], "one to run")
    page.goto("/#/offers")
    click(page, "See the queued runs", "link")
    expect(page.get_by_role("table", name="Runs").locator("tbody tr")).to_contain_text(["halfway"])
    kairos.api("DeleteJob", name="halfway")


def test_offers_in_hand_and_held_agents_are_shown(page, kairos):
    (agent,) = kairos.api("ListAgents")["agents"]
    hold = {"runId": "r", "job": "whale", "agentId": agent["id"], "hostname": agent["hostname"]}
    # Each lasts only moments, too short for a page to be sure to see it.
    passing = {"spareAgents": ["node-a", "node-b"], "holds": [hold], "holdCount": 1}

    def put_in(reply):
        assert reply.keys() >= passing.keys()
        reply |= passing

    amend(page, "GetCluster", put_in)
    page.goto("/#/offers")
    expect(region(page, "Offers in hand")).to_contain_text("node-a, node-b")
    region(page, "1 agent held").get_by_role("link", name=agent["hostname"]).click()
    expect(region(page, "Details")).to_contain_text("Held forA run of whale")
