"""Lets a test reach into the core, as no route can."""

from collections.abc import Callable

from kairos.core.commands.command import Command
from kairos.core.teams.callers import KAIROS


class Do(Command, frozen=True):
    action: Callable

    def apply(self, s):
        return self.action(s)


def do(action=lambda s: None):
    return Do(KAIROS, action)
