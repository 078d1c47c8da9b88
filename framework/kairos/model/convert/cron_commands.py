"""What follows the schedule in a crontab's line: its user and input, and a name for it."""

import pwd
import re
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import PurePath

from kairos.model.errors import Invalid
from kairos.model.text.wording import quoted

_ACCOUNT = re.compile(r"[a-z_][a-z0-9_-]*")
_USUAL_ACCOUNTS = frozenset({"root", "nobody", "www-data", "apache", "nginx", "ubuntu", "deploy"})
# These say nothing of what a line is for. What they run comes later in it.
_WRAPPERS = re.compile(
    r"(?:ba|da|z|k)?sh|python[\d.]*|php[\d.]*|perl|ruby|node|java|env|exec|nice|ionice|nohup|sudo"
    r"|flock|timeout|chronic|cronic|time|setsid|bundle|run-parts|run-one|if|then|do"
)
_PREPARATIONS = frozenset({"cd", "test", "[", "[[", ".", "source", "export", "sleep", "command"})


def has_user_column(commands: Sequence[str], path: str) -> bool:
    """Raises `Invalid` if nothing tells. /etc/crontab and the files in cron.d have one."""
    parts = PurePath(path).parts
    if parts[-2:] == ("etc", "crontab") or parts[-2:-1] == ("cron.d",):
        return True
    starts = [command.split()[:2] for command in commands]
    if any(words[0] == "root" for words in starts):
        return True
    if not all(len(words) == 2 and _might_be_account(words[0]) for words in starts):
        return False
    if not any(_might_be_program(words[1]) for words in starts):
        return False
    if any(_is_account(words[0]) for words in starts):
        return True
    raise Invalid(
        f"cannot tell whether {quoted(starts[0][0])} is an account or a program; "
        "say which with --user-column or --no-user-column"
    )


def split_input(command: str) -> tuple[str, str | None]:
    """Cron ends a command at its first bare %, and sends it the rest, with % for a new line."""
    parts = [""]
    for token in re.findall(r"\\.?|%|[^\\%]+", command):
        if token == "%":
            parts.append("")
        else:
            parts[-1] += "%" if token == r"\%" else token
    return parts[0].rstrip(), "\n".join(parts[1:]) if parts[1:] else None


def script(command: str, text: str | None) -> str:
    """Does what cron does before a command: goes to the home folder, and supplies its input."""
    start = 'cd "$HOME" || exit'
    if text is None:
        return f"{start}; {command}"
    end = "END"
    while end in text:
        end += "_"
    lines = f"{text}\n" if text and not text.endswith("\n") else text
    return f"{start}\nexec <<'{end}'\n{lines}{end}\n{command}"


def purpose(command: str) -> str:
    """The name of the program that does the work, as far as a glance can tell."""
    for step in re.split(r"&&|\|\||[;|(){}]", re.sub(r"\d?[<>]+&?\s*\S*|['\"]", " ", command)):
        words = step.split()
        if not words or words[0] in _PREPARATIONS:
            continue
        for word in words:
            name = word.rstrip("/").rpartition("/")[2]
            if name in _PREPARATIONS:
                break
            option = word[0] in "-$" and "/" not in word
            if option or "=" in word or name[:1].isdigit() or name.endswith(".lock"):
                continue
            if name and not _WRAPPERS.fullmatch(name):
                return re.sub(r"\.(sh|py|php|pl|rb|js|jar)$", "", name)
    return ""


def _might_be_account(word: str) -> bool:
    return bool(_ACCOUNT.fullmatch(word)) and not _might_be_program(word)


def _might_be_program(word: str) -> bool:
    if word in _PREPARATIONS or _WRAPPERS.fullmatch(word):
        return True
    return word[0] not in "-<>&" and bool("/" in word or "=" in word or shutil.which(word))


def _is_account(name: str) -> bool:
    with suppress(KeyError):
        return bool(pwd.getpwnam(name))
    return name in _USUAL_ACCOUNTS
