"""Signing in, rights, the audit trail, going back, users and secrets."""

from contextlib import contextmanager

import pytest

from mesos_lab import wait_for
from tests.support.browser import (
    click,
    confirm,
    expect,
    expect_toast,
    field,
    new_context,
    region,
    run_to_end,
    stored,
    submit,
)
from tests.support.kairos import Kairos


@pytest.fixture(scope="module")
def kairos(browser, tmp_path_factory):
    flags = ("--http_credentials", "boss:sesame", "--grpc_port", 0)
    with Kairos(tmp_path_factory.mktemp("ui"), *flags) as server:
        for team in ("data", "web", "money"):
            submit(server.wait_ready(), f"{team}-job", team=team)
        yield server


@pytest.fixture(scope="module")
def context(browser, kairos):
    return new_context(
        browser, kairos.url, http_credentials={"username": "boss", "password": "sesame"}
    )


@contextmanager
def signed_in(browser, kairos, name, token):
    login = {"username": name, "password": token}
    with new_context(browser, kairos.url, http_credentials=login) as context:
        yield context.new_page()


def test_a_new_user_is_offered_only_what_they_may_do_until_they_are_deleted(page, browser, kairos):
    page.goto("/#/users")
    click(page, "Add a user")
    for label, text in {"Name": "ann", "May read": "web", "May change": "data"}.items():
        field(page, label).fill(text)
    click(page.get_by_role("dialog"), "Add")
    token = field(page, "Token").input_value()
    click(page, "Close")
    expect(page.get_by_role("dialog", include_hidden=True)).to_be_empty()

    with signed_in(browser, kairos, "ann", token) as hers:
        hers.goto("/")
        expect(hers.get_by_role("banner")).to_contain_text("Signed in as ann")
        expect(hers.locator("a.name")).to_have_text(["data-job", "web-job"])
        expect(hers.get_by_role("row", name="data-job").get_by_role("button")).to_have_count(4)
        expect(hers.get_by_role("row", name="web-job").get_by_role("button")).to_have_count(0)
        sections = hers.get_by_role("navigation", name="Main").get_by_role("link")
        expect(sections).to_have_text(["Jobs", "History", "Secrets", "Audit"])
        for name in sections.all_text_contents():
            click(hers, name, "link")
            expect(hers.get_by_role("heading", level=1)).to_have_text(name)
        hers.goto("/#/jobs/web-job")
        expect(hers.get_by_role("heading", level=1)).to_have_text("web-job")
        expect(hers.locator(".heading .actions")).to_be_empty()
        hers.goto("/#/agents")
        expect(hers.get_by_role("heading", level=1)).to_have_text("You may not see this page")
        hers.goto("/#/new")
        expect(field(hers, "Team")).to_have_value("data")

        click(page, "Delete ann")
        confirm(page, "Delete")
        expect(hers.locator("#alerts")).to_contain_text("no longer signed in")


def test_jobs_are_filtered_by_team(page):
    page.goto("/#/jobs")
    page.get_by_label("Team", exact=True).select_option("money")
    expect(page.locator("a.name")).to_have_text(["money-job"])


def test_a_job_goes_back_to_a_version_and_returns_from_deletion_and_the_trail_says_who(
    page, kairos, refusals
):
    refusals.append("status of 404")  # The job's page may be refreshing as the job is deleted.
    for command in ("echo good", "echo bad"):
        submit(kairos, "fickle", command=command)
    page.goto("/#/jobs/fickle/versions")
    click(page, "Go back to this version 1")
    expect(page.get_by_role("dialog")).to_contain_text("which changes: command")
    confirm(page, "Submit")
    expect(region(page, "Version 3 (current)")).to_contain_text("echo good")
    # Until then, Delete may still name the version before.
    expect(page.get_by_role("button", name="Go back to this version 2")).to_be_enabled()

    click(page, "Delete")
    confirm(page, "Delete")
    click(page, "Deleted jobs", "link")
    click(page, "Bring back fickle")
    confirm(page, "Bring back")
    expect(page.get_by_text("No deleted jobs")).to_be_visible()
    assert stored(kairos, "fickle")["command"] == "echo good"

    page.goto("/#/jobs/fickle/audit")
    expect(page.get_by_role("row", name="Delete")).to_contain_text("boss127.0.0.1")
    page.goto("/#/audit?user=nobody")
    expect(page.get_by_text("No entries match")).to_be_visible()


