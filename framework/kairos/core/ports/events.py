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


class AgentFacts(Struct, frozen=True, gc=False):
    id: str
    hostname: str
    attributes: Attributes
    total: Size  # What our role could use if the agent were empty.
    ports: PortRanges = ()
    address: str = ""
    active: bool = True  # False while disconnected, deactivated or draining.
    draining: bool = False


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
    reason: str = ""  # As Mesos spells it: REASON_RECONCILIATION.
    message: str = ""
    healthy: bool | None = None
    container_id: str = ""


class Revived(Struct):
    """The master has taken a `Revive`."""


class Inventory(Struct):
    """How the master's list of registered agents has changed."""

    agents: list[AgentFacts]  # New or changed.
    removed: list[str]  # Agent ids.
    whole: bool = False  # `agents` lists them all. The first after each `Subscribed` does.
    filling: bool = False  # A new master still waits for agents that it knows of.


class InventoryClosed(Struct):
    """The master will not list its agents for us."""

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
    | Inventory
    | InventoryClosed
    | ClockJumped
)
