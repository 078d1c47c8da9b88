"""The server's TLS certificate, which is read again when it is renewed."""

import logging
import ssl
from pathlib import Path
from typing import NamedTuple

from kairos.model.errors import Invalid

log = logging.getLogger(__name__)


class Loaded(NamedTuple):
    chain: bytes
    key: bytes
    context: ssl.SSLContext


class Certificate:
    def __init__(self, chain: Path, key: Path) -> None:
        """Raises `Invalid` or `OSError`."""
        self._files = chain, key
        self._seen = self._stamps()
        self._loaded = self._load()

    def current(self) -> Loaded:
        """A renewal writes two files, one after the other. Until they fit, the old pair serves."""
        if (stamps := self._stamps()) != self._seen:
            self._seen = stamps
            try:
                self._loaded = self._load()
            except (Invalid, OSError) as error:
                log.warning("The TLS files have changed, but the old ones stay in use: %s", error)
            else:
                log.info("Loaded the TLS certificate in %s again", self._files[0])
        return self._loaded

    def context(self) -> ssl.SSLContext:
        """One that gives each handshake the current certificate."""

        def choose(link: ssl.SSLObject | ssl.SSLSocket, *_: object) -> None:
            link.context = self.current().context

        context = self._load().context
        context.sni_callback = choose  # It is called even if the client names no server.
        return context

    def _stamps(self) -> list[tuple[int, int, int]]:
        try:
            found = [file.stat() for file in self._files]
        except OSError:
            return []
        return [(each.st_ino, each.st_size, each.st_ctime_ns) for each in found]

    def _load(self) -> Loaded:
        chain, key = (file.read_bytes() for file in self._files)
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        try:
            context.load_cert_chain(*self._files, _no_password)
        except ssl.SSLError:
            raise Invalid(
                "--ssl_cert_file and --ssl_key_file must be a PEM certificate and the key that "
                "fits it"
            ) from None
        return Loaded(chain, key, context)


def _no_password() -> str:
    raise Invalid("the key is encrypted; decrypt it with openssl pkey", "--ssl_key_file")
