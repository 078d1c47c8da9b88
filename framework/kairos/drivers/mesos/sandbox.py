"""Reads a task's output through its agent's API."""

from kairos.drivers import mesos_pb2 as pb
from kairos.drivers.base import Chunk
from kairos.model.errors import NotFound, Unavailable
from kairos.model.run import Phase, Run
from kairos.v1 import job_pb2

from .address import Address
from .client import TROUBLE, Client, explain, wants_credentials
from .transport import Declined

_AGENT_API = "/slave(1)/api/v1"  # In full: where a master shares the port, /api/v1 is the master's.
_TIMEOUT_SECONDS = 15.0


class Sandbox:
    def __init__(self, client: Client, framework_id: str, run: Run, job: job_pb2.Job) -> None:
        self._client, self._framework_id, self._run, self._job = client, framework_id, run, job

    async def read(self, name: str, offset: int, length: int) -> Chunk:
        run = self._run
        if not run.agent_address:
            raise NotFound(f"run {run.id} has no output: it is not known to be on any agent")
        try:
            for folder in await self._folders():
                try:
                    return await self._read(f"{folder}/{name}", offset, length)
                except Declined as error:
                    if error.status != 404:
                        raise
        except TROUBLE as error:
            cause = explain(error)
            if wants_credentials(error):
                cause += "; Kairos needs credentials that the agent lets read sandboxes"
            raise Unavailable(f"cannot read from agent {run.hostname}: {cause}") from error
        if run.started:
            raise NotFound(f"Mesos has cleaned up the sandbox of run {run.id} on {run.hostname}")
        if run.phase is Phase.ENDED:
            raise NotFound(f"run {run.id} left no sandbox on {run.hostname}, or it was cleaned up")
        raise NotFound(f"the sandbox of run {run.id} on {run.hostname} is not there yet")

    async def _folders(self) -> list[str]:
        run, executors = self._run, f"/frameworks/{self._framework_id}/executors"
        own = f"{executors}/{run.id}/runs/latest"
        if not self._job.executor or not run.container_id:
            return [own]
        # A custom executor is named after the job, so its latest sandbox may be a later run's.
        # Only the real path tells them apart.
        flags = (await self._call(pb.OperatorCall(type=pb.OperatorCall.GET_FLAGS))).get_flags.flags
        root = next((flag.value for flag in flags if flag.name == "work_dir"), "").rstrip("/")
        return [f"{root}/slaves/{run.agent_id}{executors}/{run.job}/runs/{run.container_id}", own]

    async def _read(self, path: str, offset: int, length: int) -> Chunk:
        """The agent gives at most 16 pages a call."""
        data = bytearray()
        while True:
            at = offset + len(data)
            wanted = pb.OperatorCall.ReadFile(path=path, offset=at, length=length - len(data))
            call = pb.OperatorCall(type=pb.OperatorCall.READ_FILE, read_file=wanted)
            part = (await self._call(call)).read_file
            data += part.data
            if not part.data or len(data) >= min(length, part.size - offset):
                return Chunk(bytes(data), part.size)

    async def _call(self, call: pb.OperatorCall) -> pb.OperatorResponse:
        run = self._run
        address = Address.parse(run.agent_address, self._client.scheme)._replace(name=run.hostname)
        return await self._client.call(address, _AGENT_API, call, _TIMEOUT_SECONDS)
