"""Cron lines as people write them, brought to the five plain fields that cronsim reads."""

import re
from typing import NamedTuple

from kairos.model.errors import Invalid
from kairos.model.text.wording import quoted

_NICKNAMES = {
    "YEARLY": "0 0 1 1 *",
    "ANNUALLY": "0 0 1 1 *",
    "MONTHLY": "0 0 1 * *",
    "WEEKLY": "0 0 * * 0",
    "DAILY": "0 0 * * *",
    "MIDNIGHT": "0 0 * * *",
    "HOURLY": "0 * * * *",
}
_MONTHS = "JANUARY FEBRUARY MARCH APRIL MAY JUNE JULY AUGUST SEPTEMBER OCTOBER NOVEMBER DECEMBER"
_WEEKDAYS = "SUNDAY MONDAY TUESDAY WEDNESDAY THURSDAY FRIDAY SATURDAY"
_FIVE_FIELDS = "cron has five fields: minute, hour, day, month and weekday"
_LOOKS_LIKE_A_FIELD = re.compile(r"(?:[\d*?,/#LW-]|SUN|MON|TUE|WED|THU|FRI|SAT)+")


class _Field(NamedTuple):
    name: str
    values: range  # One full turn.
    interval: str  # The schedule for a step that is longer than a turn.
    words: str = ""


_FIELDS = (
    _Field("minute", range(60), "@every {}m"),
    _Field("hour", range(24), "@every {}h"),
    _Field("day", range(1, 32), "@every {}d"),
    _Field("month", range(1, 13), "R/2027-01-01/P{}M", _MONTHS),
    _Field("weekday", range(7), "@every {}d", _WEEKDAYS),
)


def plain_fields(text: str) -> tuple[str, ...]:
    words = re.sub(r",\s+", ",", text.upper()).split()
    if len(words) == 1 and (line := _NICKNAMES.get(words[0].removeprefix("@"))):
        words = line.split()
    if len(words) != 5:
        raise Invalid(_what_to_write(words, text))
    return tuple(
        word if word == "*" else ",".join(_term(term, field) for term in word.split(","))
        for word, field in zip(words, _FIELDS, strict=True)
    )


def check_steps(fields: tuple[str, ...]) -> None:
    """Cron starts counting again in each hour, day or year, so `*/90` is hourly."""
    for word, field in zip(fields, _FIELDS, strict=True):
        for step in re.findall(r"/(\d+)", word):
            if int(step) > len(field.values):
                raise Invalid(
                    f"cron cannot step by {step} in a field with {len(field.values)} values; "
                    f"write {field.interval.format(int(step))}"
                )


def shorten_steps(line: str) -> str:
    """A line that `check_steps` accepts, with the slots that cron gives this one."""
    words = line.split()
    if len(words) != len(_FIELDS):
        return line
    return " ".join(map(_shortened, words, _FIELDS))


def _shortened(word: str, field: _Field) -> str:
    most = len(field.values)
    return re.sub(r"(?<=/)\d{1,9}", lambda n: str(most) if int(n[0]) > most else n[0], word)


def _term(term: str, field: _Field) -> str:
    if term == "?" and field.name in ("day", "weekday"):
        return "*"
    if term[:1] == "H" and not term[1:2].isalpha():
        raise Invalid(f"write a number for H as the {field.name}, and spread jobs with jitter")
    term = re.sub("[A-Z]{3,}", lambda found: _number(found[0], field), term)
    found = re.fullmatch(r"(\d\d?)-(\d\d?)(?:/(\d{1,9}))?", term, re.ASCII)
    if not found:
        return term
    first, last, step = map(int, found.groups("1"))
    values = field.values
    if field.name == "weekday" and first == 7:  # Sunday.
        first, term = 0, f"0-{last % 7}/{step}"
        last %= 7
    if first <= last or first not in values or last not in values or not step:
        return term
    around = [*range(first, values.stop), *range(values.start, last + 1)]
    return ",".join(map(str, around[::step]))


def _number(word: str, field: _Field) -> str:
    for value, name in zip(field.values, field.words.split(), strict=False):
        if name.startswith(word):
            return str(value)
    return word


def _what_to_write(words: list[str], text: str) -> str:
    """It quotes only what looks like a schedule: a pasted crontab line may hold a password."""
    first = words[0] if words else ""
    if first == "@REBOOT":
        return (
            "@reboot has no meaning on a cluster; use type: service for a program that should "
            "keep running, or leave the schedule out to run once, now"
        )
    nickname = first.removeprefix("@") in _NICKNAMES
    if nickname or not all(map(_LOOKS_LIKE_A_FIELD.fullmatch, words[5:])):
        return (
            f"{_FIVE_FIELDS}, and more follows them here; put a command in the field command, or "
            "give a whole crontab to `kairos job convert`"
        )
    if len(words) in (6, 7):
        return f"{_FIVE_FIELDS}, with no seconds or year; {_without_seconds(words)}"
    if re.fullmatch(r"P[\dTYMWDHS]+", first):
        return f"a period needs a start; write R//{first} to start now"
    if re.fullmatch(r"\d{4}-[\d:.TZ+-]+", first) and len(words) == 1:
        return f"for a single run, write R1/{first}"
    if found := re.fullmatch(r"(?:EVERY )?(\d+) ?(?!MO)([SMHDW])[A-Z]*", " ".join(words)):
        return f"write @every {found[1]}{found[2].lower()}"
    nicknames = ", ".join(f"@{name.lower()}" for name in _NICKNAMES)
    return (
        f"{quoted(text)} is not a schedule; write R[count]/[start]/period, @every 90m, "
        f"one of {nicknames}, or a cron line ({_FIVE_FIELDS})"
    )


def _without_seconds(words: list[str]) -> str:
    """Quartz and Spring put seconds first, and AWS puts a year last."""
    if found := re.fullmatch(r"(?:\*|[*0]/(\d{1,2}))(?: [*?]){5,6}", " ".join(words)):
        return f"write @every {found[1] or 1}s"
    seconds_first, year_last = " ".join(words[1:6]), " ".join(words[:5])
    advice = f"write {quoted(seconds_first)}"
    if len(words) == 6 and re.fullmatch(r"\*|\d{4}.*", words[5]):
        advice += f" if the first is the second, or {quoted(year_last)} if the last is the year"
    if any(character.isdigit() for character in words[4] + words[5]):
        advice += " (here Sunday is 0 and Monday is 1)"
    return advice
