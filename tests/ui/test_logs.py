"""A run's log."""

import re
import shutil

from mesos_lab import wait_for
from tests.support.browser import (
    click,
    expect,
    field,
    region,
    run_to_end,
    submit,
    wait_until,
)


def test_create_a_job_watch_it_run_and_read_its_log(page, tmp_path):
    page.goto("/#/jobs")
    click(page, "New job", "link")
    field(page, "Name").fill("first job")
    command = f"echo one; echo oops >&2; {wait_until(tmp_path / 'go')}; echo two"
    field(page, "Command").fill(command)
    page.get_by_label("Runs", exact=True).select_option("once")
    click(page, "Create job")
    expect(region(page, "Status")).to_contain_text("1 task is running")

    click(page, "Logs", "link")
    expect(region(page, "Output")).to_have_text("one")
    page.evaluate("getSelection().selectAllChildren(document.querySelector('.log span'))")
    (tmp_path / "go").touch()
    expect(region(page, "Output")).to_have_text("one two")
    assert page.evaluate("getSelection().toString()").strip() == "one"
    click(page, "stderr")
    expect(region(page, "Output")).to_contain_text("oops")
    click(page, "Overview", "link")
    expect(page.get_by_role("figure")).to_contain_text("1 succeeded")


def test_a_large_log_is_read_from_either_end(page, kairos):
    submit(kairos, "chatty", command="seq 100000")
    run_to_end(kairos, "chatty")
    page.goto("/#/jobs/chatty/logs")

    expect(region(page, "Output")).to_contain_text("99999 100000")
    click(page, "Go to the start")
    expect(page.get_by_text("Bytes 0\u2013131,072 of 588,895")).to_be_visible()
    click(page, "Read more")
    expect(page.get_by_text("Bytes 0\u2013262,144 of 588,895")).to_be_visible()
    lines = region(page, "Output").text_content().split()
    assert lines[:40_000] == [str(n) for n in range(1, 40_001)]


def test_a_huge_log_is_read_backwards_and_downloaded(page, kairos, tmp_path):
    # A line has 25 bytes, so chunks meet inside characters, and inside CRLFs.
    whole = "".join(f"{n:08}\u20ac\u20ac\u20ac\u20ac\u20ac\r\n" for n in range(800_000))
    (tmp_path / "log").write_bytes(whole.encode())
    submit(kairos, "huge", command=f"cat {tmp_path / 'log'}")
    run_to_end(kairos, "huge")
    page.goto("/#/jobs/huge/logs")
    for _ in range(2):
        before = page.get_by_text("of 20,000,000").text_content()
        click(page, "Earlier")
        expect(page.get_by_text("of 20,000,000")).not_to_have_text(before)
    shown = region(page, "Output").text_content()
    assert len(shown) > 200_000 and whole.replace("\r", "").endswith(shown)

    with page.expect_download() as download:
        click(page, "Download")
    assert download.value.path().read_bytes() == whole.encode()


def test_a_log_that_is_not_followed_says_what_it_leaves_out(page, kairos, tmp_path):
    command = f"echo first; {wait_until(tmp_path / 'go')}; echo second"
    submit(kairos, "paused", command=command)
    first = kairos.api("RunJob", name="paused")["id"]
    page.goto("/#/jobs/paused/logs")
    expect(region(page, "Output")).to_have_text("first")
    page.get_by_label("Follow").uncheck()
    with page.expect_request(re.compile("ReadLog.*length=1$")):  # No earlier read is under way.
        pass
    (tmp_path / "go").touch()
    expect(region(page, "Logs")).to_contain_text("There is more: 7 bytes after this")
    expect(region(page, "Output")).to_have_text("first")
    click(page, "Read more")
    expect(region(page, "Output")).to_have_text("first second")

    submit(kairos, "paused", command="echo again")
    kairos.api("RunJob", name="paused")
    expect(region(page, "Logs")).to_contain_text("A later run has been launched")
    expect(page.get_by_label("Run", exact=True)).to_have_value(first)
    click(page, "Show it")
    expect(region(page, "Output")).to_have_text("again")


def test_a_link_to_a_forgotten_run_stays_on_the_jobs_page(page, kairos, refusals):
    refusals.append("status of 404")
    submit(kairos, "forgetful")
    page.goto("/#/jobs/forgetful/logs?run=ct:1:0:forgetful:k1")
    expect(region(page, "Logs")).to_contain_text("no longer in the history")


def test_the_end_of_stderr_is_shown_after_the_sandbox_has_gone(page, kairos, refusals):
    refusals.append("status of 404")
    submit(kairos, "swept", command="echo last $((6 * 7)) words >&2; exit 1", retries=0)
    run_id = run_to_end(kairos, "swept")
    words, state = b"last 42 words", kairos.state_dir
    wait_for(lambda: any(words in file.read_bytes() for file in state.glob("state.db*")), "a copy")
    (log,) = (file for file in state.rglob("stderr") if words in file.read_bytes())
    shutil.rmtree(log.parent)

    page.goto(f"/#/runs/{run_id}")
    expect(region(page, "The end of stderr")).to_contain_text(
        re.compile("Kept by Kairos.*42 words")
    )
    click(page, "Log", "link")
    expect(region(page, "Logs")).to_contain_text("The log cannot be read")
    click(page, "stderr")
    expect(region(page, "Output")).to_have_text("last 42 words")
    expect(region(page, "Logs")).to_contain_text("which Kairos kept")
