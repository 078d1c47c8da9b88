"""What happens around every command: a last check of its caller, and its entry in the trail."""

import re
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, cast

from kairos.core.jobs.submission import Change, Plan
from kairos.core.state.tables import State
from kairos.core.teams import job_rights, users
from kairos.core.teams.callers import KAIROS, Caller, User
from kairos.core.teams.deleted_jobs import DeletedJobs, team_of
from kairos.core.teams.trail import Entry, Trail
from kairos.model.time.durations import format_duration

from .command import Answer, Command, JobCommand
from .job_commands import Delete, SetDisabled, Submit
from .run_commands import AddProgress, RunJob

_JOBS_IN_AN_ENTRY = 100
_VERBS = {Change.CREATED: "create", Change.UPDATED: "update", Change.DELETED: "delete"}


def _rights(user: User) -> str:
    lists = {"read": user.read, "run": user.run, "write": user.write, "run-as": user.run_as}
    rights = [f"{name}={','.join(values)}" for name, values in lists.items() if values]
    rights += [f"max-priority={user.max_priority}"] if user.max_priority else []
    return " ".join([user.name, *(["admin"] if user.admin else rights)])


# The only fields of a command that the trail shows. Others, like arguments, may hold a password.
_DETAILS: dict[str, Callable[[Any], str]] = {
    "name": str,
    "user": _rights,
    "hostname": str,
    "run_id": str,
    "eligible": lambda eligible: "eligible" if eligible else "ineligible",
    "instances": "instances={}".format,
    "size": "size={}".format,
    "status": "status={}".format,
    "slot": "slot={}".format,
    "first": "from={}".format,
    "last": "to={}".format,
    "duration": lambda duration: f"for={format_duration(duration)}" if duration else "",
}


def execute(s: State, command: Command[Answer]) -> Answer:
    caller = command.caller
    if caller.user:
        users.require_current(s, caller)
        # Arguments become part of a command line, and can make most programs do anything.
        if type(command) is RunJob and command.arguments is not None and not caller.admin:
            account = s.jobs.named(command.name).spec.message.run_as_user
            job_rights.require_account(s.settings, caller.user, command.name, account)
    answer: Any = command.apply(s)
    if caller is not KAIROS and not getattr(command, "dry_run", False):
        if type(command) is Submit:
            _record_plans(s, command, answer)
        elif type(command) is not AddProgress:  # A task may send thousands.
            _record_command(s, command)
    return cast(Answer, answer)


def _record_plans(s: State, command: Submit, plans: list[Plan]) -> None:
    if len(plans) == 1 and not command.revert_to:  # The most common by far.
        old, new, verb = plans[0].before, plans[0].after, _VERBS.get(plans[0].change)
        if verb and new and (old is None or old.team == new.team):
            _add(s, command.caller, verb, new.team, [new.name], "")
            return
    groups: dict[tuple[str, str], list[str]] = {}
    for plan in plans:
        if (verb := _VERBS.get(plan.change)) and (spec := plan.after or plan.before):
            groups.setdefault((verb, spec.team), []).append(plan.name)
            if plan.before and plan.before.team not in ("", spec.team):
                groups.setdefault(("move-out", plan.before.team), []).append(plan.name)
    for (verb, team), names in groups.items():
        if verb == "delete":
            _sign_deletions(s, command.caller, names)
        action, detail = (
            ("revert", f"version={command.revert_to}") if command.revert_to else (verb, "")
        )
        for start in range(0, len(names), _JOBS_IN_AN_ENTRY):
            _add(s, command.caller, action, team, names[start : start + _JOBS_IN_AN_ENTRY], detail)


def _record_command(s: State, command: Command[Any]) -> None:
    action, fields = _wording(type(command))
    if isinstance(command, SetDisabled):
        action = "disable" if command.disabled else "enable"
    names = list(command.jobs(s))
    if isinstance(command, Delete):
        _sign_deletions(s, command.caller, names)
    team = team_of(s, names[0]) if names else getattr(command, "team", None)
    values = [(field, getattr(command, field)) for field in fields]
    detail = " ".join([_DETAILS[field](v) for field, v in values if v not in (None, "")])
    _add(s, command.caller, action, team, names, detail[:1_000])


@cache
def _wording(kind: type[Command[Any]]) -> tuple[str, list[str]]:
    """`MarkSuccess` is the action "mark-success", and `RunJob` is "run"."""
    action = re.sub(r"\B(?=[A-Z])", "-", kind.__name__.removesuffix("Job")).lower()
    fields = [field for field in kind.__struct_fields__ if field in _DETAILS]
    return action, [each for each in fields if each != "name" or not issubclass(kind, JobCommand)]


def _sign_deletions(s: State, caller: Caller, names: Iterable[str]) -> None:
    table = s.of(DeletedJobs)
    for name in names:
        table.edit(table.rows[name]).by = caller.name


def _add(
    s: State, caller: Caller, action: str, team: str | None, jobs: list[str], detail: str
) -> None:
    s.of(Trail).add(Entry(s.now, caller.name, caller.address, action, team, jobs, detail))
