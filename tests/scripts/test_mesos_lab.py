import os
import re
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

import mesos_lab

SCRIPTS = Path(mesos_lab.__file__).parent.parent


def test_a_port_is_not_given_to_another_process_while_it_is_unused():
    ours = {mesos_lab.free_port() for _ in range(200)}
    script = "from mesos_lab import free_port; print(*(free_port() for _ in range(250)))"
    theirs = subprocess.check_output([sys.executable, "-c", script], cwd=SCRIPTS).split()
    assert len(ours) == 200
    assert ours.isdisjoint(map(int, theirs))
    socket.create_server(("127.0.0.1", ours.pop())).close()


def test_says_why_it_cannot_run(monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert re.search(r"g\+\+|x86-64", mesos_lab.unavailable())


def test_ctrl_c_stops_the_cluster_cleanly():
    if reason := mesos_lab.unavailable():
        pytest.skip(reason)
    port = mesos_lab.free_port()
    with subprocess.Popen(
        [sys.executable, "-m", "mesos_lab", "--port", str(port)],
        cwd=SCRIPTS,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    ) as process:
        banner = process.stdout.readline()
        os.killpg(process.pid, signal.SIGINT)
        assert f"127.0.0.1:{port}" in banner
        assert (process.stdout.read(), process.wait()) == ("", 0)
    assert not Path(banner.split()[-1]).parent.exists()
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", port))
