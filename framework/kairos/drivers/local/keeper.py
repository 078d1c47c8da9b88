"""The process that sees one task through, as Mesos's command executor does.

Whatever the task forks stays below its keeper, so all of it can be found and ended.
"""

import mmap
import os
import pwd
import signal
import subprocess
import time
from contextlib import suppress
from math import inf

from . import processes
from .disk import Appetite
from .health import Health
from .memory import Peak
from .orders import MAX_DRAIN_SECONDS, MAX_MESSAGE, Download, Order, Report, abandoned
from .sandboxes import Sandboxes

_SWEEP_SECONDS = 2  # A process stuck in the kernel, or raised by sudo, cannot be waited for.
_TERMINATED = (-signal.SIGTERM, 128 + signal.SIGTERM)
_DRAINS = {
    processes.DRAIN_SIGNAL: "Kairos was stopped with its tasks, or the machine was shut down",
    processes.EXPIRY_SIGNAL: "Kairos was away for longer than --failover_timeout",
}
_MAX_NAMES = 5
_STAY = "Run it in the foreground, or `wait` for it."
_FILLED_THE_DISK = (
    "It was filling the disk that holds Kairos's state, so it was stopped, the files in its "
    "sandbox were removed and its output was cut short"
)


class Keeper:
    def __init__(
        self, order: Order, sandboxes: Sandboxes, watch: processes.Watch, peak: Peak
    ) -> None:
        self._order, self._sandboxes, self._watch = order, sandboxes, watch
        self._guest: pwd.struct_passwd | None = None
        self._children: dict[int, subprocess.Popen[bytes]] = {}
        self._pid = 0  # Of the fetcher, then of the command.
        self._started = False
        self._code: int | None = None
        self._ending: Report | None = None  # Why we are stopping it.
        self._deadline = self._sigkill_at = inf
        self._health: Health | None = None
        self._latest: Report | None = None
        self._sampled, self._largest = peak, 0  # Bytes of all its processes, and of any one.
        self._appetite = Appetite(sandboxes.root, lambda: sandboxes.size(order.task_id))
        self._fills_the_disk = False
        self._streams: list[int] = []

    def run(self) -> None:
        try:
            self._sandboxes.record_start(self._order.task_id)
        except FileExistsError:
            self._report("TASK_ERROR", "Task has duplicate ID", "REASON_TASK_INVALID").send()
            return
        except OSError as error:
            not_launched(self._order.task_id, error).send()
            return
        try:
            self._prepare()
            result = self._fetch() or self._execute()
        except (OSError, ValueError, KeyError) as error:
            result = not_launched(self._order.task_id, error)
        self._sweep()
        if self._fills_the_disk or self._appetite.has_filled_the_disk():
            self._sandboxes.shrink(self._order.task_id, self._streams)
            if result.state == "TASK_FAILED":  # A full disk may have failed it before we could.
                result = self._disk_report()
        result = result._replace(peak_memory=self._sampled.including(self._largest))
        self._sandboxes.record_end(result)
        result.send()

    def _prepare(self) -> None:
        order = self._order
        guest = self._guest = pwd.getpwnam(order.user) if order.user else None
        owner = (guest.pw_uid, guest.pw_gid) if guest else None
        self._sandbox, self._streams = self._sandboxes.create(order.task_id, owner)
        self._groups = os.getgrouplist(guest.pw_name, guest.pw_gid) if guest else None
        self._environment = order.environment | {"MESOS_SANDBOX": self._sandbox}
        os.chdir(self._sandbox)

    def _fetch(self) -> Report | None:
        """Returns how the task ends, if it ends here."""
        if not self._order.downloads:
            return None
        from .fetch import FetchError, fetch  # Its imports would slow every other fork.

        complaint = mmap.mmap(-1, MAX_MESSAGE)

        def work() -> bool:
            processes.detach(self._streams)
            if self._guest:  # It reads and writes only what the task itself could.
                os.setgroups(self._groups or [])
                os.setgid(self._guest.pw_gid)
                os.setuid(self._guest.pw_uid)
            try:
                for download in self._order.downloads:
                    fetch(Download(*download))
            except FetchError as error:
                complaint.write(str(error).encode()[:MAX_MESSAGE])
                os.write(2, f"{error}\n".encode())
                return False
            return True

        self._follow(processes.fork(work))
        if self._ending or not self._code:
            return self._ending
        why = complaint[:].rstrip(b"\0").decode(errors="ignore")
        return not_launched(self._order.task_id, why or "the fetcher was killed")

    def _execute(self) -> Report:
        order = self._order
        self._heed(0)
        if self._ending:
            return self._ending
        pid = self._spawn(order.program, order.argv, self._streams[0])
        processes.tie_to_us(pid)
        self._started = True
        self._sampled.restart()
        self._tell(self._report("TASK_RUNNING"))
        self._deadline = time.monotonic() + (order.time_limit or inf)
        if order.check:
            self._health = Health(order.check, self._spawn_check)
        code = self._follow(pid)
        message = _exit_message(code)
        if self._ending:
            return self._ending._replace(message=self._ending.message or message)
        reason = ""
        if left := self._kill_leftovers():
            reason = "LEFT_BEHIND"
            message += f", and what it left in the background ({left}) was killed"
            with suppress(OSError):
                os.write(self._streams[1], f"[Kairos: {message}. {_STAY}]\n".encode())
        return self._report("TASK_FAILED" if code else "TASK_FINISHED", message, reason)

    def _kill_leftovers(self) -> str:
        """Names what outlived the command. A health check that is under way is not among it."""
        if not processes.LINUX:
            return "its process group" * processes.signal_group(self._pid, signal.SIGKILL)
        if not self._reap():  # The usual case, which must not pay for a look at every process.
            return ""
        killed = processes.signal_descendants(signal.SIGKILL, but_trees=self._children)
        names = sorted({each.name.decode(errors="replace") for each in killed if not each.ended})
        return ", ".join(names[:_MAX_NAMES] + ["..."] * (len(names) > _MAX_NAMES))

    def _spawn(self, program: str, argv: list[str], output: int) -> int:
        child = subprocess.Popen(
            argv,
            executable=program,
            env=self._environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=self._streams[1],
            start_new_session=True,
            user=self._guest.pw_uid if self._guest else None,
            group=self._guest.pw_gid if self._guest else None,
            extra_groups=self._groups,
        )
        self._children[child.pid] = child  # Or `subprocess` would reap it behind our back.
        return child.pid

    def _spawn_check(self, command: str) -> int:
        return self._spawn("/bin/sh", ["sh", "-c", command], subprocess.DEVNULL)

    def _follow(self, pid: int) -> int:
        """Waits for a child and returns its exit code. While stopping, all share the grace."""
        self._pid, self._code = pid, None
        while True:
            wake = min(self._deadline, self._sigkill_at, self._health.wake if self._health else inf)
            any_left = self._heed(min(max(wake - time.monotonic(), 0), 3600))
            now = time.monotonic()
            if self._code is None and now >= self._deadline:
                self._stop(self._report("TASK_FAILED", "", "REASON_MAX_COMPLETION_TIME_REACHED"), 0)
            if now >= self._sigkill_at:
                self._sweep()
                return -signal.SIGKILL if self._code is None else self._code
            if self._code is not None and not (self._ending and any_left):
                return self._code
            if self._health and now >= self._health.wake:
                self._judge(self._health.advance())

    def _heed(self, seconds: float) -> bool:
        """Waits for news and acts on it. Returns whether any child is left."""
        orphaned, signals = self._watch.wait(seconds)
        any_left = self._reap()
        # A command that has already ended keeps its result, unless the same SIGTERM ended it.
        live = self._code is None or self._ending or not self._started
        grace = self._order.kill_grace
        if processes.KILL_SIGNAL in signals and live:
            self._stop(self._report("TASK_KILLED"), grace)
        for number, why in _DRAINS.items():
            if number in signals and (live or self._code in _TERMINATED):
                drained = self._report("TASK_KILLED", why, "REASON_AGENT_DRAINING")
                self._stop(drained, min(grace, MAX_DRAIN_SECONDS))
        if processes.DISK_SIGNAL in signals and live and self._appetite.fills_the_disk():
            self._fills_the_disk = True
            self._stop(self._disk_report(), 0)
        if processes.REPEAT_SIGNAL in signals and self._latest:
            self._latest.send()
        if orphaned and live:
            self._stop(abandoned(self._order.task_id), 0)
        return any_left

    def _reap(self) -> bool:
        endings, any_left = processes.reap()
        codes, probe = {}, self._health.probe if self._health else 0
        for pid, (code, peak) in endings.items():
            codes[pid] = code
            if child := self._children.pop(pid, None):
                child.returncode = code
            if self._started and pid != probe:
                self._largest = max(self._largest, peak)
        if self._code is None:
            self._code = codes.get(self._pid)
        if self._health and probe in codes and self._code is None:
            self._judge(self._health.conclude(codes[probe] == 0))
        return any_left

    def _judge(self, healthy: bool | None) -> None:
        if healthy is None or not self._health:
            return
        self._tell(
            self._report("TASK_RUNNING", "", "REASON_TASK_HEALTH_CHECK_STATUS_UPDATED", healthy)
        )
        if self._health.hopeless:
            self._stop(self._report("TASK_KILLED", healthy=False), self._order.kill_grace)

    def _stop(self, ending: Report, grace: float) -> None:
        """The first reason stands. A later one can only shorten the wait."""
        self._sigkill_at = min(self._sigkill_at, time.monotonic() + grace)
        if self._ending:
            return
        self._ending, self._deadline, self._health = ending, inf, None
        if grace:
            self._tell(self._report("TASK_KILLING"))
            group = self._pid if self._code is None else 0
            if group:  # At one stroke, so that a process being forked is not missed.
                processes.signal_group(group, signal.SIGTERM)
            processes.signal_descendants(signal.SIGTERM, but_group=group)

    def _sweep(self) -> None:
        """Kills all that is left."""
        if not processes.LINUX:
            for group in filter(None, (self._pid, self._health.probe if self._health else 0)):
                processes.signal_group(group, signal.SIGKILL)
        self._health = None
        give_up = time.monotonic() + _SWEEP_SECONDS
        while self._reap() and time.monotonic() < give_up:
            processes.signal_descendants(signal.SIGKILL)
            time.sleep(0.002)

    def _tell(self, report: Report) -> None:
        self._latest = report
        report.send()

    def _disk_report(self) -> Report:
        return self._report("TASK_FAILED", _FILLED_THE_DISK, "REASON_CONTAINER_LIMITATION_DISK")

    def _report(
        self, state: str, message: str = "", reason: str = "", healthy: bool | None = None
    ) -> Report:
        return Report(self._order.task_id, state, message, reason, healthy)


def not_launched(task_id: str, cause: object) -> Report:
    message = f"Failed to launch the command: {cause}"
    return Report(task_id, "TASK_FAILED", message, "REASON_CONTAINER_LAUNCH_FAILED")


def _exit_message(code: int) -> str:
    if code < 0:
        return f"Command terminated with signal {signal.strsignal(-code)}"
    return f"Command exited with status {code}"
