"""Keeps Kairos subscribed to the leading master, whichever transport carries the messages."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NoReturn

from tenacity import AsyncRetrying, retry_if_exception_type, wait_random_exponential

from kairos.core.ports.calls import Call, Launch
from kairos.core.ports.events import Disconnected, Event, Window
from kairos.drivers import mesos_pb2 as pb
from kairos.drivers.base import EMBEDDED_ID, Chunk, Rejected
from kairos.model.errors import Invalid, Unavailable
from kairos.model.jobs.spec import Spec
from kairos.model.resources import Size, pick_ports
from kairos.model.run import Run, Trigger

from .address import Address
from .agent_watch import AgentWatch
from .client import TROUBLE, Client, explain
from .masters import find_masters
from .options import MesosSettings
from .sandbox import Sandbox
from .session import Session
from .tasks import LARGE_BYTES, Variables, describe
from .transport import Broken, Declined, Transport, until_one_fails
from .usage import Usage
from .versions import NEEDED, too_old
from .via_http import HttpTransport

KNOCK_SECONDS = 15.0
_LONGEST_WAIT_SECONDS = 5.0
_STEADY_SECONDS = 10.0  # A stream that lasted this long ends the back-off.
_REDIRECTS = 3
_MASTERS = 5  # As many as a list of masters is likely to name.

_HOPELESS = {
    400: "Check the principal and the other framework settings.",
    401: "Check --mesos_authentication_principal and --mesos_authentication_secret_file.",
    403: "Check the principal and the master's ACLs.",
}


def _transport(name: str, scheme: str) -> Callable[[Client, Address], Transport]:
    if name == "http":
        return HttpTransport
    if name != "pymesos":
        raise Invalid("expected http or pymesos", "--mesos_driver")
    if scheme == "https":
        raise Invalid("pymesos cannot use https; the http driver can", "--mesos_driver")
    try:
        from .via_pymesos import PymesosTransport
    except ModuleNotFoundError as error:
        message = f"{error.name} is not installed; run scripts/install-pymesos, or use http"
        raise Invalid(message, "--mesos_driver") from None
    return PymesosTransport


class MesosDriver:
    def __init__(self, settings: MesosSettings) -> None:
        """Raises `Invalid` for settings that cannot work. Connects to nothing yet."""
        self._settings = settings
        self._masters = find_masters(settings.master, "https" if settings.ca_file else "http")
        if settings.ca_file and self._masters.scheme != "https":
            raise Invalid("a CA file was given, but the address says http", "--master")
        self._open = _transport(settings.transport, self._masters.scheme)
        self._client = Client(settings, self._masters.scheme)
        self._framework_id = ""
        self._session: Session | None = None
        self._usage: Usage | None = None

    async def run(self, framework_id: str, tell: Callable[[Event], None]) -> NoReturn:
        self._framework_id = "" if framework_id.startswith(EMBEDDED_ID) else framework_id
        retrying = AsyncRetrying(
            retry=retry_if_exception_type(Broken),
            wait=wait_random_exponential(multiplier=0.1, max=_LONGEST_WAIT_SECONDS),
        )
        while True:
            await retrying(self._attempt, tell)

    def send(self, calls: Sequence[Call]) -> None:
        if self._session is not None:
            self._session.send(calls)

    async def reach(self) -> None:
        trouble = "no answer in time"
        with suppress(TimeoutError):
            async with asyncio.timeout(KNOCK_SECONDS):
                for _ in range(_MASTERS):
                    try:
                        address = await self._masters.next()
                        return await self._knock(address, KNOCK_SECONDS / _MASTERS)
                    except Rejected as error:
                        raise Unavailable(str(error)) from None
                    except TROUBLE as error:
                        trouble = explain(error)
        raise Unavailable(trouble)

    def check(self, spec: Spec) -> None:
        job = spec.message
        if (
            job.HasField("container")
            or job.HasField("health_check")
            or len(spec.encoded) > LARGE_BYTES
        ):
            ports = pick_ports(spec.shape.ports, ((1, 65535),)) or ()
            trial = Run("trial", spec.name, 0, 0, Trigger.MANUAL, 0, 0, "", ports=ports)
            blanks = {variable.name: "" for variable in job.environment_variables}
            describe(pb.TaskInfo(), Launch(trial, spec, blanks), "", set(), Variables())

    async def read_log(self, run: Run, spec: Spec, stream: str, offset: int, length: int) -> Chunk:
        framework_id = self._session.framework_id if self._session else self._framework_id
        if not framework_id:
            raise Unavailable("Kairos has not subscribed to Mesos yet")
        sandbox = Sandbox(self._client, framework_id, run, spec.message)
        return await sandbox.read(stream, offset, length)

    async def in_use(self) -> dict[str, Size] | None:
        return await self._usage.in_use() if self._usage else None

    async def maintenance(self) -> dict[str, Window] | None:
        return await self._usage.maintenance() if self._usage else None

    async def close(self, *, stop_tasks: bool = True) -> None:
        await self._client.close()
        await self._masters.close()

    async def _attempt(self, tell: Callable[[Event], None]) -> None:
        """Returns after a stream that lasted. Otherwise raises, so that the next try waits."""
        clock = asyncio.get_running_loop().time
        began = clock()
        try:
            address = await self._masters.next()
            await until_one_fails(self._follow(address, tell), self._masters.watch())
        except (Broken, Rejected) as error:
            tell(Disconnected(str(error)))
            if isinstance(error, Rejected) or clock() - began < _STEADY_SECONDS:
                raise

    async def _follow(self, address: Address, tell: Callable[[Event], None]) -> NoReturn:
        for _ in range(_REDIRECTS + 1):
            try:
                await self._subscribe(address, tell)
            except Declined as error:
                if advice := _HOPELESS.get(error.status):
                    message = f"The Mesos master at {address} refused us ({error}). {advice}"
                    raise Rejected(message) from None
                if error.status != 307:
                    raise Broken(f"{address}: {error}") from None
                try:  # The scheme stays, so a redirect cannot strip TLS from the credentials.
                    address = Address.parse(error.location, "http")._replace(scheme=address.scheme)
                except ValueError:
                    raise Broken(f"{address}: a redirect names no master") from None
            except TROUBLE as error:
                raise Broken(f"{address}: {explain(error)}") from error
        raise Broken(f"{address}: the masters redirect to one another")

    async def _knock(self, address: Address, seconds: float) -> None:
        if too_old(version := await self._client.knock(address, seconds)):
            raise Rejected(f"The master at {address} runs Mesos {version}, and {NEEDED}.")

    async def _subscribe(self, address: Address, tell: Callable[[Event], None]) -> NoReturn:
        # A SUBSCRIBE that we gave up on still acts when a stalled master wakes: it evicts our
        # newer stream, or makes a second framework. So none is sent until the master answers.
        await self._knock(address, KNOCK_SECONDS)
        transport = self._open(self._client, address)
        agents = AgentWatch(self._client, address, self._settings.role, tell)
        session = Session(
            transport, address, self._settings, self._framework_id, tell, agents.whitelist
        )

        async def take_inventory() -> NoReturn:
            await session.subscribed.wait()
            await agents.run(session.region)

        self._session, self._usage = session, agents.usage
        try:
            await until_one_fails(
                session.listen(), session.speak(), session.guard(), take_inventory()
            )
        finally:
            self._session, self._usage, self._framework_id = None, None, session.framework_id
