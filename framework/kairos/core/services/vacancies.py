"""Whether a replacement would find room, judged before anything is stopped.

Only an offer proves room, since other frameworks use the same agents. But our own tasks can prove
that there is none, and then stopping a task for its replacement would only take it down.
"""

from collections import Counter
from collections.abc import Iterator

from kairos.core.placement import room, spread
from kairos.core.placement.homes import Homes
from kairos.core.placement.spread import Spread
from kairos.core.state.agent_table import Agent
from kairos.core.state.tables import View
from kairos.model.jobs.spec import JobType, Shape
from kairos.model.resources import Size
from kairos.model.run import Run


class Vacancies:
    """For the moves of one batch. Room that one of them has claimed is not there for the next."""

    def __init__(self, s: View, *, evenly: bool = True) -> None:
        """`evenly` heeds GROUP_BY and CLUSTER, for which the old runs must be marked outgoing."""
        self._s, self._evenly = s, evenly
        self.met_window = False  # Only an offer would show that it has been called off.
        self._sizes: dict[str, list[Size]] = {}  # What has been claimed, by agent id.
        self._takers: dict[tuple[str, Shape], bool] = {}
        self._values: Counter[tuple[str, str]] = Counter()
        self._freed: set[str] = set()  # Runs that have given their room to a replacement.
        # An agent that was too full for one move is too full for the next, so no search goes back.
        self._searches: dict[tuple[Shape, bool], tuple[Iterator[Agent], Agent | None]] = {}

    def claim(self, shape: Shape, old: Run, *, beside: bool, in_place: bool) -> bool:
        """Room for a run beside `old`, or else once `old` has gone."""
        s = self._s
        if not beside:
            self._freed.add(old.id)
            if old.spread:
                self._values.subtract(old.spread)
        own = s.agents.get(old.agent_id)
        # The usual case, a like task in the old one's room, needs no look at the agent's others.
        alike = not (beside or any(shape.ports)) and (
            old.size == shape.size or Size(*old.size).holds(shape.size)
        )
        found = own if own and self._fits(own, shape, beside, in_place, alike) else None
        if not (found or in_place):
            found = self._search(shape, beside)
        if found is None:
            if not beside:
                self._freed.remove(old.id)
                self._values.update(old.spread)
            return False
        self._sizes.setdefault(found.id, []).append(shape.size)
        if shape.constraints:
            self._values.update(spread.footprint(shape, found.attributes))
        return True

    def _search(self, shape: Shape, beside: bool) -> Agent | None:
        key = shape, beside
        agents, agent = self._searches.get(key) or (self._s.of(Homes).usable(shape), None)
        if not (agent and self._fits(agent, shape, beside)):
            agent = next((each for each in agents if self._fits(each, shape, beside)), None)
        self._searches[key] = agents, agent
        return agent

    def _fits(
        self, agent: Agent, shape: Shape, beside: bool, pinned: bool = False, alike: bool = False
    ) -> bool:
        s = self._s
        if not self._takes(agent, shape):
            return False
        window = None if beside else agent.window
        self.met_window |= window is not None
        if alike and not window:
            return self._keeps_spread(agent, shape, pinned)
        tasks = s.runs.on_agent.get(agent.id, {}).values()
        # An extra task loses nothing by waiting, so it may count on room that will come free.
        holding = [
            run
            for run in tasks
            if run.id not in self._freed
            if not beside or (run.job in s.jobs.kept_alive and not run.stop)
        ]
        # An agent of unknown size gets the benefit of the doubt.
        sizes = [*self._sizes.get(agent.id, ()), *(run.size for run in holding)]
        used = Size(*map(sum, zip(*sizes, strict=True)))
        free = agent.total.minus(used) if agent.total else shape.size
        guess = room.guess(agent, free, holding)
        guess.window = window
        guess.taken.update(shape.ports if agent.id in self._sizes else ())
        others = (each for each in room.HAS_ROOM if each is not room.SPREAD)
        fits = all(each.passes(s, guess, shape, pinned) for each in others)
        return fits and self._keeps_spread(agent, shape, pinned)

    def _takes(self, agent: Agent, shape: Shape) -> bool:
        s, key = self._s, (agent.id, shape)
        takes = self._takers.get(key)
        if takes is None:
            takes = agent.id not in s.agents.vacating and s.of(Homes).takes(agent.id, shape)
            self._takers[key] = takes
        return takes

    def _keeps_spread(self, agent: Agent, shape: Shape, pinned: bool) -> bool:
        s = self._s
        for each in shape.constraints:
            if most := spread.cap(each):
                value = spread.value_of(agent.attributes, each)
                placed = s.of(Spread).tally(shape.job, each.attribute).placed[value]
                if placed + self._values[each.attribute, value] >= most:
                    return False
        return not self._evenly or spread.evens(s, shape, agent.attributes, pinned)


def stranded(s: View, tasks: list[Run]) -> Iterator[str]:
    """The services that have tasks among these with no room on any other agent."""
    vacancies, told = Vacancies(s, evenly=False), set()
    for run in tasks if s.agents.trusted else ():
        job = s.jobs.of(run)
        if job and job.spec.type is JobType.SERVICE and not run.stop and job.name not in told:
            shape = job.spec_of(run).shape
            if not vacancies.claim(shape, run, beside=False, in_place=False):
                told.add(job.name)
                yield job.name
