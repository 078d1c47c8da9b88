"""What only services and system jobs have."""

from kairos.api.messages import api
from kairos.core.teams.callers import Caller
from kairos.model.errors import Invalid, NotNow
from kairos.model.run import Phase
from kairos.model.text.wording import quoted
from kairos.runtime.runtime import Runtime

from .catalog import Catalog


class Services:
    def __init__(self, runtime: Runtime, catalog: Catalog) -> None:
        self._runtime, self._find = runtime, catalog.find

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
            for run in job.runs.values()
            if run.phase is Phase.RUNNING and not run.stop and index < len(run.ports)
            if run.healthy or not job.spec_of(run).fields.health_check
        ]
        # Tasks of an earlier version may still have a port that the latest one lacks.
        if not found and index >= (count := len(job.spec.shape.ports)):
            has = f"no port at index {index}" if count else "no ports; give it `ports: [0]`"
            raise NotNow(f"Job {quoted(job.name)} has {has}.")
        return api.Endpoints(addresses=sorted(found))


def _address(hostname: str, port: int) -> str:
    return f"[{hostname}]:{port}" if ":" in hostname else f"{hostname}:{port}"
