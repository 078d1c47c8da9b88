"""Reads a task's output, with the values of its secrets masked."""

from kairos.drivers.base import Chunk
from kairos.model.jobs.spec import Spec
from kairos.model.run import Run

from .runtime import Runtime


async def read_log(
    runtime: Runtime, run: Run, spec: Spec, stream: str, offset: int, length: int
) -> Chunk:
    """Masking keeps every offset as it is.

    Raises `NotNow` if a secret cannot be opened, and so could not be masked.
    """
    if not spec.secrets:
        return await runtime.driver.read_log(run, spec, stream, offset, length)
    hidden = [line.encode() for line in runtime.vault.lines_to_mask(runtime.view(), spec)]

    # A value may lie across either end of what was asked for, and a driver may give less.
    margin = max(map(len, hidden), default=0)
    start, data = max(0, offset - margin), b""
    while True:
        wanted = offset + length + margin - start - len(data)
        piece, size = await runtime.driver.read_log(run, spec, stream, start + len(data), wanted)
        data += piece
        if not piece or len(piece) == wanted or start + len(data) >= size:
            break
    for line in hidden:
        data = data.replace(line, b"*" * len(line))
    return Chunk(data[offset - start :][:length], size)
