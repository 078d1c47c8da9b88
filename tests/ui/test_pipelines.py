"""Slots, the grid and backfills."""

import re
import time

import pytest

from tests.support.browser import (
    click,
    confirm,
    expect,
    field,
    region,
    run_to_end,
    submit,
)

# Half a day from now, so that no slot falls due during the tests.
DAILY = f"0 {(time.gmtime().tm_hour + 12) % 24} * * *"


@pytest.fixture
def pipeline(kairos, tmp_path):
    """A daily job and its child, which fails until a file exists."""
    first, second = (f"{step}-{tmp_path.name}" for step in ("extract", "load"))
    command = 'echo "$KAIROS_DATE $REGION"'
    submit(kairos, first, command=command, schedule=DAILY, params={"REGION": "eu"})
    fussy = f'test -e {tmp_path / "mended"} || {{ echo "no $KAIROS_DATE" >&2; exit 1; }}'
    submit(kairos, second, command=fussy, parents=[first], retries=0)
    return first, second


def test_a_hole_in_the_grid_opens_its_log_and_is_run_again(page, kairos, pipeline, tmp_path):
    first, second = pipeline
    kairos.api("RunJob", name=first, slot="2024-03-05")
    page.goto(f"/#/jobs/{first}/grid")
    cells = page.get_by_role("row", name="2024-03-05").get_by_role("cell")
    expect(cells).to_contain_text(["Succeeded", "Failed"])
    cells.get_by_role("link", name="Failed").click()
    click(page, "stderr")
    expect(region(page, "Output")).to_contain_text("no 2024-03-05")
    page.go_back()

    (tmp_path / "mended").touch()
    page.get_by_role("button", name=f"Run {second} for 2024-03-05").click()
    confirm(page, "Run")
    expect(cells).to_contain_text(["Succeeded", "Succeeded"])
    assert kairos.api("ListRuns", name=first)["total"] == 1


def test_a_job_is_run_for_a_slot_with_a_parameter(page, kairos, pipeline, refusals):
    refusals.append("status of 400")
    first, second = pipeline
    page.goto(f"/#/jobs/{first}/logs")
    click(page, "Run with\u2026")
    field(page, "Slot").fill("Tuesday")
    field(page, "REGION").fill("us & <ca>")
    page.get_by_label("Do not run the jobs that follow it").check()
    click(page.get_by_role("dialog"), "Run")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("Slot: ")
    field(page, "Slot").fill("2024-03-06")
    confirm(page, "Run")
    expect(region(page, "Output")).to_have_text("2024-03-06 us & <ca>")
    page.get_by_role("link", name="Run of").click()
    expect(page.locator(".heading")).to_contain_text("Succeeded")
    expect(region(page, "Details")).to_contain_text("REGION=us & <ca>")
    assert kairos.api("ListRuns", name=second)["total"] == 0


def begin_backfill(page, name):
    page.goto(f"/#/jobs/{name}/grid")
    click(page, "Backfill")
    page.get_by_role("dialog").get_by_label("From").fill("2024-02-28")
    page.get_by_role("dialog").get_by_label("To", exact=True).fill("2024-03-01")
    click(page, "Show what would run")
    expect(page.get_by_role("dialog")).to_contain_text("Run 3 slots")
    expect(page.get_by_role("dialog")).to_contain_text("2024-02-29")


def test_a_backfill_is_planned_and_then_fills_the_grid(page, kairos, pipeline, tmp_path):
    first, _ = pipeline
    (tmp_path / "mended").touch()
    begin_backfill(page, first)
    assert kairos.api("ListRuns", name=first)["total"] == 0
    confirm(page, "Backfill")
    expect(region(page, "Backfill")).to_contain_text("3 of 3 slots succeeded")
    for label in ("From", "To"):
        region(page, "Slots").get_by_label(label, exact=True).fill("2024-02-29")
    expect(page.get_by_role("rowheader")).to_have_text([re.compile("2024-02-29")])
    expect(page.get_by_role("cell")).to_contain_text(["Succeeded"] * 2)


def test_a_backfill_is_cancelled(page, kairos):
    submit(kairos, "endless", command="sleep 600", schedule=DAILY)
    begin_backfill(page, "endless")
    confirm(page, "Backfill")
    click(page, "Cancel backfill")
    confirm(page, "Cancel backfill")
    expect(region(page, "Backfill")).to_contain_text("Cancelled")


def test_a_runs_page_has_the_end_of_its_stderr_and_its_peak_memory(page, kairos):
    submit(
        kairos,
        "noisy",
        command="head -c 40M /dev/zero | tail >/dev/null; seq 5000 >&2; exit 1",
        retries=0,
    )
    run_id = run_to_end(kairos, "noisy")
    page.goto("/#/history?since=12h")
    row = page.get_by_role("row", name="noisy")
    expect(row.locator("td[data-label='Peak memory']")).to_have_text(re.compile(r"\d [KM]B"))
    row.get_by_role("link", name="Failed").click()
    expect(region(page, "Details")).to_contain_text(run_id)
    expect(region(page, "The end of stderr")).to_contain_text("4999 5000")
