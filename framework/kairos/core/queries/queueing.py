"""What a queued run waits behind: the runs that come before it, and holds."""

from collections.abc import Iterator
from itertools import islice, takewhile

from kairos.core.placement import filters, forecast
from kairos.core.placement.holds import Hold, Holds
from kairos.core.placement.homes import Homes
from kairos.core.placement.queue import Queue
from kairos.core.placement.turns import Line
from kairos.core.ports.reasons import Reason, Why
from kairos.core.state.agent_table import Agent
from kairos.core.state.job_table import Job
from kairos.core.state.tables import View
from kairos.model.run import Run
from kairos.model.time.times import format_time

_NAMED = 3


def reasons(s: View, runs: list[Run]) -> Iterator[Reason]:
    """For one job's queued runs."""
    holds, line = s.of(Holds), s.of(Queue).line_of[runs[0].id]
    own = next((holds.by_run[run.id] for run in runs if run.id in holds.by_run), None)
    if own and (agent := s.agents.get(own.agent_id)):
        yield _holding(s, agent, s.of(Queue).line_of[own.run.id])
    elif others := list(_holds_in_the_way(s, line)):
        each = [f"{agent.hostname} for {_named(s.jobs[on.run.job], line)}" for agent, on in others]
        named = some(each, _NAMED)
        message = f"Agents that suit it are held for runs that were passed over: {named}."
        if not line.job.spec.type.kept_alive:
            message += (
                " It may go there only if its maxCompletionTime, or else its recent runs, show "
                "that it would end before their room comes."
            )
        yield Reason(Why.HELD_BACK, message)
    # With no agent that it could use, its place in the queue is beside the point.
    if s.of(Homes).has_home(line.shape) and (ahead := s.of(Queue).ahead_of(line)):
        before = takewhile(lambda other: other is not line, s.of(Queue).lines())
        jobs = list(dict.fromkeys(_described(other, line) for other in islice(before, _NAMED + 1)))
        count = "1 run comes" if ahead == 1 else f"{ahead:,} runs come"
        named = ", ".join(jobs[:_NAMED]) + (" and others" if len(jobs) > _NAMED else "")
        yield Reason(Why.BEHIND, f"{count} before it in the queue, of {named}.")


def _holding(s: View, agent: Agent, line: Line) -> Reason:
    comes = opening.time if (opening := forecast.room_comes(s, agent, line)) else 0
    message = f"Agent {agent.hostname} is held for it, so later runs cannot take the room there."
    if comes > s.now:
        return Reason(Why.HOLDING, f"{message} That should come by {format_time(comes)}.", comes)
    return Reason(Why.HOLDING, message)


def _holds_in_the_way(s: View, line: Line) -> Iterator[tuple[Agent, Hold]]:
    for hold in s.of(Holds).by_agent.values():
        agent = s.agents.get(hold.agent_id)
        if (
            agent
            and hold.level <= line.team.level
            and line.pin in ("", agent.id)
            and filters.could_hold(agent, line.shape)
        ):
            yield agent, hold


def _described(other: Line, own: Line) -> str:
    level = other.team.level
    higher = f" (priority {-level.demotion})" if level.demotion < own.team.level.demotion else ""
    return _named(other.job, own) + higher


def _named(other: Job, own: Line) -> str:
    """Whoever asks may have no right to know another team's jobs."""
    team = other.spec.shape.team
    if team == own.team.name:
        return f"job '{other.name}'"
    return f"a job of team '{team}'" if team else "a job that has no team"


def some(names: list[str], most: int = 5) -> str:
    return ", ".join(names[:most]) + f" and {len(names) - most} more" * (len(names) > most)
