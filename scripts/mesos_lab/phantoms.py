"""Thousands of agents that register with a real master and only pretend to run tasks.

A task whose command starts with `sleep N` runs for N seconds, one that ends in
`false` or `exit 1` fails, and any other finishes at once. Each launch prints
`UNIX_TIME HOSTNAME TASK_ID`. Phantoms do not survive a master restart.

They speak the master's internal protocol: protobuf messages posted over HTTP.
"""

from __future__ import annotations

import asyncio
import re
import struct
import sys
import time
import uuid
from collections import deque
from dataclasses import dataclass, field

RUNNING, FINISHED, FAILED, KILLED = 1, 2, 3, 4
RETRY_SECONDS = 10
CAPABILITIES = (1, 2, 3, 4, 5, 6, 7, 8)


def varint(number: int) -> bytes:
    encoded = bytearray()
    while number > 127:
        encoded.append(number & 127 | 128)
        number >>= 7
    return bytes(encoded) + bytes([number])


def encode(*fields: tuple[int, int | float | str | bytes]) -> bytes:
    parts = []
    for number, value in fields:
        if isinstance(value, int):
            parts.append(varint(number << 3) + varint(value))
        elif isinstance(value, float):
            parts.append(varint(number << 3 | 1) + struct.pack("<d", value))
        else:
            data = value.encode() if isinstance(value, str) else value
            parts.append(varint(number << 3 | 2) + varint(len(data)) + data)
    return b"".join(parts)


def decode(message: bytes) -> dict[int, bytes]:
    """Returns the length-delimited fields of a message by number."""
    fields, at = {}, 0

    def read_varint() -> int:
        nonlocal at
        number = shift = 0
        while True:
            byte = message[at]
            at += 1
            number |= (byte & 127) << shift
            shift += 7
            if byte < 128:
                return number

    while at < len(message):
        key = read_varint()
        if key & 7 == 2:
            size = read_varint()
            fields[key >> 3] = message[at : at + size]
            at += size
        elif key & 7 == 0:
            read_varint()
        else:
            at += 8 if key & 7 == 1 else 4
    return fields


@dataclass
class Task:
    agent: str
    framework_id: bytes
    task_id: bytes
    state: int = RUNNING
    unacknowledged: deque[tuple[int, bytes]] = field(default_factory=deque)
    sent_at: float = 0


class Phantoms(asyncio.Protocol):
    """Receives for every phantom; each has its own process id on the one port."""

    def __init__(self, fleet: Fleet) -> None:
        self.fleet, self.buffer = fleet, b""

    def data_received(self, data: bytes) -> None:
        buffer, at = self.buffer + data, 0
        while (head_end := buffer.find(b"\r\n\r\n", at)) >= 0:
            head, end, body = buffer[at:head_end], head_end + 4, b""
            if b"chunked" in head:  # The master sends a message as one chunk.
                size_end = buffer.find(b"\r\n", end)
                if size_end < 0:
                    break
                body_end = size_end + 2 + int(buffer[end:size_end], 16)
                body, end = buffer[size_end + 2 : body_end], body_end + len(b"\r\n0\r\n\r\n")
                if end > len(buffer):
                    break
            at = end
            _, agent, name = head.split(b" ", 2)[1].decode().split("/")
            sender = re.search(rb"Libprocess-From: ([^@]+)", head)
            assert sender is not None
            self.fleet.receive(agent, name.rpartition(".")[2], sender[1].decode(), decode(body))
        self.buffer = buffer[at:]
        sys.stdout.flush()


