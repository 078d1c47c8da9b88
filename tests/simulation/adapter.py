"""All that the simulation knows of Kairos's insides. Everything else uses its ports and its API."""

import msgspec

from kairos.api.messages import METHODS, struct_of
from kairos.api.operations import Operations
from kairos.core.commands.run_commands import Report
from kairos.core.state import storage
from kairos.core.teams.callers import KAIROS
from kairos.model.jobs.intake import JobDefaults
from kairos.runtime.runtime import Runtime
from tests.support.rebuild import indexes_equal_a_rebuild

DEFAULTS = JobDefaults()


class Kairos:
    """The real runtime and the real API, on the given store and driver."""

    def __init__(self, settings, store, driver):
        self.runtime = Runtime(settings, DEFAULTS, store, driver, elected=True)
        self._handlers = Operations(self.runtime, "simulated").handlers

    async def call(self, method, fields):
        """`fields` is the request as a client would write it in JSON."""
        if method == "ReportResult":  # Only Chronos's routes have it.
            return await self.runtime.execute(Report(KAIROS, fields["runId"], fields["status"]))
        request = msgspec.convert(fields, struct_of(METHODS[method].input_type))
        return await self._handlers[method](request, KAIROS)

    def check_indexes(self, stored):
        """Holds only at the start of a commit, where `stored` includes that commit."""
        indexes_equal_a_rebuild(self.runtime._term.core.state, stored)


def stored_run(key, value):
    """The run that this record holds, if it holds one."""
    return storage.decode(key, value) if key.startswith("run/") else None
