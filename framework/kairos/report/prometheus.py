"""The registry in Prometheus's text format. Only a job with an `alert` has its own series."""

from collections.abc import Iterator
from itertools import accumulate

from prometheus_client import CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    HistogramMetricFamily,
    Metric,
)
from prometheus_client.registry import Collector

from .metrics import Figure, Metrics
from .samples import BOUNDS, Histogram
from .turns import collect

_EDGES = [*(str(bound / 1000) for bound in BOUNDS), "+Inf"]


async def render(metrics: Metrics) -> bytes:
    registry = CollectorRegistry()
    registry.register(_Reading(metrics, await metrics.gauges(), await collect(metrics.watched())))
    ProcessCollector(registry=registry)
    return generate_latest(registry)


class _Reading(Collector):
    def __init__(
        self, metrics: Metrics, gauges: list[Figure], watched: list[tuple[str, int, int | None]]
    ) -> None:
        self._metrics, self._gauges, self._watched = metrics, gauges, watched

    def collect(self) -> Iterator[Metric]:
        for figure in self._gauges:
            yield _family(GaugeMetricFamily, figure)
        for figure in self._metrics.counters():
            yield _family(CounterMetricFamily, figure)
        for name, meaning, histogram in self._metrics.histograms():
            yield HistogramMetricFamily(f"kairos_{name}_seconds", meaning, *_seconds(histogram))
        routes = HistogramMetricFamily(
            "kairos_request_seconds", "Time spent on Chronos's routes.", labels=["route"]
        )
        for route, timer in self._metrics.timers.items():
            if timer.count:
                routes.add_metric([route], *_seconds(timer))
        yield routes
        # Prometheus keeps the label `job` for the target that it scrapes.
        succeeded = GaugeMetricFamily(
            "kairos_job_last_success_timestamp_seconds", "0 if it never has.", labels=["job_name"]
        )
        took = GaugeMetricFamily(
            "kairos_job_last_duration_seconds", "Of its last successful task.", labels=["job_name"]
        )
        for name, last_success, duration in self._watched:
            succeeded.add_metric([name], last_success / 1000)
            if duration is not None:
                took.add_metric([name], duration / 1000)
        yield from (succeeded, took)


def _family(kind: type[GaugeMetricFamily | CounterMetricFamily], figure: Figure) -> Metric:
    family = kind(
        f"kairos_{figure.name}", figure.meaning, labels=[figure.label] if figure.label else []
    )
    for part, value in figure.values.items():
        family.add_metric([part] if figure.label else [], value)
    return family


def _seconds(histogram: Histogram) -> tuple[list[tuple[str, float]], float]:
    return list(zip(_EDGES, accumulate(histogram.buckets), strict=True)), histogram.total / 1000
