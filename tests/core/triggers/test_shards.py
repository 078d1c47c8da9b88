import pytest

from kairos.core.commands.run_commands import Kill, MarkSuccess, Report, StartBackfill
from kairos.core.runs import shards
from kairos.model.time.durations import DAY, HOUR, MINUTE
from tests.support.pipelines import Pipeline, step

GRAPH = {"split": "", "map": "split", "merge": "map"}


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr(shards, "PIECE", 4)


def sharded(**fields):
    return Pipeline(GRAPH, map={"instances": 10, **fields})


def shard(*numbers):
    return lambda job, sees: int(sees.get("KAIROS_INSTANCE", -1)) in numbers


def ran(bench):
    seen, bench.ran = bench.ran, []
    return sorted(int(sees["KAIROS_INSTANCE"]) for job, sees in seen if job == "map")


def test_each_shard_retries_alone_and_the_child_waits_for_all():
    bench = sharded(retries=1)
    bench.wait(2 * HOUR)
    assert "merge" not in dict(bench.work(fails=shard(0, 7)))
    assert ran(bench) == list(range(10))
    bench.restart(after=2 * MINUTE)
    assert bench.work()[-1] == ("merge", "06-01") and ran(bench) == [0, 7]
    assert (bench.status("map").success_count, bench.status("map").error_count) == (1, 0)


@pytest.mark.parametrize("again", ["slot", "latest", "backfill"])
def test_running_the_slot_again_repeats_only_what_failed(again):
    bench = sharded()
    bench.days(1, fails=shard(3))
    assert bench.told("failed") == [
        ("map", "9 of 10 shards have succeeded. Shard 3: Oops\nSlot: 2026-06-01T02:00:00Z")
    ]
    bench.restart()
    ran(bench)
    if again == "backfill":
        bench.do(StartBackfill, "split", "2026-06-01", "2026-06-01")
    else:
        bench.run("map", slot="2026-06-01" * (again == "slot"))
    assert bench.work() == [("map", "06-01"), ("merge", "06-01")] and ran(bench) == [3]
    bench.run("map", slot="2026-06-01")
    bench.work()
    assert ran(bench) == list(range(10))


def test_all_run_again_when_their_input_has_or_their_number_has_changed():
    bench = sharded()
    bench.days(1, fails=shard(3))
    ran(bench)
    bench.run("split", slot="2026-06-01")
    bench.work(fails=shard(3))
    assert ran(bench) == list(range(10))
    bench.submit(bench.documents["map"] | {"instances": 5})
    bench.run("map")
    bench.work()
    assert ran(bench) == list(range(5))


def test_shards_that_were_killed_are_repeated():
    bench = sharded()
    bench.wait(2 * HOUR)
    bench.work(holds=shard(8, 9))
    bench.do(Kill, "map", True)
    bench.confirm_kills()
    assert list(bench.grid("map").values()) == ["succeeded killed blocked"] and ran(bench)
    bench.run("map")
    assert bench.work()[-1][0] == "merge" and ran(bench) == [8, 9]


def test_the_shards_of_one_trigger_take_one_turn():
    bench = sharded()
    bench.days(1, holds=shard(5))
    bench.days(1, holds=step("map"))
    assert sorted(bench.phases("map")) == ["blocked", "running"]
    bench.wait(DAY // 24)
    assert [day for job, day in bench.work() if job == "merge"] == ["06-01", "06-02"]


def test_a_mark_covers_shards_that_have_failed_and_those_that_wait_to_retry():
    bench = sharded(retries=1)
    bench.wait(2 * HOUR)
    bench.work(fails=shard(1), holds=shard(2))
    bench.wait(MINUTE)
    bench.work(fails=shard(1, 2))
    bench.do(MarkSuccess, "map")
    assert bench.work() == [("merge", "06-01")] and not bench.told("failed")
    assert list(bench.grid("map").values()) == ["succeeded succeeded succeeded"]


@pytest.mark.parametrize("alone", [False, True])
def test_all_run_again_after_a_run_of_their_parent_that_did_not_start_them(alone):
    bench = sharded()
    bench.days(1, fails=shard(3))
    if not alone:
        bench.disable("map")
    bench.run("split", slot="2026-06-01", alone=alone)
    bench.work()
    bench.enable("map")
    ran(bench)
    bench.run("map")
    bench.work()
    assert ran(bench) == list(range(10))


def test_a_shard_that_has_reported_is_not_awaited_again_after_a_restart():
    bench = sharded()
    bench.wait(2 * HOUR)
    bench.work(holds=shard(3, 4))
    bench.do(Report, bench.live("map")[0].id, 0)
    bench.restart()
    assert bench.work()[-1] == ("merge", "06-01")
