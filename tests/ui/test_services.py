"""A service's instances, and how it is updated and scaled."""

import re

from mesos_lab import wait_for
from tests.support.browser import (
    click,
    confirm,
    expect,
    region,
    submit,
)

SERVER = {"type": "service", "command": "sleep 600", "ports": [0]}


def test_instances_show_their_health_and_addresses_and_are_scaled(page, kairos):
    submit(kairos, "api", instances=2, **SERVER)
    page.goto("/#/jobs/api")
    expect(region(page, "Instances")).to_contain_text("2 of 2 serving")
    shown = page.locator("td[data-label=Address]").all_text_contents()
    assert sorted(shown) == kairos.api("ListEndpoints", name="api")["addresses"]

    click(page, "Scale")
    page.get_by_role("spinbutton", name="Instances").fill("3")
    confirm(page, "Scale")
    expect(region(page, "Instances")).to_contain_text("3 of 3 serving")
    expect(region(page, "Details")).to_contain_text("Scaled to 3")
    assert kairos.api("GetJob", name="api")["summary"]["version"] == 1


def test_a_bad_version_leaves_the_service_degraded_on_its_old_one(page, kairos):
    update = {"minHealthy": "1s", "stopDelay": "0s"}
    submit(kairos, "shop", update=update, **SERVER)
    wait_for(lambda: kairos.api("GetJob", name="shop")["service"]["stableVersion"], "a good one")
    # However late its exit is heard of, the bad one must not have proved itself by then.
    submit(kairos, "shop", update=update | {"minHealthy": "2m"}, **SERVER | {"command": "exit 1"})
    page.goto("/#/jobs?search=shop")
    expect(page.locator("tbody")).to_contain_text("Degraded")
    click(page, "shop", "link")
    expect(page.get_by_text("This job is degraded")).to_be_visible()
    expect(page.locator("td[data-label=Version]")).to_have_text([re.compile("^1 .*proved itself")])
