"""Decides who a request comes from, or that it may not come in."""

import base64
import hashlib
import hmac
import logging
import os
import pwd
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple, Self
from urllib.parse import quote, unquote

from kairos.model.errors import Invalid, Refused

from . import local_password
from .peers import Peer, accounts_can_be_named
from .throttle import Throttle

log = logging.getLogger(__name__)

_WRONG = "The user name and password are missing or wrong."
_VOUCHED, _UNCHECKED = "vouched", "unchecked"


class Unauthenticated(Refused):
    """The caller is not known."""


class Visitor(NamedTuple):
    name: str
    address: str


class Authenticator:
    def __init__(self, credentials: str = "", *, open_to_all: bool = False) -> None:
        """With neither, it admits this process's own account and root."""
        self._open_to_all = open_to_all and not credentials
        self._accounts = (0, os.geteuid())
        self._user = credentials.partition(":")[0]
        # Clients encode in UTF-8 or, like requests, Latin-1. Digests hide the length.
        encodings = ["utf-8", "latin-1"] if max(credentials or " ") <= "\xff" else ["utf-8"]
        forms = {credentials.encode(each) for each in encodings if credentials}
        self._digests = [hashlib.sha256(form).digest() for form in forms]
        self._throttle = Throttle()
        self._password_file = ""

    @classmethod
    def for_server(cls, credentials: str, open_to_all: bool, ports: Sequence[int]) -> Self:
        if credentials or open_to_all or accounts_can_be_named():
            return cls(credentials, open_to_all=open_to_all)
        path = local_password.path_for(ports[0])
        try:
            made = cls(local_password.create(ports))
        except OSError as error:
            raise Invalid(
                f"is needed: cannot write {path}: {error}", "--http_credentials"
            ) from None
        made._password_file = str(path)
        log.info("A browser or curl needs the user name and password in %s", path)
        return made

    @property
    def needs_password(self) -> bool:
        return bool(self._digests)

    async def identify(self, peer: Peer, authorization: str, forwarded: str = "") -> Visitor:
        """`forwarded` is what a standby says of its own client. Anyone can forge it, so it can
        only keep out someone whom the connection would let in, and add to their address.
        """
        verdict, _, rest = forwarded.partition(" ")
        address, _, name = map(unquote, rest[:200].partition(" "))
        address = f"{address} via {peer.address}" if address else peer.address
        if self._digests:
            await self._check_password(peer, authorization)
            return Visitor(self._user, address)
        if self._open_to_all:
            return Visitor("anonymous", address)
        if peer.account not in self._accounts or (forwarded and verdict != _VOUCHED):
            raise Unauthenticated(self._advice())
        return Visitor(name or f"account {_account_name(peer.account)}", address)

    def pass_on(self, visitor: Visitor, authorization: str, leader: str) -> tuple[str, str]:
        """The `authorization` and `forwarded` with which a standby calls its leader."""
        if self._password_file:
            theirs = local_password.read(leader).encode()
            authorization = f"Basic {base64.b64encode(theirs).decode()}"
        verdict = _UNCHECKED if self._open_to_all else _VOUCHED
        return authorization, f"{verdict} {quote(visitor.address)} {quote(visitor.name)}"

    async def _check_password(self, peer: Peer, authorization: str) -> None:
        offered = _basic(authorization)
        digest = hashlib.sha256(offered).digest()
        right = sum(hmac.compare_digest(digest, known) for known in self._digests) > 0
        if offered and (self._throttle or not right):  # A browser asks first without one.
            await self._throttle.settle((peer.address, peer.account), right=right)
        if not right:
            where = f" They are in {self._password_file}." if self._password_file else ""
            raise Unauthenticated(_WRONG + where)

    def _advice(self) -> str:
        names = " and ".join(dict.fromkeys(map(_account_name, reversed(self._accounts))))
        return (
            f"Only {names}, on the server's own machine, may use this Kairos without a password. "
            "Run the command as that account, or start the server with --http_credentials "
            "USER:PASSWORD, or with --allow_unauthenticated to let everyone in."
        )


def _basic(authorization: str) -> bytes:
    scheme, _, encoded = authorization.strip().partition(" ")
    try:
        return (
            base64.b64decode(encoded.strip(), validate=True) if scheme.lower() == "basic" else b""
        )
    except ValueError:
        return b""


@lru_cache(maxsize=8)
def _account_name(uid: int) -> str:
    try:
        return pwd.getpwuid(uid).pw_name
    except KeyError:  # A container may run under a number that has no name.
        return str(uid)
