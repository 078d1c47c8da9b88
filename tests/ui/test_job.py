"""One job's page, its runs and its graph."""

from mesos_lab import wait_for
from tests.support.browser import (
    click,
    confirm,
    expect,
    field,
    region,
    run_to_end,
    submit,
)

MARKUP = '<img src=x onerror="window.ran=1"><b id=bold>hi</b>'


def test_find_why_a_job_waits(page, kairos):
    submit(kairos, "picky", type="service", constraints=[["rack", "EQUALS", "r9"]])
    page.goto("/#/jobs?search=picky")
    click(page, "picky", "link")
    why = region(page, "Why it is waiting")
    expect(why.get_by_role("row", name="registered")).to_contain_text("1")
    expect(why.get_by_role("row", name="r9")).to_contain_text("none")


def test_markup_and_terminal_escapes_show_as_text(page, kairos):
    text, shown = f"{MARKUP}\x1b[31m\u202e", MARKUP + r"\x1b[31m\u202e"
    submit(kairos, "markup", description="old")
    submit(kairos, "markup", description=text, command=f"echo '{text}'; printf '\\377'")
    kairos.api("RunJob", name="markup")
    for tab, where, wanted in [
        ("", ".description", shown),
        ("", ".command", shown),
        ("/versions", "table", shown),
        ("/logs", ".log", f"{shown} \ufffd"),
    ]:
        page.goto(f"/#/jobs/markup{tab}")
        expect(page.locator(where).first).to_contain_text(wanted)
        assert page.locator("main img, #bold").count() == 0
    assert page.evaluate("window.ran") is None


def test_a_rollout_is_followed_and_cancelled(page, kairos):
    submit(
        kairos, "web", type="service", instances=2, command="sleep 600", update={"minHealthy": "0s"}
    )
    page.goto("/#/jobs/web")
    expect(region(page, "Status")).to_contain_text("2 tasks are running")
    # Tasks that are still starting would all go in the first batch.
    expect(region(page, "Instances")).to_contain_text("2 of 2 serving")
    click(page, "Restart")
    field(page, "Wait between batches").fill("1h")
    click(page.get_by_role("dialog"), "Restart")
    expect(region(page, "Rollout")).to_contain_text("1 of 2 tasks replaced")
    click(page, "Cancel rollout")
    expect(region(page, "Rollout")).to_contain_text("Cancelled")


def test_the_graph_leads_to_relatives(page, kairos):
    submit(kairos, "extract")
    submit(kairos, "clean", parents=["extract"])
    submit(kairos, "load", parents=["clean", "extract"])
    page.goto("/#/jobs/clean/graph")
    expect(page.locator(".graph path")).to_have_count(3)
    page.get_by_title("load", exact=True).click()
    expect(page.get_by_role("heading", level=1)).to_have_text("load")


def test_one_run_is_killed_and_the_other_goes_on(page, kairos):
    submit(kairos, "twins", command="sleep 600", overlap="allow")
    doomed, spared = (kairos.api("RunJob", name="twins")["id"] for _ in range(2))
    page.goto("/#/jobs/twins/runs")
    expect(page.locator("tbody tr", has_text="Running")).to_have_count(2)
    click(page, f"Kill {doomed}")
    click(page.get_by_role("dialog"), "Kill")
    expect(page.locator("tbody")).to_contain_text("Killed")
    assert kairos.api("GetRun", runId=spared)["phase"] == "running"
    kairos.api("KillJob", name="twins")


def test_a_marked_success_starts_the_child(page, kairos):
    submit(kairos, "marked", command="false")
    submit(kairos, "heir", parents=["marked"])
    page.goto("/#/jobs/marked")
    click(page, "Mark success")
    click(page.get_by_role("dialog"), "Mark")
    wait_for(lambda: kairos.api("ListRuns", name="heir")["runs"], "the child's run")


def test_the_graph_shows_which_parents_hold_a_job_up(page, kairos):
    submit(kairos, "done")
    submit(kairos, "slain", command="sleep 600")
    submit(kairos, "unasked")
    submit(kairos, "joined", parents=["done", "slain", "unasked"])
    kairos.api("MarkSuccess", name="slain")
    kairos.api("MarkSuccess", name="unasked")
    run_to_end(kairos, "done")
    wait_for(lambda: kairos.api("GetJob", name="joined")["successCount"], "the first join")
    run_to_end(kairos, "done")
    run_id = kairos.api("RunJob", name="slain")["id"]
    wait_for(lambda: kairos.api("GetRun", runId=run_id)["started"], "the run to start")
    kairos.api("KillJob", name="slain")

    page.goto("/#/jobs/joined/graph")
    expect(region(page, "Dependencies")).to_contain_text(
        "It waits for slain (last run killed), unasked (last run succeeded)."
    )
    expect(page.locator(".graph path.awaited")).to_have_count(2)
    expect(page.get_by_title("slain", exact=True).locator(".good")).to_have_count(0)


def test_a_services_delayed_run_is_not_offered_for_killing(page, kairos):
    submit(kairos, "flaky", type="service", command="false", backoff={"initial": "5m"})
    page.goto("/#/jobs/flaky/runs?phase=delayed")
    expect(page.locator("tbody")).to_contain_text("Delayed")
    for button in page.get_by_role("button", name="Kill").all():
        expect(button).to_be_disabled()
    assert page.get_by_role("button", name="Kill").count() == 2


def test_a_services_runs_show_their_instances_and_can_be_narrowed_to_the_running(page, kairos):
    submit(kairos, "pair", type="service", instances=2, command="sleep 600")
    page.goto("/#/jobs/pair/runs")
    expect(page.locator("tbody tr", has_text="Running")).to_have_count(2)
    page.locator("tbody").get_by_role("button", name="Kill").first.click()
    confirm(page, "Kill")
    expect(page.locator("tbody")).to_contain_text("Killed")
    page.get_by_label("Phase").select_option("running")
    expect(page.locator("td[data-label=Instance]")).to_have_text(["1", "0"])
    expect(page.locator("tbody")).not_to_contain_text("Killed")


def test_a_dialog_calls_a_faulty_field_by_its_label(page, kairos, refusals):
    refusals.append("status of 400")
    submit(kairos, "asked", type="service", command="sleep 600")
    page.goto("/#/jobs/asked")
    click(page, "Restart")
    field(page, "Wait between batches").fill("a while")
    click(page.get_by_role("dialog"), "Restart")
    problem = page.get_by_role("dialog").get_by_role("alert")
    expect(problem).to_contain_text("Wait between batches: ")
    expect(problem).not_to_contain_text("batchWait")
    expect(field(page, "Wait between batches")).to_have_value("a while")


def test_the_history_of_all_jobs_leads_to_a_runs_own_page(page, kairos):
    submit(kairos, "sour", command="echo curdled >&2; exit 7", retries=0)
    run_id = run_to_end(kairos, "sour")
    page.goto("/#/history?outcome=failed")
    page.get_by_role("row", name="sour").get_by_role("link", name="Failed").click()
    expect(region(page, "Details")).to_contain_text(run_id)
    expect(region(page, "Details")).to_contain_text("Exit code7")
