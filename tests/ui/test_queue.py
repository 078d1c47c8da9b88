"""Pools, the cluster's pause, and the job fields that order the queue."""

import re

from mesos_lab import wait_for
from tests.support.browser import (
    click,
    confirm,
    expect,
    field,
    region,
    submit,
)


def test_a_pool_is_made_holds_runs_back_and_is_resized(page, kairos, refusals):
    refusals.append("status of 409")
    page.goto("/#/pools")
    click(page, "Add a pool")
    field(page, "Name").fill("warehouse")
    page.get_by_label("Size").fill("0")
    confirm(page, "Add")
    submit(kairos, "query", pools=["warehouse"], priority=7)
    kairos.api("RunJob", name="query")
    row = page.get_by_role("row", name="warehouse")
    expect(row).to_contain_text("Paused")
    row.get_by_role("link", name="1").click()
    expect(page.get_by_role("row", name="query")).to_contain_text("warehouse")
    click(page, "query", "link")
    expect(region(page, "Details")).to_contain_text("Priority7")
    click(page, "warehouse", "link")

    click(page, "Delete warehouse")
    click(page.get_by_role("dialog"), "Delete")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("query")
    click(page, "Go back")
    click(page, "Resize warehouse")
    page.get_by_role("dialog").get_by_label("Size").fill("2")
    confirm(page, "Resize")
    wait_for(lambda: kairos.api("GetJob", name="query")["successCount"], "the run")
    expect(row).to_contain_text("0 of 2")


def test_a_pause_shows_on_every_page_until_it_is_ended(page, kairos):
    submit(kairos, "patient")
    page.goto("/#/pools")
    click(page, "Pause the cluster")
    field(page, "For").fill("2h")
    confirm(page, "Pause")
    expect(page.locator("#alerts")).to_contain_text("paused")  # It moves every button down.
    page.goto("/#/jobs/patient")
    click(page, "Run")
    expect(page.locator("#alerts")).to_contain_text(re.compile("paused. It resumes in 1h.*1 run"))
    click(page, "Resume")
    expect(page.get_by_role("figure")).to_contain_text("1 succeeded")
    expect(page.locator("#alerts")).to_be_empty()
