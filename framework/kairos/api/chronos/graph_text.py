"""The dependency graph, a line at a time, as work for `in_turns`.

A job's name holds no comma, quote, backslash or line break, so it needs no quoting in either form.
"""

from collections.abc import Iterator

from kairos.core.queries import status
from kairos.core.state.job_table import Job

from .documents import activity


def csv(jobs: list[Job], *, counted: bool) -> Iterator[str | None]:
    """Chronos 3.x counts a job's tasks, as in "2 running". Clients of 2.x look for "running"."""
    numbers: dict[str, int] = {}
    for job in jobs:
        numbers[job.name] = len(numbers) + 1
        state = "running" if job.placed and not counted else activity(job)
        yield f"node,{job.name},{status.verdict(job)},{state}\n"
    for link in _links(jobs, numbers):
        yield link and f"link,{link[0]},{link[1]}\n"


def dot(jobs: list[Job]) -> Iterator[str | None]:
    numbers: dict[str, int] = {}
    yield "digraph G {\n"
    for job in jobs:
        numbers[job.name] = len(numbers) + 1
        yield f'  {len(numbers)} [ label="{job.name}" ];\n'
    for link in _links(jobs, numbers):
        yield link and f"  {numbers[link[0]]} -> {numbers[link[1]]};\n"
    yield "}\n"


def _links(jobs: list[Job], nodes: dict[str, int]) -> Iterator[tuple[str, str] | None]:
    """A deleted parent has no node, so it has no link."""
    for job in jobs:
        yield None
        for parent in job.spec.parents:
            yield (parent, job.name) if parent in nodes else None
