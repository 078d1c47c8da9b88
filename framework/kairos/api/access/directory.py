"""Finds the user that a token belongs to. Only the leader knows, so a standby asks it each time."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from kairos.core.teams.callers import User
from kairos.core.teams.users import Users
from kairos.model.errors import Unavailable
from kairos.runtime.runtime import Runtime

LOAD_SECONDS = 10.0  # How long a request waits for the state to load.
ELECTION_SECONDS = 1.0  # And for a leader to be known.

# Takes the leader's URL and an Authorization header.
Ask = Callable[[str, str], Awaitable[User | None]]


class Directory:
    def __init__(self, runtime: Runtime, ask: Ask | None = None) -> None:
        """There is an `ask` if there are elections."""
        self._runtime, self._ask = runtime, ask

    async def find(self, digest: bytes, authorization: str, *, forwarded: bool) -> User | None:
        runtime, ask = self._runtime, self._ask
        if not runtime.loaded.is_set():
            leader = await find_leader(runtime, elected=ask is not None)
            if leader and forwarded:
                raise Unavailable("The leader's URL led to a standby. Try again.")
            if leader and ask:
                return await ask(leader, authorization)
        return runtime.view().of(Users).by_digest.get(digest)

    def still_has(self, user: User) -> bool:
        """False also where only the leader could tell."""
        runtime = self._runtime
        return runtime.loaded.is_set() and user.digest in runtime.view().of(Users).by_digest

    def has(self, name: str) -> bool:
        return self._runtime.loaded.is_set() and name in self._runtime.view().of(Users).rows


async def find_leader(runtime: Runtime, *, elected: bool) -> str | None:
    """None if that is this process, or if nobody is known in time: the runtime then says why."""
    waited = 0.0
    while not runtime.loaded.is_set():
        if leader := runtime.store.leader():
            return leader
        electing = elected and runtime.health().role == "standby"
        if waited >= (ELECTION_SECONDS if electing else LOAD_SECONDS):
            break
        with suppress(TimeoutError):
            async with asyncio.timeout(0.05):
                await runtime.loaded.wait()
        waited += 0.05
    return None
