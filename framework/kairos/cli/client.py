"""Calls the native API in its JSON form."""

import os
import ssl
import time
from base64 import b64encode
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from http.client import HTTPConnection, HTTPException, HTTPResponse, HTTPSConnection
from itertools import islice
from typing import Any, TypeVar
from urllib.parse import quote, unquote_to_bytes, urlsplit

import click
import msgspec

from kairos.cli.terminal.failures import ApiError
from kairos.cli.terminal.printing import note
from kairos.model.errors import Invalid, Refused, Unavailable

from .groups import DEFAULT_URL, given

Message = dict[str, Any]
T = TypeVar("T")

CONNECT_SECONDS = 5
ANSWER_SECONDS = 60
PATIENCE_SECONDS = 60  # For a server to come back, once a command is following something.
_LARGEST_PAGE = 10_000
_NEEDS_LOGIN = "needs --credentials or KAIROS_CREDENTIALS"


class Client:
    def __init__(self, url: str, credentials: str = "", ca_file: str = "") -> None:
        scheme, _, rest = (url if "://" in url else f"http://{url}").strip().partition("://")
        # Split by hand, so that a password with a / or # in it cannot be taken for the address.
        login, _, address = rest.rpartition("@")
        try:
            parts = urlsplit(f"{scheme}://{address}")
            if parts.scheme not in ("http", "https") or not parts.hostname:
                raise ValueError
            self._host = parts.hostname.encode("idna").decode()
            self._port = parts.port or (443 if parts.scheme == "https" else 80)
        except ValueError:
            raise Invalid(f"The server's URL must look like {DEFAULT_URL}.") from None
        self.url = f"{parts.scheme}://{parts.netloc}{parts.path.rstrip('/')}"
        self.timeout: float = ANSWER_SECONDS
        self._prefix = quote(parts.path.rstrip("/"), safe="/%")
        self._tls = _trusting(ca_file) if parts.scheme == "https" else None
        self._headers = {"Content-Type": "application/json"}
        secret = (
            os.fsencode(credentials)
            or unquote_to_bytes(os.fsencode(login))
            or os.fsencode(os.environ.get("KAIROS_CREDENTIALS", "").rstrip("\r\n"))
        )
        self._has_credentials = bool(secret)
        if secret:
            if b":" not in secret:
                if not secret.startswith(b"kairos_"):
                    raise Invalid("Credentials must be written as USER:PASSWORD, or be a token.")
                secret = b":" + secret
            self._headers["Authorization"] = f"Basic {b64encode(secret).decode()}"

    def call(self, method: str, /, **fields: object) -> Message:
        """Fields that are None are left out."""
        with self._request(method, fields) as response:
            return self._decode(response.read())

    def stream(self, method: str, /, **fields: object) -> Iterator[Message]:
        with self._request(method, fields) as response:
            for line in response:
                if line.endswith(b"\n"):
                    yield self._decode(line)
        raise Unavailable(f"The server at {self.url} ended the stream.")

    def pages(self, method: str, /, size: int = 0, **fields: object) -> Iterator[Message]:
        size = min(size or _LARGEST_PAGE, _LARGEST_PAGE)
        token = None
        while token != "":
            page = self.call(method, pageSize=size, pageToken=token, **fields)
            token = page["nextPageToken"]
            yield page

    def collect(self, method: str, key: str, /, limit: int = 0, **fields: object) -> list[Message]:
        """The items of all pages, or the first `limit` of them."""
        items = (item for page in self.pages(method, limit, **fields) for item in page[key])
        return list(islice(items, limit or None))

    @contextmanager
    def _request(self, method: str, fields: dict[str, object]) -> Iterator[HTTPResponse]:
        try:
            body = msgspec.json.encode({k: v for k, v in fields.items() if v is not None})
        except UnicodeEncodeError:
            raise Invalid("An argument is not valid UTF-8.") from None
        with ExitStack() as stack:

            def post() -> HTTPResponse:
                connection = stack.enter_context(closing(self._connect()))
                connection.request("POST", f"{self._prefix}/api/v1/{method}", body, self._headers)
                return connection.getresponse()

            try:
                response = post()
                if response.status == 401 and self._take_local_password():
                    response = post()
                if response.status != 200:
                    raise self._refusal(response)
                yield response
            except TimeoutError:
                message = f"The server at {self.url} did not answer within {self.timeout:g}s."
                raise Unavailable(message) from None
            except (OSError, HTTPException) as error:
                raise Unavailable(f"Lost the connection to {self.url}: {_cause(error)}.") from None

    def _take_local_password(self) -> bool:
        """A server leaves one for its own account where it cannot tell who is calling."""
        from kairos.api.access import local_password  # Slow to load, and seldom needed.

        found = "" if self._has_credentials else local_password.read(self.url)
        if found:
            self._headers["Authorization"] = f"Basic {b64encode(found.encode()).decode()}"
        return bool(found)

    def _connect(self) -> HTTPConnection:
        seconds = min(CONNECT_SECONDS, self.timeout)
        try:
            connection = (
                HTTPSConnection(self._host, self._port, timeout=seconds, context=self._tls)
                if self._tls
                else HTTPConnection(self._host, self._port, timeout=seconds)
            )
            connection.connect()
        except ssl.SSLCertVerificationError as error:
            raise Refused(
                f"The certificate of {self.url} is not trusted: {error.verify_message.rstrip('.')}."
                " Name its authority with --ca-file."
            ) from None
        except (OSError, HTTPException) as error:
            raise Unavailable(
                f"Cannot reach Kairos at {self.url}: {_cause(error)}."
                " Start it with 'kairos serve', or set --url or KAIROS_URL."
            ) from None
        connection.sock.settimeout(self.timeout)
        return connection

    def _decode(self, data: bytes) -> Message:
        try:
            return msgspec.json.decode(data, type=Message)
        except (msgspec.DecodeError, UnicodeDecodeError):
            raise Refused(f"The server at {self.url} does not answer as Kairos does.") from None

    def _refusal(self, response: HTTPResponse) -> Refused:
        data = response.read(1 << 20)
        kind = Unavailable if response.status in (502, 503, 504) else Refused
        with suppress(Refused, KeyError):  # Or it is a proxy's error, or another program's.
            error = self._decode(data)
            message = error["message"]
            if response.status == 401:
                how = "did not accept the credentials" if self._has_credentials else _NEEDS_LOGIN
                message = f"The server at {self.url} {how}. {message}"
            refusal = ApiError(error.get("code", "UNKNOWN"), message, error.get("field", ""))
            return Unavailable(str(refusal)) if kind is Unavailable else refusal
        said = response.reason
        if response.headers.get_content_type() == "text/plain" and data:
            said = " ".join(data[:300].decode(errors="replace").split())
        return kind(f"The server at {self.url} answered with status {response.status}: {said}")


