"""A crontab, as Vixie cron and cronie read it."""

import re
from collections.abc import Callable
from pathlib import PurePath

from kairos.model.errors import Invalid
from kairos.model.time.cron_text import shorten_steps

from .conversion import Conversion, Document, variables_field
from .cron_background import in_foreground
from .cron_commands import has_user_column, purpose, script, split_input
from .recognition import CRON_ENTRY, lines_of

_VARIABLE = re.compile(r"""(["']?)([A-Za-z_][\w.-]*)\1\s*=\s*(.*)""")
_COLUMN_NAMES = re.compile(r"m(in|inute)?\s+h(our)?\s|[.|*]\s*[-|*.]|Example of job", re.IGNORECASE)
# They tell cron what to do. It passes them on as well, but no command depends on that.
_FOR_MAIL = ("MAILFROM", "CONTENT_TYPE", "CONTENT_TRANSFER_ENCODING")
_FOR_CRON = (*_FOR_MAIL, "MAILTO", "CRON_TZ", "RANDOM_DELAY")
_PLAIN_SHELLS = ("", "/bin/sh", "/usr/bin/sh")
# Cron's own two folders, then those that some systems add. Kairos's PATH is that of whoever
# started it, and may lead to another `python3` than the one that the line ran.
_PATH = "/usr/bin:/bin:/usr/local/bin:/usr/sbin:/sbin"


def convert_crontab(
    text: str, path: str, zone: Callable[[], str], user_column: bool | None = None
) -> Conversion:
    """`zone` is asked only if a line has no CRON_TZ. Raises `Invalid` if the file is ambiguous."""
    lines = lines_of(text)
    if user_column is None:
        entries = filter(None, map(CRON_ENTRY.fullmatch, lines))
        user_column = has_user_column([entry[2] for entry in entries], path)
    result = Conversion()
    variables: dict[str, str] = {}
    comments: list[str] = []
    for number, line in enumerate(lines, 1):
        where = f"line {number}"
        if line.startswith("#"):
            comments.append(" ".join(line.strip("#").split()).strip("# "))
            continue
        if re.search(r"[^\S \t]", line):
            result.note(where, "it has a no-break or other special space; retype it as a plain one")
        if found := _VARIABLE.fullmatch(line):
            variables[found[2]] = _value(found[2], found[3], where, result)
        elif found := CRON_ENTRY.fullmatch(line):
            clock = variables.get("CRON_TZ") or zone()
            try:
                user, command = _user_and_command(found[2], user_column)
                job = _names(command, comments, path)
                job |= _what(command, variables, where, result)
                job |= {"runAsUser": user, "owner": _addresses(variables.get("MAILTO", ""))}
                job |= _when(found[1], clock, variables, where, result)
                result.add(where, job)
            except Invalid as error:
                result.leave_out(where, str(error))
        elif line:
            result.leave_out(where, "it is neither NAME=value nor a schedule and a command")
        comments = []
    return result


def _value(name: str, written: str, where: str, result: Conversion) -> str:
    quoted = len(written) > 1 and written[0] == written[-1] and written[0] in "\"'"
    value = written[1:-1] if quoted else written
    if name in _FOR_MAIL:
        result.note(where, f"{name} was left out: the server's flags say how mail is sent")
    elif name == "MAILTO" and value:
        lost = "" if _addresses(value) else "it names no full address, so it was left out; "
        result.note(
            where, f"MAILTO: {lost}a job's owner is told of failures, and is not sent its output"
        )
    elif re.search(rf"\$\{{?(HOME|PATH|{re.escape(name)})\b|^~", value):
        result.note(where, f"{name} is kept as written: neither cron nor Kairos expands $ or ~")
    return value


def _addresses(mailto: str) -> str:
    return ",".join(word for word in re.split(r"[,\s]+", mailto) if "@" in word)


def _user_and_command(rest: str, user_column: bool) -> tuple[str, str]:
    if rest.split()[0].strip("*?") == "":
        raise Invalid("it has more than five fields before its command")
    if not user_column:
        return "", rest
    user, *command = rest.split(maxsplit=1)
    if not command or not re.fullmatch(r"[\w.@-]+\$?", user):
        raise Invalid("in this file an account must come between the schedule and the command")
    return user, command[0]


def _names(command: str, comments: list[str], path: str) -> Document:
    """The file's name goes first, so that jobs from two crontabs do not replace each other."""
    remarks = [
        each
        for each in comments
        if any(map(str.isalpha, each))
        and not (CRON_ENTRY.fullmatch(each) or _COLUMN_NAMES.match(each))
    ]
    managed = re.fullmatch(r"(?:Ansible|Puppet Name|Chef Name): (.+)", (remarks or [""])[-1])
    name = managed[1] if managed else purpose(split_input(command)[0]) or "cron"
    source = re.sub(r"(?i)[._-]?cron(tab)?[._-]?", "", PurePath(path).stem)
    if source not in ("-", "") and not name.startswith(source):
        name = f"{source}-{name}"
    # A longer comment is the head of the file, such as the one that `crontab -e` starts with.
    description = "" if managed or len(comments) > 3 else " ".join(remarks)
    name = re.sub(r"[^A-Za-z0-9_.]+", "-", name).strip("-.")
    return {"name": name or "cron", "description": description}


def _what(written: str, variables: dict[str, str], where: str, result: Conversion) -> Document:
    command, text = split_input(written)
    if text is not None:
        result.note(
            where,
            "as in cron, the command ends at its first % and the rest is its input; "
            r"if you meant a percent sign, write \% and convert again",
        )
    shell = variables.get("SHELL", "")
    command, notes = in_foreground(command, shell in _PLAIN_SHELLS)
    for note in notes:
        result.note(where, note)
    what: Document = {"command": script(command, text)}
    if shell not in _PLAIN_SHELLS:
        what = {"command": shell, "shell": False, "arguments": [shell, "-c", what["command"]]}
    own = {name: value for name, value in variables.items() if name not in _FOR_CRON}
    return what | {"environmentVariables": variables_field({"PATH": _PATH} | own)}


def _when(
    written: str, zone: str, variables: dict[str, str], where: str, result: Conversion
) -> Document:
    line = " ".join(written.split())
    if (schedule := shorten_steps(line)) != line:
        result.note(where, f"cron ran '{line}' as '{schedule}'; for a longer period use @every")
    delay = variables.get("RANDOM_DELAY", "0")
    return {
        "schedule": schedule,
        "scheduleTimeZone": zone,
        "jitter": "" if delay == "0" else f"{delay}m",
        # Cron makes up for no missed run, starts one beside the last, and tries only once.
        "epsilon": "1m",
        "overlap": "allow",
        "retries": 0,
    }