class Fleet:
    def __init__(self, master: asyncio.StreamWriter, port: int) -> None:
        self.master, self.port = master, port
        self.agent_ids: dict[str, bytes] = {}
        self.tasks: dict[tuple[bytes, bytes], Task] = {}

    def send(self, agent: str, name: str, body: bytes, to: str = "master") -> None:
        self.master.write(
            f"POST /{to}/mesos.internal.{name} HTTP/1.1\r\nHost: master\r\n"
            f"User-Agent: libprocess/{agent}@127.0.0.1:{self.port}\r\n"
            f"Libprocess-From: {agent}@127.0.0.1:{self.port}\r\n"
            f"Content-Length: {len(body)}\r\n\r\n".encode()
            + body
        )

    def register(self, index: int, cpus: float, mem: float, release: str) -> None:
        name = f"phantom-{self.port}-{index}"
        scalars = {"cpus": cpus, "mem": mem, "disk": 1e6}
        resources = [encode((1, k), (2, 0), (3, encode((1, v)))) for k, v in scalars.items()]
        ports = encode((1, encode((1, 31000), (2, 32000))))
        resources.append(encode((1, "ports"), (2, 1), (4, ports)))
        rack = encode((1, "rack"), (2, 3), (5, encode((1, f"rack-{index % 20}"))))
        info = encode((1, name), *((3, resource) for resource in resources), (5, rack), (7, 1))
        capabilities = [(4, encode((1, kind))) for kind in CAPABILITIES]
        version = encode((1, uuid.uuid4().bytes))
        message = encode((1, info), (2, release), *capabilities, (5, version))
        self.send(name, "RegisterSlaveMessage", message)

    def receive(self, agent: str, name: str, sender: str, message: dict[int, bytes]) -> None:
        if name == "StatusUpdateAcknowledgementMessage":
            self.acknowledge((message[2], message[3]), message[4])
        elif name == "RunTaskMessage":
            self.run(agent, decode(message[2])[3], decode(message[4]))
        elif name == "KillTaskMessage" and (task := self.tasks.get((message[1], message[2]))):
            self.end(task, KILLED)
        elif name == "PingSlaveMessage":
            self.send(agent, "PongSlaveMessage", b"", to=sender)
        elif name == "SlaveRegisteredMessage":
            self.agent_ids[agent] = message[1]
            self.send(agent, "UpdateSlaveMessage", encode((1, message[1])))
        elif name == "ShutdownFrameworkMessage":
            for key, task in list(self.tasks.items()):
                if key[0] == message[1] and task.agent == agent:
                    del self.tasks[key]

    def run(self, agent: str, framework_id: bytes, info: dict[int, bytes]) -> None:
        task = self.tasks[framework_id, info[2]] = Task(agent, framework_id, info[2])
        print(f"{time.time():.6f} {agent} {decode(info[2])[1].decode()}")
        self.report(task, RUNNING)
        command = decode(info.get(7, b"")).get(3, b"").decode().strip()
        outcome = FAILED if command.endswith(("false", "exit 1")) else FINISHED
        if sleep := re.match(r"sleep ([\d.]+)", command):
            asyncio.get_running_loop().call_later(float(sleep[1]), self.end, task, outcome)
        else:
            self.end(task, outcome)

    def end(self, task: Task, state: int) -> None:
        if task.state == RUNNING:
            self.report(task, state)

    def report(self, task: Task, state: int) -> None:
        task.state = state
        task.unacknowledged.append((state, uuid.uuid4().bytes))
        if len(task.unacknowledged) == 1:
            self.forward(task)

    def forward(self, task: Task) -> None:
        """Sends the oldest unacknowledged update, one at a time as a real agent does."""
        state, key = task.unacknowledged[0]
        agent_id, now = self.agent_ids[task.agent], time.time()
        task.sent_at = now
        status = encode((1, task.task_id), (2, state), (5, agent_id), (6, now), (9, 2), (11, key))
        update = encode(
            (1, task.framework_id), (3, agent_id), (4, status), (5, now), (6, key), (7, task.state)
        )
        pid = f"{task.agent}@127.0.0.1:{self.port}"
        self.send(task.agent, "StatusUpdateMessage", encode((1, update), (2, pid)))

    def acknowledge(self, key: tuple[bytes, bytes], update: bytes) -> None:
        task = self.tasks.get(key)
        if task and task.unacknowledged and task.unacknowledged[0][1] == update:
            task.unacknowledged.popleft()
            if task.unacknowledged:
                self.forward(task)
            elif task.state != RUNNING:
                del self.tasks[key]

    def retry(self) -> None:
        overdue = time.time() - RETRY_SECONDS
        for task in self.tasks.values():
            if task.unacknowledged and task.sent_at < overdue:
                self.forward(task)


async def main(master: str, port: int, count: int, cpus: float, mem: float, release: str) -> None:
    host, master_port = master.split(":")
    replies, writer = await asyncio.open_connection(host, int(master_port))
    fleet = Fleet(writer, port)
    await asyncio.get_running_loop().create_server(lambda: Phantoms(fleet), "127.0.0.1", port)
    for index in range(count):
        fleet.register(index, cpus, mem, release)
    while not replies.at_eof():
        try:
            async with asyncio.timeout(RETRY_SECONDS / 2):
                await replies.read()
        except TimeoutError:
            fleet.retry()


if __name__ == "__main__":
    address, port, count, cpus, mem, release = sys.argv[1:]
    asyncio.run(main(address, int(port), int(count), float(cpus), float(mem), release))
