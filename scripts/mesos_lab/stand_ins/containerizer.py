"""Stands in for `mesos-containerizer launch`, which the package does not ship."""

from __future__ import annotations

import json
import os
import pwd

from . import executor


def flag(name: str) -> str:
    return os.environ[f"MESOS_CONTAINERIZER_{name}"]


def enter(launch: executor.Json) -> None:
    """Becomes the container's command."""
    os.chdir(launch["working_directory"])
    if "user" in launch and (user := pwd.getpwnam(launch["user"])).pw_uid != os.geteuid():
        os.setgid(user.pw_gid)
        os.setgroups([])
        os.setuid(user.pw_uid)
    for descriptor, name in ((1, "stdout"), (2, "stderr")):  # A local agent leaves this undone.
        os.dup2(os.open(name, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o644), descriptor)
    os.environ.clear()
    os.environ.update(executor.variables(launch))
    argv = executor.argv(launch["command"])
    if launch["command"]["value"].endswith("/mesos-executor"):
        executor.main()
    os.execvp(executor.program(launch["command"]), argv)


def main() -> None:
    launch = json.loads(flag("LAUNCH_INFO"))
    status_path = os.path.join(flag("RUNTIME_DIRECTORY"), "status")
    os.close(int(flag("PIPE_WRITE")))
    if not os.read(int(flag("PIPE_READ")), 1):  # The agent's go-ahead.
        os._exit(1)
    os.close(int(flag("PIPE_READ")))
    child = os.fork()
    if child == 0:
        enter(launch)
    _, status = os.waitpid(child, 0)
    with open(status_path, "w") as checkpoint:
        checkpoint.write(str(status))
    os._exit(0)
