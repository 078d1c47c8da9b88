"""A nightly pipeline on real Mesos. Every task writes down what it saw."""

import asyncio
import fcntl
import time
from collections import Counter
from datetime import UTC, datetime, timedelta, timezone

import pytest

from mesos_lab import wait_for
from tests.support.kairos import Kairos
from tests.support.listeners import http_listener
from tests.support.live import Live, live
from tests.support.mesos import cluster
from tests.support.pipelines import NIGHTLY, STEPS
from tests.support.witness import wait_to_be
from tests.support.zookeeper import ZooKeeper

QUICK = ("--min_revive_offers_interval", "50ms", "--failure_retry", "50ms", "--grpc_port", 0)


@pytest.fixture
def mesos():
    with cluster(allocation_interval="20ms") as mesos:
        yield mesos


class Site(Live):
    def __init__(self, mesos, kairos, folder):
        super().__init__(mesos, kairos)
        self.folder = folder

    def create(self, parents, schedule, **fields):
        """A step's `first` is shell text that can fail it before it writes anything."""
        note = 'echo "$CHRONOS_JOB_NAME $KAIROS_DATE $KAIROS_SLOT ${KAIROS_INSTANCE:--}" >> seen'
        jobs = []
        for name, above in parents.items():
            own = dict(fields.get(name, {}))
            command = f"cd {self.folder}; {own.pop('first', 'true')}; {note}"
            trigger = {"parents": above.split()} if above else {"schedule": schedule}
            small = {"cpus": 0.1, "mem": 8, "disk": 1, "retries": 0}
            jobs.append({"name": name, "command": command, **small, **trigger, **own})
        self.submit(*jobs)

    def seen(self):
        path = self.folder / "seen"
        return (
            [tuple(line.split()) for line in path.read_text().splitlines()] if path.exists() else []
        )

    def rest(self, tasks):
        """Waits until that many have written, and no run is left."""
        wait_for(lambda: len(self.seen()) >= tasks and not self.runs("", live=True), "the runs")
        return self.seen()

    def grid(self, name):
        rows = self.api("GetGrid", name=name)["rows"]
        return {row["slot"]: [cell["state"] for cell in row["cells"]] for row in rows}

    def finished(self):
        return self.framework_metric("/tasks/terminal/task_finished")


def scheduler(mesos, folder, *flags):
    return Kairos(folder / "state", "--master", mesos.address, *QUICK, *flags)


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
        site.create(NIGHTLY, "30 23 25,26 10 *", extract=paris, t2=once)
        for day in ("25", "26"):  # The clocks went back between these two.
            site.cli("job", "run", "extract", "--slot", f"2025-10-{day}")
        slots = ("2025-10-25T23:30:00+02:00", "2025-10-26T23:30:00+01:00")
        expected = [(job, each[:10], each, "-") for job in STEPS for each in slots]
        assert sorted(site.rest(18)[6:]) == sorted(expected)
        assert len(site.runs("t2", outcome=["failed"])) == 3 and site.finished() == 18


async def test_a_hole_is_shown_explained_told_of_and_filled(mesos, tmp_path):
    def operate(site, hooks):
        breaks = {"first": "mkdir broke 2>/dev/null && echo No input >&2 && exit 3"}
        fields = {name: {"overlap": "allow"} for name in STEPS}
        fields["t2"] |= breaks
        fields["report"] |= {"alert": {"succeedWithin": "2s"}}
        site.create(NIGHTLY, "R3//PT1S", **fields)
        before = site.rest(3 * 6 - 3)
        [hole] = [slot for slot, states in site.grid("load").items() if "failed" in states]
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


