"""The kinds of value that flags take. No message repeats a value, which may be a secret."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, TypeVar
from urllib.parse import urlsplit

from kairos.model.errors import Invalid
from kairos.model.node_sizes import read_node_sizes
from kairos.model.resources import NodeSize
from kairos.model.text.decoding import decode_file
from kairos.model.text.scalars import read_amount, read_flag, read_number, read_text, read_whole
from kairos.model.time.durations import format_duration, parse_duration
from kairos.report.destinations import split_address

Number = TypeVar("Number", int, float)

MAX_FILE_BYTES = 4 * 1024 * 1024


class Kind(NamedTuple):
    placeholder: str  # Empty for a switch.
    read: Callable[[str], Any]
    show: Callable[[Any], str] = str


def duration(bare: str = "", *, zero: bool = True) -> Kind:
    """Read as milliseconds. `bare` is the unit that Chronos gives a number without one."""

    def read(text: str) -> int:
        is_bare = re.fullmatch(r"[\d.]+", text.strip())
        return _positive(parse_duration(text.strip() + bare if is_bare else text), zero)

    return Kind(f"DURATION|{bare.upper()}" if bare else "DURATION", read, format_duration)


def choice(*words: str) -> Kind:
    def read(text: str) -> str:
        if (word := text.strip().lower()) not in words:
            raise Invalid(f"must be one of {', '.join(words)}")
        return word

    return Kind("|".join(words), read)


def text(placeholder: str) -> Kind:
    return Kind(placeholder, lambda value: read_text(value).strip())


def _positive(number: Number, zero: bool = False) -> Number:
    if not number and not zero:
        raise Invalid("must be more than 0")
    return number


def _path(value: str) -> Path:
    if not value.strip():
        raise Invalid("is empty")
    try:
        return Path(value.strip("\r\n")).expanduser()
    except RuntimeError:
        raise Invalid("starts with a home directory that does not exist") from None


def _content(value: str) -> bytes:
    try:
        with _path(value).open("rb") as stream:
            content = stream.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise Invalid(f"cannot read the file: {error.strerror}") from None
    if len(content) > MAX_FILE_BYTES:
        raise Invalid(f"the file is larger than {MAX_FILE_BYTES >> 20} MiB")
    return content


def _readable(value: str) -> Path:
    _content(value)
    return _path(value)


def _secret(value: str) -> str:
    try:
        secret = _content(value).decode("utf-8-sig").strip("\r\n")
    except UnicodeDecodeError:
        raise Invalid("the file is not UTF-8 text; save it as UTF-8") from None
    if not secret.strip() or "\n" in secret or "\0" in secret:
        raise Invalid("the file must hold the secret alone, on one line, as UTF-8")
    return secret


def _node_sizes(value: str) -> tuple[NodeSize, ...]:
    documents = decode_file(_content(value), value)
    return read_node_sizes(documents[0] if len(documents) == 1 else documents)


def _user_password(value: str) -> str:
    value = read_text(value).strip("\r\n")
    user, _, password = value.partition(":")
    if not user or not password:
        raise Invalid("must be USER:PASSWORD, and neither can be empty")
    return value


def _host_port(value: str) -> str:
    if "@" in value:
        raise Invalid("must be HOST:PORT, with no credentials")
    split_address(value.strip(), "")
    return value.strip()


def _host(value: str) -> str:
    if not re.fullmatch(r"[\w.-]+|\[?[\da-fA-F.]*(:[\da-fA-F.]*){2,7}\]?", value.strip()):
        raise Invalid("must be a host name or an IP address, with no scheme or port")
    return value.strip().strip("[]")


def _hosts(value: str) -> tuple[str, ...]:
    hosts = [re.sub(r"^https?://|/$", "", host) for host in value.lower().replace(",", " ").split()]
    if not all(re.fullmatch(r"(?:[\w.-]+|\[[\da-f:.]+\])(?::\d{1,5})?", host) for host in hosts):
        raise Invalid("must be NAME or NAME:PORT, with commas between and no wildcards")
    return tuple(hosts)


def _url(value: str) -> str:
    try:
        url = urlsplit(read_text(value).strip())
        if url.scheme in ("http", "https") and url.hostname and url.port != 0:
            return value.strip()
    except ValueError:
        pass
    raise Invalid("must be an http:// or https:// URL")


def _zk_hosts(value: str) -> str:
    """Like Chronos, this takes the master's zk:// URL and keeps only its hosts."""
    if "@" in value:
        raise Invalid("cannot hold credentials; give them in --zk_auth")
    hosts = value.strip().removeprefix("zk://")
    if "/" in hosts.rstrip("/") and hosts == value.strip():
        raise Invalid("cannot hold a path; give it in --zk_path")
    if not (hosts := ",".join(hosts.partition("/")[0].replace(",", " ").split())):
        raise Invalid("must be HOST:PORT, with commas between")
    return hosts


SWITCH = Kind("", read_flag, lambda on: "on" if on else "off")
COUNT = Kind("N", read_whole)
POSITIVE = Kind("N", lambda value: _positive(read_whole(value)))
NUMBER = Kind("NUMBER", read_number)
SHARE = Kind("SHARE", lambda value: read_number(value, 1))
CORES = Kind("CORES", lambda value: _positive(read_amount(value)), "{:g}".format)
MEGABYTES = CORES._replace(placeholder="MB")
DISK = MEGABYTES._replace(read=read_amount)
PORT = Kind("PORT", lambda value: read_whole(value, 65535))
DIRECTORY = Kind("DIR", _path)
FILE = Kind("FILE", _readable)
SECRET_FILE = Kind("FILE", _secret)
NODE_SIZES = Kind("FILE", _node_sizes)
USER_PASSWORD = Kind("USER:PASSWORD", _user_password)
PASSWORD = Kind("PASSWORD", lambda value: read_text(value).strip("\r\n"))
HOST = Kind("HOST", _host)
HOSTS = Kind("NAMES", _hosts)
HOST_PORT = Kind("HOST:PORT", _host_port)
URL = Kind("URL", _url)
ZK_HOSTS = Kind("HOSTS", _zk_hosts)
