"""A nightly pipeline on real Mesos. Every task writes down what it saw."""

import asyncio
import time
from datetime import UTC, datetime, timedelta, timezone

import pytest

from mesos_lab import wait_for
from tests.support.listeners import http_listener
from tests.support.live import live
from tests.support.mesos import cluster
from tests.support.pipeline_site import QUICK, Site, scheduler
from tests.support.pipelines import NIGHTLY, STEPS


@pytest.fixture
def mesos():
    with cluster(allocation_interval="20ms") as mesos:
        yield mesos


def test_every_step_sees_one_date_across_midnight_retries_and_a_change_of_the_clocks(
    mesos, tmp_path
):
    # In this zone midnight has just passed, and the slot was a second before it.
    midnight = datetime.now(UTC).replace(second=0, microsecond=0)
    offset = timedelta(hours=-midnight.hour, minutes=-midnight.minute)
    offset += timedelta(days=midnight.hour > 11)
    slot = (midnight - timedelta(seconds=1)).astimezone(timezone(offset)).isoformat()
    slot = slot.replace("+00:00", "Z")
    once = {"first": "mkdir tried-$KAIROS_DATE && exit 1", "retries": 1}
    with scheduler(mesos, tmp_path) as kairos:
        site = Site(mesos, kairos.wait_ready(), tmp_path)
        site.create(NIGHTLY, f"R/{slot}/P1D", extract={"epsilon": "1h"}, t2=once)
        assert sorted(site.rest(6)) == sorted((job, slot[:10], slot, "-") for job in STEPS)

        paris = {"scheduleTimeZone": "Europe/Paris"}
        site.create(NIGHTLY, "R/2099-01-01T23:30/P1D", extract=paris, t2=once)
        for day in ("25", "26"):  # The clocks went back between these two.
            site.cli("job", "run", "extract", "--slot", f"2025-10-{day}")
        slots = ("2025-10-25T23:30:00+02:00", "2025-10-26T23:30:00+01:00")
        expected = [(job, each[:10], each, "-") for job in STEPS for each in slots]
        assert sorted(site.rest(18)[6:]) == sorted(expected)
        assert len(site.runs("t2", outcome=["failed"])) == 3 and site.finished() == 18


async def test_a_hole_is_shown_explained_told_of_and_filled(mesos, tmp_path):
    def operate(site, hooks):
        chosen = 'until [ -s hole ]; do sleep 0.05; done; [ "$KAIROS_SLOT" = "$(cat hole)" ]'
        breaks = {"first": f"{chosen} && mkdir broke 2>/dev/null && echo No input >&2 && exit 3"}
        fields = {name: {"overlap": "allow"} for name in STEPS}
        fields["t2"] |= breaks
        fields["report"] |= {"alert": {"succeedWithin": "2s"}}
        site.create(NIGHTLY, "R3//PT1S", **fields)
        wait_for(lambda: site.grid("load"), "a slot")
        hole = min(site.grid("load"))  # Of slots that are found late together, the first is named.
        (tmp_path / "hole").write_text(hole)
        before = site.rest(3 * 6 - 3)
        assert [slot for slot, states in site.grid("load").items() if "failed" in states] == [hole]
        assert site.grid("load")[hole][2:] == ["failed", "succeeded", "blocked", "blocked"]
        reasons = site.cli("job", "why", "report")["reasons"]
        assert any(f"{hole}. 't2' failed" in each["message"] for each in reasons)

        def told():
            late = (post.body for post in hooks.posts if "is late" in post.body["subject"])
            return [each for each in late if hole in each["message"]]

        wait_for(told, "the alert")
        [notice] = told()
        assert notice["url"].endswith("/#/jobs/report/grid")
        assert time.time() >= datetime.fromisoformat(hole).timestamp() + 2

        site.cli("job", "run", "t2", "--slot", hole)
        added = site.rest(18)[len(before) :]
        assert [(job, slot) for job, _, slot, _ in added] == [(j, hole) for j in ("t2", *STEPS[4:])]
        assert site.grid("load")[hole] == ["succeeded"] * 6 and site.finished() == 18

    async with http_listener() as hooks:
        with scheduler(mesos, tmp_path, "--http_notification_url", hooks.url) as kairos:
            await asyncio.to_thread(operate, Site(mesos, kairos.wait_ready(), tmp_path), hooks)


def test_the_end_of_stderr_is_there_when_the_agent_has_gone(tmp_path):
    with live(tmp_path, *QUICK, hosts=["node"]) as site:
        command = "seq 5000 >&2; echo Out of luck | rev >&2; exit 1"
        site.submit({"name": "j", "command": command, "retries": 0})
        files = (tmp_path / "state").glob
        wait_for(lambda: any(b"kcul" in f.read_bytes() for f in files("state.db*")), "the tail")
        site.nodes["node"].kill()
        result = site.kairos.cli("job", "logs", "j", "--stderr")
        # The executor logs to the same file, so a line of its own may come between these.
        assert "\n5000\n" in result.stdout and "kcul fo tuO\n" in result.stdout
        assert len(result.stdout) == 4096
        assert result.returncode == 0 and "which Kairos kept" in result.stderr
