"""Finds jobs: by name, by a mistyped name, and in filtered pages."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable
from itertools import chain, takewhile
from string import ascii_letters, digits
from typing import NamedTuple

from kairos.api.messages import api
from kairos.core.ports.output import Output
from kairos.core.queries import status
from kairos.core.queries.status import Activity, Verdict
from kairos.core.state.job_table import Job
from kairos.core.state.tables import View
from kairos.core.teams.callers import KAIROS, Caller, Right
from kairos.model.errors import NotFound
from kairos.model.jobs.spec import JobType
from kairos.model.text.wording import quoted, suggestion
from kairos.report.turns import in_slices
from kairos.runtime.runtime import Runtime

from . import arguments, views

_NEIGHBOURS = 100  # On each side of a mistyped name.
_KEPT_TALLIES = 16
_KEPT_LISTS = 64

Teams = tuple[str, ...] | None  # None is every job, with a team or without.


class Filter(NamedTuple):
    search: str = ""  # In lower case.
    types: frozenset[str] = frozenset()
    verdicts: frozenset[str] = frozenset()
    teams: Teams = None

    def apply(self, s: View, names: Iterable[str]) -> Iterable[Job]:
        jobs: Iterable[Job] = filter(None, map(s.jobs.get, names))
        if (teams := self.teams) is not None:  # A job may have moved since its name was taken.
            jobs = [job for job in jobs if job.spec.team in teams]
        if self.types:
            jobs = [job for job in jobs if job.spec.type in self.types]
        if self.verdicts:
            jobs = [job for job in jobs if status.verdict(job) in self.verdicts]
        if self.search and self.search.isascii():  # Spares decoding most.
            needle = max(self.search.split(" "), key=len).encode()  # Arguments are stored apart.
            jobs = [job for job in jobs if needle in job.spec.encoded.lower()]
        return filter(self._mentions, jobs) if self.search else jobs

    def _mentions(self, job: Job) -> bool:
        if self.search in job.name.lower():
            return True
        message = job.spec.message
        texts = (message.command, message.description, message.owner, message.owner_name)
        return self.search in "\0".join([*texts, " ".join(message.arguments)]).lower()


def chosen_teams(asked: Iterable[str], caller: Caller) -> Teams:
    """Those of a request's filter that the caller may read."""
    if teams := {team.strip() for team in asked} - {""}:
        return tuple(sorted(filter(caller.reads, teams)))
    return caller.teams(Right.READ)


class Catalog:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._term = self._tallies_term = 0
        self._names: list[str] = []
        self._newest = -1  # The birth of the youngest job among them.
        self._tallies: dict[Filter, Counter[str]] = {}  # Good until the next stored change.
        self._team_names: dict[tuple[str, ...], list[str]] = {}
        self._team_names_at = 0, 0
        runtime.listeners.append(self._on_output)

    def names(self, teams: Teams = None) -> list[str]:
        """In order. The list is never changed, so it may be held across an await."""
        jobs = self._runtime.view().jobs
        if teams is not None:
            moment = self._runtime.terms, jobs.team_changes
            if moment != self._team_names_at or len(self._team_names) > _KEPT_LISTS:
                self._team_names_at, self._team_names = moment, {}
            if teams not in self._team_names:
                members = (jobs.by_team.get(team, ()) for team in teams)
                self._team_names[teams] = sorted(chain.from_iterable(members))
            return self._team_names[teams]
        if self._term != self._runtime.terms:
            self._term, self._names = self._runtime.terms, sorted(jobs)
            self._newest = self._runtime.view().serial
        # A new job goes to the end of the table, so only the end has to be looked at.
        born = list(takewhile(lambda job: job.status.born > self._newest, jobs.newest_first()))
        if born or len(jobs) != len(self._names):
            kept, new = self._names, {job.name for job in born}
            if len(kept) + len(new) != len(jobs):
                kept = [name for name in kept if name in jobs and name not in new]
            self._names = sorted(kept + [job.name for job in reversed(born)])
            self._newest = self._runtime.view().serial
        return self._names

    def after(self, token: str, teams: Teams) -> list[str]:
        names = self.names(teams)
        return names[bisect_right(names, token) :]

    def find(self, s: View, name: str, caller: Caller = KAIROS) -> Job:
        """A handler need not pass the caller: `Operations` has already looked as that caller."""
        job = s.jobs.get(arguments.required(name, "name"))
        if job and caller.reads(job.spec.team):
            return job
        names = self.names(caller.teams(Right.READ))
        at = bisect_right(names, name)
        # Order brings near the names that start alike. These mend a slip at the very start.
        mended = [name.lower(), name[1:], name[1:2] + name[0] + name[2:]]
        mended += [first + rest for first in ascii_letters + digits for rest in (name, name[1:])]
        near = names[max(0, at - _NEIGHBOURS) : at + _NEIGHBOURS]
        near += [each for each in mended if each in s.jobs and caller.reads(s.jobs[each].spec.team)]
        hint = suggestion(name, near)
        raise NotFound(f"Job {quoted(name)} not found{hint}")

    async def tally(self, wanted: Filter) -> dict[str, int]:
        """How many jobs there are of each activity."""
        names = self.names(wanted.teams)
        if self._tallies_term != self._runtime.terms:
            self._tallies_term, self._tallies = self._runtime.terms, {}
        tallies = self._tallies
        if (counts := tallies.get(wanted)) is None:
            counts = Counter()
            async for some in in_slices(names, 2_000):
                s = self._runtime.view()
                counts.update([status.activity(s, job) for job in wanted.apply(s, some)])
            if len(tallies) < _KEPT_TALLIES:
                tallies[wanted] = counts
        return {activity.value: counts[activity] for activity in Activity}

    async def list_jobs(self, request: api.ListJobsRequest, caller: Caller) -> api.ListJobsResponse:
        size = arguments.page_size(request.page_size)
        activities = arguments.words(request.activity, Activity, "activity")
        wanted = Filter(
            request.search.strip().lower(),
            arguments.words(request.type, JobType, "type"),
            arguments.words(request.last_outcome, Verdict, "lastOutcome"),
            chosen_teams(request.team, caller),
        )
        counts = {} if request.omit_totals else await self.tally(wanted)
        rows: list[api.JobSummary] = []
        async for some in in_slices(self.after(request.page_token, wanted.teams)):
            s = self._runtime.view()
            jobs = list(wanted.apply(s, some))
            if activities:
                jobs = [job for job in jobs if status.activity(s, job) in activities]
            rows += [views.summary(s, job) for job in jobs[: size + 1 - len(rows)]]
            if len(rows) > size:
                break
        return api.ListJobsResponse(
            jobs=rows[:size],
            next_page_token=rows[size - 1].name if len(rows) > size else "",
            total=sum(n for word, n in counts.items() if word in activities or not activities),
            counts=counts,
            teams=()
            if request.omit_totals
            else sorted(filter(caller.reads, self._runtime.view().jobs.by_team)),
        )

    def _on_output(self, output: Output) -> None:
        if output.changes:
            self._tallies = {}
