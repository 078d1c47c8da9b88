import pytest

from benchmark_lab.figures import (
    STALL,
    Row,
    at_least,
    at_most,
    baseline_lines,
    gap_table,
    judge,
    percentile,
    target_table,
)

SAMPLES = {
    "Kairos": {"rate": [900, 3000, 1200], "start": [60]},
    "slow": {"rate": [400, 600], "start": [200]},
    "fast": {"rate": [2000], "start": [50]},
    "stopped": {"rate": [0]},
}


@pytest.mark.parametrize(("share", "value"), [(0, 1), (0.5, 100), (0.99, 198), (1, 200)])
def test_a_percentile_is_by_nearest_rank(share, value):
    assert percentile(range(200, 0, -1), share) == value


@pytest.mark.parametrize(
    ("figure", "target", "peers", "ratio", "verdict"),
    [
        ("rate", at_least(2), ["slow"], 2.4, "met"),
        ("rate", at_least(0.7), ["slow", "fast"], 0.6, "**missed**"),
        ("rate", at_least(0.6), ["fast"], 0.6, "met"),
        ("start", at_most(0.5), ["slow"], 0.3, "met"),
        ("start", at_most(0.5), ["slow", "fast"], 1.2, "**missed**"),
        ("start", at_most(60), [], None, "met"),
        ("start", at_most(59), [], None, "**missed**"),
        ("start", None, [], None, ""),
        ("rate", at_least(2), ["slow", "absent"], None, "not measured"),
        ("rate", at_least(2), ["stopped"], None, "not measured"),
        ("absent", at_most(1), [], None, "not measured"),
    ],
)
def test_medians_are_judged_against_the_best_peer(figure, target, peers, ratio, verdict):
    row = Row("Work", "x", f"Kairos/{figure}", target, tuple(f"{p}/{figure}" for p in peers))
    result = judge(row, SAMPLES)
    assert (result.ratio, result.verdict) == (ratio, verdict)


def test_the_table_shows_spread_peers_ratio_and_target():
    row = Row("Runs", "runs/s", "Kairos/rate", at_least(0.7), ("slow/rate", "fast/rate"))
    assert target_table([judge(row, SAMPLES)]).splitlines()[2] == (
        "| Runs (runs/s) | 1,200 (900 to 3,000) | fast 2,000; slow 500 (400 to 600) "
        "| 0.6x | ≥ 0.7x | **missed** |"
    )


def test_the_longest_stall_in_any_trial_comes_first():
    samples = {
        "small": {"list": [5], "list" + STALL: [4], "why": [1], "why" + STALL: [1]},
        "large": {"why": [90, 110], "why" + STALL: [80, 80]},
    }
    assert gap_table(samples).splitlines()[2:] == [
        "| why | 1 / 1 | 100 / 80 |",
        "| list | 5 / 4 | not measured |",
    ]


@pytest.mark.parametrize(
    ("unit", "now", "verdict"),
    [
        ("ms", 105, "met"),
        ("ms", 106, "**worse**"),
        ("runs/s", 95, "met"),
        ("runs/s", 94, "**worse**"),
    ],
)
def test_a_figure_may_be_a_twentieth_worse_than_the_baselines(unit, now, verdict):
    rows = [
        Row("Work", unit, "Kairos/x"),
        Row("Again", unit, "Kairos/x"),
        Row("New", unit, "Kairos/y"),
    ]
    own, old = {"Kairos": {"x": [now], "y": [1]}}, {"Kairos": {"x": [100]}}
    assert list(baseline_lines(rows, own, old)) == [
        (f"Work ({unit})", str(now), "100", f"{now / 100}x", verdict)
    ]
