"""Commands by which Kairos itself stores what it has learnt or done outside the core."""

from collections.abc import Sequence

from kairos.core.state.notice_table import NoticeTable
from kairos.core.state.tables import State

from .command import Command


class SettleNotices(Command[None], frozen=True):
    """A channel has sent these, or has given up on them."""

    channel: str
    serials: Sequence[int]
    channels: frozenset[str]  # All that are set up.

    def apply(self, s: State) -> None:
        s.of(NoticeTable).settle(self.channel, self.serials, self.channels)


class KeepStderr(Command[None], frozen=True):
    serial: int  # Of the run.
    data: bytes

    def apply(self, s: State) -> None:
        s.history.keep_stderr(self.serial, self.data)
