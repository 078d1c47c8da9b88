"""The nodes under `kairos`, and what each holds. docs/state.md describes them for operators."""

import contextlib
import posixpath
from typing import Any, TypeVar

import msgspec
from kazoo import exceptions as zk
from kazoo.client import KazooClient
from kazoo.security import CREATOR_ALL_ACL

from kairos.store.base import FORMAT, StoreUnusable, require_known_format
from kairos.store.blocks import Damaged
from kairos.store.zookeeper.session import Request, Session

T = TypeVar("T")


class Marker(msgspec.Struct):
    format: int


class Segment(msgspec.Struct, omit_defaults=True):
    """Changes to distinct keys: one block held inline, or several cut into chunks."""

    weight: int
    inline: bytes = b""
    id: str = ""
    chunks: tuple[int, ...] = ()  # How many each block was cut into.


class Head(msgspec.Struct):
    """The segments, oldest first, add up to every commit numbered `through` or less."""

    through: int
    segments: list[Segment]


class Tip(msgspec.Struct):
    last: int
    token: str  # Lets a writer recognise its own write after a lost reply.


def encode(content: Segment | Head | Tip) -> bytes:
    return msgspec.msgpack.encode(content)


def decode(data: bytes | None, kind: type[T]) -> T:
    try:
        return msgspec.msgpack.decode(data or b"", type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise Damaged(f"a {kind.__name__.lower()} cannot be read") from error


class Layout:
    def __init__(self, path: str) -> None:
        self.root = f"{path}/kairos"
        self.candidates = f"{self.root}/candidates"
        self.head = f"{self.root}/head"
        self.log = f"{self.root}/log"
        self.chunks = f"{self.root}/chunks"

    def commit(self, number: int) -> str:
        return f"{self.log}/{number:012}"

    def chunk(self, segment_id: str, index: int) -> str:
        return f"{self.chunks}/{segment_id}-{index}"

    def corrupt(self, why: object) -> StoreUnusable:
        return StoreUnusable(
            f"The state at {self.root} in ZooKeeper is corrupt: {why}. Bring back a backup with "
            "`kairos state restore`, to a different --zk_path or after deleting that node."
        )

    async def exists(self, session: Session) -> bool:
        """Refuses a format that it does not know."""
        # The server we reached may lag behind the rest of its ensemble.
        await session.call(lambda client: client.sync_async(self.root))
        try:
            await self.format(session)
        except zk.NoNodeError:
            return False
        return True

    async def format(self, session: Session) -> tuple[int, int]:
        """The format, and how often it has been set. Refuses one that it does not know."""
        data, stat = await session.call(lambda client: client.get_async(self.root))
        try:
            found = msgspec.json.decode(data or b"", type=Marker).format
        except (msgspec.DecodeError, UnicodeDecodeError):
            raise self.corrupt("it has no format version") from None
        require_known_format(found, f"The state at {self.root} in ZooKeeper")
        return found, stat.version

    def marker(self, format: int) -> tuple[str, bytes]:
        return self.root, msgspec.json.encode(Marker(format))

    async def create(self, session: Session) -> None:
        """All nodes appear together, so a missing one is always damage."""

        def request(client: KazooClient) -> Any:
            transaction = client.transaction()
            transaction.create(*self.marker(FORMAT))
            transaction.create(self.candidates)
            transaction.create(self.head, encode(Head(0, [])))
            transaction.create(self.log, encode(Tip(0, "")))
            transaction.create(self.chunks)
            return transaction.commit_async()

        parent = posixpath.dirname(self.root)
        await session.call(lambda client: client.ensure_path_async(parent))
        refusal = first_refusal(await session.call(request))
        with contextlib.suppress(zk.NodeExistsError):  # Another process was first.
            if refusal:
                raise session.explain(refusal)

    async def make_private(self, session: Session) -> None:
        """Closes nodes written before --zk_auth was given. The root goes last, to mark the end."""

        def closing(path: str) -> Request:
            return lambda client: client.set_acls_async(path, CREATOR_ALL_ACL)

        acls, _ = await session.call(lambda client: client.get_acls_async(self.root))
        if all(acl.id.scheme != "world" for acl in acls):
            return
        paths = [self.head, self.candidates]
        for parent in (self.log, self.chunks):
            paths += [parent, *(f"{parent}/{name}" for name in await session.children(parent))]
        if refusal := first_refusal(await session.try_call([closing(path) for path in paths])):
            raise session.explain(refusal)
        await session.call(closing(self.root))


def first_refusal(answers: list[Any]) -> Exception | None:
    """In a failed transaction, the steps before the guilty one say they were rolled back."""
    refusals = (each for each in answers if isinstance(each, Exception))
    return next((each for each in refusals if not isinstance(each, zk.RolledBackError)), None)
