"""What the reading of one job finds wrong with it. All of it is reported together."""

import msgspec

from kairos.model import limits
from kairos.model.errors import Invalid, Problem
from kairos.model.text.wording import quoted


class Findings(msgspec.Struct, gc=False):
    from_chronos: bool  # The job may have been written for Chronos, which is more lenient.
    forgives_slips: bool  # A misspelt field is ignored like any unknown one.
    problems: list[Problem] = msgspec.field(default_factory=list)
    warnings: list[str] = msgspec.field(default_factory=list)
    # Ignored fields, each with the end of a message.
    unknown: list[Problem] = msgspec.field(default_factory=list)
    # The job's own fields whose values were refused.
    unread: set[str] = msgspec.field(default_factory=set)

    def refuse(self, message: str, field: str) -> None:
        self.problems.append(Problem(field, message))
        if len(self.problems) == limits.MAX_PROBLEMS:
            raise Invalid.of(self.problems)

    def warn(self, message: str, field: str = "") -> None:
        if len(self.warnings) < limits.MAX_WARNINGS:
            self.warnings.append(str(Problem(field, message)))

    def object_to(self, message: str, field: str) -> None:
        """For what does not work, but Chronos accepted: its clients must go on working."""
        (self.warn if self.from_chronos else self.refuse)(message, field)

    def missing(self, message: str, field: str) -> None:
        """A misspelt name is the likely cause, and a refusal has no other place for warnings."""
        if self.unknown:
            message += f" ({quoted(self.unknown[-1].field)} is unknown{self.unknown[-1].message})"
        self.refuse(message, field)
