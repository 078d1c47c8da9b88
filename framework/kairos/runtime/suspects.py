"""Remembers, from one term to the next, which jobs the core was deciding about when it raised."""

import logging
import time

from kairos.core.jobs import set_aside
from kairos.core.scheduler import Scheduler

log = logging.getLogger(__name__)

_REPEAT_WITHIN = 600.0  # Seconds. Mesos resends an update that we never acknowledged within this.


class Suspects:
    def __init__(self) -> None:
        self.aside: dict[str, str] = {}
        self.newly_aside = ""  # Its owner is yet to be told.
        self._blamed: dict[str, float] = {}  # When.

    def on_failure(self, core: Scheduler, error: Exception) -> None:
        name, now = core.suspect, time.monotonic()
        self.aside = dict(core.state.jobs.aside)  # An operator may have lifted some.
        self._blamed = {job: at for job, at in self._blamed.items() if now - at < _REPEAT_WITHIN}
        self.newly_aside = name if name in self._blamed and name not in self.aside else ""
        if self.newly_aside:
            log.error("Setting job %r aside, since the bug came up for it before", name)
            self.aside[name] = set_aside.reason(error)
        if name:
            self._blamed[name] = now
