"""Reads the nodes that Chronos keeps in ZooKeeper. Nothing here writes."""

import asyncio
from dataclasses import replace
from typing import TYPE_CHECKING

from google.protobuf.empty_pb2 import Empty
from google.protobuf.message import DecodeError
from google.protobuf.unknown_fields import UnknownFieldSet

from kairos.store.base import ChronosState, StoreUnusable

if TYPE_CHECKING:
    from kairos.store.zookeeper.session import Session

JOB_PREFIX = "J_"
RUN_PREFIX = "T_"  # Chronos 2.x only. The rest of the name is the id of a task yet to run.
FRAMEWORK_ID = "frameworkId"
ENTRY_VALUE = 3  # The field of Mesos's `Entry` that holds what Chronos stored.
ID_VALUE = 1  # The only field of `FrameworkID`.


async def read_chronos(session: "Session", path: str, wait: bool) -> ChronosState | None:
    # Chronos is looked for first, so that nodes read after it was seen gone are its last word.
    async for candidates in session.watch_children(f"{path}/candidate"):
        if not (candidates and wait):
            break
    children = sorted(await session.children(f"{path}/state"))
    names = [name for name in children if name == FRAMEWORK_ID or name.startswith(JOB_PREFIX)]
    if not (names or candidates):
        return None
    planned = tuple(name[len(RUN_PREFIX) :] for name in children if name.startswith(RUN_PREFIX))
    nodes = await session.try_read([f"{path}/state/{name}" for name in names])
    state = await asyncio.to_thread(_decode, path, dict(zip(names, nodes, strict=True)))
    return replace(state, planned=planned, running=bool(candidates))


def _decode(path: str, nodes: dict[str, bytes | Exception]) -> ChronosState:
    framework_id = ""
    if FRAMEWORK_ID in nodes:
        try:
            stored = _field(nodes.pop(FRAMEWORK_ID), ENTRY_VALUE)
            framework_id = _field(stored, ID_VALUE).decode() if stored else ""
        except ValueError as error:
            # Registering afresh would leave Chronos's tasks running beside ours.
            raise StoreUnusable(
                f"Cannot read Chronos's framework id at {path}/state/{FRAMEWORK_ID}: {error}. "
                "Repair the node, or delete it to register as a new framework."
            ) from error
    jobs, unreadable = {}, {}
    for node_name, node in nodes.items():
        name = node_name.removeprefix(JOB_PREFIX)
        try:
            jobs[name] = _field(node, ENTRY_VALUE)
        except ValueError as error:
            unreadable[name] = str(error)
    return ChronosState(framework_id, jobs, unreadable)


def _field(message: bytes | Exception, number: int) -> bytes:
    """To a message that declares no fields, every field is unknown and is kept as it came."""
    if isinstance(message, Exception):
        raise ValueError(f"ZooKeeper answered {type(message).__name__}")
    try:
        fields = UnknownFieldSet(Empty.FromString(message))
    except DecodeError:
        raise ValueError("the node is not in Chronos's format") from None
    for field in (fields[index] for index in range(len(fields))):
        if field.field_number == number and isinstance(field.data, bytes):
            return field.data
    raise ValueError("the node holds no value")
