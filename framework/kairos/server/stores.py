"""The store that the flags select."""

from pathlib import Path

from kairos.model.errors import Invalid
from kairos.store.base import Store

from .reading import Flags


def uses_zookeeper(flags: Flags) -> bool:
    return "zk_hosts" in flags.given or "zk_path" in flags.given


def state_dir(flags: Flags) -> Path:
    if flags.state_dir:
        return Path(flags.state_dir).absolute()
    import platformdirs

    return platformdirs.user_data_path("kairos")


def describe_store(flags: Flags) -> str:
    if uses_zookeeper(flags):
        return f"ZooKeeper at {flags.zk_hosts}, under {flags.zk_path}"
    return str(state_dir(flags))


def make_store(flags: Flags, url: str = "") -> Store:
    """Not yet open. `url` is where standbys find this process while it leads."""
    if uses_zookeeper(flags):
        from kairos.store.zookeeper import ZooKeeperStore

        return ZooKeeperStore(
            flags.zk_hosts, flags.zk_path, timeout_ms=flags.zk_timeout, auth=flags.zk_auth, url=url
        )
    for name in ("zk_auth", "zk_timeout"):
        if name in flags.given:  # Chronos would use localhost:2181, where its jobs may be.
            raise Invalid("needs --zk_hosts or --zk_path, which select ZooKeeper", f"--{name}")
    from kairos.store.sqlite import SqliteStore

    return SqliteStore(state_dir(flags))
