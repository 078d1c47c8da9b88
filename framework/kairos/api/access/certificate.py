"""TLS certificates, served or trusted, which are read again when they are renewed."""

import logging
import ssl
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from kairos.model.errors import Invalid

log = logging.getLogger(__name__)

T = TypeVar("T")


class Loaded(NamedTuple):
    chain: bytes
    key: bytes
    context: ssl.SSLContext


class Renewable(Generic[T]):
    """What `load` makes of some files, for as long as they stay as they are."""

    def __init__(self, files: Sequence[Path], load: Callable[[Sequence[Path]], T]) -> None:
        """Raises `Invalid` or `OSError`, as `load` does."""
        self._files, self._load = files, load
        self._seen = self._stamps()
        self._loaded = load(files)

    def current(self) -> T:
        """A renewal writes files one after the other. Until they fit, the old ones serve."""
        if (stamps := self._stamps()) != self._seen:
            self._seen = stamps
            try:
                self._loaded = self._load(self._files)
            except (Invalid, OSError) as error:
                log.warning("The TLS files have changed, but the old ones stay in use: %s", error)
            else:
                log.info("Loaded %s again", " and ".join(map(str, self._files)))
        return self._loaded

    def _stamps(self) -> list[tuple[int, int, int]]:
        try:
            found = [file.stat() for file in self._files]
        except OSError:
            return []
        return [(each.st_ino, each.st_size, each.st_ctime_ns) for each in found]


class Certificate(Renewable[Loaded]):
    """The server's own."""

    def __init__(self, chain: Path, key: Path) -> None:
        super().__init__((chain, key), _serving)

    def context(self) -> ssl.SSLContext:
        """One that gives each handshake the current certificate."""

        def choose(link: ssl.SSLObject | ssl.SSLSocket, *_: object) -> None:
            link.context = self.current().context

        context = _serving(self._files).context
        context.sni_callback = choose  # It is called even if the client names no server.
        return context


def trusting(files: Sequence[Path]) -> ssl.SSLContext:
    """For a client that trusts these certificates, and the system's."""
    context = ssl.create_default_context()
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    for file in files:
        context.load_verify_locations(file)
    return context


def _serving(files: Sequence[Path]) -> Loaded:
    chain, key = (file.read_bytes() for file in files)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(files[0], files[1], _no_password)
    except ssl.SSLError:
        raise Invalid(
            "--ssl_cert_file and --ssl_key_file must be a PEM certificate and the key that fits it"
        ) from None
    return Loaded(chain, key, context)


def _no_password() -> str:
    raise Invalid("the key is encrypted; decrypt it with openssl pkey", "--ssl_key_file")
