"""Decides who a request comes from, or that it may not come in."""

import base64
import hashlib
import hmac
import logging
import os
from collections.abc import Sequence
from contextlib import suppress
from typing import Self
from urllib.parse import quote, unquote

from kairos.core.teams.callers import Caller, Unauthenticated
from kairos.model.errors import Invalid

from . import local_password, tokens
from .directory import Directory
from .peers import Peer, account_name, accounts_can_be_named
from .throttle import Throttle

log = logging.getLogger(__name__)

_WRONG = "The user name and password are missing or wrong."
_VOUCHED, _UNCHECKED = "vouched", "unchecked"


class Authenticator:
    def __init__(
        self,
        credentials: str = "",
        directory: Directory | None = None,
        *,
        open_to_all: bool = False,
    ) -> None:
        """Besides users, it admits whoever has the credentials, or else our account and root."""
        self._directory = directory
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
    def for_server(
        cls,
        credentials: str,
        open_to_all: bool,
        ports: Sequence[int],
        directory: Directory | None = None,
    ) -> Self:
        if credentials or open_to_all or accounts_can_be_named():
            return cls(credentials, directory, open_to_all=open_to_all)
        path = local_password.path_for(ports[0])
        try:
            made = cls(local_password.create(ports), directory)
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

    async def identify(self, peer: Peer, authorization: str, forwarded: str = "") -> Caller:
        """`forwarded` is what a standby says of its own client. Anyone can forge it, so it can
        only keep out someone whom the connection would let in, and add to their address.
        """
        verdict, address, name = _VOUCHED, peer.address, ""
        if forwarded:
            verdict, origin, name = (*map(unquote, forwarded[:200].split(" ")), "", "")[:3]
            address = f"{origin} via {address}" if origin else address
        login, password = _parse(authorization)
        if digest := tokens.digest_of(password):
            user = self._directory and await self._directory.find(
                digest, authorization, forwarded=bool(forwarded)
            )
            if user:
                return Caller(user.name, address, user)
            # A token cannot be guessed, so failures are slowed only to spare us the work.
            await self._throttle.settle((peer.address, peer.account, "token"), right=False)
            raise Unauthenticated("The token is wrong, or its user has been deleted.")
        if self._digests:
            await self._check_password(peer, login + b":" + password if login else b"")
            return Caller(self._user, address)
        # Chronos's clients may send a password that nobody checks. A mistyped token is another
        # matter: its sender means to act with less than an admin's rights.
        if password.startswith(tokens.PREFIX.encode()) or (
            login and self._directory and self._directory.has(login.decode(errors="replace"))
        ):
            raise Unauthenticated("The password is not a whole token.")
        if self._open_to_all:
            return Caller("anonymous", address)
        if (
            verdict != _VOUCHED
            or (account := peer.account) is None
            or account not in self._accounts
        ):
            raise Unauthenticated(self._advice())
        return Caller(name or f"account {account_name(account)}", address)

    def still_knows(self, caller: Caller) -> bool:
        """Whether `identify` would say the same again, of the same peer and headers."""
        return not caller.user or bool(self._directory and self._directory.still_has(caller.user))

    def pass_on(self, caller: Caller, authorization: str, leader: str) -> tuple[str, str]:
        """The `authorization` and `forwarded` with which a standby calls its leader."""
        if self._password_file and not caller.user:
            theirs = local_password.read(leader).encode()
            authorization = f"Basic {base64.b64encode(theirs).decode()}"
        verdict = _UNCHECKED if self._open_to_all or caller.user else _VOUCHED
        return authorization, f"{verdict} {quote(caller.address)} {quote(caller.name)}"

    async def _check_password(self, peer: Peer, offered: bytes) -> None:
        digest = hashlib.sha256(offered).digest()
        right = sum(hmac.compare_digest(digest, known) for known in self._digests) > 0
        if offered and (self._throttle or not right):  # A browser asks first without one.
            await self._throttle.settle((peer.address, peer.account), right=right)
        if not right:
            where = f" They are in {self._password_file}." if self._password_file else ""
            raise Unauthenticated(_WRONG + where)

    def _advice(self) -> str:
        names = " and ".join(dict.fromkeys(map(account_name, reversed(self._accounts))))
        return (
            f"Only {names}, on the server's own machine, may use this Kairos without a password. "
            "Run the command as that account, or with a token from `kairos user add`. "
            "Or start the server with --http_credentials "
            "USER:PASSWORD, or with --allow_unauthenticated to let everyone in."
        )


def _parse(authorization: str) -> tuple[bytes, bytes]:
    """The user name and the password. A Bearer token is a password without a name."""
    scheme, _, value = authorization.strip().partition(" ")
    with suppress(ValueError):
        if scheme.lower() == "basic":
            return base64.b64decode(value.strip(), validate=True).partition(b":")[::2]
        if scheme.lower() == "bearer":
            return b"", value.strip().encode()
    return b"", b""
