"""State and leader election in ZooKeeper. Importing this imports kazoo."""

from kairos.store.zookeeper.store import ZooKeeperStore

__all__ = ["ZooKeeperStore"]
