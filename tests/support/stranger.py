"""Runs code as a real second account."""

import os
import pwd
import subprocess
import sys

import pytest

# The interpreter and the checkout may be closed to the other account, so imports come first.
_PRELUDE = """
import encodings.idna, json, os, socket, sys
{imports}
os.setgroups([]); os.setgid({who.pw_gid}); os.setuid({who.pw_uid})
"""


def as_nobody(code, *arguments, imports=""):
    """What the code prints."""
    if os.geteuid() != 0:
        pytest.skip("only root can become another account")
    prelude = _PRELUDE.format(imports=imports, who=pwd.getpwnam("nobody"))
    done = subprocess.run(
        [sys.executable, "-c", prelude + code, *map(str, arguments)],
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout
