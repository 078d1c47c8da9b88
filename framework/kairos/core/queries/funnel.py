"""Shows where a run loses its agents: each filter in turn, and how many are left after it."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple, TypeVar

from kairos.core.placement.filters import SUITS, Room, Step
from kairos.core.placement.homes import Homes
from kairos.core.placement.revives import Revives
from kairos.core.placement.room import HAS_ROOM, guess
from kairos.core.state.agent_table import Agent
from kairos.core.state.job_table import Job
from kairos.core.state.tables import View
from kairos.model.resources import Size
from kairos.model.run import Phase, Run

Candidate = TypeVar("Candidate", Agent, Room)

_OFFERS_ARRIVE = 2_000  # After a revive.


class Stage(NamedTuple):
    test: str
    agents: int
    detail: str = ""  # Asked against available.


ELIGIBLE = "eligible"


def funnel(s: View, job: Job, run: Run | None) -> list[Stage]:
    shape, pin = (job.spec_of(run) if run else job.spec).shape, run.pin if run else ""
    agents = list(s.agents.values())
    unlisted = f"known only from offers: {s.agents.closed}" if s.agents.closed else ""
    stages = [Stage("registered", len(agents), unlisted)]

    def keep(before: list[Candidate], step: Step, passes: Iterable[object]) -> list[Candidate]:
        after = [each for each, passed in zip(before, passes, strict=True) if passed]
        if before and (len(after) < len(before) or not step.optional):
            stages.append(Stage(step.label, len(after), _compared(step, before)))
        return after

    if pin:
        agents = keep(agents, Step("its own agent", shape), (each.id == pin for each in agents))
    if agents:
        excluded = Counter(each.excluded for each in s.of(Homes).holders(shape) if each.excluded)
        agents = [agent for agent in agents if not s.agents.barred(agent)]
        detail = ", ".join(f"{count} that would suit: {why}" for why, count in excluded.items())
        stages.append(Stage(ELIGIBLE, len(agents), detail))
    for suits, steps in SUITS:
        for step in steps(shape):
            agents = keep(agents, step, (suits(agent, step.shape) for agent in agents))
    if run and run.phase is Phase.QUEUED:
        rooms = [
            guess(agent, _available(s, agent), s.runs.on_agent.get(agent.id, {}).values())
            for agent in agents
        ]
        for takes, steps in HAS_ROOM:
            for step in steps(shape):
                rooms = keep(rooms, step, (takes(s, room, step.shape, bool(pin)) for room in rooms))
    return stages


def _compared(step: Step, candidates: list[Candidate]) -> str:
    place = step.resource
    sizes = [each.size if isinstance(each, Room) else each.total for each in candidates]
    if place is None or not any(sizes):
        return ""
    most = max(size[place] for size in sizes if size)
    unit = " MB" if Size._fields[place] in ("mem", "disk") else ""
    label = "available" if isinstance(candidates[0], Room) else "largest"
    return f"asked {step.shape.size[place] / 1000:.15g}{unit}, {label} {most / 1000:.15g}{unit}"


def _available(s: View, agent: Agent) -> Size:
    """Only an offer shows what other frameworks hold. Until one is due, we know just our part."""
    pace = s.of(Revives)
    if agent.offered >= pace.sent and not pace.suppressed:
        return agent.spare
    if pace.suppressed or s.now - pace.sent < _OFFERS_ARRIVE:
        return agent.total.minus(s.runs.used(agent.id)) if agent.total else agent.spare
    return Size()  # It is full, or other frameworks got to it first.
