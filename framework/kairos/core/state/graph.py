"""What follows from the jobs' `parents`. Worked out on demand, and kept until an edge changes.

A source is a job with no parents. Every slot begins at one, so two jobs have a common ancestor
exactly if they have a common source, and they descend from the same run of that ancestor exactly
if they descend from the same slots of those sources.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from heapq import nsmallest
from itertools import chain, islice
from typing import TYPE_CHECKING

from .job_table import Job
from .parts import Part

if TYPE_CHECKING:
    from .tables import State

Edges = Callable[[str], Iterable[str]]

# A job's cells name a slot of each of its sources, so this bounds their size. Taking the first by
# name lets two jobs with many of the same sources keep the same ones.
MAX_SOURCES = 200
_MAX_PEERS = 20  # Jobs that are each in step with the same few are in step with each other.


@dataclass(slots=True, eq=False)
class Family:
    """Parents of one child that are linked by common ancestors. One alone is a family too."""

    parents: list[str]
    # Where the last search for a parent that has yet to succeed stopped. Going on from there makes
    # all the searches of one join cost one pass over its parents.
    cursor: int = 0

    def first(self, lacking: Callable[[str], object]) -> str | None:
        count = len(self.parents)
        for step in range(count):
            at = (self.cursor + step) % count
            if lacking(self.parents[at]):
                self.cursor = at
                return self.parents[at]
        return None


@dataclass(slots=True)
class Join:
    """The parents of one child."""

    families: dict[str, Family]  # By parent.
    everyone: Family  # The one family, if there is only one.

    def is_one_family(self, parent: str) -> bool:
        return self.families[parent] is self.everyone


class Graph:
    def __init__(self, parents: Callable[[str], Sequence[str]], children: Edges) -> None:
        """Neither may fail for an unknown name, as a parent can have been deleted."""
        self.parents, self.children = parents, children
        self.generation = 0
        self._sources: dict[str, frozenset[str]] = {}
        self._sets: dict[frozenset[str], frozenset[str]] = {}
        self._joins: dict[str, Join] = {}
        self._peers: dict[str, list[str]] = {}

    def invalidate(self) -> None:
        self.generation += 1
        self._sources.clear()
        self._sets.clear()
        self._joins.clear()
        self._peers.clear()

    def sources(self, name: str) -> frozenset[str]:
        """Equal answers are the same object."""
        known = self._sources
        if name not in known:
            for each in _post_order([name], self.parents, known):
                above = {known[parent] for parent in self.parents(each)}
                if len(above) == 1:
                    known[each] = above.pop()
                else:
                    every = frozenset[str]().union(*above) or [each]
                    kept = frozenset(nsmallest(MAX_SOURCES, every))
                    known[each] = self._sets.setdefault(kept, kept)
        return known[name]

    def join(self, child: str) -> Join:
        if child not in self._joins:
            self._joins[child] = self._group(self.parents(child))
        return self._joins[child]

    def peers(self, child: str) -> list[str]:
        """For a job with unrelated parents, others that share several sources and meet it below."""
        if child not in self._peers:
            self._find_peers(child)
        return self._peers[child]

    def upstream(self, name: str) -> list[str]:
        """The job's ancestors and then the job, each after its parents."""
        return list(_post_order([name], self.parents))

    def downstream(self, name: str) -> list[str]:
        """The job and then its descendants, each after its parents."""
        return list(_post_order([name], self.children))[::-1]

    def pipeline(self, name: str, most: int) -> list[str]:
        """The nearest jobs that are connected to this one, each after its parents."""

        def both_ways(each: str) -> Iterable[str]:
            return *islice(self.parents(each), most), *islice(self.children(each), most)

        near = set(islice(_nearest_first(name, both_ways), most))
        order = _post_order(sorted(near), lambda it: filter(near.__contains__, self.parents(it)))
        return list(order)

    def _find_peers(self, start: str) -> None:
        """In one pass, for every job that is connected to this one."""
        connected = _nearest_first(start, lambda name: (*self.parents(name), *self.children(name)))
        groups: dict[str, list[str]] = {}  # Of the jobs that have unrelated parents.
        under: dict[str, str] = {}  # One such job that is at or above each job.
        for name in _post_order(connected, self.parents):
            parents = self.parents(name)
            above = {under[parent] for parent in parents if parent in under}
            if len(parents) > 1 and not self.join(name).is_one_family(parents[0]):
                groups[name] = [name]
                above.add(name)
            if above:
                under[name] = max(above, key=lambda each: len(groups[each]))
                largest = groups[under[name]]
                for each in above:
                    if (group := groups[each]) is not largest:
                        largest += group
                        groups.update(dict.fromkeys(group, largest))
        having: dict[tuple[str, str], list[str]] = defaultdict(list)  # By group and source.
        for name in sorted(groups):
            for source in self.sources(name):
                having[groups[name][0], source].append(name)
        for name, group in groups.items():
            firsts = (having[group[0], source][:_MAX_PEERS] for source in self.sources(name))
            shared = Counter(chain.from_iterable(firsts))
            peers = (other for other, count in shared.items() if count > 1 and other != name)
            self._peers[name] = nsmallest(_MAX_PEERS, peers)

    def _group(self, parents: Sequence[str]) -> Join:
        having: dict[str, list[frozenset[str]]] = defaultdict(list)
        for sources in dict.fromkeys(map(self.sources, parents)):
            for source in sources:
                having[source].append(sources)
        family_of: dict[frozenset[str], Family] = {}
        families = {}
        for parent in parents:
            if self.sources(parent) not in family_of:
                new, todo = Family([]), [self.sources(parent)]
                while todo:
                    if (sources := todo.pop()) not in family_of:
                        family_of[sources] = new
                        todo += [other for each in sources for other in having.pop(each, ())]
            families[parent] = family = family_of[self.sources(parent)]
            family.parents.append(parent)
        whole = len(set(family_of.values())) == 1
        return Join(families, families[parents[0]] if whole else Family(list(parents)))


class JobGraph(Graph, Part):
    def __init__(self, s: "State") -> None:
        Part.__init__(self, s)
        Graph.__init__(
            self,
            lambda name: s.jobs[name].spec.parents if name in s.jobs else (),
            lambda name: s.jobs.children.get(name, ()),
        )

    def forget(self, job: Job) -> None:
        self.invalidate()


def _post_order(starts: Iterable[str], edges: Edges, known: Container[str] = ()) -> Iterator[str]:
    """Each name after all that its edges lead to. A chain may be longer than Python's stack."""
    seen: set[str] = set()
    path = [("", iter(starts))]
    while path:
        name = next((each for each in path[-1][1] if each not in seen and each not in known), None)
        if name is not None:
            seen.add(name)
            path.append((name, iter(edges(name))))
        elif done := path.pop()[0]:
            yield done


def _nearest_first(start: str, edges: Edges) -> Iterator[str]:
    seen, todo = {start}, deque([start])
    while todo:
        yield (name := todo.popleft())
        new = [other for other in edges(name) if other not in seen]
        seen.update(new)
        todo += new
