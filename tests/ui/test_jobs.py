"""The list of jobs, and the actions and paging that every list shares."""

import re

import pytest

from tests.support.browser import (
    ON_REQUEST,
    click,
    confirm,
    expect,
    names,
    posts,
    region,
    run_to_end,
    submit,
)


def submit_many(kairos, prefix, count, **fields):
    jobs = [
        {"name": f"{prefix}-{n:02}", "command": "true", "schedule": ON_REQUEST, **fields}
        for n in range(count)
    ]
    kairos.api("SubmitJobs", jobs=[{"job": job} for job in jobs])


def test_the_keyboard_alone_finds_runs_kills_and_deletes_a_job(page, kairos):
    submit(kairos, "keys", command="sleep 600")
    page.goto("/#/jobs")
    expect(page.get_by_role("searchbox")).to_be_visible()
    page.keyboard.type("/keys")
    expect(page.locator("tbody tr")).to_have_count(1)

    def press(name):
        focused = "(e => e.ariaLabel ?? e.textContent)(document.activeElement)"
        for _ in range(30):
            page.keyboard.press("Tab")
            if page.evaluate(focused) == name:
                return page.keyboard.press("Enter")
        raise AssertionError(f"Tab never reached {name}")

    press("Run keys")
    expect(page.locator("tbody")).to_contain_text("Running")
    expect(page.get_by_role("button", name="Run keys")).to_be_focused()
    press("Kill keys")
    press("Kill")
    expect(page.get_by_role("dialog")).to_be_hidden()
    expect(page.locator("tbody")).not_to_contain_text("Running")
    press("Disable keys")
    expect(page.get_by_role("button", name="Enable keys")).to_be_focused()
    press("Delete keys")
    page.keyboard.press("Escape")
    assert names(kairos, "keys") == ["keys"]
    page.keyboard.press("Enter")
    press("Delete")
    expect(page.get_by_text("No jobs match")).to_be_visible()
    assert names(kairos, "keys") == []


def test_lists_are_paged_and_filtered_by_state(page, kairos):
    jobs = [
        {"name": f"many-{n:02}", "command": "true", "schedule": ON_REQUEST, "disabled": n < 3}
        for n in range(60)
    ]
    kairos.api("SubmitJobs", jobs=[{"job": job} for job in jobs])
    page.goto("/#/jobs?search=many-")
    click(page, "Next")
    expect(page.locator("a.name")).to_have_text([job["name"] for job in jobs[50:]])
    click(page, "Disabled 3")
    expect(page.locator("a.name")).to_have_text(["many-00", "many-01", "many-02"])


def test_a_double_click_acts_once_on_the_row_that_was_meant(page, kairos):
    submit_many(kairos, "twice", 3)
    page.goto("/#/jobs?search=twice&activity=idle")
    sent = posts(page)
    page.get_by_role("button", name="Disable twice-00").hover()
    # However quick the server is: the second click comes once the next row has moved up.
    for count in (1, 2):
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        expect(page.locator("a.name")).to_have_text(["twice-01", "twice-02"])

    page.goto("/#/jobs?search=twice-01")
    expect(page.locator("a.name")).to_have_text(["twice-01"])
    page.get_by_role("button", name="Run twice-01").dblclick()
    expect(page.locator("tbody")).to_contain_text("OK")
    assert sent == ["DisableJob", "RunJob"]
    assert kairos.api("ListRuns", name="twice-01")["total"] == 1


def test_a_held_key_does_not_answer_the_question_that_it_raised(page, kairos):
    submit(kairos, "held", type="service", command="sleep 600")
    page.goto("/#/jobs/held")
    expect(region(page, "Status")).to_contain_text("1 task is running")
    sent = posts(page)
    restart = page.get_by_role("button", name="Restart")
    expect(restart).to_be_enabled()  # Unlike a click, a key does not wait for that.
    restart.focus()
    for _ in range(3):
        page.keyboard.down("Enter")
    click(page, "Go back")
    assert sent == []


def test_an_emptied_last_page_gives_way_to_the_one_before(page, kairos):
    submit_many(kairos, "last", 51)
    page.goto("/#/jobs?search=last-")
    click(page, "Next")
    expect(page.get_by_role("navigation", name="Pages")).to_contain_text("51\u201351 of 51")
    click(page, "Delete last-50")
    confirm(page, "Delete")
    expect(page.locator("a.name")).to_have_count(50)
    expect(page).to_have_url(re.compile("search=last-$"))


@pytest.mark.parametrize("way_back", ["link", "history"])
def test_the_way_back_keeps_the_filter_the_scroll_and_the_focus(page, kairos, way_back):
    submit_many(kairos, "place", 45)
    page.goto("/#/jobs?search=place")
    link = page.get_by_role("link", name="place-40")
    link.focus()
    top = page.evaluate("scrollY")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("place-40")
    page.locator(".crumb").press("Enter") if way_back == "link" else page.go_back()
    expect(link).to_be_focused()
    expect(page.get_by_role("searchbox")).to_have_value("place")
    assert page.evaluate("scrollY") == top > 0


def test_paging_and_deleting_by_keyboard_keep_the_focus_in_sight(page, kairos):
    submit_many(kairos, "focus", 100)
    page.goto("/#/jobs?search=focus")
    page.get_by_role("button", name="Next").press("Enter")
    expect(page.locator("a.name").first).to_have_text("focus-50")
    expect(page.get_by_role("button", name="Next")).to_be_focused()
    expect(page.get_by_role("button", name="Next")).to_be_in_viewport()
    page.go_back()
    expect(page.locator("a.name").first).to_have_text("focus-00")

    page.get_by_role("button", name="Delete focus-30").press("Enter")
    page.get_by_role("dialog").get_by_role("button", name="Delete").press("Enter")
    expect(page.get_by_role("row", name="focus-31")).to_be_focused()


def test_search_finds_a_word_among_the_arguments(page, kairos):
    submit(kairos, "argued", command="echo", arguments=["--region", "Patagonia"])
    page.goto("/#/jobs?search=patagonia")
    expect(page.locator("a.name")).to_have_text(["argued"])


def test_a_failed_job_looks_failed(page, kairos):
    submit(kairos, "broken", command="false", retries=0)
    run_to_end(kairos, "broken")
    page.goto("/#/jobs?search=broken")
    expect(page.locator("tbody .badge.bad")).to_contain_text("Failed")
