"""Kills and freezes processes, and brings each back a little later. Faults may overlap."""

import random
import signal
import time
from collections import Counter
from collections.abc import Callable

from kairos_lab import Kairos
from mesos_lab import Node
from zookeeper_lab import ZooKeeper

from .site import Site

# Its weight, and the least and most seconds that it lasts. Each freeze falls on both sides of the
# time after which the process is given up.
FAULTS = {
    ("kill", "leader"): (4, 0.1, 3.0),
    ("stop", "leader"): (2, 0.1, 1.0),
    ("freeze", "leader"): (4, 1.0, 5.0),
    ("kill", "master"): (1, 0.1, 1.0),
    ("freeze", "master"): (2, 0.5, 4.0),
    ("kill", "agent"): (2, 0.1, 3.0),
    ("freeze", "agent"): (3, 1.0, 8.0),
    ("kill", "ZooKeeper"): (1, 0.1, 1.0),
    ("freeze", "ZooKeeper"): (2, 0.5, 4.0),
}

Target = Kairos | Node | ZooKeeper


class Saboteur:
    def __init__(self, site: Site, seed: int) -> None:
        self.counts: Counter[str] = Counter()
        self._site = site
        self._random = random.Random(seed)
        self._broken: dict[Target, tuple[float, Callable[[], object]]] = {}

    def strike(self) -> None:
        """Does nothing if the lot falls on something that is already broken."""
        ((verb, noun),) = self._random.choices(list(FAULTS), [each[0] for each in FAULTS.values()])
        seconds = self._random.uniform(*FAULTS[verb, noun][1:])
        target = self._find(noun, self._random.choice(self._site.agents))
        if target is not None and target not in self._broken:
            cure = _break(target, verb)
            self._broken[target] = time.monotonic() + seconds, cure
            self.counts[f"{verb} {noun}"] += 1

    def pause(self, mean_seconds: float) -> None:
        """Waits for a random while, mending whatever has been broken for long enough."""
        until = time.monotonic() + self._random.uniform(0, 2 * mean_seconds)
        while time.monotonic() < until:
            self.mend(time.monotonic())
            time.sleep(0.05)

    def mend(self, due_by: float = float("inf")) -> None:
        for target, (due, cure) in list(self._broken.items()):
            if due <= due_by:
                cure()
                del self._broken[target]

    def exited(self) -> list[Kairos]:
        """Schedulers that ended though nothing was done to them."""
        return [each for each in self._whole() if each.process and each.process.poll() is not None]

    def _whole(self) -> list[Kairos]:
        return [each for each in self._site.schedulers if each not in self._broken]

    def _find(self, noun: str, agent: Node) -> Target | None:
        site = self._site
        if noun == "leader":
            return site.leader(self._whole())
        others: dict[str, Target] = {"master": site.mesos.master, "ZooKeeper": site.zookeeper}
        return others.get(noun, agent)


def _break(target: Target, verb: str) -> Callable[[], object]:
    """Returns the cure."""
    if verb == "freeze":
        target.freeze()
        return target.thaw
    if isinstance(target, Kairos):
        target.stop(signal.SIGKILL if verb == "kill" else signal.SIGTERM)
        return target.launch
    target.kill()
    return target.start
