"""Keeps a few offers in hand while a revive would have to wait, so that new runs start at once.

A kept offer is of no use to any other framework, so only room that is plainly spare is kept.
"""

from collections.abc import Collection
from typing import NamedTuple

from kairos.core.ports.events import Offer
from kairos.core.state.parts import Part
from kairos.core.state.tables import State, View
from kairos.core.state.timers import scatter
from kairos.model.resources import Size

from .holds import Holds
from .offered import Offered
from .queue import Queue
from .revives import Revives
from .room import refusal

LONGEST_KEEP = 5_000
_USEFUL = Size.of(cpus=0.1, mem=32)
_BLIND_SHARE = 20  # One agent in this many, if we cannot count the frameworks.


class Received(NamedTuple):
    """One agent's offers."""

    offers: list[Offer]
    since: int  # When the oldest of them came.


class Spares(Part):
    def __init__(self, s: State) -> None:
        super().__init__(s)
        self.kept: dict[str, Received] = {}  # By agent.
        # Since the last revive: agents that were offered with room to spare, and those of them
        # whose leftovers we have asked to see again.
        self.roomy: set[str] = set()
        self.returning: set[str] = set()
        self.revives = 0  # How many had been sent when those were last emptied.

    def shift(self, by: int) -> None:
        self.kept = {key: Received(offers, at + by) for key, (offers, at) in self.kept.items()}


def quota(s: View) -> int:
    """How many agents may be kept at this moment."""
    settings, pace = s.settings, s.of(Revives)
    must_wait = s.now < pace.allowed or (pace.in_flight and settings.min_revive_interval > 0)
    if not (must_wait and pace.for_work and settings.revive_for_new_jobs):
        return 0
    if s.agents.frameworks == 1:
        return settings.spare_offers
    spares = s.of(Spares)
    roomy = len(spares.roomy) if spares.revives == pace.count else 0
    return min(settings.spare_offers, roomy // _share(s))


def next_release(s: View) -> int | None:
    """When some kept offer must be let go."""
    if not (kept := s.of(Spares).kept):
        return None
    held = s.of(Holds).by_agent
    if len(kept) > quota(s) or any(key in held or _is_barred(s, key) for key in kept):
        return s.now
    pace, expiry = s.of(Revives), min(since for _, since in kept.values()) + _longest(s)
    return expiry if pace.in_flight else min(expiry, pace.allowed)


def choose(s: State, rooms: Collection[Offered], were_kept: Collection[str]) -> None:
    """Sets `kept` and `returning`, once the launches on these rooms have been decided."""
    spares, pace = s.of(Spares), s.of(Revives)
    if spares.revives != pace.count:
        spares.roomy, spares.returning, spares.revives = set(), set(), pace.count
    held, newest = s.of(Holds).by_agent, s.of(Queue).newest

    def suits(room: Offered) -> bool:
        """The next run is likely to be like the last."""
        if newest is None or not newest.admits(room.attributes):
            return False
        return not refusal(s, room, newest, False)

    roomy = [
        room
        for room in rooms
        if not (room.barred or room.agent_id in held)
        and ((room.size.holds(_USEFUL) and not room.has_gpus) or suits(room))
    ]
    spares.returning.difference_update(room.agent_id for room in rooms)
    if len(spares.roomy) < s.settings.spare_offers * _share(s):
        spares.roomy.update(room.agent_id for room in roomy)
    if not (places := quota(s)):
        return
    # Mesos lists agents in a fixed order. Drawing lots keeps any one from being kept each time.
    roomy.sort(
        key=lambda room: (
            not suits(room),
            room.agent_id not in were_kept,
            scatter(room.agent_id, pace.sent),
        )
    )
    untouched = (room for room in roomy if not room.launches and s.now < room.since + _longest(s))
    for room, _ in zip(untouched, range(places), strict=False):
        spares.kept[room.agent_id] = Received(room.offers, room.since)
        places -= 1
    used = [room.agent_id for room in roomy if room.launches]
    spares.returning.update(used[: max(0, places - len(spares.returning))])


def _share(s: View) -> int:
    """One agent in this many may be kept: half of an even share."""
    return 2 * s.agents.frameworks if s.agents.frameworks else _BLIND_SHARE


def _longest(s: View) -> int:
    return min(s.settings.min_revive_interval, LONGEST_KEEP)


def _is_barred(s: View, agent_id: str) -> bool:
    agent = s.agents.get(agent_id)
    return agent is not None and (agent.resting or agent.hostname in s.agents.cordons)
