"""A real ZooKeeper for tests, and raw access to its nodes."""

from contextlib import contextmanager

import pytest
from kazoo.client import KazooClient

import zookeeper_lab


class ZooKeeper(zookeeper_lab.ZooKeeper):
    def __enter__(self):
        if reason := zookeeper_lab.missing():
            pytest.skip(reason)
        return super().__enter__()


@contextmanager
def raw_client(address, auth=None):
    client = KazooClient(address, timeout=30, auth_data=[("digest", auth)] if auth else None)
    client.start(timeout=60)
    try:
        yield client
    finally:
        client.stop()
        client.close()


def dump_tree(client, root):
    """Every lasting node at or under `root`, parents first, as {path below root: bytes}."""
    data, stat = client.get(root)
    if stat.ephemeralOwner:
        return {}
    nodes = {"": data or b""}
    for child in sorted(client.get_children(root)):
        below = dump_tree(client, f"{root}/{child}")
        nodes |= {f"/{child}{path}": data for path, data in below.items()}
    return nodes


def load_tree(client, root, nodes):
    """Recreates what `dump_tree` returned under a `root` that does not exist yet."""
    for path, data in sorted(nodes.items()):
        client.create(root + path, data, makepath=True)
