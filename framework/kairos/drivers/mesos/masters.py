"""Where the masters are."""

import asyncio
import itertools
from typing import NoReturn, Protocol

from kairos.model.errors import Invalid

from .address import Address

_FORMS = "HOST:PORT, http://HOST:PORT or https://HOST:PORT, several with commas, or zk://HOSTS/PATH"


class Masters(Protocol):
    scheme: str

    async def next(self) -> Address:
        """The master to try now. Raises `Broken` if there is none."""

    async def watch(self) -> NoReturn:
        """Raises `Broken` on learning that the master last given no longer leads."""

    async def close(self) -> None:
        """Frees what `next` took. It may be called again afterwards."""


class MasterList:
    """Takes turns. A master that does not lead redirects to the one that does."""

    def __init__(self, addresses: list[Address]) -> None:
        self.scheme = addresses[0].scheme
        self._turns = itertools.cycle(addresses)

    async def next(self) -> Address:
        return next(self._turns)

    async def watch(self) -> NoReturn:
        never: asyncio.Future[NoReturn] = asyncio.Future()
        await never

    async def close(self) -> None:
        pass


def find_masters(text: str, scheme: str) -> Masters:
    """Raises `Invalid`, without repeating `text`, which may hold a password."""
    text = text.strip()
    if text.startswith("zk://"):
        from .zookeeper import ZooKeeperMasters  # kazoo is slow to load.

        return ZooKeeperMasters(text, scheme)
    if "@" in text:
        raise Invalid("credentials go in the principal and secret, not in the address", "--master")
    addresses = []
    for part in filter(None, map(str.strip, text.split(","))):
        if "/" in part.rpartition("//")[2].rstrip("/"):
            raise Invalid("a master's address has no path", "--master")
        try:
            addresses.append(Address.parse(part, scheme))
        except ValueError:
            raise Invalid(f"expected {_FORMS}", "--master") from None
        scheme = addresses[-1].scheme  # As in https://a:5050,b:5050.
    if not addresses:
        raise Invalid(f"expected {_FORMS}", "--master")
    if any(address.scheme != scheme for address in addresses):
        raise Invalid("use either http or https for all the masters", "--master")
    return MasterList(addresses)
