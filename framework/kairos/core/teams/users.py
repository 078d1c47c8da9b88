"""The users, found by their tokens' digests."""

from kairos.core.state.parts import Stored, Table
from kairos.core.state.tables import State, View
from kairos.model.errors import NotFound, NotNow
from kairos.model.text.wording import quoted, suggestion

from .callers import Caller, Unauthenticated, User

MAX_USERS = 10_000


class Users(Table[User]):
    stores = (User,)

    def __init__(self, s: State) -> None:
        super().__init__(s)
        self.by_digest: dict[bytes, User] = {}

    def restore(self, stored: Stored) -> None:
        super().restore(stored)
        self.by_digest = {user.digest: user for user in self.rows.values()}

    def add(self, user: User) -> None:
        if user.name in self.rows:
            raise NotNow(f"User '{user.name}' exists. To change it, delete it and add it again.")
        if len(self.rows) >= MAX_USERS:
            raise NotNow(f"There are already {MAX_USERS:,} users.")
        self.by_digest[user.digest] = self.put(user)

    def delete(self, name: str) -> User:
        if (user := self.rows.get(name)) is None:
            raise NotFound(f"User {quoted(name)} not found{suggestion(name, self.rows)}")
        self.drop(name)
        return self.by_digest.pop(user.digest)


def require_current(s: View, caller: Caller) -> None:
    """A stream, or a request with a slow body, can outlast its user."""
    if caller.user and caller.user.digest not in s.of(Users).by_digest:
        raise Unauthenticated(f"User '{caller.name}' has been deleted.")
