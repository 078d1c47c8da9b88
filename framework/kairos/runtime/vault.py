"""Holds the keys to the secrets, so that their values never enter the core or the store."""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from kairos.core.ports.calls import Accept, Call
from kairos.core.ports.events import Update
from kairos.core.state.tables import View
from kairos.core.teams.secrets import Secret, Secrets, absence
from kairos.model.errors import NotNow
from kairos.model.jobs.spec import Spec
from kairos.model.run import Run
from kairos.store.files import drafting

if TYPE_CHECKING:
    from cryptography.fernet import Fernet

_URL_SAFE = bytes.maketrans(b"+/", b"-_")  # Fernet takes only this form of base64.
_SHORTEST_MASKED = 4  # Masking "1" or "}" everywhere would ruin a log, and hide nothing.
_HOW = "`openssl rand -base64 32` makes a key."


class Vault:
    def __init__(self, path: Path | None = None, *, may_create: bool = False) -> None:
        """The file has a key on each line. The first encrypts, and any may decrypt."""
        self._path, self._may_create = path, may_create
        self._text = b""
        self._keys: dict[str, Fernet] = {}

    @property
    def path(self) -> Path | None:
        return self._path

    def seal(self, value: str) -> tuple[bytes, str]:
        """Also returns the key's id."""
        key_id, key = next(iter(self._load().items()))
        return key.encrypt(value.encode()), key_id

    def open(self, secret: Secret) -> str:
        from cryptography.fernet import InvalidToken

        if (key := self._load().get(secret.key_id)) is None:
            raise NotNow(
                f"The secret '{secret.name}' was encrypted with a key that is not in "
                f"{self._path}. Put that key back, or set the secret again."
            )
        try:
            return key.decrypt(secret.sealed).decode()
        except InvalidToken:
            raise NotNow(f"The secret '{secret.name}' is damaged. Set it again.") from None

    def key_ids(self) -> frozenset[str]:
        try:
            return frozenset(self._load())
        except NotNow:
            return frozenset()

    def prepare_to_set(self, s: View, team: str, name: str) -> None:
        """A lost key must not be papered over: the old one, once found, would not open the new."""
        secrets = s.of(Secrets)
        if not secrets.rows and self._path and self._may_create and not self._path.exists():
            self._create(self._path)
        keys, old = self._load(), secrets.get(team, name)
        locked = any(secret.key_id not in keys for secret in secrets.rows.values())
        if locked and not (old and old.key_id not in keys):
            raise NotNow(
                f"Some secrets were encrypted with a key that is not in {self._path}. Put that "
                "key back. If it is lost, first set again or delete each of those secrets."
            )

    def supply(self, s: View, calls: Iterable[Call]) -> None:
        """Gives launches their values. A driver fails a launch that lacks one."""
        for call in calls if s.of(Secrets).rows else ():
            for launch in call.launches if type(call) is Accept else ():
                if launch.spec.secrets:
                    try:
                        found = _secrets_of(s, launch.spec)
                        launch.secrets = {name: self.open(each) for name, each in found.items()}
                    except NotNow as error:
                        launch.secret_error = str(error)

    def values_for(self, s: View, run: Run, spec: Spec) -> list[str] | None:
        """What the run's task was given. None if that can no longer be told."""
        try:
            secrets = _secrets_of(s, spec).values() if spec.secrets else ()
            if any(secret.updated >= run.launched for secret in secrets):
                return None
            return [self.open(secret) for secret in secrets]
        except NotNow:
            return None

    def lines_to_mask(self, s: View, spec: Spec) -> list[str]:
        """Longest first. A task may change a value's line endings, or put text before each line."""
        secrets = filter(None, (s.of(Secrets).get(_team(s, spec), name) for name in spec.secrets))
        lines = {line.strip() for each in secrets for line in self.open(each).splitlines()}
        return sorted((x for x in lines if len(x) >= _SHORTEST_MASKED), key=len, reverse=True)

    def mask(self, s: View, update: Update) -> None:
        """An executor may quote its task's variables or output, and the message is stored."""
        run = s.runs.get(update.task_id) if s.of(Secrets).rows else None
        if run and (job := s.jobs.of(run)):
            with suppress(NotNow):  # The message may be the one that tells of the missing key.
                for line in self.lines_to_mask(s, job.spec_of(run)):
                    update.message = update.message.replace(line, "***")

    def _load(self) -> "dict[str, Fernet]":
        from cryptography.fernet import Fernet  # Slow to load, and most never need it.

        if self._path is None:
            raise NotNow(f"Secrets need --secret_key_file, the same on every scheduler. {_HOW}")
        try:
            text = self._path.read_bytes()
        except OSError as error:
            raise NotNow(
                f"Cannot read the key to the secrets, {self._path}: {error.strerror}. "
                "Put the file back from your copy of it."
            ) from None
        if text != self._text or not self._keys:
            lines = text.removeprefix(b"\xef\xbb\xbf").translate(_URL_SAFE).split()
            try:
                keys = {hashlib.sha256(line).hexdigest()[:16]: Fernet(line) for line in lines}
            except ValueError:
                keys = {}
            if not keys:
                raise NotNow(f"Each line of {self._path} must be a key. {_HOW}")
            self._text, self._keys = text, keys
        return self._keys

    def _create(self, path: Path) -> None:
        """It is on disk, whole, before anything that it encrypts is."""
        from cryptography.fernet import Fernet

        try:
            with drafting(path) as draft:
                draft.write_bytes(Fernet.generate_key() + b"\n")
        except OSError as error:
            raise NotNow(
                f"Cannot write the key to the secrets, {path}: {error.strerror}."
            ) from None


def _team(s: View, spec: Spec) -> str:
    """An old version of a job that has changed teams gets the new team's secrets."""
    job = s.jobs.get(spec.name)
    return (job.spec if job else spec).team


def _secrets_of(s: View, spec: Spec) -> dict[str, Secret]:
    """By variable."""
    team = _team(s, spec)
    found: dict[str, Secret] = {}
    for variable in spec.message.environment_variables:
        if variable.secret:
            if (secret := s.of(Secrets).get(team, variable.secret)) is None:
                raise NotNow(absence(team, variable.secret))
            found.setdefault(variable.name, secret)
    return found
