"""Commands say what they would lose or leave out."""

import pty
import shlex
import subprocess
import sys

import pytest

from tests.support.cli import COMMAND
from tests.support.native import job

# Takes standard input as its controlling terminal, as a login does, and becomes the command.
LOGIN = "import os, sys; os.login_tty(0); os.execvp(sys.argv[1], sys.argv[1:])"
TYPED, SCRIPT, REMOTE = "set -m; {}; exit $?", "{}; exit $?", "exec {}"


def delete_on_a_terminal(cli, how, *args, answer):
    """The exit status, and what the terminal showed."""
    line = how.format(
        shlex.join([*COMMAND, "job", "delete", *args, "--url", cli.env["KAIROS_URL"]])
    )
    ours, theirs = pty.openpty()
    with open(ours, "r+b", 0) as terminal, open(theirs, "wb", 0) as other:
        terminal.write(answer)
        done = subprocess.run(
            [sys.executable, "-c", LOGIN, "sh", "-c", line], stdin=other, timeout=60
        )
        other.write(b"END")
        shown = b""
        while not shown.endswith(b"END"):
            shown += terminal.read(1 << 16)
    return done.returncode, shown.decode()


def test_delete_asks_before_it_loses_something(cli, name):
    child = f"{name}-child"
    cli.submit(job(name))
    cli("job", "run", name, "--wait")
    cli.submit(job(child, parents=[name]))
    status, shown = delete_on_a_terminal(cli, TYPED, name, answer=b"\n")
    assert f"Deleting {name} forgets its runs for good; blocks {child}." in shown
    assert status == 1 and "Nothing was changed" in shown
    cli("job", "show", name)
    assert delete_on_a_terminal(cli, TYPED, name, answer=b"y\n")[0] == 0
    cli("job", "show", name, status=1)
    status, shown = delete_on_a_terminal(cli, TYPED, child, answer=b"n\n")
    assert status == 0 and "Delete it?" not in shown


@pytest.mark.parametrize(("how", "flags"), [(SCRIPT, ()), (REMOTE, ()), (TYPED, ("--yes",))])
def test_delete_asks_nothing_of_a_script(cli, name, how, flags):
    cli.submit(job(name), job(f"{name}-child", parents=[name]))
    status, shown = delete_on_a_terminal(cli, how, name, *flags, answer=b"n\n")
    assert status == 0 and f"Deleted {name}." in shown and "Delete it?" not in shown
    cli("job", "delete", f"{name}-child")


def test_an_export_by_name_says_what_it_leaves_out(cli, name):
    cli.submit(job(name, "sleep 600", type="service", instances=0))
    assert not cli("job", "export", name).stderr
    cli("job", "disable", name)
    cli("job", "scale", name, 3)
    assert f"{name} has been scaled to 3 and disabled" in cli("job", "export", name).stderr
    cli("job", "delete", name)


def test_the_status_says_that_no_channel_is_set(cli):
    assert "off: no channel is set" in cli("cluster", "status").stdout


def test_submit_says_once_that_owners_will_hear_nothing(cli, name):
    assert not cli.submit(job(name)).stderr
    owned = [job(f"{name}-{n}", owner="ann@example.com") for n in range(2)]
    assert cli.submit(*owned).stderr.count("Owners will be told nothing") == 1
