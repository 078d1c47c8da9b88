"""Many runs from one request, on real Mesos."""

import fcntl
from collections import Counter

import pytest

from mesos_lab import wait_for
from tests.support.mesos import cluster
from tests.support.pipeline_site import Site, scheduler
from tests.support.witness import wait_to_be
from tests.support.zookeeper import ZooKeeper


@pytest.fixture
def mesos():
    with cluster(allocation_interval="20ms") as mesos:
        yield mesos


def test_a_backfill_survives_a_crash_and_a_failover_and_delays_no_live_slot(mesos, tmp_path):
    steps = {"extract": "", "load": "extract"}
    days = [f"2025-06-{day:02}" for day in range(1, 31)]
    # These three days fill the backfill, and stay in its first step until they are let go.
    held = "case $KAIROS_DATE in 2025-06-1[123]) touch held-$KAIROS_DATE; flock -s gate true;; esac"
    with ZooKeeper() as zookeeper, open(tmp_path / "gate", "w") as gate:
        fcntl.flock(gate, fcntl.LOCK_EX)
        store = ("--zk_hosts", zookeeper.address, "--zk_path", "/pipelines", "--zk_timeout")
        with scheduler(mesos, tmp_path, *store, "10s") as first:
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
            # With no start, since an edit gives no run for one that has passed on the way.
            site.create(steps, "R1//P1D", extract={"first": held})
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
