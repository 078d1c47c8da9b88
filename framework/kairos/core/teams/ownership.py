"""Gives each submitted job its team, and refuses what the caller may not submit."""

from collections.abc import Sequence

from kairos.core.state.tables import View
from kairos.model.errors import Invalid
from kairos.model.jobs.refusals import InvalidJobs
from kairos.model.jobs.spec import Spec, Submission

from . import job_rights
from .callers import Caller, Forbidden, Right
from .deleted_jobs import DeletedJobs, deleted
from .secrets import Secrets, absence


def settle(
    s: View, caller: Caller, submissions: Sequence[Submission], team: str, *, prune: bool
) -> list[str]:
    """Puts the team into each spec. Returns the jobs to prune.

    Only the teams that the request itself names are pruned, with "no team" counting as one.
    So no folder of files can delete the jobs of a team that it does not mention.
    """
    named, default, admin = set(), team or caller.own_team, caller.admin
    for each in submissions:
        named.add(each.spec.team or default)
        if default or not admin or each.spec.team or s.jobs.by_team:
            _assign(s, caller, each, team, default)
        for name in each.spec.secrets:
            if not s.of(Secrets).get(each.spec.team, name):
                lack = absence(each.spec.team, name)
                raise InvalidJobs(
                    f"'{each.spec.name}' needs a secret. {lack} Set it with `kairos secret set`.",
                    "environmentVariables",
                    each.spec.name,
                )
    if not prune:
        return []
    if not all(caller.may(Right.WRITE, each) for each in named):
        raise Invalid("is needed, to say which team's jobs to prune", "team")
    kept = {each.spec.name for each in submissions}
    return [
        name
        for name, job in s.jobs.items()
        if name not in kept and job.spec.team in named
        if admin or not job.spec.type.on_every_agent
    ]


def _assign(s: View, caller: Caller, submission: Submission, asked: str, default: str) -> None:
    spec, job = submission.spec, s.jobs.get(submission.spec.name)
    if asked and spec.team not in ("", asked):
        raise InvalidJobs(
            f"'{spec.name}' names the team '{spec.team}', and not '{asked}'", "team", spec.name
        )
    team = spec.team or asked or (job.spec.team if job else default)
    if job is None:
        if not team and not caller.may(Right.WRITE, "") and caller.teams(Right.WRITE):
            raise InvalidJobs(f"'{spec.name}' must name one of the user's teams", "team", spec.name)
        caller.require(Right.WRITE, team)
        if spec.name in s.of(DeletedJobs).rows or spec.name in s.jobs.children:
            _require_free(s, caller, spec.name)
    elif not caller.reads(job.spec.team):
        raise _taken(spec.name)
    else:
        caller.require(Right.WRITE, job.spec.team)
        if team != job.spec.team:
            _require_move(caller, submission, job.spec.team, asked)
            caller.require(Right.WRITE, team)

    if team != spec.team:
        message = spec.message
        message.team = team
        spec = submission.spec = Spec.of(message)
    if caller.user and not caller.user.admin and not (job and job.spec.encoded == spec.encoded):
        if job:
            job_rights.require(caller, Right.WRITE, job)
        job_rights.require_no_gain(s.settings, caller.user, spec)
        for parent in set(spec.parents).difference(job.spec.parents if job else ()):
            if parent in s.jobs and not caller.reads(s.jobs[parent].spec.team):
                unknown = f"'{spec.name}' names the parent '{parent}', which is unknown"
                raise InvalidJobs(unknown, "parents", spec.name)


def _require_free(s: View, caller: Caller, name: str) -> None:
    """A new job would bar a deleted namesake's return, and would trigger its children."""
    if gone := deleted(s, name):
        if not caller.may(Right.WRITE, gone.team):
            raise _taken(name)
    else:
        children = s.jobs.children.get(name, {}).values()
        if children and not all(caller.may(Right.RUN, child.spec.team) for child in children):
            raise _taken(name)


def _require_move(caller: Caller, submission: Submission, present: str, asked: str) -> None:
    """Two teams' files may well use one name, so a move must show that it knows the stored job."""
    name = submission.spec.name
    if not present:
        caller.require_admin(f"give a team to job '{name}', which has none")
    elif asked or submission.if_version is None:
        raise Forbidden(
            f"Job '{name}' belongs to team '{present}'. Choose another name. To move that job, "
            "submit it with its new `team` field and --if-version."
        )


def _taken(name: str) -> Forbidden:
    return Forbidden(f"The name '{name}' is taken, by a job that is not yours. Choose another.")
