"""Our declarations of Mesos's messages, against the ones compiled into Mesos itself."""

import mmap

import pytest
from google.protobuf import descriptor_pb2, descriptor_pool
from google.protobuf.descriptor import FieldDescriptor

from kairos.core.ports.events import TaskState
from kairos.drivers import mesos_pb2 as pb
from kairos.drivers.mesos.incoming import update_of
from tests.support.mesos import cluster

LEFT_ENCODED = {
    "offers", "agents", "recovered_agents", "resources", "total_resources", "attributes",
}  # fmt: skip

MASTERS_ONLY = {"get_agents", "get_maintenance_schedule"}


def varint(data, at):
    value = shift = 0
    while data[at] & 0x80:
        value, shift, at = value | (data[at] & 0x7F) << shift, shift + 7, at + 1
    return value | data[at] << shift, at + 1


def load(pool, library, name):
    """A file's descriptor starts with its name, and all of its fields have a length."""
    start = end = library.find(b"\n%c%b\x12" % (len(name), name.encode()))
    while library[end] & 7 == 2:
        length, end = varint(library, end + 1)
        end += length
    file = descriptor_pb2.FileDescriptorProto.FromString(library[start:end])
    for dependency in file.dependency:
        load(pool, library, dependency)
    pool.Add(file)


@pytest.fixture(scope="module")
def theirs():
    pool = descriptor_pool.DescriptorPool()
    with cluster(agents=0) as mesos, (mesos.home / "libmesos.so").open("rb") as file:
        library = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    with library:
        for api in ("scheduler", "master", "agent"):
            load(pool, library, f"mesos/v1/{api}/{api}.proto")
    return pool


def compare(ours, theirs):
    for field in ours.fields:
        if ours is pb.OperatorResponse.DESCRIPTOR and field.name not in theirs.fields_by_name:
            assert field.name in MASTERS_ONLY
            continue
        other = theirs.fields_by_name[field.name]
        kind = FieldDescriptor.TYPE_MESSAGE if field.name in LEFT_ENCODED else field.type
        found = other.number, other.type, other.is_repeated
        assert (field.number, kind, field.is_repeated) == found, field.full_name
        if field.enum_type:
            for value in field.enum_type.values:
                known = other.enum_type.values_by_name.get(value.name)
                assert known.number == value.number if known else value.name.lower() in MASTERS_ONLY
        if field.message_type:
            compare(field.message_type, other.message_type)


@pytest.mark.parametrize(
    ("message", "name"),
    [
        (pb.Call, "scheduler.Call"),
        (pb.Event, "scheduler.Event"),
        (pb.Offer, "Offer"),
        (pb.OfferOutline, "Offer"),
        (pb.Agent, "master.Response.GetAgents.Agent"),
        (pb.AgentUse, "master.Response.GetAgents.Agent"),
        (pb.OperatorCall, "master.Call"),
        (pb.OperatorCall, "agent.Call"),
        (pb.OperatorResponse, "master.Response"),
        (pb.OperatorResponse, "agent.Response"),
    ],
)
def test_every_field_has_mesoss_name_number_and_type(theirs, message, name):
    compare(message.DESCRIPTOR, theirs.FindMessageTypeByName(f"mesos.v1.{name}"))


def test_every_state_and_reason_is_known(theirs):
    status = theirs.FindMessageTypeByName("mesos.v1.TaskStatus").fields_by_name
    assert set(status["state"].enum_type.values_by_name) == set(TaskState)
    assert set(status["reason"].enum_type.values_by_name) == set(pb.TaskStatus.Reason.keys())


def test_an_update_from_a_later_mesos_or_with_stray_bytes_is_still_read():
    state, reason, message = b"\x10\x63", b"\x50\x63", b"\x22\x02a\xff"
    update = update_of(pb.TaskStatus.FromString(state + reason + message))
    assert (update.state, update.reason, update.message) == (TaskState.UNKNOWN, "", "a\ufffd")
