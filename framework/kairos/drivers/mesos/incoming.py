"""From Mesos's messages to the core's events."""

import sys
from collections.abc import Sequence
from functools import lru_cache
from typing import cast

from kairos.core.ports.events import (
    AgentFacts,
    InverseOffer,
    Offer,
    Reason,
    TaskState,
    Update,
    Window,
)
from kairos.drivers import mesos_pb2 as pb
from kairos.drivers.endings import exit_code_of
from kairos.model.jobs.constraints import Attribute, Attributes
from kairos.model.resources import PortRanges, Size

from .resources import measure, open_to, reserved_for_others

_STATES = {number: TaskState(name) for name, number in pb.TaskStatus.State.items()}
_REASONS = {
    number: Reason(name) for name, number in pb.TaskStatus.Reason.items() if name in set(Reason)
}


def text(value: str | bytes) -> str:
    """Mesos passes on what programs print, and protobuf gives bytes where that is not UTF-8."""
    return value if isinstance(value, str) else value.decode(errors="replace")


def offer_of(encoded: bytes) -> Offer:
    offer = pb.OfferOutline.FromString(encoded)
    hostname, place = text(offer.hostname), offer.url.address
    host = place.ip or place.hostname
    return Offer(
        offer.id.value,
        sys.intern(offer.agent_id.value),  # Each of its runs keeps this.
        hostname,
        _attributes(hostname, offer.attributes),
        *_offered(*offer.resources[:]),
        f"[{host}]:{place.port}" if ":" in host else f"{host}:{place.port}",
        window_of(offer.unavailability) if offer.HasField("unavailability") else None,
        encoded,
    )


def source_of(offer: Offer) -> pb.Offer:
    """A fresh copy of the message that `offer_of` read."""
    return pb.Offer.FromString(cast(bytes, offer.source))


def update_of(status: pb.TaskStatus) -> Update:
    state, message = _STATES[status.state], text(status.message)
    reason = _REASONS.get(status.reason, Reason.OTHER) if status.HasField("reason") else Reason.NONE
    return Update(
        text(status.task_id.value),
        status.agent_id.value,
        state,
        status.uuid,
        reason,
        message,
        status.healthy if status.HasField("healthy") else None,
        status.container_status.container_id.value,
        exit_code_of(state, reason, message),
    )


def inverse_offer_of(offer: pb.Event.InverseOffer) -> InverseOffer:
    return InverseOffer(offer.id.value, offer.agent_id.value, window_of(offer.unavailability))


def facts_of(agent: pb.Agent, role: str, excluded: str) -> AgentFacts:
    info, draining = agent.agent_info, agent.HasField("drain_info")
    hostname = text(info.hostname)
    total, ports, reserved = _owned(role, *agent.total_resources[:])
    return AgentFacts(
        sys.intern(info.id.value),
        hostname,
        _attributes(hostname, info.attributes),
        total,
        ports,
        agent.pid.rpartition("@")[2],
        agent.active and not agent.deactivated and not draining,
        draining,
        excluded,
        reserved,
    )


def region_of(domain: pb.Domain) -> str:
    return text(domain.fault_domain.region.name)


def window_of(unavailability: pb.Unavailability) -> Window:
    start = unavailability.start.nanoseconds // 1_000_000
    if not unavailability.HasField("duration"):
        return Window(start, None)
    return Window(start, start + unavailability.duration.nanoseconds // 1_000_000)


@lru_cache(maxsize=1024)
def _offered(*encoded: bytes) -> tuple[Size, PortRanges]:
    return measure(map(pb.Resource.FromString, encoded))


@lru_cache(maxsize=1024)
def _owned(role: str, *encoded: bytes) -> tuple[Size, PortRanges, tuple[tuple[str, Size], ...]]:
    """What the role may use of an agent, and what is reserved for others."""
    entries = list(map(pb.Resource.FromString, encoded))
    usable = measure(entry for entry in entries if open_to(role, entry))
    return *usable, reserved_for_others(role, entries)


def _attributes(hostname: str, encoded: Sequence[bytes]) -> Attributes:
    found: dict[str, Attribute] = {}
    for name, value in map(_attribute, encoded[:]):
        found.setdefault(name, value)
    found.setdefault("hostname", hostname)
    return found


@lru_cache(maxsize=1024)
def _attribute(encoded: bytes) -> tuple[str, Attribute]:
    attribute = pb.Attribute.FromString(encoded)
    value: Attribute = None
    if attribute.type == pb.TEXT:
        value = sys.intern(text(attribute.text.value))
    elif attribute.type == pb.SCALAR:
        value = attribute.scalar.value
    elif attribute.type == pb.SET:
        value = frozenset(map(text, attribute.set.item))
    return sys.intern(text(attribute.name)), value
