"""What the core is told. Events report facts, whichever driver they come from."""

from enum import StrEnum

from msgspec import Struct

from kairos.model.jobs.constraints import Attributes
from kairos.model.resources import PortRanges, Size


class Window(Struct, frozen=True, gc=False):
    """Announced maintenance, in epoch milliseconds."""

    start: int
    end: int | None  # None is for ever.


class Offer(Struct, gc=False):
    id: str
    agent_id: str
    hostname: str
    attributes: Attributes
    size: Size  # Reserved and unreserved together, less what a task cannot use as plain room.
    ports: PortRanges = ()
    address: str = ""  # The agent's HOST:PORT.
    window: Window | None = None
    source: object = None  # The driver's own form of the offer. It comes back in `Accept`.


class TaskState(StrEnum):
    STAGING = "TASK_STAGING"
    STARTING = "TASK_STARTING"
    RUNNING = "TASK_RUNNING"
    KILLING = "TASK_KILLING"
    FINISHED = "TASK_FINISHED"
    FAILED = "TASK_FAILED"
    KILLED = "TASK_KILLED"
    ERROR = "TASK_ERROR"
    DROPPED = "TASK_DROPPED"
    GONE = "TASK_GONE"
    GONE_BY_OPERATOR = "TASK_GONE_BY_OPERATOR"
    UNREACHABLE = "TASK_UNREACHABLE"
    UNKNOWN = "TASK_UNKNOWN"
    LOST = "TASK_LOST"


class Reason(StrEnum):
    """Why a task is in its state, as far as that can matter to a decision. Spelled as by Mesos."""

    NONE = ""
    RECONCILIATION = "REASON_RECONCILIATION"  # The master's answer. It lacks the agent's words.
    AGENT_DRAINING = "REASON_AGENT_DRAINING"
    TIME_LIMIT = "REASON_MAX_COMPLETION_TIME_REACHED"
    MEMORY_LIMIT = "REASON_CONTAINER_LIMITATION_MEMORY"
    DISK_LIMIT = "REASON_CONTAINER_LIMITATION_DISK"
    LAUNCH_FAILED = "REASON_CONTAINER_LAUNCH_FAILED"  # The fetch, the image or the start itself.
    TASK_INVALID = "REASON_TASK_INVALID"
    INVALID_OFFERS = "REASON_INVALID_OFFERS"  # The offer was rescinded or had timed out.
    HEALTH_CHECK = "REASON_TASK_HEALTH_CHECK_STATUS_UPDATED"
    EXECUTOR_TERMINATED = "REASON_EXECUTOR_TERMINATED"
    LEFT_BEHIND = "LEFT_BEHIND"  # Ours. The embedded agent killed what outlived the command.
    OTHER = "OTHER"  # Any of Mesos's other reasons.


class AgentFacts(Struct, frozen=True, gc=False):
    id: str
    hostname: str
    attributes: Attributes
    total: Size  # What our role could use if the agent were empty.
    ports: PortRanges = ()
    address: str = ""
    active: bool = True  # False while disconnected, deactivated or draining.
    draining: bool = False
    # Why no task of ours can go there, as it follows "the agent is": "in a remote region".
    excluded: str = ""
    reserved: tuple[tuple[str, Size], ...] = ()  # For other roles, by role. Not part of `total`.


class Subscribed(Struct):
    """A stream is open. No role is suppressed and no earlier offer is valid."""

    framework_id: str
    master_id: str = ""  # Changes when the master restarts or another one leads.
    master: str = ""  # HOST:PORT, or "local".


class Disconnected(Struct):
    """The stream has ended, or an attempt to open one has failed."""

    reason: str


class Offered(Struct):
    offers: list[Offer]
    more: bool = False  # The rest of the same round follows at once, unless the stream ends.


class Rescinded(Struct):
    offer_id: str


class InverseOffer(Struct):
    """An inverse offer: Mesos wants an agent back for maintenance."""

    offer_id: str
    agent_id: str
    window: Window


class Update(Struct, gc=False):
    task_id: str
    agent_id: str  # Empty where Mesos gave none.
    state: TaskState
    uuid: bytes = b""  # Empty when the master made it up; those are not acknowledged.
    reason: Reason = Reason.NONE
    message: str = ""  # For people. No decision reads it.
    healthy: bool | None = None
    container_id: str = ""
    exit_code: int | None = None  # The command's own: none after a time limit or a failed launch.
    peak_memory: int = 0  # In bytes, once the task has ended. Only the embedded agent knows it.
    ended: int = 0  # When, by our own clock, for a task that ended while Kairos was away.


class Revived(Struct):
    """The master has taken a `Revive`."""


class Congested(Struct):
    """Too many bytes of calls await the master, so launches should wait. `Subscribed` ends it."""

    on: bool


class Inventory(Struct):
    """How the master's list of registered agents has changed."""

    agents: list[AgentFacts]  # New or changed.
    removed: list[str]  # Agent ids.
    whole: bool = False  # `agents` lists them all. The first after each `Subscribed` does.
    filling: bool = False  # A new master still waits for agents that it knows of.
    # How many frameworks are active, ours included. A change in it alone is told too.
    frameworks: int | None = None


class InventoryClosed(Struct):
    """The master will not list its agents for us, nor say how many frameworks it has."""

    reason: str


class ClockJumped(Struct):
    """The wall clock moved by this many milliseconds more than the time that passed."""

    by: int


Event = (
    Subscribed
    | Disconnected
    | Offered
    | Rescinded
    | InverseOffer
    | Update
    | Revived
    | Congested
    | Inventory
    | InventoryClosed
    | ClockJumped
)
