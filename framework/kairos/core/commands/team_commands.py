"""Commands about users and secrets."""

from collections.abc import Sequence

from msgspec.structs import replace

from kairos.core.services.desired import Desires
from kairos.core.state.tables import State, View
from kairos.core.teams.callers import User
from kairos.core.teams.secrets import Secret, Secrets, absence
from kairos.core.teams.users import Users
from kairos.model.errors import NotFound, NotNow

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
        if (secret := s.of(Secrets).get(self.team, self.name)) is None:
            raise NotFound(absence(self.team, self.name))
        _require_unused(s, secret)
        s.of(Secrets).drop(secret.identity)
        return secret


class RekeySecrets(Command[None], frozen=True):
    resealed: Sequence[tuple[Secret, bytes, str]]  # Each with its new `sealed` and `key_id`.

    def apply(self, s: State) -> None:
        secrets = s.of(Secrets)
        for old, sealed, key_id in self.resealed:
            if secrets.rows.get(old.identity) is old:  # Or else it has been set meanwhile.
                secrets.put(replace(old, sealed=sealed, key_id=key_id))


def _require_unused(s: View, secret: Secret) -> None:
    """Earlier versions count while they have runs, or are what a service falls back to."""
    desires, name = s.of(Desires).rows, secret.name
    for job in (s.jobs.by_team.get(secret.team, {}) if secret.team else s.jobs).values():
        if job.spec.team != secret.team:
            continue
        if name in job.spec.secrets:
            raise NotNow(f"Job '{job.name}' uses the secret '{name}'. Change that job first.")
        versions = {run.version for run in job.runs.values()}
        if desired := desires.get(job.name):
            versions.add(desired.stable)
        for version in versions:
            if name in job.spec_at(version).secrets:
                raise NotNow(
                    f"Version {version} of job '{job.name}' uses the secret '{name}', and is "
                    "still in use. Wait until a later version has replaced it."
                )
