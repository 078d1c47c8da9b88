"""Commands that limit or pause batch work."""

from kairos.core.runs import pools
from kairos.core.state.tables import State

from .command import Command


class SetPool(Command[None], frozen=True):
    name: str
    size: int

    def apply(self, s: State) -> None:
        pools.set_size(s, self.name, self.size)


class DeletePool(Command[None], frozen=True):
    name: str

    def apply(self, s: State) -> None:
        pools.delete(s, self.name)


class PauseCluster(Command[None], frozen=True):
    duration: int = 0  # 0 is until it is resumed.

    def apply(self, s: State) -> None:
        pools.pause(s, self.duration)


class ResumeCluster(Command[None], frozen=True):
    def apply(self, s: State) -> None:
        pools.resume(s)
