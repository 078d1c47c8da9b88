"""How to reach Mesos, and who to say we are."""

import getpass
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True, kw_only=True)
class MesosSettings:
    # HOST:PORT or http(s):// addresses, with commas between, or zk://[USER:PASSWORD@]HOSTS/PATH.
    master: str = field(repr=False)
    transport: str = "http"  # Or "pymesos".
    framework_name: str = "kairos"
    user: str = field(default_factory=getpass.getuser)  # For jobs that name none.
    hostname: str = ""  # Ours, as the master shows it.
    role: str = "*"
    failover_timeout: float = 7 * 24 * 3600  # Seconds that tasks outlive our absence.
    webui_url: str = ""
    principal: str = ""
    secret: str = field(default="", repr=False)
    ca_file: Path | str | None = None  # Also makes https the default scheme.
    # For the operator and agent APIs, where they do not take the framework's credentials.
    operator_principal: str = ""
    operator_secret: str = field(default="", repr=False)
