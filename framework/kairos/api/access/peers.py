"""The other end of a connection, and which local account holds it.

Linux records who made each socket, and looks one up by its two ends (see sock_diag(7)). A TCP
connection inside one machine has both its sockets there.
"""

import pwd
import socket
import struct
from functools import cached_property, lru_cache
from ipaddress import IPv4Address, IPv6Address, ip_address

Endpoint = tuple[str, int]

_NETLINK_SOCK_DIAG, _SOCK_DIAG_BY_FAMILY, _NLM_F_REQUEST = 4, 20, 1
_ALL_STATES, _LISTEN = 0xFFFFFFFF, 10
_NO_COOKIE = b"\xff" * 8
_HEADER = struct.Struct("=IHHII")  # nlmsghdr: length, type, flags, sequence, port.
_QUESTION = struct.Struct("=BBxxI4s16s16sI8s")  # inet_diag_req_v2.
_ANSWER = struct.Struct("=xB62xII")  # Of inet_diag_msg: state, uid and inode.


class Peer:
    def __init__(self, remote: Endpoint, local: Endpoint) -> None:
        self._remote, self._local = remote, local
        self.address = remote[0].removeprefix("::ffff:")

    @cached_property
    def account(self) -> int | None:
        """The user id. None if the peer is on another machine, has left, or cannot be named."""
        try:
            return _owner(self._remote, self._local)
        except (OSError, ValueError):
            return None


@lru_cache(maxsize=8)
def account_name(uid: int) -> str:
    try:
        return pwd.getpwuid(uid).pw_name
    except KeyError:  # A container may run under a number that has no name.
        return str(uid)


def accounts_can_be_named() -> bool:
    """Tried for real, since sandboxes and emulators of Linux may lack the means."""
    try:
        with (
            socket.create_server(("127.0.0.1", 0)) as server,
            socket.create_connection(server.getsockname()) as client,
        ):
            return Peer(client.getsockname(), server.getsockname()).account is not None
    except OSError:
        return False


def _owner(source: Endpoint, destination: Endpoint) -> int | None:
    if not hasattr(socket, "AF_NETLINK"):
        return None
    here, there = _ip(source[0]), _ip(destination[0])
    family = socket.AF_INET if here.version == 4 else socket.AF_INET6
    ports = struct.pack("!HH", source[1], destination[1])
    question = _QUESTION.pack(
        family, socket.IPPROTO_TCP, _ALL_STATES, ports, here.packed, there.packed, 0, _NO_COOKIE
    )
    header = _HEADER.pack(_HEADER.size + len(question), _SOCK_DIAG_BY_FAMILY, _NLM_F_REQUEST, 0, 0)
    with socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM, _NETLINK_SOCK_DIAG) as kernel:
        kernel.send(header + question)
        reply = kernel.recv(4096, socket.MSG_DONTWAIT)  # It answers before `send` returns.
    if _HEADER.unpack_from(reply)[1] != _SOCK_DIAG_BY_FAMILY:
        return None
    state, uid, inode = _ANSWER.unpack_from(reply, _HEADER.size)
    # A socket that its process has closed has no inode, and may be reported as root's. Where the
    # connection is gone, the kernel offers whatever listens on that port instead.
    return int(uid) if inode and state != _LISTEN else None


def _ip(text: str) -> IPv4Address | IPv6Address:
    address = ip_address(text)
    return getattr(address, "ipv4_mapped", None) or address
