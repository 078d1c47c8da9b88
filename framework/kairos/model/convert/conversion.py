"""The jobs that a file became, and what could not be carried over."""

from dataclasses import dataclass, field
from typing import Any

from kairos.model import limits
from kairos.model.errors import Invalid
from kairos.model.jobs.intake import JobDefaults, read_job
from kairos.model.jobs.parsing import is_one_variable

Document = dict[str, Any]


@dataclass(slots=True)
class Conversion:
    jobs: list[Document] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    left_out: int = 0  # Whole lines or apps.
    _uses: dict[str, int] = field(default_factory=dict)  # Of each name.

    def note(self, where: str, message: str) -> None:
        self.notes.append(f"{where}: {message}")

    def leave_out(self, where: str, why: str) -> None:
        self.left_out += 1
        self.note(where, f"left out: {why}")

    def add(self, where: str, job: Document) -> None:
        """Drops its blank fields, and takes it only if Kairos would."""
        job = given(job)
        job["name"] = job["name"][10 - limits.MAX_NAME_LENGTH :]  # With room for a number.
        try:
            warnings = read_job(job, JobDefaults()).warnings
        except Invalid as error:
            self.leave_out(where, "; ".join(map(str, error.problems)))
            return
        self.jobs.append(job | {"name": self._unused(job["name"])})
        for warning in warnings:
            self.note(where, warning)

    def _unused(self, wanted: str) -> str:
        name = wanted
        while name in self._uses:
            self._uses[wanted] += 1
            name = f"{wanted}-{self._uses[wanted]}"
        self._uses[name] = 1
        return name


def variables_field(values: Document) -> object:
    """A mapping, unless it would be read as one variable."""
    if is_one_variable(values, in_list=False):
        return [{"name": name, "value": value} for name, value in values.items()]
    return values


def given(document: Document) -> Document:
    return {key: value for key, value in document.items() if value not in (None, "", [], {})}
