"""Starting, watching and ending trees of processes, for the supervisor and the keepers."""

import ctypes
import fcntl
import os
import select
import signal
import sys
import traceback
from collections import defaultdict
from collections.abc import Callable, Collection
from contextlib import suppress

LINUX = sys.platform == "linux"
KILL_SIGNAL = signal.SIGUSR1
DRAIN_SIGNAL = signal.SIGTERM  # Also what a service manager sends to every process of a unit.
_WATCHED = (signal.SIGCHLD, KILL_SIGNAL, DRAIN_SIGNAL)
_PR_SET_CHILD_SUBREAPER = 36
_prctl = ctypes.CDLL(None).prctl if LINUX else None


class Watch:
    """Makes this process the parent of its orphaned descendants, and waits on its behalf."""

    def __init__(self, source: int) -> None:
        if _prctl:
            _prctl(_PR_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0)))
        self._source = source
        self._signals, wake = os.pipe()
        os.set_blocking(wake, False)
        signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
        for number in _WATCHED:
            signal.signal(number, lambda *_: None)
        signal.pthread_sigmask(signal.SIG_SETMASK, ())

    def wait(self, seconds: float | None) -> tuple[bool, bytes]:
        """Returns whether the source can be read, and the numbers of the signals that came."""
        ready = select.select([self._source, self._signals], [], [], seconds)[0]
        return self._source in ready, os.read(
            self._signals, 4096
        ) if self._signals in ready else b""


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


def reap() -> tuple[dict[int, int], bool]:
    """Returns the exit codes of children that have ended, and whether any child is left."""
    codes: dict[int, int] = {}
    try:
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            codes[ended[0]] = os.waitstatus_to_exitcode(ended[1])
    except ChildProcessError:
        return codes, False
    return codes, True


def tie_to_us(group: int) -> None:
    """Has the kernel kill a process group when we end, even if all above us die with us.

    Closing either end of a pipe signals the owner of the other, and the signal is ours to choose.
    """
    if sys.platform == "linux":
        for end in os.pipe():
            fcntl.fcntl(end, fcntl.F_SETOWN, -group)
            fcntl.fcntl(end, fcntl.F_SETSIG, signal.SIGKILL)
            fcntl.fcntl(end, fcntl.F_SETFL, os.O_ASYNC)


def signal_group(group: int, number: int) -> None:
    with suppress(OSError):
        os.killpg(group, number)


def signal_descendants(number: int, *, but_group: int = 0, but_trees: Collection[int] = ()) -> int:
    """Returns how many it reached. Only Linux lets us find them."""
    children = defaultdict(list)
    for name in filter(str.isdigit, os.listdir("/proc") if LINUX else ()):
        with suppress(OSError, ValueError), open(f"/proc/{name}/stat", "rb", 0) as file:
            _, parent, leader = file.read().rpartition(b")")[2].split()[:3]
            if int(name) not in but_trees:
                children[int(parent)].append((int(name), int(leader)))
    reached, pending = 0, children.pop(os.getpid(), [])
    while pending:
        pid, group = pending.pop()
        pending += children.pop(pid, [])
        if group != but_group:
            with suppress(OSError):
                os.kill(pid, number)
                reached += 1
    return reached
