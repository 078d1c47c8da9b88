"""Runs for a slot that has passed, beside the job's other runs."""

import pytest

from kairos.core.commands.run_commands import StartBackfill
from kairos.model.time.durations import HOUR
from tests.support.pipelines import Pipeline


@pytest.mark.parametrize("instances", [2, 4])
def test_every_shard_runs_again_once_their_number_has_changed(instances):
    bench = Pipeline({"j": ""}, j={"instances": 3})
    bench.days(1, fails=lambda _, sees: sees["KAIROS_INSTANCE"] == "1")
    bench.submit(bench.documents["j"] | {"instances": instances})
    bench.run("j", slot="2026-06-01")
    bench.wait(10)
    assert sorted(run.shard for run in bench.live("j")) == list(range(instances))


def test_a_shard_may_succeed_after_its_slot_was_run_again_with_fewer():
    bench = Pipeline({"j": ""}, j={"instances": 9, "overlap": "allow"})
    bench.days(1, holds=lambda _, sees: sees["KAIROS_INSTANCE"] == "8")
    (last,) = bench.live("j")
    bench.submit(bench.documents["j"] | {"instances": 8})
    bench.run("j", slot="2026-06-01")
    bench.update(last, "FINISHED")
    assert len(bench.work()) == 8 and bench.status("j").error_count == 0


def test_runs_that_wait_for_their_turn_do_not_wait_for_a_backfill():
    bench = Pipeline({"j": ""})
    bench.do(StartBackfill, "j", "2026-05-31", "2026-05-31")
    assert len(bench.start()) == 1
    bench.wait(2 * HOUR)
    (live,) = bench.start()
    waiting = [bench.run("j", arguments=text) for text in "xy"]
    bench.update(live, "FINISHED")
    assert [run.phase for run in waiting] == ["queued", "blocked"]