def test_a_button_stays_off_through_a_refresh_that_its_earlier_step_asked_for(page, kairos):
    for command in ("echo 1", "echo 2"):
        submit(kairos, "stepwise", command=command)
    page.goto("/#/jobs/stepwise/versions")
    back = page.get_by_role("button", name="Go back to this version 1")
    expect(back).to_be_enabled()
    reads, writes = [], []
    page.route(
        "**/ListVersions*", lambda route: route.continue_() if writes else reads.append(route)
    )
    back.click()
    expect(page.get_by_role("dialog")).to_be_visible()
    page.route("**/RevertJob", lambda route: writes.append(route))
    click(page.get_by_role("dialog"), "Submit")
    wait_for(lambda: page.title() and writes, "the write")  # Only a call lets the routes run.

    submit(kairos, "stepwise", command="echo 3")
    for route in reads:
        route.continue_()
    expect(region(page, "Version 3 (current)")).to_be_visible()
    expect(back).to_be_disabled()
    writes[0].continue_()
    expect(back).to_be_enabled()


def test_a_secret_is_set_replaced_and_deleted_and_never_shown(page, kairos, tmp_path):
    page.goto("/#/secrets")
    click(page, "Add a secret")
    for label, text in {"Name": "key", "Team": "data", "Value": "first"}.items():
        field(page, label).fill(text)
    confirm(page, "Add")
    click(page, "Replace key")
    field(page, "Value").fill("two\nlines")
    confirm(page, "Replace")
    expect(page.get_by_role("dialog", include_hidden=True)).to_be_empty()

    variables = {"KEY": {"secret": "key"}}
    command = f'printf %s "$KEY" > {tmp_path / "seen"}'
    submit(kairos, "reader", team="data", command=command, environmentVariables=variables)
    run_to_end(kairos, "reader")
    assert (tmp_path / "seen").read_text() == "two\nlines"

    click(page, "Rekey")
    with expect_toast(page, "Encrypted 1 secret under the first key."):
        confirm(page, "Rekey")
    assert "rekey" in kairos.api("ListAudit")["entries"][0]["action"]

    kairos.api("DeleteJob", name="reader")
    click(page, "Delete key")
    confirm(page, "Delete")
    expect(page.get_by_text("No secrets")).to_be_visible()


def test_a_user_is_offered_no_rerun_of_anothers_step_and_no_kill_of_a_system_task(browser, kairos):
    token = kairos.api("AddUser", name="bob", read=["theirs"], run=["ours"])["token"]
    submit(kairos, "source", team="theirs")
    submit(kairos, "step", team="ours", parents=["source"])
    run_to_end(kairos, "source")
    kinds = {"everywhere": "system", "somewhere": "service"}
    jobs = [
        {"job": {"name": name, "type": kind, "team": "ours", "command": "sleep 600"}}
        for name, kind in kinds.items()
    ]
    kairos.api("SubmitJobs", jobs=jobs)

    with signed_in(browser, kairos, "bob", token) as his:
        his.goto("/#/jobs/step/grid")
        expect(his.get_by_role("button", name="Run step for")).to_have_count(1)
        expect(his.get_by_role("button", name="Run source for")).to_have_count(0)
        his.goto("/#/history?phase=running")
        for name, buttons in {"somewhere": 1, "everywhere": 0}.items():
            row = his.get_by_role("row", name=name)
            expect(row).to_contain_text("Running")
            expect(row.get_by_role("button", name="Kill")).to_have_count(buttons)
    for name in (*kinds, "step", "source"):
        kairos.api("DeleteJob", name=name)
