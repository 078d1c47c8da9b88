"""Follows a page of docs/guides as a reader would, and checks what it promises.

Each `sh` block is run by bash, in order, in one folder, and keeps its variables for the next.
A `text` block right after one shows lines that it must print, in that order. There `...` stands
for anything, and a run of spaces for any other. A comment on the line above a block changes how
it is run:

    <!-- not run -->       It starts the server, or needs something that a test does not have.
    <!-- fails -->         It must end with a status other than 0.
    <!-- eventually -->    It only reads, and is repeated until it prints what is shown.

A slot that fell due meanwhile would change what the commands print. So a guide's schedules are
nightly, and at night a test reads them as 12 hours later.
"""

import os
import re
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from kairos_lab import PATIENCE, clean_environment

GUIDES = Path(__file__).parents[2] / "docs" / "guides"
_STEP = re.compile(
    r"^(?:<!-- (not run|fails|eventually) -->\n)?```sh\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?",
    re.MULTILINE | re.DOTALL,
)
_HOUR = re.compile(r"(?<=\d )\d+(?= \* \* \*)|(?<=-\d\dT)\d\d(?=:)")  # Of a cron line, or a slot.
_STARTED = time.time()
_PROLOGUE = """\
[ ! -f "$READER_STATE" ] || . "$READER_STATE"
trap '{ declare -px; printf "cd %q\\n" "$PWD"; } > "$READER_STATE"' EXIT
set -ae -o pipefail
"""


class Step(NamedTuple):
    manner: str
    commands: str
    output: str


def page(name, now=_STARTED):
    """The guide, with no slot near `now` in UTC or in Europe."""
    text = (GUIDES / name).read_text(encoding="utf-8")
    if 8 <= time.gmtime(now).tm_hour < 20:
        return text
    return _HOUR.sub(lambda hour: str(int(hour[0]) + 12), text)


def steps_of(name):
    steps = [Step(*found.groups("")) for found in _STEP.finditer(page(name))]
    return [step for step in steps if step.manner != "not run"]


def follow(name, folder, url, **environment):
    """Returns all that the guide's commands printed. `folder` is also the reader's home."""
    folder.mkdir(parents=True, exist_ok=True)
    environment = {
        **clean_environment(),
        "PATH": f"{folder / 'bin'}:{Path(sys.executable).parent}:{os.environ['PATH']}",
        "HOME": str(folder),
        "KAIROS_URL": url,
        "READER_STATE": str(folder / ".reader"),
        **environment,
    }
    steps = steps_of(name)
    assert steps, f"{name} has no commands"
    return "".join(_take(step, folder, environment) for step in steps)


def shows(output, promised):
    lines = (" ".join(line.split()) for line in output.splitlines())
    patterns = (
        ".*".join(map(re.escape, " ".join(line.split()).split("...")))
        for line in promised.splitlines()
        if line.strip(" .")
    )
    return all(any(re.fullmatch(pattern, line) for line in lines) for pattern in patterns)


def _take(step, folder, environment):
    give_up = time.monotonic() + PATIENCE
    while True:
        # Into a file, so that a command left in the background does not hold up the reader.
        with open(folder / ".output", "w+", encoding="utf-8") as file:
            status = subprocess.call(
                ["bash", "-c", _PROLOGUE + step.commands],
                cwd=folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
                timeout=PATIENCE,
            )
            file.seek(0)
            output = file.read()
        if bool(status) == (step.manner == "fails") and shows(output, step.output):
            return output
        assert step.manner == "eventually" and time.monotonic() < give_up, (
            f"{step.commands}\nended with {status}, and printed:\n{output}\n"
            f"The guide shows:\n{step.output}"
        )
        time.sleep(0.2)
