"""What the core asks for. Calls leave in order, after the changes made with them are stored.

There is no call that tears the framework down, so no bug can send one.
"""

from msgspec import Struct

from kairos.model.jobs.spec import Spec
from kairos.model.run import Run

from .events import Offer


class Launch(Struct, gc=False):
    run: Run  # Gives the task id, due time, attempt, arguments, instance, size and ports.
    spec: Spec
    # By variable. The runtime adds them just before sending, so the core never holds their values.
    secrets: dict[str, str] | None = None
    secret_error: str = ""  # Why one is missing, if there is more to say than that it is not set.


class Accept(Struct, gc=False):
    """Uses one agent's offers. With no launches, it declines them under one merged filter."""

    offers: list[Offer]
    launches: list[Launch]
    refuse_ms: int  # For what is left over.


class Decline(Struct):
    offer_ids: list[str]
    refuse_ms: int


class Suppress(Struct):
    pass


class Revive(Struct):
    """Answered by `Revived`, or else by `Disconnected`."""


class Kill(Struct, gc=False):
    task_id: str
    agent_id: str


class Acknowledge(Struct, gc=False):
    task_id: str
    agent_id: str
    uuid: bytes
    last: bool = False  # The task has ended, so no further update waits for this.


class Reconcile(Struct):
    tasks: list[tuple[str, str]]  # Task id and agent id, which may be empty. None listed means all.


class AnswerInverseOffer(Struct):
    offer_id: str
    agree: bool
    refuse_ms: int


class Forget(Struct):
    """These jobs were deleted, so their sandboxes may go. Mesos cleans up only by age."""

    jobs: list[str]


Call = (
    Accept
    | Decline
    | Suppress
    | Revive
    | Kill
    | Acknowledge
    | Reconcile
    | AnswerInverseOffer
    | Forget
)
