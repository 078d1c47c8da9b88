"""Which jobs the embedded agent can run, and the order that runs one."""

import os
import pwd
from contextlib import suppress
from urllib.parse import unquote, urlsplit

from msgspec.structs import asdict

from kairos.core.ports.calls import Launch
from kairos.drivers.command import checked_port, command_of
from kairos.model.errors import Invalid
from kairos.model.run import Run, Trigger
from kairos.v1 import job_pb2

from .orders import Download, Order
from .sandboxes import is_file_name

DEFAULT_KILL_GRACE = 3_000  # Mesos's.
_INHERITED = ("PATH", "LANG", "LC_ALL", "TZ")
_ANY_RUN = Run("", "", 0, 0, Trigger.MANUAL, 0, 0, "")


class Admission:
    def __init__(self, default_user: str) -> None:
        self._default_user = default_user
        self._own_user, self._own_home = default_user, "/"  # A container's uid may have no name.
        with suppress(KeyError):
            own = pwd.getpwuid(os.geteuid())
            self._own_user, self._own_home = own.pw_name, own.pw_dir
        self._own_home = os.environ.get("HOME", self._own_home)
        self._inherited = {"PATH": f"/usr/local/bin:{os.defpath}", "LANG": "C.UTF-8"}
        self._inherited |= {name: os.environ[name] for name in _INHERITED if name in os.environ}

    def check(self, job: job_pb2.Job) -> None:
        for field, asked, what in (
            ("container", job.HasField("container"), "containers"),
            ("executor", job.executor, "custom executors"),
            ("gpus", job.gpus, "jobs that need GPUs"),
        ):
            if asked:
                raise Invalid(f"the embedded agent cannot run {what}; use Mesos (--master)", field)
        if not job.command:
            raise Invalid("the embedded agent needs a command to run", "command")
        self._guest(job)
        if job.fetch or "://" in job.command:
            for entry in command_of(_ANY_RUN, job).fetch:
                _download(entry, job)

    def order(self, launch: Launch) -> Order:
        """Raises `Invalid`."""
        run, job, fields = launch.run, launch.spec.message, launch.spec.fields
        self.check(job)
        if not is_file_name(run.id):
            raise Invalid("the task id cannot name a sandbox")
        command, check, guest = command_of(run, job, launch), fields.health_check, self._guest(job)
        user, home = (guest.pw_name, guest.pw_dir) if guest else (self._own_user, self._own_home)
        identity = {"HOME": home, "USER": user, "LOGNAME": user}
        return Order(
            run.id,
            "/bin/sh" if command.shell else command.value,
            ["sh", "-c", command.value] if command.shell else command.arguments or [command.value],
            self._inherited | identity | command.environment,
            user if guest else "",
            [_download(entry, job) for entry in command.fetch],
            (DEFAULT_KILL_GRACE if fields.kill_grace is None else fields.kill_grace) / 1000,
            job.max_completion_time,
            asdict(check) | {"port": checked_port(check, run)} if check else None,
        )

    def _guest(self, job: job_pb2.Job) -> pwd.struct_passwd | None:
        """The job's user, unless that is our own."""
        name = job.run_as_user or self._default_user
        if name in ("", self._own_user):
            return None
        who = repr(name) if job.run_as_user else f"{name!r} (from --user)"
        if os.geteuid():
            own = repr(self._own_user)
            raise Invalid(
                f"Kairos runs as {own} and must be root to run jobs as {who}", "runAsUser"
            )
        try:
            return pwd.getpwnam(name)
        except (KeyError, ValueError):
            raise Invalid(f"this machine has no user {who}", "runAsUser") from None


def _download(entry: job_pb2.Fetch, job: job_pb2.Job) -> Download:
    uri = entry.uri.strip()
    in_fetch = any(each.uri == entry.uri for each in job.fetch)
    field = "fetch" if in_fetch else "command"
    path = uri if uri.startswith("/") else _path_of(uri)
    if path is None:
        known = "absolute paths and file:, http: and https: URLs"
        raise Invalid(f"the embedded agent can fetch only {known}", field)
    # A command that is a URL runs the file by the name it has there, as Mesos would save it.
    last = (uri if field == "command" else path).rpartition("/")[2]
    name = os.path.normpath(entry.output_file or last)
    if os.path.isabs(name) or name.split("/")[0] in (".", ".."):
        raise Invalid("needs a file name inside the sandbox, in the URI or in output_file", field)
    return Download(uri, name, entry.executable, entry.extract)


def _path_of(uri: str) -> str | None:
    with suppress(ValueError):
        url = urlsplit(uri)
        if url.scheme == "file" and url.netloc in ("", "localhost") and url.path.startswith("/"):
            return unquote(url.path)
        if url.scheme in ("http", "https") and url.hostname and url.port != 0:
            return url.path
    return None
