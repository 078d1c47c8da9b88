"""The secrets, which the core sees only encrypted. A job can name only its own team's."""

from kairos.core.state.parts import Table
from kairos.model.errors import NotNow
from kairos.model.records import Record
from kairos.model.text.wording import quoted

MAX_SECRETS = 1_000  # For each team.


class Secret(Record):
    prefix = "secret"

    team: str
    name: str
    sealed: bytes
    key_id: str  # Says which key opens it.
    updated: int = 0
    by: str = ""

    @property
    def identity(self) -> str:
        return f"{self.team}:{self.name}"


class Secrets(Table[Secret]):
    stores = (Secret,)

    def get(self, team: str, name: str) -> Secret | None:
        return self.rows.get(f"{team}:{name}")

    def set(self, secret: Secret) -> None:
        new = secret.identity not in self.rows
        if new and sum(row.team == secret.team for row in self.rows.values()) >= MAX_SECRETS:
            raise NotNow(f"A team can have at most {MAX_SECRETS:,} secrets.")
        self.put(secret)


def absence(team: str, name: str) -> str:
    whose = f"Team '{team}' has" if team else "Jobs with no team have"
    return f"{whose} no secret {quoted(name)}."
