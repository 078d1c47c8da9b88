"""The master's list of agents. Offers show only what is free, and only while we ask for them."""

import asyncio
import logging
import sys
from collections.abc import Awaitable, Callable
from typing import NoReturn

from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type

from kairos.core.ports.events import Event, Inventory, InventoryClosed
from kairos.drivers import mesos_pb2 as pb
from kairos.drivers.giving_way import give_way

from .address import Address
from .client import TROUBLE, Client, explain, wants_credentials
from .incoming import facts_of, region_of
from .transport import Declined, until_one_fails
from .usage import LEAST_OFFER_FLAG, Usage
from .versions import NEEDED, too_old
from .whitelist import Whitelist

log = logging.getLogger(__name__)

POLL_SECONDS = 3.0
CLOSED_SECONDS = 60.0
_REFRESH_SECONDS = 300.0  # For a change that no counter shows.
_TIMEOUT_SECONDS = 60.0
_AGENTS_AT_ONCE = 200
_FRAMEWORKS = "master/frameworks_active"
_QUOTA = "allocator/mesos/quota/"  # The master has such counters only while a quota is set.

# The list is fetched only when one of these has moved. Every drain writes to the registry.
_SIGNS = (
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
)


class AgentWatch:
    """For one subscription. `whitelist` must hear of its offers, revives and suppressions."""

    def __init__(
        self, client: Client, address: Address, role: str, tell: Callable[[Event], None]
    ) -> None:
        self._client, self._address, self._role, self._tell = client, address, role, tell
        self._known: dict[str, int] | None = None  # A digest of each agent as last told.
        self._filling = self._closed = self._has_quota = False
        self._frameworks: int | None = None
        self._region = ""
        self.usage = Usage(client, address, role)
        self.whitelist = Whitelist(self._unoffered_room, lambda: self._frameworks or 1)
        self._has_whitelist: bool | None = None

    async def run(self, region: str) -> NoReturn:
        """`region` is the master's."""
        self._region = region
        await until_one_fails(self._persist(self._poll), self._persist(self.whitelist.run))

    async def _persist(self, work: Callable[[], Awaitable[NoReturn]]) -> NoReturn:
        retrying = AsyncRetrying(
            retry=retry_if_exception_type(TROUBLE),
            after=self._failed,
            wait=lambda _: CLOSED_SECONDS if self._closed else POLL_SECONDS,
        )
        while True:
            await retrying(work)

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
            counters = await self._counters()
            self._has_quota = any(name.startswith(_QUOTA) for name in counters)
            frameworks = int(counters[_FRAMEWORKS]) if _FRAMEWORKS in counters else None
            outside = self.whitelist.outside()
            signs = [counters.get(name) for name in _SIGNS], outside
            if signs != seen or began >= stale_at:
                await self._refresh(frameworks, outside)
                seen, stale_at = signs, began + _REFRESH_SECONDS
            elif frameworks != self._frameworks:
                self._tell(Inventory([], [], False, self._filling, frameworks))
            self._frameworks = frameworks
            # A master that is slow to answer is busy, so it is asked less often.
            await asyncio.sleep(POLL_SECONDS + min(2 * (clock() - began), POLL_SECONDS))

    async def _call(self, call: pb.OperatorCall) -> pb.OperatorResponse:
        return await self._client.call(self._address, "/api/v1", call, _TIMEOUT_SECONDS)

    async def _counters(self) -> dict[str, float]:
        # Not /metrics/snapshot: that allows two requests a second, which monitoring needs.
        call = pb.OperatorCall(type=pb.OperatorCall.GET_METRICS, get_metrics=pb.Mark())
        return {each.name: each.value for each in (await self._call(call)).get_metrics.metrics}

    async def _unoffered_room(self) -> set[str]:
        """Empty unless a whitelist is the one thing that could hold such room back."""
        if self._closed or self._has_quota:
            return set()
        if self._has_whitelist is None:
            try:
                answer = await self._call(pb.OperatorCall(type=pb.OperatorCall.GET_FLAGS))
            except Declined as error:
                if not wants_credentials(error):
                    raise
                answer = pb.OperatorResponse()  # Flags have an ACL of their own.
            flags = {flag.name: flag.value for flag in answer.get_flags.flags}
            least = flags.get("min_allocatable_resources", LEAST_OFFER_FLAG)
            self._has_whitelist = flags.get("whitelist", "*") != "*" and least == LEAST_OFFER_FLAG
        return await self.usage.with_room() if self._has_whitelist else set()

    async def _refresh(self, frameworks: int | None, outside: frozenset[str]) -> None:
        listing = (await self._call(pb.OperatorCall(type=pb.OperatorCall.GET_AGENTS))).get_agents
        before, now, changed = self._known or {}, {}, []
        for count, encoded in enumerate(listing.agents, 1):
            agent = pb.Agent.FromString(encoded)
            agent.DiscardUnknownFields()
            agent_id = sys.intern(agent.agent_info.id.value)
            now[agent_id] = digest = hash((agent.SerializeToString(), agent_id in outside))
            if before.get(agent_id) != digest:
                changed.append(facts_of(agent, self._role, self._exclusion(agent, outside)))
            if count % _AGENTS_AT_ONCE == 0:
                await give_way()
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

    def _exclusion(self, agent: pb.Agent, outside: frozenset[str]) -> str:
        if too_old(agent.version):
            return f"too old: it runs Mesos {agent.version}, and {NEEDED}"
        # We do not ask for other regions. Mesos takes an agent with no region for a local one.
        if (region := region_of(agent.agent_info.domain)) not in ("", self._region):
            return f"in a remote region ({region})"
        return "outside the master's whitelist" if agent.agent_info.id.value in outside else ""
