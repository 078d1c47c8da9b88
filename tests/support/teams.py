"""Users of a running Kairos."""

import base64
import os
import pwd

from tests.support.transports import Json

ADMIN = "boss:password"
ACCOUNT = pwd.getpwuid(os.geteuid()).pw_name  # Only root could run jobs as another.


def add_user(server, name, **rights):
    """Returns its credentials."""
    rights.setdefault("runAs", [ACCOUNT] if "write" in rights else [])
    return f"{name}:{server.api('AddUser', name=name, **rights)['token']}"


def as_user(server, name, **rights):
    credentials = add_user(server, name, **rights)
    api = Json(server, credentials)
    api.credentials, api.headers = credentials, signed(credentials)
    return api


def signed(credentials):
    return {
        "Authorization": credentials and "Basic " + base64.b64encode(credentials.encode()).decode()
    }
