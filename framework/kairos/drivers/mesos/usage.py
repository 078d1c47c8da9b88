"""What tasks use on each agent. It changes with every task, so it is read only when asked for."""

import asyncio
from collections.abc import AsyncIterator, Iterable

from kairos.drivers import mesos_pb2 as pb
from kairos.model.resources import Size

from .address import Address
from .client import TROUBLE, Client
from .resources import measure, open_to

FRESH_SECONDS = 2.0
_TIMEOUT_SECONDS = 10.0
_AGENTS_AT_ONCE = 200
_LEAST_OFFER = Size.of(cpus=0.01, mem=32)  # Mesos's default for --min_allocatable_resources.


class Usage:
    def __init__(self, client: Client, address: Address, role: str) -> None:
        self._client, self._address, self._role = client, address, role
        self._reading = asyncio.Lock()
        self._latest: dict[str, Size] | None = None
        self._stale_at = 0.0

    async def in_use(self) -> dict[str, Size] | None:
        """However many ask, the master spends at most a twentieth of its time answering."""
        clock = asyncio.get_running_loop().time
        async with self._reading:
            if (began := clock()) >= self._stale_at:
                try:
                    self._latest = {
                        agent.agent_info.id.value: self._ours(agent.allocated_resources)
                        async for agent in self._agents()
                    }
                except TROUBLE:
                    self._latest = None
                self._stale_at = clock() + max(FRESH_SECONDS, 20 * (clock() - began))
            return self._latest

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
        call = pb.OperatorCall(type=pb.OperatorCall.GET_AGENTS)
        answer = await self._client.call(self._address, "/api/v1", call, _TIMEOUT_SECONDS)
        for count, encoded in enumerate(answer.get_agents.agents, 1):
            yield pb.AgentUse.FromString(encoded)
            if count % _AGENTS_AT_ONCE == 0:
                await asyncio.sleep(0)