def connect(ctx: click.Context | None = None) -> Client:
    """To the server that the command line or the environment names."""
    ctx = ctx or click.get_current_context()
    return Client(
        given(ctx, "url") or os.environ.get("KAIROS_URL") or DEFAULT_URL,
        given(ctx, "credentials") or "",
        given(ctx, "ca_file") or os.environ.get("KAIROS_CA_FILE", ""),
    )


def patiently(read: Callable[[], T]) -> T:
    """Rides out a restart or a failover of the server."""
    try:
        return read()
    except Unavailable:
        note(f"The server is unavailable. Trying again for up to {PATIENCE_SECONDS}s.")
    import tenacity  # Slow to load, and seldom needed.

    return tenacity.Retrying(
        retry=tenacity.retry_if_exception_type(Unavailable),
        wait=tenacity.wait_exponential(multiplier=0.1, max=2),
        stop=tenacity.stop_after_delay(PATIENCE_SECONDS),
        reraise=True,
    )(read)


def poll(read: Callable[[], T]) -> Iterator[T]:
    """Reads for ever: often at first, so that something brief is seen to end at once."""
    pause = 0.01
    while True:
        yield patiently(read)
        time.sleep(pause)
        pause = min(pause * 1.3, 0.5)


def _trusting(ca_file: str) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=ca_file or None)
    except OSError as error:
        raise Invalid(f"Cannot read PEM certificates from {ca_file}: {_cause(error)}.") from None


def _cause(error: Exception) -> str:
    if isinstance(error, ssl.SSLError):
        return f"TLS failed ({(error.reason or 'no reason').lower().replace('_', ' ')})"
    if isinstance(error, OSError):
        return (error.strerror or str(error)).lower()
    return "the answer was cut short, or is not HTTP"
