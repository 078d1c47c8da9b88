"""What only services and system jobs have."""

from kairos.api.messages import api, given
from kairos.core.commands.service_commands import Scale
from kairos.core.queries import services
from kairos.core.teams.callers import Caller
from kairos.model.errors import Invalid, NotNow
from kairos.model.limits import MAX_INSTANCES
from kairos.model.text.wording import quoted
from kairos.runtime.runtime import Runtime

from . import views
from .catalog import Catalog


class Services:
    def __init__(self, runtime: Runtime, catalog: Catalog) -> None:
        self._runtime, self._find = runtime, catalog.find

    async def scale_job(self, request: api.ScaleJobRequest, caller: Caller) -> api.JobSummary:
        name, count = self._find(self._runtime.view(), request.name).name, given(request.instances)
        if count is None:
            raise Invalid("is required", "instances")
        if not 0 <= count <= MAX_INSTANCES:
            raise Invalid(f"must be from 0 to {MAX_INSTANCES:,}", "instances")
        return await self._runtime.reply(Scale(caller, name, count), views.summary)

    async def list_endpoints(
        self, request: api.ListEndpointsRequest, caller: Caller
    ) -> api.Endpoints:
        job, index = self._find(self._runtime.view(), request.name), request.port_index
        if not job.spec.type.kept_alive:
            raise NotNow(f"Job {quoted(job.name)} is not a service or system job.")
        if index < 0:
            raise Invalid("cannot be negative", "portIndex")
        found = [
            _address(run.hostname, run.ports[index])
            for run in services.endpoints(job)
            if index < len(run.ports)
        ]
        # Tasks of an earlier version may still have a port that the latest one lacks.
        if not found and index >= (count := len(job.spec.shape.ports)):
            has = f"no port at index {index}" if count else "no ports; give it `ports: [0]`"
            raise NotNow(f"Job {quoted(job.name)} has {has}.")
        return api.Endpoints(addresses=sorted(found))


def _address(hostname: str, port: int) -> str:
    return f"[{hostname}]:{port}" if ":" in hostname else f"{hostname}:{port}"
