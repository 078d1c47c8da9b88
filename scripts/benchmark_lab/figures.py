"""From repeated figures to ratios, verdicts and tables."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from statistics import median
from typing import NamedTuple

Figures = dict[str, float]
Samples = Mapping[str, Mapping[str, Sequence[float]]]  # By trial, then figure: one to a repeat.


class Target(NamedTuple):
    bound: float
    at_least: bool

    def met(self, value: float) -> bool:
        return value >= self.bound if self.at_least else value <= self.bound

    def __str__(self) -> str:
        return f"{'≥' if self.at_least else '≤'} {self.bound:g}"


def at_least(bound: float) -> Target:
    return Target(bound, at_least=True)


def at_most(bound: float) -> Target:
    return Target(bound, at_least=False)


class Row(NamedTuple):
    """A figure is named "trial/figure". With peers, the target is a ratio to the best of them."""

    label: str
    unit: str
    figure: str
    target: Target | None = None
    peers: tuple[str, ...] = ()

    @property
    def more_is_better(self) -> bool:
        return self.target.at_least if self.target else self.unit.endswith("/s")


class Spread(NamedTuple):
    median: float
    low: float
    high: float

    def __str__(self) -> str:
        extent = f" ({number(self.low)} to {number(self.high)})" * (self.low != self.high)
        return number(self.median) + extent


class Result(NamedTuple):
    row: Row
    own: Spread | None
    peers: dict[str, Spread]  # The best comes first.
    ratio: float | None
    verdict: str


def percentile(values: Iterable[float], share: float) -> float:
    """By nearest rank, so that it is always a value that was seen."""
    ordered = sorted(values)
    return ordered[max(math.ceil(share * len(ordered)), 1) - 1]


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def spread(samples: Samples, name: str) -> Spread | None:
    trial, _, figure = name.partition("/")
    values = samples.get(trial, {}).get(figure)
    return Spread(median(values), min(values), max(values)) if values else None


def judge(row: Row, samples: Samples) -> Result:
    """No verdict without every peer, since the missing one may have been the best."""
    own = spread(samples, row.figure)
    found = [(name, figure) for name in row.peers if (figure := spread(samples, name))]
    found.sort(key=lambda peer: peer[1].median, reverse=row.more_is_better)
    ratio = None
    if own and found and len(found) == len(row.peers) and found[0][1].median > 0:
        ratio = own.median / found[0][1].median
    judged = ratio if row.peers or own is None else own.median
    if judged is None:
        verdict = "not measured"
    elif row.target is None:
        verdict = ""
    else:
        verdict = "met" if row.target.met(judged) else "**missed**"
    return Result(row, own, dict(found), ratio, verdict)


def markdown(header: Sequence[str], lines: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(line)} |" for line in (header, ["---"] * len(header), *lines))


def target_table(results: Iterable[Result]) -> str:
    def cells(result: Result) -> Sequence[str]:
        row = result.row
        return (
            f"{row.label} ({row.unit})",
            str(result.own or ""),
            "; ".join(f"{name.partition('/')[0]} {each}" for name, each in result.peers.items()),
            "" if result.ratio is None else f"{number(result.ratio)}x",
            f"{row.target}{'x' if row.peers else ' ' + row.unit}" if row.target else "",
            result.verdict,
        )

    return markdown(("Work", "Kairos", "Against", "Ratio", "Target", "Result"), map(cells, results))


TOLERANCE = 0.05  # How much worse than the baseline a figure may be.


def baseline_lines(rows: Iterable[Row], own: Samples, old: Samples) -> Iterator[Sequence[str]]:
    """One line for each figure that both have, under the label of its first row."""
    firsts: dict[str, Row] = {}
    for row in rows:
        firsts.setdefault(row.figure, row)
    for row in firsts.values():
        now, before = spread(own, row.figure), spread(old, row.figure)
        if now and before and before.median > 0:
            ratio = now.median / before.median
            loss = 1 - ratio if row.more_is_better else ratio - 1
            verdict = "met" if round(loss, 9) <= TOLERANCE else "**worse**"
            yield f"{row.label} ({row.unit})", str(now), str(before), f"{number(ratio)}x", verdict


STALL = " (stall)"  # Ends the name of the figure that goes with a feature's time.


def gap_table(samples: Samples) -> str:
    """Each feature's time and stall in each trial, with the longest stalls first."""

    def middle(trial: str, figure: str) -> float | None:
        values = samples[trial].get(figure)
        return median(values) if values else None

    def worst(figure: str) -> float:
        return max(middle(trial, figure) or 0 for trial in samples)

    def cell(trial: str, feature: str) -> str:
        took, stall = middle(trial, feature), middle(trial, feature + STALL)
        return "not measured" if took is None else f"{number(took)} / {number(stall or 0)}"

    names = {name for figures in samples.values() for name in figures if not name.endswith(STALL)}
    ordered = sorted(names, key=lambda name: (-worst(name + STALL), -worst(name), name))
    lines = ([name, *(cell(trial, name) for trial in samples)] for name in ordered)
    return markdown(("Feature (ms taken / longest stall of /ping)", *samples), lines)
