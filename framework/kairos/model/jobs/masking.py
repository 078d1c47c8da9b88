"""How a job is shown to people and to other systems: with its credentials hidden.

Diffs, logs, events, errors and notifications take what they say of a job from `shown`. Only the
operations that return a job so that it can be submitted again give it as it is.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from kairos.v1 import job_pb2

from .fields import FIELDS
from .spec import Spec
from .table import Credential

HIDDEN = "***"
_SHORTEST_SOUGHT = 6  # A shorter value, such as "1" or "true", turns up in any text by chance.

_SENSITIVE = (
    r"(?:pass(?:w(?:or)?d|phrase)?|pwd|secret|token|credentials?|auth(?:orization)?|cookie"
    r"|sig(?:nature)?|(?:api|access|account|private|[-_])key)(?![a-z])[\w-]{0,40}+"
)
# A reference to a variable gives nothing away, and tells the reader where the value comes from.
_VALUE = r"""(?!"?\$[\w{(]|\*\*\*)(?:'[^']*+'|"(?:[^"\\]|\\.)*+"|["']?[^\s"']++)"""
# Elsewhere these letters mean a port, a parent or the like.
_PASSWORD_OPTIONS = {
    r"(?:docker|podman|helm\sregistry|az)\slogin|mongo(?:sh|dump|restore|export|import)?": "-p",
    "sqlcmd|bcp|mosquitto_[ps]ub": "-P",
    "redis-cli": "-a",
    "ldap(?:search|add|modify|delete)": "-w",
}
# Whoever knows the rest of such a URL's path can post to it.
_WEBHOOKS = (
    r"(?:hooks\.slack\.com|hc-ping\.com|nosnch\.in|cronitor\.link|maker\.ifttt\.com)/"
    r"|api\.telegram\.org/bot"
    r"|[^\s/]++(?:/[\w.-]++){0,3}?/(?:web)?hook(?:s|b2)?/(?=(?:[\w-]++/){0,2}?[\w-]{20})"
)
# By these GitHub, GitLab, Slack, Stripe and Kairos mark a token.
_TOKEN_PREFIXES = "gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|[rs]k_live_|kairos_(?=[0-9a-f]{48})"
# Each finds a credential, after a first group that stays. Repeats are possessive or bounded, so
# that no text takes more than linear time.
_PATTERNS = (
    r"(://)(?:[^\s/@]*+@)*[^\s/@]*+(?=@)",  # A URL's user and password.
    r"(://)[^\s/:@]++:(?!\d*+[/?\s])[^\s@]{1,256}+(?=@)",  # The same, with a slash in it.
    r"((?<![\w./:-])[\w.-]++:)[^\s@/:]++(?=@(?!sha256:))",  # The same, with no scheme.
    r"""((?<=\S)\?)[\w%.\[\]-]++=[^\s"']*+""",  # A query.
    r"""(://[^\s"'?#]{1,2048}+[?#])[^\s"']++""",  # A query with no name, or a fragment.
    r"((?:bearer|(?<=:\s)basic|(?<=:\s)token)\s)[\w+/=.~-]{6,}+",
    rf"""({_SENSITIVE}\\?["']?\s?[=:]\s?)(?!(?:bearer|basic|token)\s){_VALUE}""",
    rf"((?<!\S)--?[\w-]{{0,40}}?{_SENSITIVE}\s++)(?!-){_VALUE}",
    r"""((?<!\S)(?:-[fiklsv]{0,6}u|--user|--proxy-user)[\s=]?["']?[^\s:]{0,256}+:)[^\s"']++""",
    rf"((?:mysql|mariadb)[^|;&\n]{{0,256}}?\s-p|sshpass\s-p\s?){_VALUE}",
    *(
        rf"(\b(?:{programs})\s(?:[^|;&\n]{{0,256}}?\s)??(?-i:{option})\s++)(?!-){_VALUE}"
        for programs, option in _PASSWORD_OPTIONS.items()
    ),
    r"(\b(?:sqlplus|sqlldr|expdp|impdp)\s(?:-\w++\s){0,4}[\"']?[\w=]++/)(?!\$)[^\s@\"']++",
    r"((?:identified\sby|password)\s)'(?!\$)[^']*+'",  # SQL.
    rf"""(://(?:{_WEBHOOKS}))(?!\$)[^\s"'?#]++""",
    rf"((?<![\w-])(?:{_TOKEN_PREFIXES}))[\w-]{{20,}}+",
)


def shown(job: job_pb2.Job) -> job_pb2.Job:
    """A copy in which each field is hidden as far as its rule says that it can be a credential."""
    copy = job_pb2.Job()
    copy.CopyFrom(job)
    for message, name, credential in _sensitive(copy):
        value = getattr(message, name)
        hide = _masked if credential is Credential.INSIDE else lambda text: text and HIDDEN
        if isinstance(value, str):
            setattr(message, name, hide(value))
        elif hasattr(value, "items"):
            value.update({key: _after(f"{key}=", hide(text)) for key, text in value.items()})
        else:  # In a list of arguments, it is the one before that says "--password".
            previous = ["", *(f"{text[-80:]} " for text in value)]
            value[:] = list(map(_after, previous, map(hide, value)))
    return copy


def scrub(text: str, spec: Spec | None = None) -> str:
    """For text that may quote a job, such as what Mesos says of its task."""
    if spec and len(text) >= _SHORTEST_SOUGHT:
        values: list[str] = []
        for message, name, credential in _sensitive(spec.message):
            if credential is Credential.WHOLE:
                value = getattr(message, name)
                values += [value] if isinstance(value, str) else value.values()
        for value in sorted(values, key=len, reverse=True):
            if len(value) >= _SHORTEST_SOUGHT:
                text = text.replace(value, HIDDEN)
    return _masked(text)


def _sensitive(message: Any) -> Iterator[tuple[Any, str, Credential]]:
    """The fields that are set and can hold a credential, at any depth."""
    rows = FIELDS[message.DESCRIPTOR.name]
    for field, value in message.ListFields():
        credential, kind = rows[field.name].rule.credential, field.message_type
        if credential is not Credential.NEVER:
            yield message, field.name, credential
        elif kind and kind.name in FIELDS:
            for item in value if field.is_repeated else [value]:
                yield from _sensitive(item)


def _masked(text: str) -> str:
    # Most messages have none of these, and each pattern has one.
    if any(mark in text for mark in ":=?-_/'") or "bearer" in text.lower():
        for pattern in _compiled():
            text = pattern.sub(rf"\1{HIDDEN}", text)
    return text


def _after(context: str, text: str) -> str:
    """Hides all of `text` if what comes before it announces a credential."""
    announced = text and _masked(f"{context}x:x").endswith(HIDDEN)
    return HIDDEN if announced and not text.startswith(("$", "-")) else text


@cache
def _compiled() -> list[re.Pattern[str]]:
    return [re.compile(pattern, re.IGNORECASE) for pattern in _PATTERNS]
