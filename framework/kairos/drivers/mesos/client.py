"""Plain requests to masters and agents, with our credentials and certificates."""

import asyncio
import os
import ssl
from base64 import b64encode

import aiohttp
import msgspec
from google.protobuf.message import DecodeError

from kairos.drivers import mesos_pb2 as pb
from kairos.model.errors import Invalid

from .address import Address
from .options import MesosSettings
from .transport import Broken, Declined

PROTOBUF = "application/x-protobuf"
TROUBLE = (Broken, OSError, aiohttp.ClientError, DecodeError)  # All that the other end can cause.
_MAX_PAGE = 1 << 16


class _Build(msgspec.Struct):
    version: str


def explain(error: BaseException) -> str:
    if isinstance(error, TimeoutError):
        return "no answer in time"
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        return f"its certificate is not trusted ({error.certificate_error})"
    if isinstance(error, aiohttp.ClientConnectorError):
        return f"cannot connect ({_cause(error.os_error)})"
    if isinstance(error, aiohttp.ClientPayloadError | aiohttp.ServerDisconnectedError):
        return "the connection was closed"
    return str(error) or type(error).__name__


def _cause(error: OSError) -> str:
    """asyncio puts its own words in place of the system's. TLS and DNS number errors their way."""
    if error.errno and error.errno > 0 and not isinstance(error, ssl.SSLError):
        return os.strerror(error.errno).lower()
    return error.strerror or str(error)


def wants_credentials(error: BaseException) -> bool:
    return isinstance(error, Declined) and error.status in (401, 403)


async def require_ok(response: aiohttp.ClientResponse) -> None:
    if response.status != 200:
        body = (await response.content.read(1000)).decode(errors="replace")
        raise Declined(response.status, body, response.headers.get("Location", ""))


def _login(principal: str, secret: str) -> dict[str, str]:
    if not principal or not secret:
        return {}
    return {"Authorization": "Basic " + b64encode(f"{principal}:{secret}".encode()).decode()}


class Client:
    def __init__(self, settings: MesosSettings, scheme: str) -> None:
        self.scheme = scheme
        self.login = _login(settings.principal, settings.secret)
        self._operator = _login(settings.operator_principal, settings.operator_secret) or self.login
        self._session: aiohttp.ClientSession | None = None
        self.tls: ssl.SSLContext | None = None
        if scheme == "https":
            try:
                self.tls = ssl.create_default_context(cafile=settings.ca_file)
            except OSError as error:
                message = f"cannot read PEM certificates from {settings.ca_file} ({error})"
                raise Invalid(message) from None

    @property
    def session(self) -> aiohttp.ClientSession:
        if self._session is None:
            self._session = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(ssl=self.tls or True, use_dns_cache=False, limit=0),
                timeout=aiohttp.ClientTimeout(),
                skip_auto_headers=["Accept-Encoding"],  # Spares the master the compressing.
            )
        return self._session

    async def knock(self, address: Address, seconds: float) -> str:
        """Returns once the master has answered, whatever it says. Gives its version, or "".

        Only /health comes from the master itself: another part of its process serves /version.
        """
        async with asyncio.timeout(seconds):
            await self._get(address, "/health")
            version = await self._get(address, "/version")
        try:
            return msgspec.json.decode(version, type=_Build).version
        except msgspec.DecodeError:  # A proxy may pass on only the API.
            return ""

    async def _get(self, address: Address, path: str) -> bytes:
        async with self.session.get(
            address.url(path), allow_redirects=False, server_hostname=address.tls_name
        ) as response:
            try:
                return await response.content.readexactly(_MAX_PAGE)
            except asyncio.IncompleteReadError as whole:
                return whole.partial

    async def call(
        self, address: Address, path: str, call: pb.OperatorCall, seconds: float
    ) -> pb.OperatorResponse:
        async with (
            asyncio.timeout(seconds),
            self.session.post(
                address.url(path),
                data=call.SerializeToString(),
                headers={"Content-Type": PROTOBUF, "Accept": PROTOBUF, **self._operator},
                allow_redirects=False,
                server_hostname=address.tls_name,
            ) as response,
        ):
            await require_ok(response)
            return pb.OperatorResponse.FromString(await response.read())

    async def close(self) -> None:
        if session := self._session:
            self._session = None
            await session.close()
