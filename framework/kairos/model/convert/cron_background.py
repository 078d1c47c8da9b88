"""What a crontab's line puts in the background. Cron lets that live on, and no agent does."""

import re

from kairos.model.text.wording import quoted

_INERT = re.compile(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*"|(\s#.*)""")  # Escaped, quoted or a comment.
_BOTH_STREAMS = re.compile(r"(?<!&)&>>?\s*(?:\$\([^()]*\)|`[^`]*`|[^\s;&|()<>`])++(?![(`])")
_AMPERSAND = re.compile(r"(?<![&<>|])&(?!&)(?!.*\bwait\b)")
# A shell waits only for its own children, and only if it is still there with our trap.
_OUT_OF_REACH = re.compile(
    r"\b(?:exec|trap|disown)\b|(?:\}|\bdone|\bfi)[^;&|]*\|(?!\|)|\|\s*(?:\{|while\b)"
)
# `nohup` is not among these: without an & it stays in the foreground.
_DETACHES = re.compile(
    r"(?<![^\s;&|(/])(?:setsid(?!\s+(?:-f?w|--wait))|daemonize|start-stop-daemon|--daemon(?:ize)?"
    r"|screen(?=\s[^;&|]*-d)|tmux(?=\s+new[^;&|]*\s-d))(?=\s|$)"
)
_LASTS = "so that the run lasts as long as the work; if that never ends, make it a service"


def in_foreground(command: str, plain_shell: bool) -> tuple[str, list[str]]:
    """Returns a command that lasts as long as its work, and notes on what changed or could not."""
    notes = []
    spans = [each.span() for each in _BOTH_STREAMS.finditer(_code(command)) if plain_shell]
    # Quotes within "$(...)" hide where a file's name ends. Then its & is waited for like any other.
    if spans := [(start, end) for start, end in spans if not _in_subshell(command[start:end])]:
        for start, end in reversed(spans):
            gap = " " * (not command[:start].endswith(" "))  # Or `sleep 1&>log` would lose its 1.
            command = f"{command[:start]}{gap}{command[start + 1 : end]} 2>&1{command[end:]}"
        notes.append("'&>FILE' became '>FILE 2>&1', since Debian's sh reads it as '&' and '>FILE'")
    code = _code(command) if plain_shell else _code(command).replace("&>", " >")
    places = [each.start() for each in _AMPERSAND.finditer(code)]
    if places and not code[places[-1] + 1 :].strip():
        last = places.pop()
        command = command[:last].rstrip() + command[last + 1 :]
        notes.append(f"the '&' at its end was dropped, {_LASTS}")
    culprit = found[0] if (found := _DETACHES.search(code)) else ""
    if places and (_OUT_OF_REACH.search(code) or any(_in_subshell(code[:at]) for at in places)):
        culprit = culprit or "&"
    elif places:
        command = f"trap wait EXIT; {command}"  # Unlike a last `wait`, it keeps the exit status.
        notes.append(f"it now waits for what '&' starts, {_LASTS}")
    if culprit:
        notes.append(
            f"what {quoted(culprit)} puts in the background is killed as soon as the command "
            "ends, which cron did not do; run it in the foreground, as a service if it should "
            "keep running"
        )
    return command, notes


def _code(command: str) -> str:
    """Blanks out all that the shell does not act on, and leaves the rest in its place."""
    return _INERT.sub(lambda inert: (" " if inert[1] else "_") * len(inert[0]), command)


def _in_subshell(before: str) -> bool:
    return before.count("(") > before.count(")") or before.count("`") % 2 == 1
