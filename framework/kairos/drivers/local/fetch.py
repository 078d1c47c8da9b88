"""Brings a task's files into the current directory. Runs in a child of the keeper."""

import base64
import encodings.cp437  # These two load on demand, when another user may be unable to read them.
import encodings.idna  # noqa: F401
import gzip
import os
import shutil
import subprocess
import urllib.request
import zipfile
from typing import IO
from urllib.parse import quote, unquote, urlsplit

from .orders import Download

STALL_SECONDS = 60
_TARS = (".tar", ".tgz", ".tar.gz", ".tbz2", ".tar.bz2", ".txz", ".tar.xz")
_URL_PUNCTUATION = "/?&=%:@+,;~!$'()*[]"


class FetchError(Exception):
    """The message names the file and not its URI, which can hold a password or a token."""


def fetch(download: Download) -> None:
    name = f"./{download.name}"
    try:
        os.makedirs(os.path.dirname(name), exist_ok=True)
        with open(name, "wb") as file:
            if download.uri.startswith("/"):
                _copy(download.uri, file)
            elif (url := urlsplit(download.uri)).scheme == "file":
                _copy(unquote(url.path), file)
            else:
                _download(download.uri, file)
        if download.executable:
            os.chmod(name, 0o755)
        elif download.extract:
            _extract(name)
    except Exception as error:
        # A command that is a URL is saved under its query too, as on Mesos.
        shown, _, query = download.name.partition("?")
        cause = str(error).replace(f"?{query}", "") if query else error
        raise FetchError(f"could not fetch {shown}: {cause}") from None


def _copy(path: str, file: IO[bytes]) -> None:
    with open(path, "rb") as source:
        shutil.copyfileobj(source, file)
        os.fchmod(file.fileno(), os.fstat(source.fileno()).st_mode & 0o777 | 0o600)


def _download(uri: str, file: IO[bytes]) -> None:
    url = urlsplit(uri)
    login, _, host = url.netloc.rpartition("@")
    path, query = (quote(part, _URL_PUNCTUATION) for part in (url.path, url.query))
    request = urllib.request.Request(url._replace(netloc=host, path=path, query=query).geturl())
    if login:
        token = base64.b64encode(unquote(login).encode()).decode()
        request.add_unredirected_header("Authorization", f"Basic {token}")
    with urllib.request.urlopen(request, timeout=STALL_SECONDS) as response:
        shutil.copyfileobj(response, file)
        if response.length:
            raise EOFError(f"the server stopped {response.length} bytes short")


def _extract(name: str) -> None:
    if name.endswith(_TARS):
        # tar keeps entries inside the folder; `tarfile` can do so only from Python 3.11.4.
        command = ["tar", "-x", "--no-same-owner", "--no-same-permissions", "-f", name]
        if subprocess.run(command).returncode:
            raise ValueError("tar refused the archive; the task's stderr says why")
    elif name.endswith(".zip"):
        with zipfile.ZipFile(name) as archive:
            for entry in archive.infolist():
                path = archive.extract(entry)
                if entry.external_attr >> 16 & 0o100:
                    os.chmod(path, 0o755)
    elif name.endswith(".gz"):
        with gzip.open(name) as packed, open(name.removesuffix(".gz"), "wb") as plain:
            shutil.copyfileobj(packed, plain)
