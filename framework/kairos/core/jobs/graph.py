"""Keeps the graph of parents sound."""

from collections.abc import Iterable, Mapping

from kairos.core.state.tables import View
from kairos.model.jobs.refusals import InvalidJobs
from kairos.model.jobs.spec import Spec


def check(s: View, specs: Mapping[str, Spec], doomed: Iterable[str]) -> None:
    """Refuses unknown parents and cycles, as things would stand with these jobs stored."""
    gone = set(doomed)
    gained: dict[str, list[str]] = {}

    def children(name: str) -> list[str]:
        kept = [
            child
            for child in s.jobs.children.get(name, ())
            if child not in gone and (child not in specs or name in specs[child].parents)
        ]
        return kept + gained.get(name, [])

    for name, spec in specs.items():
        if spec.type.kept_alive and name in s.jobs.children and children(name):
            raise InvalidJobs(
                f"'{name}' has children, and a {spec.type} job never finishes", "type", name
            )
        had = frozenset(s.jobs[name].spec.parents) if spec.parents and name in s.jobs else ()
        for parent in spec.parents:
            stored = s.jobs[parent].spec if parent in s.jobs and parent not in gone else None
            known = specs.get(parent, stored)
            # A child may go on waiting for a parent that was deleted before.
            if known is None and (parent not in had or parent in gone):
                raise InvalidJobs(
                    f"'{name}' names the parent '{parent}', which is unknown", "parents", name
                )
            if known and known.type.kept_alive:
                message = f"'{parent}', a parent of '{name}', is a {known.type} job and never ends"
                raise InvalidJobs(message, "parents", name, parent)
            if parent not in had:
                gained.setdefault(parent, []).append(name)

    if not gained:
        return

    # Any new cycle passes through a job that has gained a parent.
    done: set[str] = set()
    for root in dict.fromkeys(name for names in gained.values() for name in names):
        path = {} if root in done else {root: children(root)}
        while path:
            name = next(reversed(path))
            if not path[name]:
                done.add(path.popitem()[0])
            elif (child := path[name].pop()) in path:
                loop = [*list(path)[list(path).index(child) :], child]
                shown = loop if len(loop) <= 12 else [*loop[:6], "...", *loop[-5:]]
                raise InvalidJobs(
                    "the jobs would form a cycle: " + " -> ".join(shown), "parents", *loop
                )
            elif child not in done:
                path[child] = children(child)
