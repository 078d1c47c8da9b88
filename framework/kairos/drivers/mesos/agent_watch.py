"""The master's list of agents. Offers show only what is free, and only while we ask for them."""

import asyncio
import logging
from collections.abc import Callable
from typing import NoReturn

from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type

from kairos.core.ports.events import Event, Inventory, InventoryClosed
from kairos.drivers import mesos_pb2 as pb

from .client import TROUBLE, Client, explain, wants_credentials
from .incoming import facts_of
from .masters import Address

log = logging.getLogger(__name__)

POLL_SECONDS = 3.0
CLOSED_SECONDS = 60.0
_REFRESH_SECONDS = 300.0  # For a change that no counter shows.
_TIMEOUT_SECONDS = 60.0
_AGENTS_AT_ONCE = 200
_FRAMEWORKS = "master/frameworks_active"

# The list is fetched only when one of these has moved. Every drain writes to the registry.
_SIGNS = {
    "master/slave_registrations",
    "master/slave_reregistrations",
    "master/slave_removals",
    "master/recovery_slave_removals",
    "master/slaves_active",
    "master/slaves_inactive",
    "master/messages_update_slave",
    "master/operations/reserve/finished",
    "master/operations/unreserve/finished",
    "master/operations/create/finished",
    "master/operations/destroy/finished",
    "registrar/state_store_ms",
}


class AgentWatch:
    def __init__(
        self, client: Client, address: Address, role: str, tell: Callable[[Event], None]
    ) -> None:
        self._client, self._address, self._role, self._tell = client, address, role, tell
        self._known: dict[str, int] | None = None  # A digest of each agent as last told.
        self._filling = self._closed = False
        self._frameworks: int | None = None

    async def run(self) -> NoReturn:
        retrying = AsyncRetrying(
            retry=retry_if_exception_type(TROUBLE),
            after=self._failed,
            wait=lambda _: CLOSED_SECONDS if self._closed else POLL_SECONDS,
        )
        while True:
            await retrying(self._poll)

    def _failed(self, state: RetryCallState) -> None:
        error = state.outcome.exception() if state.outcome else None
        assert error is not None
        if not wants_credentials(error):
            log.warning("Cannot list the agents of %s: %s", self._address, explain(error))
        elif not self._closed:
            self._closed, self._known = True, None
            reason = f"the master's operator API answered {error}, so it needs other credentials"
            self._tell(InventoryClosed(reason))

    async def _poll(self) -> NoReturn:
        clock = asyncio.get_running_loop().time
        seen, stale_at = None, 0.0
        while True:
            began = clock()
            signs, frameworks = await self._signs()
            if signs != seen or began >= stale_at:
                await self._refresh(frameworks)
                seen, stale_at = signs, began + _REFRESH_SECONDS
            elif frameworks != self._frameworks:
                self._tell(Inventory([], [], False, self._filling, frameworks))
            self._frameworks = frameworks
            # A master that is slow to answer is busy, so it is asked less often.
            await asyncio.sleep(POLL_SECONDS + min(2 * (clock() - began), POLL_SECONDS))

    async def _call(self, call: pb.OperatorCall) -> pb.OperatorResponse:
        return await self._client.call(self._address.url("/api/v1"), call, _TIMEOUT_SECONDS)

    async def _signs(self) -> tuple[dict[str, float], int | None]:
        """Also gives the number of active frameworks."""
        # Not /metrics/snapshot: that allows two requests a second, which monitoring needs.
        call = pb.OperatorCall(type=pb.OperatorCall.GET_METRICS, get_metrics=pb.Mark())
        metrics = (await self._call(call)).get_metrics.metrics
        values = {metric.name: metric.value for metric in metrics}
        signs = {name: values[name] for name in _SIGNS if name in values}
        return signs, int(values[_FRAMEWORKS]) if _FRAMEWORKS in values else None

    async def _refresh(self, frameworks: int | None) -> None:
        listing = (await self._call(pb.OperatorCall(type=pb.OperatorCall.GET_AGENTS))).get_agents
        before, now, changed = self._known or {}, {}, []
        for count, encoded in enumerate(listing.agents, 1):
            agent = pb.Agent.FromString(encoded)
            agent.DiscardUnknownFields()
            agent_id, digest = agent.agent_info.id.value, hash(agent.SerializeToString())
            now[agent_id] = digest
            if before.get(agent_id) != digest:
                changed.append(facts_of(agent, self._role))
            if count % _AGENTS_AT_ONCE == 0:
                await asyncio.sleep(0)
        removed = [agent_id for agent_id in before if agent_id not in now]
        whole, filling = self._known is None, bool(listing.recovered_agents)
        if (
            whole
            or changed
            or removed
            or (filling, frameworks) != (self._filling, self._frameworks)
        ):
            self._tell(Inventory(changed, removed, whole, filling, frameworks))
        self._known, self._filling, self._closed = now, filling, False
