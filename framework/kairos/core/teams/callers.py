"""Who is asking, and what they may do."""

from enum import StrEnum

from msgspec import Struct

from kairos.model.errors import Refused
from kairos.model.records import Record

EVERY = "*"  # Among teams it also covers the jobs with no team, which are those of team "".


class Unauthenticated(Refused):
    """The caller is not known."""


class Forbidden(Refused):
    """The caller is known, and lacks the right."""


class Right(StrEnum):
    """Over a team's jobs. Each includes those before it."""

    READ = "read"
    RUN = "run"
    WRITE = "write"


class User(Record):
    """Its lists are stored widened, so that `read` also has the teams in `run` and `write`."""

    prefix = "user"

    name: str
    digest: bytes  # Of its token.
    admin: bool = False
    read: tuple[str, ...] = ()
    run: tuple[str, ...] = ()
    write: tuple[str, ...] = ()
    run_as: tuple[str, ...] = ()
    max_priority: int = 0

    @property
    def identity(self) -> str:
        return self.name


class Caller(Struct, frozen=True, gc=False):
    name: str
    address: str = ""  # Where the request came from.
    user: User | None = None  # None for an admin who came in without a token.

    @property
    def admin(self) -> bool:
        return self.user is None or self.user.admin

    def teams(self, right: Right) -> tuple[str, ...] | None:
        """None stands for all."""
        if self.user is None or self.user.admin:
            return None
        teams: tuple[str, ...] = getattr(self.user, right)
        return None if EVERY in teams else teams

    def may(self, right: Right, team: str) -> bool:
        if (user := self.user) is None or user.admin:
            return True
        teams = getattr(user, right)
        return team in teams or EVERY in teams

    def reads(self, team: str) -> bool:
        return self.may(Right.READ, team)

    @property
    def own_team(self) -> str:
        """The one team that it may write for, if there is just one."""
        teams = self.user.write if self.user else ()
        return teams[0] if len(teams) == 1 and teams[0] != EVERY else ""

    def require(self, right: Right, team: str) -> None:
        if not self.may(right, team):
            jobs = f"team '{team}'" if team else "jobs with no team"
            raise Forbidden(f"User '{self.name}' lacks the right to {right} for {jobs}.")

    def require_admin(self, what: str = "do this") -> None:
        if not self.admin:
            raise Forbidden(f"Only an admin may {what}.")


KAIROS = Caller("kairos")  # For what Kairos does of its own accord.
