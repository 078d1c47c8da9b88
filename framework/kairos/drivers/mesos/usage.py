"""What agents have in use and planned. No counter shows a change, so it is read when asked for."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from typing import Generic, TypeVar

from kairos.core.ports.events import Window
from kairos.drivers import mesos_pb2 as pb
from kairos.drivers.giving_way import give_way
from kairos.model.resources import Size

from .address import Address
from .client import TROUBLE, Client
from .incoming import text, window_of
from .resources import measure, open_to

T = TypeVar("T")

FRESH_SECONDS = 2.0
_TIMEOUT_SECONDS = 10.0
_AGENTS_AT_ONCE = 200
LEAST_OFFER_FLAG = "cpus:0.01|mem:32"  # Mesos's default for --min_allocatable_resources.
_LEAST_OFFER = Size.of(cpus=0.01, mem=32)


class _Reading(Generic[T]):
    """However many ask, the master spends at most a twentieth of its time answering."""

    def __init__(self, read: Callable[[], Awaitable[T]]) -> None:
        self._read = read
        self._lock = asyncio.Lock()
        self._latest: T | None = None
        self._stale_at = 0.0

    async def __call__(self) -> T | None:
        clock = asyncio.get_running_loop().time
        async with self._lock:
            if (began := clock()) >= self._stale_at:
                try:
                    self._latest = await self._read()
                except TROUBLE:
                    self._latest = None
                self._stale_at = clock() + max(FRESH_SECONDS, 20 * (clock() - began))
            return self._latest


class Usage:
    def __init__(self, client: Client, address: Address, role: str) -> None:
        self._client, self._address, self._role = client, address, role
        self.in_use, self.maintenance = _Reading(self._in_use), _Reading(self._maintenance)

    async def _in_use(self) -> dict[str, Size]:
        return {
            agent.agent_info.id.value: self._ours(agent.allocated_resources)
            async for agent in self._agents()
        }

    async def _maintenance(self) -> dict[str, Window]:
        answer = await self._call(pb.OperatorCall.GET_MAINTENANCE_SCHEDULE)
        return {
            text(machine.hostname).lower(): window_of(window.unavailability)
            for window in answer.get_maintenance_schedule.schedule.windows
            for machine in window.machine_ids
        }

    async def with_room(self) -> set[str]:
        """The agents that the master could offer us now, and has offered to nobody."""
        return {
            agent.agent_info.id.value
            async for agent in self._agents()
            if agent.active
            and not (agent.deactivated or agent.offered_resources)
            and self._ours(agent.total_resources)
            .minus(self._ours(agent.allocated_resources))
            .holds(_LEAST_OFFER)
        }

    def _ours(self, entries: Iterable[pb.Resource]) -> Size:
        return measure(entry for entry in entries if open_to(self._role, entry))[0]

    async def _agents(self) -> AsyncIterator[pb.AgentUse]:
        answer = await self._call(pb.OperatorCall.GET_AGENTS)
        for count, encoded in enumerate(answer.get_agents.agents, 1):
            yield pb.AgentUse.FromString(encoded)
            if count % _AGENTS_AT_ONCE == 0:
                await give_way()

    async def _call(self, kind: pb.OperatorCall.Type) -> pb.OperatorResponse:
        call = pb.OperatorCall(type=kind)
        return await self._client.call(self._address, "/api/v1", call, _TIMEOUT_SECONDS)
