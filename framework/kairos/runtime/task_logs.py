"""Reads a task's output, with the values of its secrets masked."""

from kairos.core.teams.secrets import Secrets
from kairos.model.jobs.spec import Spec
from kairos.model.run import Run

from .runtime import Runtime

_SHORTEST = 4  # Bytes. Masking "1" or "}" everywhere would ruin a log, and hide nothing.


async def read_log(
    runtime: Runtime, run: Run, spec: Spec, stream: str, offset: int, length: int
) -> tuple[bytes, int]:
    """The bytes, and the size of the whole file. Masking keeps every offset as it is.

    Raises `NotNow` if a secret cannot be opened, and so could not be masked.
    """
    if not spec.secrets:
        return await runtime.driver.read_log(run, spec, stream, offset, length)
    s = runtime.view()
    team = (s.jobs[spec.name].spec if spec.name in s.jobs else spec).team
    secrets = filter(None, (s.of(Secrets).get(team, name) for name in spec.secrets))
    # Line by line, since a task may change the line endings, or put something before each.
    lines = {
        line.strip() for each in secrets for line in runtime.vault.open(each).encode().splitlines()
    }
    hidden = [line for line in lines if len(line) >= _SHORTEST]

    # A value may lie across either end of what was asked for, and a driver may give less.
    margin = max(map(len, hidden), default=0)
    start, data = max(0, offset - margin), b""
    while True:
        wanted = offset + length + margin - start - len(data)
        piece, size = await runtime.driver.read_log(run, spec, stream, start + len(data), wanted)
        data += piece
        if not piece or len(piece) == wanted or start + len(data) >= size:
            break
    for line in sorted(hidden, key=len, reverse=True):
        data = data.replace(line, b"*" * len(line))
    return data[offset - start :][:length], size
