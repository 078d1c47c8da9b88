"""Commands that take hosts in and out of use."""

from kairos.core.agents import eligibility
from kairos.core.state.tables import State

from .command import Command


class SetEligibility(Command[None], frozen=True):
    hostname: str
    eligible: bool

    def apply(self, s: State) -> None:
        change = eligibility.make_eligible if self.eligible else eligibility.make_ineligible
        change(s, self.hostname)


class Drain(Command[list[str]], frozen=True):
    hostname: str
    deadline: int = eligibility.DRAIN_DEADLINE

    def apply(self, s: State) -> list[str]:
        return eligibility.drain(s, self.hostname, self.deadline)
