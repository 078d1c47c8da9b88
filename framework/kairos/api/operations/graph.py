"""A job's place among its ancestors and descendants."""

from collections import deque
from collections.abc import Iterable

from kairos.api.messages import api
from kairos.core.queries import status
from kairos.core.state.tables import View
from kairos.core.teams.callers import Caller
from kairos.core.teams.deleted_jobs import team_of
from kairos.core.triggers import joins
from kairos.report.turns import in_slices
from kairos.runtime.runtime import Runtime

from . import arguments
from .catalog import Catalog

_MAX_EDGES = 50_000
_UP, _DOWN = -1, 1


class Graphs:
    def __init__(self, runtime: Runtime, catalog: Catalog) -> None:
        self._runtime, self._find = runtime, catalog.find

    async def get_graph(self, request: api.GetGraphRequest, caller: Caller) -> api.Graph:
        most = arguments.bounded(request.max_nodes, "maxNodes", 100, arguments.MAX_PAGE_SIZE)
        depth = arguments.bounded(request.depth, "depth", most, most)
        s = self._runtime.view()
        levels, truncated = _walk(s, self._find(s, request.name).name, depth, most, caller)
        nodes: list[api.GraphNode] = []
        edges: list[api.GraphEdge] = []
        async for some in in_slices(list(levels)):
            s = self._runtime.view()
            for name in some:
                nodes.append(_node(s, name, levels[name]))
                if len(edges) <= _MAX_EDGES:
                    parents = filter(levels.__contains__, _next_to(s, name, _UP))
                    awaited = _awaited(s, name)
                    edges += [
                        api.GraphEdge(parent=each, child=name, awaited=each in awaited)
                        for each in parents
                    ]
        truncated |= len(edges) > _MAX_EDGES
        return api.Graph(nodes=nodes, edges=edges[:_MAX_EDGES], truncated=truncated)


def _walk(
    s: View, start: str, depth: int, most: int, caller: Caller
) -> tuple[dict[str, int], bool]:
    """Each job's level, and whether any was left out."""
    levels, truncated = {start: 0}, False
    todo = deque([(start, _UP), (start, _DOWN)])
    while todo:
        name, step = todo.popleft()
        for other in _next_to(s, name, step):
            if other in levels or not caller.reads(team_of(s, other)):
                continue
            if len(levels) == most:
                return levels, True
            if abs(levels[name]) == depth:
                truncated = True
                break
            levels[other] = levels[name] + step
            todo.append((other, step))
    return levels, truncated


def _next_to(s: View, name: str, step: int) -> Iterable[str]:
    if step == _DOWN:
        return s.jobs.children.get(name, ())
    return s.jobs[name].spec.parents if name in s.jobs else ()


def _awaited(s: View, name: str) -> set[str]:
    job = s.jobs.get(name)
    # A job that has a run has had what it needed.
    return set(joins.awaited(s, job)) if job and job.spec.parents and not job.runs else set()


def _node(s: View, name: str, level: int) -> api.GraphNode:
    job = s.jobs.get(name)
    return api.GraphNode(
        name=name,
        level=level,
        activity=status.activity(s, job) if job else "deleted",
        last_outcome=status.verdict(job) if job else "",
        last_run_outcome=job.history[-1].outcome if job and job.history else "",
    )
