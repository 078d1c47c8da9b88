"""What the runtime needs of a driver."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, NoReturn, Protocol

from kairos.core.ports.calls import Call
from kairos.core.ports.events import Event, Window
from kairos.model.jobs.spec import Spec
from kairos.model.resources import Size
from kairos.model.run import Run

EMBEDDED_ID = "local-"  # How a framework id that the embedded agent gave begins.


class Rejected(Exception):
    """The master will not have us, and trying again cannot help. The message says what can."""


class Superseded(Rejected):
    """Another scheduler has subscribed with our framework id."""


class Chunk(NamedTuple):
    data: bytes
    size: int  # Of the whole file.


class Driver(Protocol):
    async def run(self, framework_id: str, tell: Callable[[Event], None]) -> NoReturn:
        """Stays subscribed until cancelled or `Rejected`, and may be run again after either.

        An empty id asks for a new one, which later subscriptions keep. Cancelling only closes
        the stream: tasks go on. A large batch of offers or agents is told in parts, with a turn
        of the event loop between them.
        """

    def send(self, calls: Sequence[Call]) -> None:
        """Sends in order and without blocking. While there is no stream, calls are dropped."""

    async def reach(self) -> None:
        """Raises `Unavailable` unless a master answers. It does not subscribe."""

    def check(self, spec: Spec) -> None:
        """Raises `Invalid` for a job that this driver could not run as written."""

    async def read_log(self, run: Run, spec: Spec, stream: str, offset: int, length: int) -> Chunk:
        """Reads from a task's "stdout" or "stderr". Raises `NotFound` or `Unavailable`."""

    async def in_use(self) -> dict[str, Size] | None:
        """How much of each agent's `total` the tasks of all frameworks use, ours included.

        It may be some seconds old. None if the master will not say, or only we can use it.
        """

    async def maintenance(self) -> dict[str, Window] | None:
        """The announced windows, by hostname in lower case. None if the master will not say."""

    async def close(self, *, stop_tasks: bool = True) -> None:
        """The process is about to exit. Only the embedded agent ever stops its tasks for that."""
