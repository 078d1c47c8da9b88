"""The native API's methods, written once. gRPC and JSON only translate.

A handler is named after its method in api.proto, and is given the request and its caller. It
raises `Refused`, or returns the reply's struct (see `messages`). It is called only for a caller
who has what `rights.NEEDS` asks for.
"""

import re
from collections.abc import Awaitable, Callable
from typing import Any

from kairos.api import rights
from kairos.api.messages import METHODS
from kairos.core.teams.callers import Caller
from kairos.report.disk import Disk
from kairos.runtime.runtime import Runtime

from .agents import Agents
from .catalog import Catalog
from .checks import Checks
from .cluster import Cluster
from .exports import Exports
from .feed import Feed
from .graph import Graphs
from .jobs import Jobs
from .pipelines import Pipelines
from .pools import Pools
from .reverts import Reverts
from .runs import Runs
from .secrets import SecretOperations
from .services import Services
from .submissions import Submissions
from .timeline import Timeline
from .users import UserOperations


class Operations:
    def __init__(self, runtime: Runtime, hostname: str, disk: Disk | None = None) -> None:
        self.runtime = runtime
        self.feed = Feed(runtime)
        catalog, timeline = Catalog(runtime), Timeline(runtime)
        parts = (
            catalog,
            timeline,
            Agents(runtime),
            Checks(),
            Cluster(runtime, catalog, timeline, hostname, disk or Disk()),
            Exports(runtime, catalog),
            Graphs(runtime, catalog),
            Jobs(runtime, catalog),
            Pipelines(runtime, catalog),
            Pools(runtime),
            Reverts(runtime, catalog),
            Runs(runtime, catalog),
            SecretOperations(runtime),
            Services(runtime, catalog),
            Submissions(runtime),
            UserOperations(runtime),
        )
        # By method. The one stream, WatchEvents, is `feed.watch`.
        self.handlers: dict[str, Callable[..., Awaitable[Any]]] = {
            name: _guarded(_handler(parts, name), name, runtime, catalog)
            for name, method in METHODS.items()
            if not method.server_streaming
        }


def _handler(parts: tuple[object, ...], method: str) -> Any:
    name = re.sub(r"\B(?=[A-Z])", "_", method).lower()
    (handler,) = (getattr(part, name) for part in parts if hasattr(part, name))
    return handler


def _guarded(handler: Any, method: str, runtime: Runtime, catalog: Catalog) -> Any:
    need = rights.NEEDS.get(method, rights.ADMIN)

    async def call(request: Any, caller: Caller) -> Any:
        if not caller.admin:
            s, name = runtime.view(), getattr(request, "name", "")
            if need.right and name:
                catalog.find(s, name, caller)  # Its hint names only jobs that the caller reads.
            rights.require(s, caller, need, name, getattr(request, "run_id", ""))
        return await handler(request, caller)

    return call
