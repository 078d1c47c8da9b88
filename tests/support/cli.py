"""Runs the kairos command: in this process, which is quick, or on a terminal of its own."""

import fcntl
import json
import os
import pty
import struct
import subprocess
import sys
import termios

from click.testing import CliRunner

from kairos.cli.main import kairos

COMMAND = [sys.executable, "-m", "kairos"]
_UNSET = dict.fromkeys(("KAIROS_URL", "KAIROS_CREDENTIALS", "KAIROS_CA_FILE", "NO_COLOR"))


class Cli:
    def __init__(self, url=None, **env):
        self.env = {**_UNSET, "KAIROS_URL": url, "TERM": "xterm", **env}

    def __call__(self, *args, status=0, input=None):
        """Checks the exit status, unless that is None."""
        result = CliRunner().invoke(
            kairos, list(map(str, args)), input=input, env=self.env, catch_exceptions=False
        )
        assert status in (None, result.exit_code), result.output
        return result

    def json(self, *args, **options):
        return json.loads(self(*args, "--json", **options).stdout)

    def submit(self, *jobs, flags=(), status=0):
        return self("job", "submit", "-", *flags, input=json.dumps(jobs), status=status)

    def spawn(self, *args, **options):
        env = {key: value for key, value in (os.environ | self.env).items() if value is not None}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen([*COMMAND, *map(str, args)], env=env, **pipes | options)

    def on_terminal(self, *args, columns=200):
        """Every byte that reached the terminal."""
        ours, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 50, columns, 0, 0))
        self.env |= {"COLUMNS": None, "LINES": None}
        shown = b""
        with self.spawn(*args, stdout=theirs, stderr=theirs), open(ours, "rb", 0) as terminal:
            os.close(theirs)
            try:
                while data := terminal.read(1 << 16):
                    shown += data
            except OSError:
                pass  # How Linux says that the other side has closed.
        return shown
