"""Where notifications go. The fields are named after the flags that set them."""

from dataclasses import dataclass, field
from urllib.parse import urlsplit

from kairos.model.errors import Invalid


@dataclass(frozen=True, slots=True)
class NotifySettings:
    """An empty value turns its channel off. A webhook's URL is as secret as a password."""

    cluster_name: str = ""
    mail_server: str = ""  # HOST:PORT.
    mail_from: str = ""
    mail_user: str = ""
    mail_password: str = field(default="", repr=False)
    mail_ssl: bool = False
    slack_url: str = field(default="", repr=False)
    mattermost_url: str = field(default="", repr=False)
    raven_dsn: str = field(default="", repr=False)
    http_notification_url: str = field(default="", repr=False)
    http_notification_credentials: str = field(default="", repr=False)  # USER:PASSWORD.


def split_address(text: str, flag: str) -> tuple[str, int]:
    try:
        parts = urlsplit(f"//{text}")
        if parts.hostname and parts.port and parts.hostname.encode("idna"):
            return parts.hostname, parts.port
    except ValueError:
        pass
    raise Invalid("must be HOST:PORT", flag)
