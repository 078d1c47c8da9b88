"""Remembers, second by second, how Kairos has dealt with offers."""

from collections import Counter, deque
from dataclasses import dataclass, field

from kairos.api.messages import api
from kairos.core.placement.queue import Queue
from kairos.core.placement.revives import Revives
from kairos.core.placement.spares import Spares
from kairos.core.ports.output import Count, Output
from kairos.core.teams.callers import Caller
from kairos.model.errors import Unavailable
from kairos.runtime.runtime import Runtime

from . import arguments, views

_KEPT_SECONDS = 3_600


@dataclass(slots=True)
class _Sample:
    second: int
    suppressed: bool = False
    queued: int = 0
    most_queued: int = 0
    kept: int = 0
    most_kept: int = 0
    counts: Counter[Count] = field(default_factory=Counter)


class Timeline:
    def __init__(self, runtime: Runtime) -> None:
        self.totals = Counter[Count]()
        self._runtime = runtime
        self._samples: deque[_Sample] = deque(maxlen=_KEPT_SECONDS + 1)
        runtime.listeners.append(self._on_output)

    async def get_offer_timeline(
        self, request: api.GetOfferTimelineRequest, caller: Caller
    ) -> api.OfferTimeline:
        now = self._runtime.view().now
        since = now // 1000 - arguments.bounded(request.seconds, "seconds", 600, _KEPT_SECONDS)
        samples = []
        for sample in reversed(self._samples):
            samples.append(_shown(sample))
            if sample.second <= since:
                break
        return api.OfferTimeline(samples=samples[::-1], now=views.time(now))

    def _on_output(self, output: Output) -> None:
        if output.counts:
            self.totals.update(output.counts)
        try:
            s = self._runtime.view()
        except Unavailable:  # The term ended while this batch was being stored.
            return
        suppressed, queued = s.of(Revives).suppressed, len(s.of(Queue))
        kept = len(s.of(Spares).kept)
        sample = self._samples[-1] if self._samples else _Sample(0)
        if not output.counts and (suppressed, queued, kept) == (
            sample.suppressed,
            sample.queued,
            sample.kept,
        ):
            return
        if sample.second != s.now // 1000:
            sample = _Sample(s.now // 1000, most_queued=sample.queued, most_kept=sample.kept)
            self._samples.append(sample)
        sample.counts.update(output.counts)
        sample.suppressed, sample.queued = suppressed, queued
        sample.most_queued = max(sample.most_queued, queued)
        sample.kept, sample.most_kept = kept, max(sample.most_kept, kept)


def _shown(sample: _Sample) -> api.OfferSample:
    counts = sample.counts
    return api.OfferSample(
        time=views.time(sample.second * 1000),
        received=counts[Count.OFFERS_RECEIVED],
        used=counts[Count.OFFERS_USED],
        declined=counts[Count.OFFERS_DECLINED],
        revive_requests=counts[Count.REVIVE_REQUESTS],
        revives=counts[Count.REVIVES],
        suppresses=counts[Count.SUPPRESSES],
        suppressed=sample.suppressed,
        queued=sample.queued,
        most_queued=sample.most_queued,
        kept=sample.most_kept,
    )
