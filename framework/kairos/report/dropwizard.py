"""The registry as Chronos's metrics library lays it out, for /metrics and for Graphite."""

from collections.abc import Callable, Iterator, Mapping
from time import monotonic

from .metrics import CHRONOS, Metrics
from .samples import run_times, summarise

Entry = tuple[str, Mapping[str, float | str]]
Section = Iterator[Entry | None]  # Work for `in_turns`.

_MILLISECONDS = {"seconds": 1000, "milliseconds": 1}


async def sections(
    metrics: Metrics, timer_unit: str, spell: Callable[[str], str] = str
) -> dict[str, Section]:
    """`spell` writes a job's name as part of a metric's."""
    gauges = await metrics.gauges()
    return {
        "gauges": ((name, {"value": value}) for each in gauges for name, value in each.dotted()),
        "counters": _counters(metrics, spell),
        "histograms": _histograms(metrics, spell),
        "meters": iter(()),
        "timers": _timers(metrics, timer_unit),
    }


def _counters(metrics: Metrics, spell: Callable[[str], str]) -> Section:
    for figure in metrics.counters():
        for name, value in figure.dotted():
            yield name, {"count": value}
    for results in metrics.results_by_job():
        if results:
            job, successes, failures = results
            name = spell(job.name)
            yield f"jobs.run.success.{name}", {"count": successes}
            yield f"jobs.run.failure.{name}", {"count": failures}
        else:
            yield None


def _histograms(metrics: Metrics, spell: Callable[[str], str]) -> Section:
    for name, _, histogram in metrics.histograms():
        yield f"kairos.{name}", {"count": histogram.count, **summarise(histogram.latest)}
    for results in metrics.results_by_job():
        if results and results[1] and (times := run_times(results[0])):
            job, successes, _ = results
            yield f"jobs.run.time.{spell(job.name)}", {"count": successes, **summarise(times)}
        else:
            yield None


def _timers(metrics: Metrics, unit: str) -> Section:
    for route, timer in metrics.timers.items():
        values: dict[str, float | str] = {
            "count": timer.count,
            **{key: ms / _MILLISECONDS[unit] for key, ms in summarise(timer.latest).items()},
            **timer.rates(monotonic()),
            "duration_units": unit,
            "rate_units": "calls/second",
        }
        yield f"{CHRONOS}.api.{route}", values
