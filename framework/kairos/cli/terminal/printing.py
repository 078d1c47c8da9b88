"""Everything that commands print goes through here, so that users' text stays text."""

import os
import shutil
import sys
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import TextIO

import click
import msgspec

from kairos.cli.groups import wants_json
from kairos.model.errors import Refused

from .text import plain, plain_json, plain_lines

_GAP = "  "
_NARROWEST = 12  # A last column is never cut to less.
_COLOURS = {
    word: colour
    for colour, words in {
        "green": "running succeeded success available",
        "yellow": "queued retrying blocked delayed launching stopping skipped missed interrupted"
        " killed cancelled draining ineligible resting disabled unreachable",
        "red": "crash-looping degraded unsatisfiable unfit failed failure lost unhealthy",
    }.items()
    for word in words.split()
}
_COLOURED_COLUMNS = ("STATE", "OUTCOME", "ELIGIBILITY")


def is_terminal(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


def _has_colour(stream: TextIO) -> bool:
    return is_terminal(stream) and not os.environ.get("NO_COLOR")


def write_bytes(data: bytes) -> None:
    try:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        raise  # click ends quietly.
    except OSError as error:
        with suppress(OSError):
            sys.stdout.close()  # Or Python would try again as it exits, and complain.
        raise Refused(f"Cannot write the output: {error.strerror}.") from None


def _write(text: str) -> None:
    write_bytes(text.encode(sys.stdout.encoding, "backslashreplace"))


def say(*lines: str, colour: str | None = None) -> None:
    text = "\n".join(map(plain, lines))
    _write((click.style(text, fg=colour) if colour and _has_colour(sys.stdout) else text) + "\n")


def note(line: str) -> None:
    """On standard error: progress and advice, which are no part of a command's result."""
    print(plain(line), file=sys.stderr, flush=True)


def warn(line: str) -> None:
    note(f"Warning: {line}")


def say_output(text: str) -> None:
    """A piece of what a task wrote."""
    _write(plain_lines(text))


def report(reply: object, *lines: str) -> None:
    """What a command did: in words, or as the server's reply with --json."""
    if wants_json():
        print_json(reply)
    else:
        say(*lines)


def print_document(text: str) -> None:
    """JSON or YAML, which is UTF-8 whatever the locale, since it is read back as that."""
    write_bytes(plain_json(text).encode())


def print_json(value: object, *, indent: int = 2) -> None:
    """A negative indent gives one line."""
    encoded = msgspec.json.format(msgspec.json.encode(value), indent=indent)
    print_document(encoded.decode() + "\n")


def print_fields(fields: Iterable[tuple[str, object]]) -> None:
    """Those that have a value."""
    shown = [(label, str(value)) for label, value in fields if value not in ("", None)]
    width = max(len(label) for label, _ in shown) if shown else 0
    say(*(f"{label:{width}}{_GAP}{value}" for label, value in shown))


def cut(cell: str, room: int) -> str:
    return cell[: max(room, _NARROWEST) - 3] + "..." if len(cell) > _NARROWEST else cell


def below(cell: str, room: int) -> str:
    return f"\n{_GAP}{cell}"


def print_table(
    headings: Sequence[str],
    rows: Iterable[Sequence[str]],
    overflow: Callable[[str, int], str] | None = None,
) -> None:
    """`overflow` places a last cell that would pass the edge of a terminal. A pipe has no edge."""
    colour = _has_colour(sys.stdout)
    *columns, last = (_cells(column) for column in zip(headings, *rows, strict=True))
    padded, used = [], 0
    for column in columns:
        widths = list(map(len if "".join(column).isascii() else _width, column))
        widest = max(widths) + len(_GAP)
        used += widest
        cells = _painted(column) if colour else column
        padded.append([cell + " " * (widest - n) for cell, n in zip(cells, widths, strict=True)])
    if overflow and is_terminal(sys.stdout):
        room = shutil.get_terminal_size().columns - used
        last[1:] = [
            cell if len(cell) <= max(room, 1) else overflow(cell, room) for cell in last[1:]
        ]
    lines = list(map("".join, zip(*padded, _painted(last) if colour else last, strict=True)))
    if colour:
        lines[0] = click.style(lines[0], bold=True)
    _write("\n".join(lines) + "\n")


def _cells(column: Sequence[str]) -> list[str]:
    return [plain(cell) if cell else "-" for cell in column]


def _painted(column: list[str]) -> list[str]:
    if column[0] not in _COLOURED_COLUMNS:
        return column
    styled = {word: click.style(word, fg=_COLOURS[word]) for word in _COLOURS.keys() & set(column)}
    return [styled.get(cell, cell) for cell in column]


def _width(text: str) -> int:
    """In a terminal's cells."""
    return sum(
        2 if unicodedata.east_asian_width(character) in "WF" else 1
        for character in text
        if unicodedata.category(character) not in ("Mn", "Me", "Cf")
    )
