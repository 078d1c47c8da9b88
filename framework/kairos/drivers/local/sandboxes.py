"""The embedded agent's files. Everything here blocks.

    agent-id
    lock          held by the Kairos that talks to the supervisors
    log           the supervisors' own errors
    supervisors/  two named pipes for each one that may be alive
    records/ID    empty from just before a task starts; then its last report
    runs/ID       its sandbox, or a link to it

A record is kept outside the sandbox so that the task cannot change it. No record, no start.
"""

import os
import shutil
import stat
import time
from collections.abc import Collection, Mapping
from contextlib import suppress

from . import disk
from .orders import Report, abandoned

STREAMS = ("stdout", "stderr")
MAX_AGE_SECONDS = 7 * 24 * 3600
MAX_KEPT = 10_000
_KEPT_BYTES = 128 << 10  # At each end of a log that is cut short.
# The state directory is closed to other users, so their tasks get a sandbox here instead.
GUEST_FOLDER = "/var/tmp"


class Sandboxes:
    def __init__(self, root: str) -> None:
        self.root = root
        self._records = f"{root}/records"
        self._runs = f"{root}/runs"

    def prepare(self) -> str:
        """Returns the agent id. It lasts as long as the records that vouch for its tasks."""
        for folder in (self.root, self._records, self._runs, f"{self.root}/supervisors"):
            os.makedirs(folder, 0o700, exist_ok=True)
        # Some file systems have no named pipes. Say so now, rather than fail every task.
        os.mkfifo(probe := f"{self.root}/probe-{os.urandom(8).hex()}")
        os.unlink(probe)
        with open(f"{self.root}/agent-id", "a+") as file:
            file.seek(0)
            if not (agent_id := file.read().strip()):
                file.write(agent_id := f"local-{os.urandom(8).hex()}")
        return agent_id

    def record_start(self, task_id: str) -> None:
        """Synced, so that not even a power cut makes a started task look as if it never was."""
        os.close(os.open(f"{self._records}/{task_id}", os.O_CREAT | os.O_EXCL, 0o600))
        folder = os.open(self._records, os.O_RDONLY)
        os.fsync(folder)
        os.close(folder)

    def record_end(self, report: Report) -> None:
        # On a full disk the report itself must still go out.
        with suppress(OSError), open(f"{self._records}/{report.task_id}", "wb") as file:
            file.write(report.encode())

    def result(self, task_id: str) -> Report | None:
        """How a task that is no longer running ended. None if it never started."""
        if not is_file_name(task_id):
            return None
        try:
            with open(f"{self._records}/{task_id}", "rb") as file:
                return Report.decode(file.read())
        except FileNotFoundError:
            return None
        except (OSError, ValueError):
            return abandoned(task_id)

    def ended(self, task_id: str) -> int:
        """When its result was recorded, in epoch milliseconds. 0 if none was."""
        with suppress(OSError):
            if is_file_name(task_id) and (record := os.stat(f"{self._records}/{task_id}")).st_size:
                return record.st_mtime_ns // 1_000_000
        return 0

    def create(self, task_id: str, guest: tuple[int, int] | None) -> tuple[str, list[int]]:
        """Returns a new sandbox and its open streams. `guest` is another user's uid and gid."""
        path = f"{self._runs}/{task_id}"
        if guest:
            # The outer folder stays ours, so the guest cannot put a link in the sandbox's place.
            outer = f"{GUEST_FOLDER}/kairos-{os.urandom(8).hex()}"
            os.mkdir(outer)
            os.chmod(outer, 0o711)
            os.symlink(f"{outer}/sandbox", path)
            path = f"{outer}/sandbox"
        os.mkdir(path, 0o700)
        flags = os.O_WRONLY | os.O_CREAT | os.O_APPEND
        streams = [os.open(f"{path}/{name}", flags, 0o600) for name in STREAMS]
        if guest:
            for stream in streams:
                os.fchown(stream, *guest)
            os.chown(path, *guest)
        return path, streams

    def read(self, task_id: str, stream: str, offset: int, length: int) -> tuple[bytes, int]:
        """Returns part of a log and its whole size. The task may have replaced the file."""
        if stream not in STREAMS or not is_file_name(task_id):
            raise FileNotFoundError(stream)
        path = self._locate(task_id)
        file = os.open(f"{path}/{stream}", os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        try:
            facts = os.fstat(file)
            if not stat.S_ISREG(facts.st_mode) or facts.st_uid != os.stat(path).st_uid:
                raise FileNotFoundError(stream)
            length = min(length, facts.st_size - offset)
            return os.pread(file, length, offset) if length > 0 <= offset else b"", facts.st_size
        finally:
            os.close(file)

    def expired(self, in_use: Collection[str]) -> list[str]:
        ended = sorted(self._ended(in_use), reverse=True)
        oldest = time.time() - MAX_AGE_SECONDS
        return [name for n, (when, name) in enumerate(ended) if n >= MAX_KEPT or when < oldest]

    def of_jobs(self, deleted: Mapping[str, float], in_use: Collection[str]) -> list[str]:
        """The tasks that had ended when their jobs were deleted, at the times given."""
        with os.scandir(self._records) as records:
            theirs = [
                each for each in records if job_of(each.name) in deleted and each.name not in in_use
            ]
        return [each.name for each in theirs if each.stat().st_mtime <= deleted[job_of(each.name)]]

    def remove(self, task_ids: list[str]) -> None:
        for task_id in task_ids:
            self._remove_sandbox(task_id)
            with suppress(OSError):
                os.unlink(f"{self._records}/{task_id}")

    def make_room(self, in_use: Collection[str]) -> None:
        """While the disk is short of room, removes the oldest sandboxes, but not small ones."""
        if disk.space(self.root).short:
            for _, task_id in sorted(self._ended(in_use)):
                if self.size(task_id) > disk.SMALL:
                    self._remove_sandbox(task_id)
                    if not disk.space(self.root).short:
                        return

    def size(self, task_id: str) -> int:
        """The room that a sandbox takes on the state's disk. A guest's may be on another."""
        with suppress(OSError):
            return disk.size_of(self._locate(task_id), os.stat(self.root).st_dev)
        return 0

    def shrink(self, task_id: str, streams: list[int]) -> None:
        """Leaves of a sandbox only the start and the end of each of its open streams."""
        for name, stream in zip(STREAMS, streams, strict=False):
            with suppress(OSError):
                if (size := os.fstat(stream).st_size) > 2 * _KEPT_BYTES:
                    end = self.read(task_id, name, size - _KEPT_BYTES, _KEPT_BYTES)[0]
                    os.ftruncate(stream, _KEPT_BYTES)
                    gap = f"\n[Kairos removed {size - 2 * _KEPT_BYTES:,} bytes here]\n"
                    os.write(stream, gap.encode() + end)
        with suppress(OSError), os.scandir(self._locate(task_id)) as entries:
            for entry in entries:
                with suppress(OSError):
                    if entry.is_dir(follow_symlinks=False):
                        _remove_tree(entry.path)
                    elif entry.name not in STREAMS:
                        os.unlink(entry.path)

    def _ended(self, in_use: Collection[str]) -> list[tuple[float, str]]:
        with os.scandir(self._records) as records:
            return [(e.stat().st_mtime, e.name) for e in records if e.name not in in_use]

    def _remove_sandbox(self, task_id: str) -> None:
        entry = f"{self._runs}/{task_id}"
        with suppress(OSError):
            path = self._locate(task_id)
            _remove_tree(path if path == entry else os.path.dirname(path))
        with suppress(OSError):
            os.unlink(entry)

    def _locate(self, task_id: str) -> str:
        path = f"{self._runs}/{task_id}"
        if not os.path.islink(path):
            return path
        path = os.readlink(path)
        outer = os.path.dirname(path)
        # A task can leave a link of its own here, and anyone can reuse a name in GUEST_FOLDER.
        ours = os.path.dirname(outer) == GUEST_FOLDER and path.endswith("/sandbox")
        if not ours or os.lstat(outer).st_uid != os.geteuid():
            raise FileNotFoundError(path)
        return path


def job_of(task_id: str) -> str:
    """A task id is ct:DUE:ATTEMPT:JOB:SERIAL, and no job's name has a colon."""
    return "".join(task_id.split(":")[3:4])


def is_file_name(task_id: str) -> bool:
    plain = task_id not in ("", ".", "..") and "/" not in task_id and "\0" not in task_id
    return plain and len(task_id.encode()) <= 255


def _remove_tree(path: str) -> None:
    shutil.rmtree(path, ignore_errors=True)
    if os.geteuid() and os.path.exists(path):  # The task left read-only folders.
        os.chmod(path, 0o700)
        for parent, folders, _ in os.walk(path):
            for folder in folders:
                if not os.path.islink(f"{parent}/{folder}"):
                    os.chmod(f"{parent}/{folder}", 0o700)
        shutil.rmtree(path)
