"""nginx in front of a service, set up from the text of the guide, under steady requests."""

import http.client
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import pytest

from mesos_lab import free_port, wait_for

GUIDE = Path(__file__).parents[2] / "docs/guides/load-balancer.md"
# As on an ordinary account, which has no sbin folder on its path.
PATH = ":".join(
    [str(Path(sys.executable).parent), *(p for p in os.get_exec_path() if "sbin" not in p)]
)
# It answers with its version, and SIGTERM ends it at once. Health checks come to 127.0.0.1.
APP = """
import os, selectors, socket, sys
version, port = sys.argv[1], int(os.environ["PORT0"])
waiting = selectors.DefaultSelector()
for host in {"127.0.0.1", os.environ["HOST"]}:
    waiting.register(socket.create_server((host, port)), selectors.EVENT_READ)
while True:
    for key, _ in waiting.select():
        with key.fileobj.accept()[0] as link:
            request = link.recv(65536)
            if version == "fragile" and request.startswith(b"GET /?work"):
                sys.exit(3)
            status = "500 Sick" if version == "sick" else "200 OK"
            if request:
                link.sendall(f"HTTP/1.0 {status}\\r\\n\\r\\n{version}".encode())
"""


def web(folder, version, **fields):
    """A job file's content, for a service that answers with `version`."""
    app = folder / "app.py"
    if not app.exists():
        app.write_text(APP)
    return {
        "name": "web",
        "type": "service",
        "command": f"exec {os.path.realpath(sys.executable)} -S {app} {version}",
        "ports": [0],
        "healthCheck": {"interval": "300ms", "maxFailures": 100},
        **fields,
    }


def deploy(kairos, job):
    return kairos.cli("job", "submit", "-", "--wait", input=json.dumps(job))


class Traffic(threading.Thread):
    def __init__(self, port):
        super().__init__()
        self.port, self.answers, self.failures = port, [], []
        self.over = threading.Event()

    def get(self):
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)) as link:
            link.request("GET", "/?work")
            response = link.getresponse()
            return response.status, response.read().decode()

    def run(self):
        while not self.over.wait(0.03):
            try:
                status, body = self.get()
            except (OSError, http.client.HTTPException) as error:
                status, body = 0, repr(error)
            (self.answers if status == 200 else self.failures).append(body)

    def sample(self):
        """The versions that the next few requests get. None may have failed so far."""
        seen = len(self.answers)
        wait_for(lambda: len(self.answers) >= seen + 9 or self.failures, "more requests")
        assert not self.failures
        return set(self.answers[seen + 1 : seen + 9])

    def expect(self, version):
        assert self.sample() == {version}


@contextmanager
def balanced(kairos, folder):
    """Only the port differs from the guide."""
    if not shutil.which("nginx", path=f"{PATH}:/usr/sbin"):
        pytest.skip("nginx is not installed")
    text, port = GUIDE.read_text(), free_port()
    (conf,) = re.findall(r"```nginx\n(.*?)```", text, re.DOTALL)
    _, follow, start, _ = re.findall(r"```sh\n(.*?)```", text, re.DOTALL)
    folder.mkdir()
    (folder / "nginx.conf").write_text(conf.replace(":8000;", f":{port};"))
    (folder / "follow.sh").write_text(follow)
    env = kairos.env | {"PATH": PATH, "KAIROS_URL": kairos.url, "PWD": str(folder)}
    shell = subprocess.Popen(["sh", "-ec", start], cwd=folder, env=env, start_new_session=True)
    traffic = Traffic(port)
    try:
        wait_for(lambda: traffic.get()[0] == 200, "nginx to reach the service")
        traffic.start()
        yield traffic
    finally:
        traffic.over.set()
        if traffic.is_alive():
            traffic.join()
        with suppress(ProcessLookupError):
            os.killpg(shell.pid, signal.SIGKILL)
        shell.wait()
        with suppress(FileNotFoundError):
            os.kill(int((folder / "nginx.pid").read_text()), signal.SIGTERM)
            print((folder / "error.log").read_text()[-3000:])  # pytest shows this on a failure.
    assert not traffic.failures
