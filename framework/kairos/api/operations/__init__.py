"""The native API's methods, written once. gRPC and JSON only translate.

A handler is named after its method in api.proto, and is given the request and its caller. It
raises `Refused`, or returns the reply's struct (see `messages`).
"""

import re
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from kairos.api.messages import METHODS
from kairos.core.teams.callers import Caller
from kairos.runtime.runtime import Runtime

from .agents import Agents
from .catalog import Catalog
from .checks import Checks
from .cluster import Cluster
from .exports import Exports
from .feed import Feed
from .graph import Graphs
from .jobs import Jobs
from .runs import Runs
from .services import Services
from .submissions import Submissions
from .timeline import Timeline


class Operations:
    def __init__(self, runtime: Runtime, hostname: str) -> None:
        self.runtime = runtime
        self.feed = Feed(runtime)
        catalog, timeline = Catalog(runtime), Timeline(runtime)
        parts = (
            catalog,
            timeline,
            Agents(runtime),
            Checks(),
            Cluster(runtime, catalog, timeline, hostname),
            Exports(runtime, catalog),
            Graphs(runtime, catalog),
            Jobs(runtime, catalog),
            Runs(runtime, catalog),
            Services(runtime, catalog),
            Submissions(runtime),
        )
        # By method. The one stream, WatchEvents, is `feed.watch`.
        self.handlers: dict[str, Callable[..., Awaitable[Any]]] = {
            name: _handler(parts, name)
            for name, method in METHODS.items()
            if not method.server_streaming
        }


def _handler(parts: tuple[object, ...], method: str) -> Any:
    name = re.sub(r"\B(?=[A-Z])", "_", method).lower()
    (handler,) = (getattr(part, name) for part in parts if hasattr(part, name))
    return partial(handler, caller=Caller(""))
