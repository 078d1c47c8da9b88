import pytest
from msgspec import msgpack

from kairos.core.commands.run_commands import Kill
from kairos.core.state import migrations
from kairos.model.run import Timer
from tests.support.bench import Bench


def every_timer():
    """All that format 1 had. It kept no time limit."""
    bench = Bench("ab")
    jobs = ["retrying", "killed", "silent", "silent-killed", "launching"]
    bench.submit(*({"name": name} for name in jobs), {"name": "web", "type": "service"})
    runs = {run.job: run for run in bench.offer()}
    bench.update(runs["web"], "FAILED")
    bench.wait(1_000)
    bench.start()
    bench.update(runs["retrying"], "FAILED")
    for name in ("silent", "silent-killed"):
        bench.update(runs[name], "UNREACHABLE", by_agent=False)
    for name in ("killed", "silent-killed"):
        bench.do(Kill, name)
    bench.submit({"name": "huge", "cpus": 99}, {"name": "round", "type": "sysbatch"})
    return bench


@pytest.mark.parametrize("timer", sorted(set(Timer) - {Timer.NONE, Timer.TIME_LIMIT}))
def test_what_a_timer_is_for_is_inferred_from_the_run(timer):
    bench = every_timer()
    runs = [run for run in bench.s.runs.values() if run.timer is timer]
    assert runs
    for run in runs:
        key = f"run/{run.identity}"
        old = msgpack.decode(bench.stored[key])
        del old["timer"]
        stored = {key: msgpack.encode(old)}
        migrations.name_timers(stored)
        assert msgpack.decode(stored[key])["timer"] == timer
