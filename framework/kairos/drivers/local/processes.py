"""Starting, watching and ending trees of processes, for the supervisor and the keepers."""

import ctypes
import fcntl
import mmap
import os
import resource
import select
import signal
import sys
import traceback
from collections import defaultdict
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import NamedTuple

LINUX = sys.platform == "linux"
KILL_SIGNAL = signal.SIGUSR1
DRAIN_SIGNAL = signal.SIGTERM  # Also what a service manager sends to every process of a unit.
EXPIRY_SIGNAL = signal.SIGALRM  # Kairos has been away for too long.
REPEAT_SIGNAL = signal.SIGUSR2  # A new Kairos wants the latest report.
DISK_SIGNAL = signal.SIGURG  # The disk is running out of room.
_WATCHED = (signal.SIGCHLD, KILL_SIGNAL, DRAIN_SIGNAL, EXPIRY_SIGNAL, REPEAT_SIGNAL, DISK_SIGNAL)
_PR_SET_CHILD_SUBREAPER = 36
_prctl = ctypes.CDLL(None).prctl if LINUX else None


class Process(NamedTuple):
    pid: int
    group: int
    resident: int  # Bytes.
    name: bytes
    ended: bool  # It only waits to be reaped.


class Watch:
    """Makes this process the parent of its orphaned descendants, and waits on its behalf."""

    def __init__(self, source: int, *, inherits: bool = False) -> None:
        """With `inherits`, this is a fork of a process that has a `Watch`, and its handlers."""
        if _prctl:
            _prctl(_PR_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0)))
        self.source = source
        self._signals, wake = os.pipe()
        os.set_blocking(wake, False)
        signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
        for number in () if inherits else _WATCHED:
            signal.signal(number, lambda *_: None)
        signal.pthread_sigmask(signal.SIG_SETMASK, ())

    def wait(self, seconds: float | None) -> tuple[bool, bytes]:
        """Returns whether the source can be read, and the numbers of the signals that came."""
        ready = select.select([self.source, self._signals], [], [], seconds)[0]
        signals = os.read(self._signals, 4096) if self._signals in ready else b""
        return self.source in ready, signals


def fork(work: Callable[[], bool]) -> int:
    """Runs `work` in a child that leads a process group, and exits with 0 if it returns true.

    Signals wait until the child makes a `Watch` or calls `detach`.
    """
    signal.pthread_sigmask(signal.SIG_BLOCK, _WATCHED)
    try:
        if pid := os.fork():
            with suppress(OSError):
                os.setpgid(pid, pid)
            return pid
        status = 1
        try:
            os.setpgid(0, 0)
            status = 0 if work() else 1
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(status)
    finally:
        signal.pthread_sigmask(signal.SIG_UNBLOCK, _WATCHED)


def detach(streams: list[int]) -> None:
    """Turns a fork into an ordinary process, with these as its stdout and stderr."""
    signal.set_wakeup_fd(-1)
    for number in _WATCHED:
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    for target, descriptor in enumerate([os.open(os.devnull, os.O_RDONLY), *streams]):
        os.dup2(descriptor, target)
    os.closerange(3, 256)


def reap() -> tuple[dict[int, tuple[int, int]], bool]:
    """Returns the children that have ended, and whether any child is left.

    Each has its exit code, and the peak bytes of the largest of it and the children it reaped.
    """
    endings: dict[int, tuple[int, int]] = {}
    try:
        while (ended := os.wait4(-1, os.WNOHANG))[0]:
            pid, status, usage = ended
            endings[pid] = os.waitstatus_to_exitcode(status), peak_of(usage)
    except ChildProcessError:
        return endings, False
    return endings, True


def peak_of(usage: resource.struct_rusage) -> int:
    """In bytes, as macOS gives it. Linux counts KiB."""
    return usage.ru_maxrss << (10 if LINUX else 0)


def tie_to_us(group: int) -> None:
    """Has the kernel kill a process group when we end, even if all above us die with us.

    Closing either end of a pipe signals the owner of the other, and the signal is ours to choose.
    """
    if sys.platform == "linux":
        for end in os.pipe():
            fcntl.fcntl(end, fcntl.F_SETOWN, -group)
            fcntl.fcntl(end, fcntl.F_SETSIG, signal.SIGKILL)
            fcntl.fcntl(end, fcntl.F_SETFL, os.O_ASYNC)


def signal_group(group: int, number: int) -> bool:
    """Returns whether it reached any process."""
    with suppress(OSError):
        os.killpg(group, number)
        return True
    return False


def children_by_parent() -> dict[int, list[Process]]:
    """Every process of the machine. Only Linux lets us find them."""
    children = defaultdict(list)
    for name in filter(str.isdigit, os.listdir("/proc") if LINUX else ()):
        with suppress(OSError, IndexError), open(f"/proc/{name}/stat", "rb", 0) as file:
            head, _, tail = file.read().rpartition(b")")
            fields, program = tail.split(), head.partition(b"(")[2]
            resident = int(fields[21]) * mmap.PAGESIZE
            process = Process(int(name), int(fields[2]), resident, program, fields[0] == b"Z")
            children[int(fields[1])].append(process)
    return children


def descendants(
    children: dict[int, list[Process]], root: int, but_trees: Collection[int] = ()
) -> list[Process]:
    """Takes them out of `children`, so that a pid reused during the listing makes no loop."""
    found = [child for child in children.pop(root, []) if child.pid not in but_trees]
    for process in found:
        found += children.pop(process.pid, [])
    return found


def signal_descendants(
    number: int, *, but_group: int = 0, but_trees: Collection[int] = ()
) -> list[Process]:
    """Returns those that it reached."""
    reached = []
    for process in descendants(children_by_parent(), os.getpid(), but_trees):
        if process.group != but_group:
            with suppress(OSError):
                os.kill(process.pid, number)
                reached.append(process)
    return reached
