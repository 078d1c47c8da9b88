"""Keeps other accounts out where the system cannot say which account is calling.

The server leaves a password in a file that only its own account can read. Each port has its own,
made anew at each start, so whoever listens on a port while Kairos is down learns nothing of use.
"""

import os
import secrets
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import urlsplit


def path_for(port: int) -> Path:
    import platformdirs  # Slow to load, and not needed on Linux.

    return platformdirs.user_state_path("kairos") / f"credentials-{port}"


def create(ports: Iterable[int]) -> str:
    """Returns USER:PASSWORD."""
    credentials = f"local:{secrets.token_hex(16)}"
    for path in map(path_for, ports):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
            file.write(credentials)
    return credentials


def read(url: str) -> str:
    """The credentials of the server at this URL, if it is this account's, on this machine."""
    parts = urlsplit(url)
    host = parts.hostname or ""
    if host not in ("localhost", "::1") and not (host[:4] == "127." and host[-1].isdigit()):
        return ""
    try:
        return path_for(parts.port or (443 if parts.scheme == "https" else 80)).read_text()
    except OSError:
        return ""
