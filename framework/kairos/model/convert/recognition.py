"""Tells a crontab or a Marathon app from a job. It loads nothing, since `job submit` uses it."""

import re

# Its groups are the schedule and the rest. A leading "-" only tells cronie not to log the run.
CRON_ENTRY = re.compile(r"-?(@every\s+\S+|@\w+|[\d*~]\S*+(?:\s++\S++){4})\s+(\S.*)")


def is_crontab(text: str) -> bool:
    return any(CRON_ENTRY.fullmatch(line.strip()) for line in text.split("\n"))


def is_marathons(document: object) -> bool:
    keys = document.keys() if isinstance(document, dict) else frozenset()
    return "name" not in keys and any(key in keys for key in ("id", "app", "apps", "groups"))
