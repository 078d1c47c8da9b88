"""Frameworks with no storage and no API: the floor, in both encodings, and one on pymesos.

They revive as soon as there is work, refuse nothing for any time, and suppress when idle.
"""

import selectors
import socket
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from getpass import getuser
from typing import Any, NamedTuple

import msgspec

from kairos.drivers import mesos_pb2

from .measurement import PATIENCE, Absent, Work, Wrong, until

Message = dict[str, Any]
FRAMEWORK = {"user": getuser(), "name": "bare", "checkpoint": True, "failover_timeout": 600}
NO_FILTER = {"refuse_seconds": 0}
# With many thousands of calls unanswered on one connection, the master can overflow its stack.
WINDOW = 512
LIVE = ("TASK_STAGING", "TASK_STARTING", "TASK_RUNNING")


class Offer(NamedTuple):
    id: str
    agent: str
    cpus: float  # Every agent here runs out of cores first.


def json_offer(offer: Message) -> Offer:
    cpus = sum(each["scalar"]["value"] for each in offer["resources"] if each["name"] == "cpus")
    return Offer(offer["id"]["value"], offer["agent_id"]["value"], cpus)


def task(job: Work, agent: str) -> Message:
    needs = (("cpus", job.cpus), ("mem", job.mem), ("disk", job.disk))
    return {
        "name": job.name,
        "task_id": {"value": job.name},
        "agent_id": {"value": agent},
        "command": {"value": job.command},
        "resources": [{"name": k, "type": "SCALAR", "scalar": {"value": v}} for k, v in needs],
    }


class Bare:
    def __init__(self) -> None:
        self.queue: deque[Work] = deque()
        self.ended: dict[str, str] = {}  # By task, since an update may come twice.
        self.suppressed = False

    def call(self, kind: str, body: Message | None = None) -> None:
        raise NotImplementedError

    def succeeded(self) -> int:
        return sum(state == "TASK_FINISHED" for state in self.ended.values())

    def enqueue(self, jobs: Sequence[Work]) -> float:
        began = time.time()
        self.queue.extend(jobs)
        self.suppressed = False
        self.call("REVIVE")
        return began

    def offered(self, offers: Iterable[Offer]) -> None:
        unused = []
        for offer in offers:
            tasks, free = [], offer.cpus
            while self.queue and self.queue[0].cpus <= free:
                free -= self.queue[0].cpus
                tasks.append(task(self.queue.popleft(), offer.agent))
            if tasks:
                launch = {"type": "LAUNCH", "launch": {"task_infos": tasks}}
                ids = [{"value": offer.id}]
                self.call(
                    "ACCEPT", {"offer_ids": ids, "operations": [launch], "filters": NO_FILTER}
                )
            else:
                unused.append({"value": offer.id})
        if not self.queue and not self.suppressed:
            self.suppressed = True
            self.call("SUPPRESS")
        if unused:
            self.call("DECLINE", {"offer_ids": unused, "filters": NO_FILTER})

    def updated(self, task_id: str, state: str) -> None:
        if state not in LIVE:
            self.ended[task_id] = state


class Floor(Bare):
    """Pipelines its calls on one connection. Works only while it is being waited for."""

    content_type: str

    def __init__(self, master: str) -> None:
        super().__init__()
        host, port = master.split(":")
        self._events, self._calls = (socket.create_connection((host, int(port))) for _ in range(2))
        self._calls.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._calls.setblocking(False)
        self._in, self._out, self._answers = bytearray(), bytearray(), b""
        self._held: deque[bytes] = deque()
        self._unanswered = 0
        self._head = (
            f"POST /api/v1/scheduler HTTP/1.1\r\nHost: {master}\r\n"
            f"Content-Type: {self.content_type}\r\nAccept: {self.content_type}\r\n"
        ).encode()
        self.framework_id = ""
        subscribe = {"type": "SUBSCRIBE", "subscribe": {"framework_info": FRAMEWORK}}
        self._events.sendall(self._request(subscribe))
        with self._events.makefile("rb", 0) as reply:
            lines = list(iter(reply.readline, b"\r\n"))
        self._head += next(line for line in lines if line.startswith(b"Mesos-Stream-Id"))
        self._work_until(lambda: self.suppressed and not (self._held or self._unanswered))

    def encode(self, call: Message) -> bytes:
        raise NotImplementedError

    def receive(self, event: bytes) -> None:
        raise NotImplementedError

    def close(self) -> None:
        self._events.close()
        self._calls.close()

    def run(self, jobs: Sequence[Work]) -> float:
        return self.enqueue(jobs)

    def finish(self, total: int) -> float:
        self._work_until(lambda: len(self.ended) >= total)
        ended = time.time()
        self._work_until(lambda: not (self._held or self._unanswered))
        return ended

    def call(self, kind: str, body: Message | None = None) -> None:
        call: Message = {"type": kind, "framework_id": {"value": self.framework_id}}
        if body:
            call[kind.lower()] = body
        self._held.append(self._request(call))

    def _request(self, call: Message) -> bytes:
        data = self.encode(call)
        return b"%sContent-Length: %d\r\n\r\n%s" % (self._head, len(data), data)

    def _work_until(self, done: Callable[[], object]) -> None:
        give_up = time.monotonic() + PATIENCE
        with selectors.DefaultSelector() as selector:
            selector.register(self._events, selectors.EVENT_READ)
            selector.register(self._calls, selectors.EVENT_READ)
            while not done():
                if time.monotonic() > give_up:
                    raise TimeoutError(f"the floor saw only {len(self.ended)} runs end")
                while self._held and self._unanswered < WINDOW:
                    self._out += self._held.popleft()
                    self._unanswered += 1
                writing = selectors.EVENT_WRITE if self._out else 0
                selector.modify(self._calls, selectors.EVENT_READ | writing)
                for key, ready in selector.select(1):
                    if ready & selectors.EVENT_WRITE:
                        del self._out[: self._calls.send(self._out)]
                    if ready & selectors.EVENT_READ:
                        self._read(self._events if key.fileobj is self._events else self._calls)

    def _read(self, source: socket.socket) -> None:
        data = source.recv(1 << 18)
        if not data:
            raise Wrong("the master hung up on the floor")
        if source is self._events:
            self._in += data
            for event in self._records():
                self.receive(event)
        else:
            *answers, self._answers = (self._answers + data).split(b"\r\n\r\n")
            self._unanswered -= len(answers)
            # The master holds small answers back until the last is acknowledged, 40 ms by default.
            source.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
            if not all(answer.startswith(b"HTTP/1.1 202") for answer in answers):
                raise Wrong(f"the master refused the floor: {data[-300:]!r}")

    def _records(self) -> Iterator[bytes]:
        """The master sends each as one HTTP chunk: its length, a newline and the event."""
        while (start := self._in.find(b"\r\n") + 2) > 1:
            end = start + int(self._in[:start], 16)
            if len(self._in) < end + 2:
                return
            yield bytes(self._in[self._in.index(b"\n", start) + 1 : end])
            del self._in[: end + 2]


