"""One subscription, from SUBSCRIBE to the end of its stream, over either transport."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import aclosing
from itertools import filterfalse
from typing import NoReturn

from kairos.core.ports.calls import Acknowledge, Call
from kairos.core.ports.events import Congested, Event, Offered, Rescinded, Revived, Subscribed
from kairos.drivers import mesos_pb2 as pb
from kairos.drivers.base import Rejected, Superseded
from kairos.drivers.giving_way import give_way

from .address import Address
from .client import TROUBLE
from .incoming import inverse_offer_of, offer_of, region_of, text, update_of
from .options import MesosSettings
from .outgoing import Encoder, subscription
from .transport import Broken, Transport
from .whitelist import Whitelist

log = logging.getLogger(__name__)

SILENT_HEARTBEATS = 4.0  # Before the stream, or the answer to a call, is given up.
LAST_WORD_SECONDS = 1.0
_HEARTBEAT_SECONDS = 15.0  # Until the master gives its own figure.
_TICKS = 16
_BEHIND = 256  # Unanswered calls.
CONGESTED_BYTES = 16 << 20  # Of unanswered calls. It lasts until a quarter of that is left.
_LONGEST_DEFERRAL = 4.0  # Seconds. After 10, an agent would send its update again.
_AT_ONCE = 50  # Offers or updates, in one turn of the event loop.


def _refusal(message: str) -> Rejected | Broken:
    if message.startswith("Authorization failure"):  # The authorizer broke; it did not say no.
        return Broken(message)
    if "failed over" in message:
        return Superseded(
            "Another scheduler has subscribed to Mesos with this framework id. Run one Kairos on "
            "each state, or give them all the same ZooKeeper path so that they elect a leader."
        )
    if "has been removed" in message:
        return Rejected(
            "Mesos has removed this framework and killed its tasks: it was torn down, or stayed "
            "away past its failover timeout. Run `kairos state reset-framework`, which keeps "
            "the jobs, then start Kairos again."
        )
    if "principal" in message and "authorized" not in message:
        advice = "A framework keeps the principal that it first subscribed with, so use that one."
    else:
        advice = "Check --mesos_role, the principal and the master's ACLs."
    return Rejected(f"Mesos refused the framework: {message.rstrip('.')}. {advice}")


def _can_wait(call: Call) -> bool:
    return isinstance(call, Acknowledge) and call.last


class Session:
    """`listen`, `speak` and `guard` run together, and the first to raise ends the session."""

    def __init__(
        self,
        transport: Transport,
        address: Address,
        settings: MesosSettings,
        framework_id: str,
        tell: Callable[[Event], None],
        whitelist: Whitelist,
    ) -> None:
        self.framework_id = framework_id
        self.region = ""  # The master's.
        self.subscribed = asyncio.Event()
        self._transport, self._address = transport, address
        self._settings, self._tell, self._whitelist = settings, tell, whitelist
        self._encoder: Encoder | None = None
        self._awaited: deque[tuple[pb.Call.Type, int]] = deque()  # With each one's size.
        self._awaited_bytes, self._congested = 0, False
        self._deferred: deque[tuple[float, Sequence[Call]]] = deque()
        self._heartbeat = _HEARTBEAT_SECONDS
        self._silent_ticks = self._unanswered_ticks = 0

    def send(self, calls: Sequence[Call]) -> None:
        """While the master is behind, calls that hold nothing up make way for those that do."""
        if len(self._awaited) > _BEHIND and (patient := list(filter(_can_wait, calls))):
            self._deferred.append((time.monotonic() + _LONGEST_DEFERRAL, patient))
            calls = list(filterfalse(_can_wait, calls))
        self._transmit(calls)

    def _transmit(self, calls: Sequence[Call]) -> None:
        if self._encoder is not None and calls:
            types, encoded = self._encoder.encode(calls)
            sizes = list(map(len, encoded))
            self._awaited.extend(zip(types, sizes, strict=True))
            self._awaited_bytes += sum(sizes)
            if not self._congested and self._awaited_bytes > CONGESTED_BYTES:
                self._congested = True
                self._tell_later(Congested(True))
            self._transport.send(encoded)

    async def listen(self) -> NoReturn:
        subscribe = subscription(self._settings, self.framework_id)
        try:
            async with aclosing(self._transport.events(subscribe)) as batches:
                async for batch in batches:
                    self._silent_ticks = 0
                    for count, event in enumerate(batch, 1):
                        if not count % _AT_ONCE:
                            await give_way()
                        if event.type == pb.Event.UPDATE:
                            self._tell(update_of(event.update.status))
                        else:
                            await self._hear(event)
        finally:
            self._encoder = None
        raise Broken("the master closed the stream")

    async def speak(self) -> NoReturn:
        try:
            await self._transport.carry(self._answered)
        except TROUBLE:
            self._encoder = None
            # If a successor is the cause, the stream is about to say so. To subscribe again
            # before hearing it would evict that successor.
            await asyncio.sleep(LAST_WORD_SECONDS)
            raise

    async def guard(self) -> NoReturn:
        """Counts ticks, not time, so that a pause of our own is not taken for the master's."""
        while True:
            limit = self._heartbeat * SILENT_HEARTBEATS
            await asyncio.sleep(limit / _TICKS)
            self._silent_ticks += 1
            self._unanswered_ticks = self._unanswered_ticks + 1 if self._awaited else 0
            if self._silent_ticks > _TICKS:
                raise Broken(f"the master has been silent for {limit:g} s")
            if self._unanswered_ticks > _TICKS:
                raise Broken(f"the master has answered no call for {limit:g} s")

    def _answered(self, status: int, body: str) -> None:
        kind, size = self._awaited.popleft()
        self._awaited_bytes -= size
        if self._congested and self._awaited_bytes <= CONGESTED_BYTES // 4:
            self._congested = False
            self._tell_later(Congested(False))
        self._unanswered_ticks = 0
        deferred = self._deferred
        if deferred and (len(self._awaited) <= _BEHIND or deferred[0][0] < time.monotonic()):
            self._transmit(deferred.popleft()[1])
        if status == 202:
            if kind == pb.Call.REVIVE:
                self._whitelist.revived()
                self._tell(Revived())
            elif kind == pb.Call.SUPPRESS:
                self._whitelist.suppressed()
            return
        problem = f"{pb.Call.Type.Name(kind)} got HTTP {status} {body[:300]}".strip()
        # A new stream would meet the same malformed call again. Other refusals need one: they
        # mean that ours is stale, or they leave offers or a revive unsettled.
        about_a_task = kind in (pb.Call.ACKNOWLEDGE, pb.Call.KILL, pb.Call.RECONCILE)
        if not (about_a_task and status == 400 and body.startswith("Failed to")):
            raise Broken(problem)
        log.error("%s", problem)

    async def _hear(self, event: pb.Event) -> None:
        match event.type:
            case pb.Event.OFFERS:
                offers = event.offers.offers
                for at in range(0, len(offers), _AT_ONCE):
                    if at:
                        await give_way()
                    part = list(map(offer_of, offers[at : at + _AT_ONCE]))
                    self._whitelist.offered(offer.agent_id for offer in part)
                    self._tell(Offered(part, more=at + _AT_ONCE < len(offers)))
            case pb.Event.RESCIND:
                self._tell(Rescinded(event.rescind.offer_id.value))
            case pb.Event.INVERSE_OFFERS:
                for offer in event.inverse_offers.inverse_offers:
                    self._tell(inverse_offer_of(offer))
            case pb.Event.RESCIND_INVERSE_OFFER:
                self._tell(Rescinded(event.rescind_inverse_offer.inverse_offer_id.value))
            case pb.Event.SUBSCRIBED:
                self._begin(event.subscribed)
            case pb.Event.ERROR:
                raise _refusal(text(event.error.message))

    def _begin(self, subscribed: pb.Event.Subscribed) -> None:
        self.framework_id = subscribed.framework_id.value
        self.region = region_of(subscribed.master_info.domain)
        self._heartbeat = subscribed.heartbeat_interval_seconds or _HEARTBEAT_SECONDS
        self._encoder = Encoder(self.framework_id, self._settings.user, self._tell_later)
        self.subscribed.set()
        self._tell(Subscribed(self.framework_id, subscribed.master_info.id, str(self._address)))

    def _tell_later(self, event: Event) -> None:
        """For use within `send`, whose caller is in the middle of a step."""
        asyncio.get_running_loop().call_soon(self._tell, event)
