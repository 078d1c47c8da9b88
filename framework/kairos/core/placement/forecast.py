"""Guesses how long runs take, and so when an agent will have room."""

from itertools import islice
from typing import NamedTuple

from kairos.core.state.agent_table import Agent
from kairos.core.state.job_table import Job
from kairos.core.state.tables import View
from kairos.model.resources import Size
from kairos.model.run import Outcome, Run

from .filters import Room
from .room import refusal
from .turns import Line

_RECENT = 5  # Runs.


class Opening(NamedTuple):
    time: int
    surplus: Size  # What would be left then, beside the run.


def recent_duration(job: Job) -> int | None:
    """The longest of its last few successes. A failure says little, since it may come early."""
    if not job.history:
        return None
    tried = islice(reversed(job.history), 4 * _RECENT)
    good = (run for run in tried if run.outcome is Outcome.SUCCEEDED and run.launched)
    return max((run.ended - run.launched for run in islice(good, _RECENT)), default=None)


def ends_by(s: View, line: Line, time: int) -> bool:
    """Whether a run that started now should have ended by then. Without evidence, it should not."""
    duration = line.shape.time_limit or recent_duration(line.job)
    return duration is not None and s.now + duration <= time


def room_now(s: View, agent: Agent) -> Room | None:
    """What the agent has free by our own account, if we know its size."""
    if (reach := agent.reach or agent.total) is None:
        return None
    taken = {port for run in s.runs.on_agent.get(agent.id, {}).values() for port in run.ports}
    free = reach.minus(s.runs.used(agent.id))
    return Room(agent.id, agent.attributes, free, agent.ports, agent.window, reach.gpus > 0, taken)


def room_comes(s: View, agent: Agent, line: Line) -> Opening | None:
    """When the line's run should fit there, if nothing more were launched.

    Now if no task of ours is in the way. Never if a service is, or another framework.
    """
    if (room := room_now(s, agent)) is None:
        return None
    tasks = s.runs.on_agent.get(agent.id, {}).values()
    ends = sorted((end, run.serial, run) for run in tasks if (end := _expected_end(s, run)))
    time, size = s.now, line.shape.size
    while not room.size.holds(size) or refusal(s, room, line.shape, bool(line.pin)):
        if not ends:
            return None
        time, _, run = ends.pop(0)
        room.size = room.size.plus(Size(*run.size))
        room.taken.difference_update(run.ports)
    return Opening(time, room.size.minus(size))


def _expected_end(s: View, run: Run) -> int | None:
    """An early guess is the safe one: it only keeps more short runs off a held agent."""
    job = s.jobs.of(run)
    if job is None or run.stop:
        return s.now + 1
    if job.spec.type.kept_alive:
        return None
    limit = job.spec.shape.time_limit
    began = min(run.launched, run.started or s.now)  # The clock may have been set back since.
    end = began + (recent_duration(job) or limit)
    if end <= s.now:  # Overdue, or nothing is known. What has gone on for long goes on for long.
        end = s.now + (s.now - end)
    return max(s.now + 1, min(end, began + limit) if limit else end)
