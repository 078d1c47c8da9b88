"""Finds the agents that a master's --whitelist leaves out.

The master lists them like any other and does not serve the file. The one sign is that their free
room is never offered. Absence proves that only while nothing else can explain it: we are not
suppressed, a revive has cleared our filters, and other frameworks have had time for their turns.
"""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from typing import NoReturn

PATIENCE_SECONDS = 5.0  # For each active framework. The master allocates every second.
# An agent that is added to the list shows nothing while we are suppressed, so a verdict lapses.
VERDICT_SECONDS = 300.0
_LONGEST_HOLD_SECONDS = 10.0  # An offer made this long before a revive may be declined after it.


class Whitelist:
    """`with_room` asks the master for the active agents that have room for us and no offer out."""

    def __init__(
        self, with_room: Callable[[], Awaitable[set[str]]], frameworks: Callable[[], int]
    ) -> None:
        self._with_room, self._frameworks = with_room, frameworks
        self._clock = asyncio.get_running_loop().time
        self._revived = asyncio.Event()
        self._suppressions = 0
        self._offered: dict[str, float] = {}  # When each agent was last offered.
        self._verdicts: dict[str, float] = {}  # When each lapses.

    def revived(self) -> None:
        self._revived.set()

    def suppressed(self) -> None:
        self._revived.clear()
        self._suppressions += 1

    def offered(self, agent_ids: Iterable[str]) -> None:
        now = self._clock()
        for agent_id in agent_ids:
            self._offered[agent_id] = now
            self._verdicts.pop(agent_id, None)

    def outside(self) -> frozenset[str]:
        now = self._clock()
        self._verdicts = {each: end for each, end in self._verdicts.items() if end > now}
        return frozenset(self._verdicts)

    async def run(self) -> NoReturn:
        while True:
            await self._revived.wait()
            self._revived.clear()
            since = self._clock() - _LONGEST_HOLD_SECONDS
            passed_over = await self._passed_over(self._suppressions)
            self._offered = {each: at for each, at in self._offered.items() if at >= since}
            lapses = self._clock() + VERDICT_SECONDS
            self._verdicts |= dict.fromkeys(passed_over - self._offered.keys(), lapses)

    async def _passed_over(self, suppressions: int) -> set[str]:
        """Looks twice, since room that was freed a moment ago has not had its turn yet."""
        looks = []
        for turns in (1, self._frameworks()):
            await asyncio.sleep(PATIENCE_SECONDS * turns)
            if self._suppressions != suppressions:
                return set()
            looks.append(await self._with_room())
        return looks[0] & looks[1]
