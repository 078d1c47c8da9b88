"""Turns flags into what the scheduler's parts are built from."""

import dataclasses
import os
import pwd
import socket

from kairos.api.access.peers import account_name
from kairos.core.settings import Settings
from kairos.drivers.base import Driver
from kairos.model.errors import Invalid
from kairos.model.jobs.intake import JobDefaults
from kairos.model.resources import Size
from kairos.model.time.durations import MINUTE, SECOND, format_duration

from .flags import GROUPS
from .reading import Flags
from .stores import state_dir, uses_zookeeper

_CHRONOS_DECLINE = 5 * SECOND
_SHORT_FAILOVER = 5 * MINUTE
# The other fields of a policy have the names of their flags.
_POLICY_FLAGS = {
    "revive_for_new_jobs": "revive_offers_for_new_jobs",
    "decline_duration": "decline_offer_duration",
    "min_revive_interval": "min_revive_offers_interval",
}
_MESOS_SECURITY = ("mesos_authentication_principal", "mesos_operator_principal", "mesos_ca_file")


def is_embedded(flags: Flags) -> bool:
    return bool(flags.master.lower() == "local")


def hostname(flags: Flags) -> str:
    return flags.hostname or socket.gethostname()


def make_policy(flags: Flags) -> Settings:
    account = _user(flags)
    shared = account != "root" and account != account_name(os.geteuid())
    policy = Settings(default_account=account, default_account_is_shared=shared)
    urls = (flags.slack_url, flags.mattermost_url, flags.raven_dsn, flags.http_notification_url)
    if any(urls) or (flags.mail_server and flags.mail_from):
        policy = dataclasses.replace(policy, notifies=True)
    if is_embedded(flags):
        policy = dataclasses.replace(policy, min_revive_interval=0)
    if not flags.revive_offers_for_new_jobs:
        policy = dataclasses.replace(policy, decline_duration=_CHRONOS_DECLINE)
    names = {f.name: _POLICY_FLAGS.get(f.name, f.name) for f in dataclasses.fields(Settings)}
    given = {field: flags.given[flag] for field, flag in names.items() if flag in flags.given}
    return dataclasses.replace(policy, **given)


def make_defaults(flags: Flags) -> JobDefaults:
    return JobDefaults(flags.mesos_task_cpu, flags.mesos_task_mem, flags.mesos_task_disk)


def make_driver(flags: Flags, url: str) -> Driver:
    if is_embedded(flags):
        return _embedded_agent(flags)
    from kairos.drivers.mesos.driver import MesosDriver
    from kairos.drivers.mesos.options import MesosSettings

    return MesosDriver(
        MesosSettings(
            master=flags.master,
            transport=flags.mesos_driver,
            framework_name=flags.mesos_framework_name,
            user=_user(flags),
            hostname=hostname(flags),
            role=flags.mesos_role,
            failover_timeout=flags.failover_timeout / SECOND,
            webui_url=flags.webui_url or url,
            principal=flags.mesos_authentication_principal,
            secret=flags.mesos_authentication_secret_file,
            ca_file=flags.mesos_ca_file,
            operator_principal=flags.mesos_operator_principal,
            operator_secret=flags.mesos_operator_secret_file,
        )
    )


def cautions(flags: Flags) -> list[str]:
    """Whatever is allowed, but probably not meant."""
    found = list(flags.warnings)
    if not flags.mesos_checkpoint:
        found.append("--mesos_checkpoint cannot be turned off")
    if not flags.graphite_host_port and any(name.startswith("graphite_") for name in flags.given):
        found.append("Nothing is sent to Graphite without --graphite_host_port")
    if uses_zookeeper(flags) and not flags.zk_auth:
        found.append(
            "Anyone who can reach ZooKeeper can read and change Kairos's state, and so run "
            "commands. To close it, give every scheduler the same --zk_auth USER:PASSWORD, "
            "or KAIROS_ZK_AUTH"
        )
    if is_embedded(flags):
        return found
    if flags.failover_timeout < _SHORT_FAILOVER:
        found.append(
            f"--failover_timeout is {format_duration(flags.failover_timeout)}: if a restart takes "
            "longer, Mesos kills every task and removes the framework"
        )
    if flags.master.startswith("zk://") and not uses_zookeeper(flags):
        found.append("The state is not in ZooKeeper. To take over from Chronos, give --zk_hosts")
    found += [
        f"--{flag.name} is ignored: it is for --master local"
        for flag in GROUPS["Embedded agent"]
        if flag.name in flags.given
    ]
    return found


def _user(flags: Flags) -> str:
    try:
        return flags.user or pwd.getpwuid(os.geteuid()).pw_name
    except KeyError:  # A container may run under a number that has no name.
        if is_embedded(flags):
            return str(os.geteuid())
        raise Invalid("is required, because Kairos's own user has no name", "--user") from None


def _embedded_agent(flags: Flags) -> Driver:
    from kairos.drivers.local.allocator import machine_size
    from kairos.drivers.local.driver import LocalDriver

    from .default_agent import DefaultAgent

    for name in _MESOS_SECURITY:
        if flags.given.get(name):
            raise Invalid("needs --master, or jobs would run on this machine", f"--{name}")
    folder = state_dir(flags)
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise Invalid(f"cannot use {folder}: {error.strerror}", "--state_dir") from None
    asked = Size.of(flags.local_cpus or 0, flags.local_mem or 0, flags.local_disk or 0)
    size = Size(*(mine or its for mine, its in zip(asked, machine_size(str(folder)), strict=True)))
    driver = LocalDriver if "master" in flags.given else DefaultAgent
    return driver(
        folder / "sandboxes",
        user=_user(flags),
        resources=size,
        hostname=hostname(flags),
        failover_timeout=flags.failover_timeout / SECOND,
    )
