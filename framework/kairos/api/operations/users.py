"""Users, and the audit trail of what they did."""

from collections.abc import Callable, Iterable, Iterator

from kairos.api.access import tokens
from kairos.api.messages import api
from kairos.core.commands.team_commands import AddUser, DeleteUser
from kairos.core.teams.callers import EVERY, Caller, User
from kairos.core.teams.job_rights import may_run_as
from kairos.core.teams.trail import Entry, Page, Trail
from kairos.core.teams.users import Users
from kairos.model.errors import Invalid
from kairos.model.jobs import readers
from kairos.model.limits import MAX_PRIORITY
from kairos.report.turns import in_turns
from kairos.runtime.runtime import Runtime

from . import arguments, views

_MAX_NAMES = 1_000  # In one of a user's lists.
_MAX_ACCOUNT_LENGTH = 256
_PAGE_NAMES = 50_000  # Of jobs, in a page of the trail.


class UserOperations:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime

    async def get_caller(self, _: api.GetCallerRequest, caller: Caller) -> api.User:
        return _shown(caller.user) if caller.user else api.User(name=caller.name, admin=True)

    async def add_user(self, request: api.User, caller: Caller) -> api.AddUserResponse:
        name = arguments.identifier(request.name, "name")
        write = _names(request.write, "write", readers.identifier)
        run = _names((*request.run, *write), "run", readers.identifier)
        read = _names((*request.read, *run), "read", readers.identifier)
        accounts = _names(request.run_as, "runAs", _account)
        if abs(request.max_priority) > MAX_PRIORITY:
            raise Invalid(f"must be from -{MAX_PRIORITY} to {MAX_PRIORITY}", "maxPriority")
        if request.admin and (read or accounts or request.max_priority):
            raise Invalid("may do everything, so it takes no other rights or limits", "admin")
        token, digest = tokens.create()
        user = User(name, digest, request.admin, read, run, write, accounts, request.max_priority)
        await self._runtime.execute(AddUser(caller, user))

        warnings, settings = [], self._runtime.policy
        if not (read or user.admin):
            warnings.append("The user has no rights: --read, --run and --write give them.")
        if write and not accounts and not may_run_as(settings, user, ""):
            warnings.append(
                "The user's jobs will be refused: they would run as "
                f"'{settings.default_account}'. Give it accounts of its own with --run-as."
            )
        return api.AddUserResponse(token=token, warnings=warnings)

    async def list_users(self, _: api.ListUsersRequest, caller: Caller) -> api.ListUsersResponse:
        rows = self._runtime.view().of(Users).rows
        return api.ListUsersResponse(users=[_shown(rows[name]) for name in sorted(rows)])

    async def delete_user(self, request: api.DeleteUserRequest, caller: Caller) -> api.User:
        name = arguments.required(request.name, "name")
        return _shown(await self._runtime.execute(DeleteUser(caller, name)))

    async def list_audit(
        self, request: api.ListAuditRequest, caller: Caller
    ) -> api.ListAuditResponse:
        s, size = self._runtime.view(), arguments.page_size(request.page_size)
        since = s.now - arguments.duration(request.since, "since", s.now)
        before = _position(request.page_token)
        pages = list(s.of(Trail).pages)
        entries: list[api.AuditEntry] = []
        names, last = 0, ""
        async for found in in_turns(_matching(pages, request, caller, since, before)):
            for position, entry in found:
                if len(entries) == size or names > _PAGE_NAMES:
                    return api.ListAuditResponse(entries=entries, next_page_token=last)
                entries.append(_shown_entry(entry, request.name))
                names, last = names + len(entries[-1].jobs), position
        return api.ListAuditResponse(entries=entries)


def _names(given: Iterable[str], field: str, read: Callable[[str], str]) -> tuple[str, ...]:
    names = {name.strip() for name in given}
    if len(names) > _MAX_NAMES:
        raise Invalid(f"has more than {_MAX_NAMES:,} names", field)
    checked = sorted(arguments.parsed(read, name, field) for name in names - {EVERY})
    return (EVERY,) if EVERY in names else tuple(checked)


def _account(name: str) -> str:
    if not (0 < len(name) <= _MAX_ACCOUNT_LENGTH and name.isprintable()):
        raise Invalid("must be the name of an account")
    return name


def _shown(user: User) -> api.User:
    return api.User(
        name=user.name,
        admin=user.admin,
        read=user.read,
        run=user.run,
        write=user.write,
        run_as=user.run_as,
        max_priority=user.max_priority,
    )


def _position(token: str) -> tuple[float, int]:
    """A page of the trail, and a line in it."""
    if not token:
        return float("inf"), 0
    page, _, line = token.partition(".")
    if not (page.isdecimal() and line.isdecimal() and len(token) < 30):
        raise Invalid("is not one that this method gave", "pageToken")
    return int(page), int(line)


def _matching(
    pages: list[Page],
    request: api.ListAuditRequest,
    caller: Caller,
    since: int,
    before: tuple[float, int],
) -> Iterator[tuple[str, Entry] | None]:
    """Newest first, as work for `in_turns`. The clock may have stepped, so no time ends it."""
    needle = request.name.encode()  # A job's name has nothing that JSON would escape.
    for page in reversed(pages):
        yield None
        if page.number > before[0] or needle not in page.lines:
            continue
        for line, entry in reversed(list(enumerate(page.entries()))):
            if (
                entry.time >= since
                and (page.number, line) < before
                and (caller.admin if entry.team is None else caller.reads(entry.team))
                and request.user in ("", entry.user)
                and (not request.name or request.name in entry.jobs)
            ):
                yield f"{page.number}.{line}", entry


def _shown_entry(entry: Entry, only: str) -> api.AuditEntry:
    return api.AuditEntry(
        time=views.time(entry.time),
        user=entry.user,
        address=entry.address,
        action=entry.action,
        team=entry.team or "",
        jobs=[only] if only else entry.jobs,
        detail=entry.detail,
    )
