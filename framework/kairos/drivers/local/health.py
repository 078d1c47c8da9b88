"""A task's health checks, by Mesos's rules. Each check is a child of the keeper."""

import signal
import time
from collections.abc import Callable
from math import inf
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, cast

from . import processes

if TYPE_CHECKING:
    from kairos.model.jobs.fields import HealthCheck


class Health:
    """`advance` and `conclude` return the health to report, or None when there is no news."""

    def __init__(self, fields: dict[str, Any], spawn: Callable[[str], int]) -> None:
        self._check = cast("HealthCheck", SimpleNamespace(**fields))
        self._spawn = spawn
        self._grace_ends = time.monotonic() + self._check.grace / 1000
        self._passed = False
        self._failures = 0
        self.probe = 0  # The pid of the check under way.
        self.wake = time.monotonic() + self._check.delay / 1000

    @property
    def hopeless(self) -> bool:
        return 0 < self._check.max_failures <= self._failures

    def advance(self) -> bool | None:
        """At `wake`: starts a check, or fails the one that has run out of time."""
        check = self._check
        if self.probe:
            processes.signal_group(self.probe, signal.SIGKILL)
            return self.conclude(False)
        try:
            self.probe = self._spawn(check.command) if check.protocol == "COMMAND" else _dial(check)
        except (OSError, ValueError):
            return self.conclude(False)
        self.wake = time.monotonic() + (check.timeout / 1000 or inf)
        return None

    def conclude(self, passed: bool) -> bool | None:
        now = time.monotonic()
        self.probe, self.wake = 0, now + self._check.interval / 1000
        if passed:
            news = self._failures or not self._passed
            self._passed, self._failures = True, 0
            return True if news else None
        if not self._passed and now < self._grace_ends:
            return None
        self._failures += 1
        return False


def _dial(check: "HealthCheck") -> int:
    import http.client
    import urllib.parse

    def work() -> bool:
        processes.detach([])
        connection = http.client.HTTPConnection("127.0.0.1", check.port)
        try:
            connection.connect()
            if check.protocol == "TCP":
                return True
            connection.request("GET", urllib.parse.quote(check.path, safe="/?&=%:@+,;"))
            return 200 <= connection.getresponse().status < 400
        except (OSError, http.client.HTTPException):
            return False

    return processes.fork(work)
