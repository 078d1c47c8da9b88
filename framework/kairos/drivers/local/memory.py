"""How much memory the processes of a task have held together, at most.

The kernel keeps a peak for each process, which a keeper gets when it reaps one. It keeps none for
a tree of them, so the supervisor samples that, for all its tasks in one pass.
"""

import mmap
import resource
import time
from collections.abc import Mapping
from contextlib import suppress

from . import processes

SAMPLE_SECONDS = 1.0
_SLACK = 1 << 20  # The kernel's counts of pages are not exact.
_SLOTS = 1 << 20  # More than there can be keepers. Only the pages in use take memory.


class Peak:
    """A number of bytes that the supervisor and one keeper share."""

    def __init__(self, cell: memoryview) -> None:
        self.cell = cell
        self.taken = 0.0
        self.resident = 0  # The most so far, with a shared page counted for each process.

    def restart(self) -> None:
        """For the keeper, once its fetcher has gone."""
        self.cell[0] = 0

    def including(self, largest: int) -> int:
        """For the keeper. `largest` is the kernel's peak for the largest process that it reaped.

        That starts from the size of the process that forked it, so a figure no larger than the
        keeper says nothing. Then only samples count, and 0 means that there were none.
        """
        own = processes.peak_of(resource.getrusage(resource.RUSAGE_SELF))
        return max(self.cell[0], largest if largest > own + _SLACK else 0)


class Meter:
    def __init__(self) -> None:
        self._cells = memoryview(mmap.mmap(-1, 8 * _SLOTS)).cast("Q")  # Shared across a fork.
        self._made = 0
        self._spare: list[Peak] = []
        self.wake = time.monotonic() + SAMPLE_SECONDS

    def take(self) -> Peak:
        if not self._spare:
            self._spare.append(Peak(self._cells[self._made : self._made + 1]))
            self._made += 1
        peak = self._spare.pop()
        peak.cell[0], peak.resident, peak.taken = 0, 0, time.monotonic()
        return peak

    def release(self, peak: Peak) -> None:
        self._spare.append(peak)

    def sample(self, peaks: Mapping[int, Peak]) -> None:
        """`peaks` is by the keeper's pid. It takes at most a hundredth of a core."""
        began, spent = time.monotonic(), time.process_time()
        # A burst of short tasks should not pay for a look at every process of the machine.
        if any(began - peak.taken > SAMPLE_SECONDS / 2 for peak in peaks.values()):
            children = processes.children_by_parent()
            for keeper, peak in peaks.items():
                tree = processes.descendants(children, keeper)
                resident = sum(process.resident for process in tree)
                if resident > peak.resident or not peak.cell[0]:
                    peak.resident = resident
                    held = sum(map(_share_of, tree)) if len(tree) > 1 else resident
                    peak.cell[0] = max(peak.cell[0], held)
        self.wake = began + max(SAMPLE_SECONDS, 100 * (time.process_time() - spent))


def _share_of(process: processes.Process) -> int:
    """Its memory, with each shared page divided among those that share it."""
    with suppress(OSError), open(f"/proc/{process.pid}/smaps_rollup", "rb") as file:
        return sum(int(row.split()[1]) << 10 for row in file if row.startswith(b"Pss:"))
    return process.resident
