"""Where a master or an agent listens."""

from typing import NamedTuple, Self
from urllib.parse import urlsplit


class Address(NamedTuple):
    scheme: str
    host: str
    port: int
    name: str = ""  # The name on its certificate, where `host` is a number.

    @classmethod
    def parse(cls, text: str, scheme: str) -> Self:
        """`scheme` is for a text that names none. Any path is ignored. Raises `ValueError`."""
        url = urlsplit(text if "//" in text else f"//{text}", scheme)
        if url.scheme not in ("http", "https") or not url.hostname or " " in url.netloc:
            raise ValueError("not an HTTP address")
        return cls(url.scheme, url.hostname, url.port or 5050)

    @property
    def tls_name(self) -> str | None:
        return self.name if self.name and self.scheme == "https" else None

    def url(self, path: str) -> str:
        return f"{self.scheme}://{self}{path}"

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"
