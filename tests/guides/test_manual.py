"""What holds for every page."""

import re
from datetime import datetime

import click
import pytest

from kairos.cli.main import kairos
from kairos.model.time.durations import HOUR
from kairos.model.time.schedule import parse_schedule
from tests.support import guides
from tests.support.guides import GUIDES, follow, shows

ROOT = GUIDES.parents[1]
PAGES = sorted([ROOT / "README.md", *GUIDES.parent.rglob("*.md")])


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text(encoding="utf-8"))


def links(page):
    for target, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose(page)):
        yield (page.parent / target).resolve() if target else page, anchor


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}


def test_every_link_leads_somewhere():
    broken = [
        f"{page.name}: {target.name}#{anchor}"
        for page in PAGES
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


def test_every_page_is_linked_to():
    linked = {target for page in PAGES for target, _ in links(page) if target != page}
    assert [page.name for page in PAGES if page not in linked] in ([], ["README.md"])


def test_every_guide_is_followed_by_a_test():
    tests = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("tests/**/test_*.py"))
    assert [page.name for page in GUIDES.glob("*.md") if f'"{page.name}"' not in tests] == []


@pytest.mark.parametrize("zone", ["UTC", "Europe/Paris"])
@pytest.mark.parametrize("day", ["2026-03-28", "2026-10-24", "2026-12-31"])
def test_no_slot_falls_due_while_a_guide_is_followed(day, zone):
    """Over the two days around each change of the clocks, and of the year."""
    start = int(datetime.fromisoformat(f"{day}T00:00Z").timestamp()) * 1000
    for now in range(start, start + 48 * HOUR, HOUR // 2):
        text = "".join(guides.page(each.name, now / 1000) for each in GUIDES.glob("*.md"))
        written = re.findall(r'(?m)^ *schedule: "?([^"\n]*)', text)
        assert written
        for each in written:
            schedule = parse_schedule(each, zone)
            assert schedule.repeats == 0 or schedule.after(now - HOUR, now) > now + 3 * HOUR, each


def commands(group, words=()):
    for name in group.list_commands(None):
        command = group.get_command(None, name)
        if isinstance(command, click.Group):
            yield from commands(command, (*words, name))
        else:
            yield " ".join((*words, name)).removeprefix("job ")


def test_the_command_line_reference_has_every_command():
    page = (GUIDES.parent / "cli.md").read_text(encoding="utf-8")
    names = list(commands(kairos))
    assert "pool set" in names
    assert [name for name in names if not re.search(rf"(`|kairos ){name}\b", page)] == []


def test_shown_output_must_appear_in_its_order():
    assert shows("a  1\nb\nc 22s\n", "a 1\nc ...s")
    assert not shows("a\nb\n", "b\na") and not shows("ab\n", "a")


@pytest.mark.parametrize(
    "block", ["```sh\nfalse\ntrue\n```\n", "```sh\necho a\n```\n\n```text\nb\n```\n"]
)
def test_a_guide_that_does_not_hold_fails(tmp_path, block):
    (tmp_path / "guide.md").write_text(block)
    with pytest.raises(AssertionError, match="ended with"):
        follow(tmp_path / "guide.md", tmp_path, "")
