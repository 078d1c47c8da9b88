"""The log, and its few lines about the link to Mesos."""

import logging
import time
from collections.abc import Callable
from typing import NoReturn

from kairos.core.ports.events import Disconnected, Event, Subscribed
from kairos.drivers.base import Driver

log = logging.getLogger(__name__)

REPEAT_SECONDS = 60.0


def start_logging(level: str) -> None:
    logging.Formatter.converter = time.gmtime
    # Each run may get a line. As the logging HOWTO advises, collect nothing that it does not show.
    logging.logThreads = logging.logProcesses = logging.logMultiprocessing = False
    logging._srcfile = None
    logging.basicConfig(
        format="%(asctime)s.%(msecs)03dZ %(levelname)-7s %(message)s",
        datefmt="%Y-%m-%dT%H:%M:%S",
        # Libraries' own chatter may hold secrets, so it stays off at any level.
        level=logging.ERROR if level == "error" else logging.WARNING,
    )
    # It reports each attempt to connect, without saying to what. We say that once a minute.
    logging.getLogger("kazoo").setLevel(logging.CRITICAL)
    logging.getLogger("kairos").setLevel(level.upper())


class Narrated:
    """A driver that logs when it subscribes and, once a minute for each reason, why it cannot."""

    def __init__(self, driver: Driver) -> None:
        self._driver = driver
        self.send, self.check, self.reach = driver.send, driver.check, driver.reach
        self.read_log, self.in_use, self.close = driver.read_log, driver.in_use, driver.close
        self.maintenance = driver.maintenance
        self._said: dict[str, float] = {}

    async def run(self, framework_id: str, tell: Callable[[Event], None]) -> NoReturn:
        def narrate(event: Event) -> None:
            if type(event) is Subscribed:
                self._said.clear()
                master = "the embedded agent" if event.master == "local" else event.master
                log.info("Subscribed to %s as framework %s", master, event.framework_id)
            elif type(event) is Disconnected:
                self._disconnected(event.reason)
            tell(event)

        await self._driver.run(framework_id, narrate)

    def _disconnected(self, reason: str) -> None:
        now = time.monotonic()
        self._said = {said: at for said, at in self._said.items() if now - at < REPEAT_SECONDS}
        if reason not in self._said:
            self._said[reason] = now
            log.warning("Disconnected from Mesos, and trying again: %s", reason)
