"""Tells a slip for one of a job's fields from a field that Kairos simply does not have."""

import re
from typing import Any

# What other schedulers call a field. Whoever writes one expects it to take effect.
_OTHER_WORDS = {
    "parents": "dependson depends dependencies after needs requires upstream",
    "schedule": "cron crontab interval every when",
    "scheduleTimeZone": "timezone tz zone",
    "command": "cmd script",
    "arguments": "args",
    "environmentVariables": "env environment envvars variables",
    "mem": "memory ram",
    "runAsUser": "user",
    "maxCompletionTime": "timeout timelimit",
    "retries": "retry maxretries",
    "instances": "replicas",
    "disabled": "enabled paused suspend",
    "params": "parameters",
    "container.image": "image docker",
}
_BY_OTHER_WORD = {word: field for field, words in _OTHER_WORDS.items() for word in words.split()}
_LONG = 9  # From this many letters on, a word is still plain with two slips in it.


def near_miss(message: Any, key: str) -> str | None:
    """The field of this descriptor that `key` was surely meant to be."""
    word = _letters(key)
    if message.name == "Job" and word in _BY_OTHER_WORD:
        return _BY_OTHER_WORD[word]
    for slips in (0, 1, 2):
        for field in message.fields:
            name = _letters(field.json_name)
            if (slips < 2 or len(name) >= _LONG) and _within(word, name, slips):
                return str(field.json_name)
    return None


def _letters(key: str) -> str:
    return re.sub(r"[\W_]", "", key.lower())


def _within(a: str, b: str, slips: int) -> bool:
    """A slip adds, drops or changes a letter, or swaps two."""
    if a == b or not slips or abs(len(a) - len(b)) > slips:
        return a == b
    while a[:1] == b[:1]:
        a, b = a[1:], b[1:]
    rests = [(a[1:], b), (a, b[1:]), (a[1:], b[1:])]
    if a[:2] == b[:2][::-1]:
        rests.append((a[2:], b[2:]))
    return any(_within(x, y, slips - 1) for x, y in rests)
