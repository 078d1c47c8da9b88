"""Commands about users and secrets."""

from collections.abc import Sequence

from msgspec.structs import replace

from kairos.core.state.tables import State
from kairos.core.teams.callers import User
from kairos.core.teams.secrets import Secret, Secrets, require_unused
from kairos.core.teams.users import Users

from .command import Command


class AddUser(Command[None], frozen=True):
    user: User

    def apply(self, s: State) -> None:
        s.of(Users).add(self.user)


class DeleteUser(Command[User], frozen=True):
    name: str

    def apply(self, s: State) -> User:
        return s.of(Users).delete(self.name)


class SetSecret(Command[Secret], frozen=True):
    team: str
    name: str
    sealed: bytes
    key_id: str

    def apply(self, s: State) -> Secret:
        secret = Secret(self.team, self.name, self.sealed, self.key_id, s.now, self.caller.name)
        s.of(Secrets).set(secret)
        return secret


class DeleteSecret(Command[Secret], frozen=True):
    team: str
    name: str

    def apply(self, s: State) -> Secret:
        secret = require_unused(s, self.team, self.name)
        s.of(Secrets).drop(secret.identity)
        return secret


class RekeySecrets(Command[None], frozen=True):
    resealed: Sequence[tuple[Secret, bytes, str]]  # Each with its new `sealed` and `key_id`.

    def apply(self, s: State) -> None:
        secrets = s.of(Secrets)
        for old, sealed, key_id in self.resealed:
            if secrets.rows.get(old.identity) is old:  # Or else it has been set meanwhile.
                secrets.put(replace(old, sealed=sealed, key_id=key_id))
