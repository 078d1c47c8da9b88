"""ZooKeeper, a Mesos master, separate agents and several Kairos, all on loopback."""

import http.client
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tenacity import Retrying, retry_if_exception, stop_after_delay, wait_fixed

from kairos_lab import PATIENCE, ApiError, Kairos
from mesos_lab import Cluster, Node
from zookeeper_lab import ZooKeeper

RESOURCES = "cpus:4;mem:4096;disk:10000"
NO_ANSWER = (OSError, http.client.HTTPException)


def in_doubt(error: BaseException) -> bool:
    """Whether a request failed in a way that a fault explains."""
    return error.status == 503 if isinstance(error, ApiError) else isinstance(error, NO_ANSWER)


@dataclass
class Site:
    folder: Path
    zookeeper: ZooKeeper
    mesos: Cluster
    agents: list[Node]
    schedulers: list[Kairos]

    def leader(self, among: Sequence[Kairos] | None = None) -> Kairos | None:
        """A frozen process would not answer, so leave it out of `among`."""
        for each in self.schedulers if among is None else among:
            with suppress(*NO_ANSWER):
                if each.request("GET", "/health").json()["role"] == "leader":
                    return each
        return None

    def api(self, method: str, /, **fields: object) -> dict[str, Any]:
        """Insists, so it is for requests that are safe to repeat."""
        retrying = Retrying(
            retry=retry_if_exception(in_doubt),
            wait=wait_fixed(0.2),
            stop=stop_after_delay(PATIENCE),
            reraise=True,
        )
        return retrying(lambda: (self.leader() or self.schedulers[0]).api(method, **fields))

    def list_all(self, method: str, field: str) -> list[dict[str, Any]]:
        page = self.api(method, pageSize=10_000)
        found = list(page[field])
        while token := page["nextPageToken"]:
            page = self.api(method, pageSize=10_000, pageToken=token)
            found += page[field]
        return found


@contextmanager
def running_site(
    schedulers: int, agents: int, flags: Sequence[object], **master_flags: str
) -> Iterator[Site]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="kairos-chaos-")))
        zookeeper = stack.enter_context(ZooKeeper())
        mesos = stack.enter_context(Cluster(0, RESOURCES, 0, **master_flags))
        nodes = [
            mesos.add_agent(f"agent-{n}", RESOURCES, executor_reregistration_timeout="3secs")
            for n in range(agents)
        ]
        site = Site(folder, zookeeper, mesos, nodes, [])
        where = ("--master", mesos.address, "--zk_hosts", zookeeper.address, "--grpc_port", 0)
        for n in range(schedulers):
            site.schedulers.append(Kairos(folder / f"kairos-{n}", *where, *flags))
            stack.callback(site.schedulers[-1].kill)
            site.schedulers[-1].start().wait_ready()
        yield site
