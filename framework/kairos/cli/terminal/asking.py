"""Questions for a person at a shell. A script is never asked one."""

import os
import sys

import click

from kairos.cli.groups import wants_json
from kairos.model.errors import Refused

from .text import plain


def can_ask() -> bool:
    """A terminal is not enough: a script inherits its user's, and `ssh -t` makes one for nobody.

    An interactive shell gives the terminal to a process group that the typed command leads. A
    script's commands lead no group, and what `ssh -t` or `docker exec -t` starts leads a session.
    """
    if wants_json() or not all(each and each.isatty() for each in (sys.stdin, sys.stderr)):
        return False
    try:
        return os.tcgetpgrp(sys.stdin.fileno()) == os.getpid() != os.getsid(0)
    except OSError:
        return False


def confirm(question: str) -> None:
    if not click.confirm(plain(question), err=True):
        raise Refused("Nothing was changed.")