class JsonFloor(Floor):
    content_type = "application/json"

    def encode(self, call: Message) -> bytes:
        return msgspec.json.encode(call)

    def receive(self, event: bytes) -> None:
        match msgspec.json.decode(event):
            case {"update": {"status": status}}:
                self.updated(status["task_id"]["value"], status["state"])
                if "uuid" in status:
                    self.call(
                        "ACKNOWLEDGE", {k: status[k] for k in ("agent_id", "task_id", "uuid")}
                    )
            case {"offers": {"offers": offers}}:
                self.offered(map(json_offer, offers))
            case {"subscribed": subscribed}:
                self.framework_id = subscribed["framework_id"]["value"]


class ProtobufFloor(Floor):
    content_type = "application/x-protobuf"

    def encode(self, call: Message) -> bytes:
        return mesos_pb2.Call(**call).SerializeToString()

    def receive(self, event: bytes) -> None:
        parsed = mesos_pb2.Event.FromString(event)
        if parsed.type == parsed.UPDATE:
            status = parsed.update.status
            self.updated(status.task_id.value, mesos_pb2.TaskStatus.State.Name(status.state))
            if status.uuid:
                ids = {"agent_id": status.agent_id, "task_id": status.task_id}
                self.call("ACKNOWLEDGE", {**ids, "uuid": status.uuid})
        elif parsed.type == parsed.OFFERS:
            self.offered(map(self._offer, parsed.offers.offers))
        elif parsed.type == parsed.SUBSCRIBED:
            self.framework_id = parsed.subscribed.framework_id.value

    @staticmethod
    def _offer(data: bytes) -> Offer:
        offer = mesos_pb2.Offer.FromString(data)
        cpus = sum(each.scalar.value for each in offer.resources if each.name == "cpus")
        return Offer(offer.id.value, offer.agent_id.value, cpus)


class Pymesos(Bare):
    """As the library comes: JSON, one call at a time, and it acknowledges by itself."""

    def __init__(self, master: str) -> None:
        try:
            import pymesos
        except ImportError:
            raise Absent("pymesos is not installed (scripts/install-pymesos)") from None
        super().__init__()
        self._lock = threading.Lock()
        callbacks = pymesos.Scheduler()
        callbacks.resourceOffers, callbacks.statusUpdate = self._on_offers, self._on_update
        self._driver = pymesos.MesosSchedulerDriver(callbacks, dict(FRAMEWORK), master)
        self._driver.start()
        until(lambda: self.suppressed, "pymesos's first offers")

    def close(self) -> None:
        self._driver.stop(failover=True)
        self._driver.join()

    def run(self, jobs: Sequence[Work]) -> float:
        with self._lock:
            return self.enqueue(jobs)

    def finish(self, total: int) -> float:
        return until(lambda: len(self.ended) >= total, "pymesos's runs", 0.05)

    def call(self, kind: str, body: Message | None = None) -> None:
        driver = self._driver
        methods = {
            "ACCEPT": driver.acceptOffers,
            "DECLINE": driver.declineOffer,
            "REVIVE": driver.reviveOffers,
            "SUPPRESS": driver.suppressOffers,
        }
        methods[kind](**body or {})

    def _on_offers(self, _: object, offers: list[Message]) -> None:
        with self._lock:
            self.offered(map(json_offer, offers))

    def _on_update(self, _: object, status: Message) -> None:
        self.updated(status["task_id"]["value"], status["state"])
