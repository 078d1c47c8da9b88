"""Writes ZooKeeper nodes the way Chronos does. `client` comes from `zookeeper.raw_client`."""

import json
import uuid


def _field(number, payload):
    """A length-delimited protobuf field."""
    head, size = bytearray([number << 3 | 2]), len(payload)
    while size > 0x7F:
        head.append(size & 0x7F | 0x80)
        size >>= 7
    return bytes([*head, size]) + payload


def write_entry(client, path, name, payload):
    """One variable of Mesos's state library: its name, a version and the payload."""
    entry = _field(1, name.encode()) + _field(2, uuid.uuid4().bytes) + _field(3, payload)
    client.create(f"{path}/state/{name}", entry, makepath=True)


def write_chronos_state(client, path, jobs=(), framework_id=None):
    """`jobs` are dicts in Chronos's JSON."""
    client.ensure_path(f"{path}/state")
    client.ensure_path(f"{path}/candidate")
    for job in jobs:
        payload = json.dumps(job, ensure_ascii=False).encode()
        write_entry(client, path, f"J_{job['name']}", payload)
    if framework_id is not None:
        write_entry(client, path, "frameworkId", _field(1, framework_id.encode()))


def join_as_chronos(client, path, address="127.0.0.1:4400"):
    """Stands for a live Chronos until the returned node is deleted or `client` closes."""
    node = f"{path}/candidate/_c_{uuid.uuid4()}-latch-"
    return client.create(node, address.encode(), ephemeral=True, sequence=True, makepath=True)
