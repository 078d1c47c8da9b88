"""The agents' pages, on the embedded agent. test_on_mesos.py has what only Mesos can show."""

import re

from tests.support.browser import (
    click,
    confirm,
    expect,
    expect_toast,
    field,
    posts,
    region,
    submit,
)


def test_an_agent_shows_its_tasks_and_is_made_ineligible(page, kairos):
    submit(kairos, "resident", type="service", command="sleep 600")
    page.goto("/#/agents")
    page.get_by_role("table", name="Agents").get_by_role("link").click()
    expect(region(page, "Tasks")).to_contain_text("resident")
    click(page, "Make ineligible")
    expect(region(page, "Details")).to_contain_text("Ineligible")
    assert kairos.api("GetCluster")["agents"]["disabled"] == 1
    click(page, "Make eligible")
    expect(region(page, "Details")).to_contain_text("Eligible")
    click(page, "Offers", "link")
    expect(page.get_by_role("img", name=re.compile("Offers used: [1-9]"))).to_be_visible()


def test_a_drain_warns_of_a_task_with_nowhere_to_go_and_says_when_it_is_over(page, kairos):
    submit(kairos, "tenant", type="service", command="sleep 600")
    page.goto("/#/agents")
    page.get_by_role("table", name="Agents").get_by_role("link").click()
    expect(region(page, "Tasks")).to_contain_text("tenant")
    for deadline, state in [
        ("10m", "DrainingEnds in 9m"),
        ("1s", "DrainedNo task of ours is left"),
    ]:
        click(page, "Drain")
        field(page, "Deadline").fill(deadline)
        with expect_toast(page, "tenant"):
            confirm(page, "Drain")
        expect(region(page, "Details")).to_contain_text(state)
    expect(region(page, "Tasks")).not_to_contain_text("tenant")
    click(page, "Make eligible")
    expect(region(page, "Tasks")).to_contain_text("tenant")


def test_a_double_click_leaves_an_agent_ineligible(page, kairos):
    page.goto("/#/agents")
    sent = posts(page)
    page.get_by_role("button", name="Make ineligible").hover()
    for count in (1, 2):
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        expect(page.get_by_role("button", name="Make eligible")).to_be_enabled()
    assert sent == ["SetEligibility"]
    page.get_by_role("button", name="Make eligible").click()
    expect(page.get_by_role("button", name="Make ineligible")).to_be_visible()


def test_an_agent_is_found_by_its_hostname_as_an_attribute(page, kairos):
    (agent,) = kairos.api("ListAgents")["agents"]
    page.goto(f"/#/agents?search=hostname:{agent['hostname']}")
    expect(page.get_by_role("table", name="Agents")).to_contain_text(agent["hostname"])
    page.get_by_role("searchbox").fill("hostname:elsewhere")
    expect(page.get_by_text("No agents match")).to_be_visible()


def test_a_page_past_the_last_agent_gives_way_to_the_one_before(page):
    page.goto("/#/agents?page=~+~")
    expect(page.get_by_role("table", name="Agents").get_by_role("link")).to_have_count(1)
    expect(page).to_have_url(re.compile("#/agents$"))
