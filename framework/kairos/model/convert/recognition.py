"""Tells a crontab or a Marathon app from a job. It loads nothing, since `job submit` uses it."""

import re

# Its groups are the schedule and the rest. A leading "-" only tells cronie not to log the run.
CRON_ENTRY = re.compile(r"-?(@every\s+\S+|@\w+|[\d*~]\S*+(?:\s++\S++){4})\s+(\S.*)")


def lines_of(text: str) -> list[str]:
    return [line.strip() for line in re.split(r"\r\n?|\n", text)]


def is_crontab(text: str) -> bool:
    return any(map(CRON_ENTRY.fullmatch, lines_of(text)))


def is_marathons(document: object) -> bool:
    keys = document.keys() if isinstance(document, dict) else frozenset()
    return "name" not in keys and any(key in keys for key in ("id", "app", "apps", "groups"))
