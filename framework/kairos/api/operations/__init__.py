"""The native API's methods, written once. gRPC and JSON only translate.

A handler is named after its method in api.proto. It raises `Refused`, or returns the reply's
struct (see `messages`).
"""

import re
from collections.abc import Awaitable, Callable
from typing import Any

from kairos.api.messages import METHODS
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
            *(Submissions(runtime), Checks(), catalog, timeline, Agents(runtime)),
            *(part(runtime, catalog) for part in (Jobs, Runs, Services, Graphs, Exports)),
            Cluster(runtime, catalog, timeline, hostname),
        )
        # By method. The one stream, WatchEvents, is `feed.watch`.
        self.handlers: dict[str, Callable[[Any], Awaitable[Any]]] = {
            name: _handler(parts, name)
            for name, method in METHODS.items()
            if not method.server_streaming
        }


def _handler(parts: tuple[object, ...], method: str) -> Any:
    name = re.sub(r"\B(?=[A-Z])", "_", method).lower()
    (handler,) = (getattr(part, name) for part in parts if hasattr(part, name))
    return handler
