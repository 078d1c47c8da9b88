"""The embedded agent, where nobody asked for it."""

from collections.abc import Callable
from typing import NoReturn

from kairos.core.ports.events import Event
from kairos.drivers.base import EMBEDDED_ID, Rejected
from kairos.drivers.local.driver import LocalDriver


class DefaultAgent(LocalDriver):
    """Refuses the jobs of a cluster, which a forgotten --master would bring to this machine."""

    async def run(self, framework_id: str, tell: Callable[[Event], None]) -> NoReturn:
        if framework_id and not framework_id.startswith(EMBEDDED_ID):
            raise Rejected(
                f"The state is that of the Mesos framework {framework_id}, but there is no "
                "--master. Give it, or --master local to run the jobs on this machine."
            )
        await super().run(framework_id, tell)
