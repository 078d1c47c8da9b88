"""Shows where a run loses its agents: each test in turn, and how many are left after it."""

from collections.abc import Callable
from typing import NamedTuple

from kairos.core.placement import spread
from kairos.core.state.agent_table import Agent
from kairos.core.state.job_table import Job
from kairos.core.state.tables import State
from kairos.model.jobs.constraints import Constraint
from kairos.model.resources import Size, pick_ports
from kairos.model.run import Phase, Run

_OFFERS_ARRIVE = 2_000  # After a revive.


class Stage(NamedTuple):
    test: str
    agents: int
    detail: str = ""  # Asked against available.


def funnel(s: State, job: Job, run: Run | None) -> list[Stage]:
    shape = (job.spec_of(run) if run else job.spec).shape
    agents = list(s.fleet.agents.values())
    unlisted = f"known only from offers: {s.fleet.closed}" if s.fleet.closed else ""
    stages = [Stage("registered", len(agents), unlisted)]

    def keep(test: str, passes: Callable[[Agent], object], detail: str = "") -> None:
        if agents:
            agents[:] = filter(passes, agents)
            stages.append(Stage(test, len(agents), detail))

    def compare(label: str, size_of: Callable[[Agent], Size]) -> None:
        sizes = {agent: size_of(agent) for agent in agents}
        for index, (name, asked) in enumerate(zip(Size._fields, shape.size, strict=True)):
            if asked and agents:
                most = max(sizes[agent][index] for agent in agents)
                unit = " MB" if name in ("mem", "disk") else ""
                detail = f"asked {asked / 1000:.15g}{unit}, {label} {most / 1000:.15g}{unit}"
                test = f"{name} {'in total' if label == 'largest' else 'free'}"
                agents[:] = [agent for agent in agents if sizes[agent][index] >= asked]
                stages.append(Stage(test, len(agents), detail))

    if run and run.pin:
        keep("its own agent", lambda agent: agent.id == run.pin)
    keep("eligible", lambda agent: not s.fleet.barred(agent))
    for each in shape.constraints:

        def meets(agent: Agent, each: Constraint = each) -> bool:
            return each.admits(agent.attributes) and spread.allows(job, each, agent.attributes)

        keep(str(each), meets)
    if all(agent.total for agent in agents):
        compare("largest", lambda agent: agent.total or Size())
        if shape.ports:
            keep(
                "ports",
                lambda agent: pick_ports(shape.ports, agent.ports),
                f"asked {[*shape.ports]}",
            )
    if run is None or run.phase is not Phase.QUEUED:
        return stages
    plain = not (shape.size.gpus or run.pin)
    if plain and any(map(_has_gpus, agents)) and s.fleet.has_plain_home(shape):
        keep("not kept for GPU jobs", lambda agent: not _has_gpus(agent))
    if any(agent.window for agent in agents):
        keep("clear of maintenance", lambda agent: not s.in_maintenance(agent.window, shape))
    compare("available", lambda agent: _available(s, agent))
    if any(shape.ports):
        keep("ports free", lambda agent: _ports_free(s, agent, shape.ports))
    return stages


def _available(s: State, agent: Agent) -> Size:
    """Only an offer shows what other frameworks hold. Until one is due, we know just our part."""
    pace = s.pace
    if agent.offered >= pace.sent and not pace.suppressed:
        return agent.spare
    if pace.suppressed or s.now - pace.sent < _OFFERS_ARRIVE:
        return agent.total.minus(s.used(agent.id)) if agent.total else agent.spare
    return Size()  # It is full, or other frameworks got to it first.


def _ports_free(s: State, agent: Agent, wanted: tuple[int, ...]) -> bool:
    held = {port for run in s.on_agent.get(agent.id, {}).values() for port in run.ports}
    return held.isdisjoint(wanted)


def _has_gpus(agent: Agent) -> bool:
    return bool(agent.total and agent.total.gpus)
