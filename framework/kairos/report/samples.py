"""Durations, summed up as Chronos and Prometheus want them, in a fixed amount of memory."""

from bisect import bisect_left
from collections import deque
from collections.abc import Iterable, Sequence
from math import exp, sqrt

from kairos.core.state.job_table import Job
from kairos.model.run import Outcome

BOUNDS = (1, 5, 25, 100, 250, 500, 1_000, 2_500, 5_000, 10_000, 30_000, 60_000, 300_000, 3_600_000)
_QUANTILES = {"p50": 0.5, "p75": 0.75, "p95": 0.95, "p98": 0.98, "p99": 0.99, "p999": 0.999}
_NO_SAMPLES = dict.fromkeys(("max", "mean", "min", *_QUANTILES, "stddev"), 0.0)
_KEPT = 1024
_TICK = 5  # Seconds, as are the windows.
_WINDOWS = {"m1_rate": 60, "m5_rate": 300, "m15_rate": 900}


def run_times(job: Job) -> list[int]:
    """Milliseconds from queueing to the end, for each success in the job's history."""
    return [
        max(0, run.ended - (run.queued or run.due))
        for run in job.history
        if run.outcome is Outcome.SUCCEEDED and run.launched
    ]


def summarise(samples: Iterable[float]) -> dict[str, float]:
    ordered = sorted(samples)
    size = len(ordered)
    if not size:
        return _NO_SAMPLES.copy()
    mean = sum(ordered) / size
    return {
        "max": ordered[-1],
        "mean": mean,
        "min": ordered[0],
        **{key: float(ordered[int(share * size)]) for key, share in _QUANTILES.items()},
        "stddev": sqrt(sum((each - mean) ** 2 for each in ordered) / size),
    }


class Histogram:
    """In milliseconds. The buckets count every sample; quantiles come from the latest."""

    def __init__(self) -> None:
        self.buckets = [0] * (len(BOUNDS) + 1)
        self.total = 0.0
        self.latest: deque[float] = deque(maxlen=_KEPT)

    @property
    def count(self) -> int:
        return sum(self.buckets)

    def add(self, samples: Sequence[float]) -> None:
        self.latest.extend(samples)
        self.total += sum(samples)
        for sample in samples:
            self.buckets[bisect_left(BOUNDS, sample)] += 1


class Timer(Histogram):
    """Adds calls a second, as moving averages that work like a load average."""

    def __init__(self, now: float) -> None:
        super().__init__()
        self._began = self._ticked = now
        self._counted = 0
        self._rates = dict.fromkeys(_WINDOWS, 0.0)

    def record(self, began: float, now: float) -> None:
        self._tick(now)
        self.add(((now - began) * 1000,))

    def rates(self, now: float) -> dict[str, float]:
        self._tick(now)
        return {**self._rates, "mean_rate": self.count / max(now - self._began, 0.001)}

    def _tick(self, now: float) -> None:
        if ticks := (now - self._ticked) // _TICK:
            # Every call since the last tick came within the first of these.
            rate = (self.count - self._counted) / _TICK
            for key, window in _WINDOWS.items():
                kept = exp(-_TICK / window)
                self._rates[key] = (self._rates[key] * kept + rate * (1 - kept)) * kept ** (
                    ticks - 1
                )
            self._ticked += ticks * _TICK
            self._counted = self.count