def test_a_backfill_survives_a_crash_and_a_failover_and_delays_no_live_slot(mesos, tmp_path):
    steps = {"extract": "", "load": "extract"}
    days = [f"2025-06-{day:02}" for day in range(1, 31)]
    # These three days fill the backfill, and stay in its first step until they are let go.
    held = "case $KAIROS_DATE in 2025-06-1[123]) touch held-$KAIROS_DATE; flock -s gate true;; esac"
    with ZooKeeper() as zookeeper, open(tmp_path / "gate", "w") as gate:
        fcntl.flock(gate, fcntl.LOCK_EX)
        store = ("--zk_hosts", zookeeper.address, "--zk_path", "/pipelines", "--zk_timeout")
        with scheduler(mesos, tmp_path, *store, "4s") as first:
            wait_to_be(first, "leader")
            site = Site(mesos, first.wait_ready(), tmp_path)
            site.create(steps, "R/2099-01-01T02:00:00Z/P1D", extract={"first": held})
            range_ = ("--from", days[0], "--to", days[-1])
            assert site.cli("job", "backfill", "extract", *range_, "--parallel", 3)["total"] == 30
            wait_for(lambda: len(site.seen()) >= 6, "some days")
            first.kill()
        with scheduler(mesos, tmp_path, *store, "100s") as second:
            wait_to_be(second, "leader")
            wait_for(lambda: len(list(tmp_path.glob("held-*"))) == 3, "the held days")
            site = Site(mesos, second.wait_ready(), tmp_path)
            soon = (datetime.now(UTC) + timedelta(seconds=1)).strftime("%Y-%m-%dT%H:%M:%SZ")
            site.create(steps, f"R1/{soon}/P1D", extract={"first": held})
            wait_for(lambda: len(site.seen()) >= 22, "the live slot")
            assert len(site.api("GetBackfill", name="extract")["underWay"]) == 3
            with scheduler(mesos, tmp_path, *store, "100s") as third:
                wait_for(lambda: "Standing by" in third.log, "the standby")
                fcntl.flock(gate, fcntl.LOCK_UN)
                wait_for(lambda: len(site.seen()) >= 30, "more days")
                second.stop()
                wait_to_be(third, "leader")
                site = Site(mesos, third, tmp_path)
                done = site.cli("job", "backfill", "extract", "--wait")
                assert (done["phase"], done["succeeded"]) == ("done", 30)
                assert site.finished() == 31 * 2
    counted = Counter((job, day) for job, day, *_ in site.seen() if day in days)
    assert counted == {(job, day): 1 for job in steps for day in days}


def test_of_200_shards_only_the_one_that_failed_is_run_again(mesos, tmp_path):
    broken = "[ $KAIROS_INSTANCE != 137 ] || [ -e mended ] || exit 9"
    with scheduler(mesos, tmp_path) as kairos:
        site = Site(mesos, kairos.wait_ready(), tmp_path)
        shards = {"instances": 200, "first": broken, "retries": 1}
        site.create({"map": "", "merge": "map"}, "R/2099-01-01T02:00:00Z/P1D", map=shards)
        again = ("job", "run", "map", "--slot", "2025-06-01", "--wait")
        failed = kairos.cli(*again)
        assert failed.returncode == 9 and "199 of 200 shards" in failed.stderr
        assert sorted(int(shard) for *_, shard in site.seen()) == [*range(137), *range(138, 200)]
        (tmp_path / "mended").touch()
        assert kairos.cli(*again).returncode == 0
        assert [(job, n) for job, _, _, n in site.rest(201)[199:]] == [
            ("map", "137"),
            ("merge", "-"),
        ]
        assert site.finished() == 201


def test_the_end_of_stderr_is_there_when_the_agent_has_gone(tmp_path):
    with live(tmp_path, *QUICK, hosts=["node"]) as site:
        command = "seq 5000 >&2; echo Out of luck | rev >&2; exit 1"
        site.submit({"name": "j", "command": command, "retries": 0})
        files = (tmp_path / "state").glob
        wait_for(lambda: any(b"kcul" in f.read_bytes() for f in files("state.db*")), "the tail")
        site.nodes["node"].kill()
        result = site.kairos.cli("job", "logs", "j", "--stderr")
        assert "5000\nkcul fo tuO\n" in result.stdout and len(result.stdout) == 4096
        assert result.returncode == 0 and "which Kairos kept" in result.stderr
