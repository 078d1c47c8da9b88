"""Which slot a date means for a job that has no recurring schedule."""

import pytest

from kairos.model.errors import Invalid
from kairos.model.time.durations import HOUR
from tests.support.pipelines import Pipeline


@pytest.mark.parametrize("schedule", ["R0", "R0//P1D", "R0//P1Y", "R0/2026-01-01T23:00:00Z/P1D"])
@pytest.mark.parametrize("day", ["05-20", "06-02"])
def test_any_date_up_to_today_can_be_run_and_then_means_that_run(schedule, day):
    bench = Pipeline({"a": "", "b": "a"}, schedule, bench={"at": "2026-06-01T07:13:00Z"})
    bench.wait(20 * HOUR)
    for _ in range(2):
        bench.run("a", slot=f"2026-{day}")
        assert bench.work() == [("a", day), ("b", day)]
        bench.wait(10 * HOUR)
    assert list(bench.grid("a").values()) == ["succeeded succeeded"]


def test_tomorrow_is_refused():
    with pytest.raises(Invalid, match="in the future"):
        Pipeline({"a": ""}, "R0").run("a", slot="2026-06-02")
