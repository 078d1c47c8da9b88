"""Format 1 joined by cycles. This gives each cycle a slot, so that half-made joins complete.

A cycle named a run, by its origin, of every ancestor with several children. Live runs carried one,
and each child kept those of its parents' successes as marks. Now the runs carry a slot, the
successes of related parents are cells, and a mark stands only for a parent that is unrelated.
"""

from collections import defaultdict
from typing import Any

from msgspec import msgpack

from kairos.model.errors import Invalid
from kairos.model.time.schedule import parse_schedule
from kairos.model.time.zones import offset_at
from kairos.v1 import job_pb2

from .graph import Graph

Plain = dict[str, Any]


def give_cycles_slots(stored: dict[str, bytes]) -> None:
    marks = _decoded(stored, "mark/")
    runs = _decoded(stored, "run/", mentioning=b"cycle")
    live = {k: run for k, run in runs.items() if run.get("cycle") and run.get("phase") != "ended"}
    if not (marks or live):
        return
    old = _Old(stored)
    for key, mark in marks.items():
        parent = mark["parent"]
        family = old.graph.join(mark["child"]).families.get(parent)
        cells = [old.cell(parent, cycle) for cycle in mark["cycles"]]
        if family and len(family.parents) > 1:
            del stored[key]
            for cell in cells:
                old.put(cell | {"outcome": "succeeded"})
        else:
            slot = {name: cells[-1][name] for name in ("slot", "offset")}
            stored[key] = msgpack.encode({"child": mark["child"], "parent": parent, **slot})
    for key, run in live.items():
        if run["job"] in old.jobs:
            old.put(cell := old.cell(run["job"], run.pop("cycle")))
            context = {name: cell[name] for name in ("slot", "offset")}
            stored[key] = msgpack.encode(run | {"context": context})


class _Old:
    def __init__(self, stored: dict[str, bytes]) -> None:
        self._stored = stored
        versions = sorted(_decoded(stored, "version/").values(), key=lambda each: each["number"])
        self.jobs = {each["job"]: job_pb2.Job.FromString(each["encoded"]) for each in versions}
        self.graph = Graph(
            lambda name: self.jobs[name].parents if name in self.jobs else (), lambda _: ()
        )
        self._due: dict[int, int] = {}
        self._succeeded: dict[str, int] = defaultdict(int)
        for run in _decoded(stored, "run/").values():
            self._due[run["origin"]] = run["due"]
            if run.get("outcome") == "succeeded":
                self._succeeded[run["job"]] = max(self._succeeded[run["job"]], run["due"])

    def cell(self, job: str, cycle: dict[str, int]) -> Plain:
        """Of the ancestors that a source leads to, the one that ran first stands for it."""
        sources: dict[str, int] = {}
        for ancestor, origin in sorted(cycle.items(), key=lambda entry: entry[1]):
            if new := self.graph.sources(ancestor).difference(sources):
                sources |= dict.fromkeys(new, self._slot(ancestor, origin))
        slot = max(sources.values(), default=self._succeeded[job] or self._last_success(job))
        zone_from = max(sources, key=sources.__getitem__, default=job)
        cell = {"job": job, "slot": slot, "offset": self._offset(zone_from, slot)}
        return cell | ({"sources": sources} if len(self.graph.sources(job)) > 1 else {})

    def put(self, cell: Plain) -> None:
        key = f"cell/{cell['job']}/{cell['slot']}/0"
        self._stored[key] = msgpack.encode(cell | {"serial": cell["slot"]})

    def _slot(self, ancestor: str, origin: int) -> int:
        # A mark of success had no run, and the history may have forgotten one that did. The
        # serial keeps such cycles of one job apart and in order.
        slot = self._due.get(origin) or self._last_success(ancestor) - 10**5 + origin % 10**5
        # Running a step again must find this slot. A source's cells are read off its history.
        if ancestor in self.jobs and (self.jobs[ancestor].parents or origin not in self._due):
            self.put({"job": ancestor, "slot": slot, "outcome": "succeeded"})
        return slot

    def _last_success(self, job: str) -> int:
        status = self._stored.get(f"standing/{job}")
        return int(msgpack.decode(status).get("last_success", 0) if status else 0) or 10**12

    def _offset(self, name: str, slot: int) -> int:
        job = self.jobs.get(name, job_pb2.Job())
        try:
            return offset_at(parse_schedule(job.schedule, job.schedule_time_zone).zone, slot)
        except Invalid:
            return 0  # It has no schedule.


def _decoded(stored: dict[str, bytes], prefix: str, mentioning: bytes = b"") -> dict[str, Plain]:
    return {
        key: msgpack.decode(value)
        for key, value in stored.items()
        if key.startswith(prefix) and mentioning in value
    }
