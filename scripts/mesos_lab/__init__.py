"""Apache Mesos 1.11 on loopback. See docs/local-mesos.md."""

from .cluster import Cluster, Node, wait_for
from .install import unavailable
from .ports import free_port

__all__ = ["Cluster", "Node", "free_port", "unavailable", "wait_for"]
