"""What an earlier Kairos wrote still opens. A failure needs a migration, not a new sample."""

import base64
import json
import shutil
from pathlib import Path

import msgspec
import pytest

from kairos.core.scheduler import Scheduler
from kairos.core.services import rollouts
from kairos.core.settings import Settings
from kairos.core.state import migrations, storage
from kairos.core.state.agent_table import Cordon
from kairos.core.triggers.joins import Successes
from kairos.core.triggers.requests import IdempotencyKeys
from kairos.model.time.times import format_time
from kairos.store import backup
from tests.formats.outline import outline
from tests.support.stores import Directory, Znode
from tests.support.zookeeper import ZooKeeper, load_tree, raw_client

SAMPLES = Path(__file__).with_name("1")
# These followed a rollout's progress, which is now worked out from the runs.
RETIRED = ("min_healthy", "reached", "batch")


async def from_sqlite(folder):
    shutil.copy(SAMPLES / "state.db", folder)
    return await read_as_leader(Directory(folder))


async def from_zookeeper(_):
    texts = json.loads((SAMPLES / "zookeeper.json").read_text())
    with ZooKeeper() as zookeeper:
        place = Znode(zookeeper.address, "/sample")
        with raw_client(zookeeper.address) as client:
            load_tree(client, place.root, {path: base64.b64decode(texts[path]) for path in texts})
        return await read_as_leader(place)


async def from_backup(folder):
    place = Directory(folder)
    await backup.restore(place.store(), SAMPLES / "backup", overwrite=False)
    return await read_as_leader(place)


async def read_as_leader(place):
    try:
        store = await place.leader()
        await store.commit({})
        return await store.load()
    finally:
        await place.close()


@pytest.mark.parametrize("read", [from_sqlite, from_zookeeper, from_backup])
async def test_a_sample_says_what_it_said_when_it_was_written(read, tmp_path):
    stored = await read(tmp_path)
    migrations.migrate(stored, 1)
    records = {key: storage.decode(key, value) for key, value in stored.items()}
    assert len({type(record) for record in records.values()}) == 8  # All that format 1 has.
    for key, record in records.items():
        assert storage.key_of(record) == key
        said = {k: v for k, v in msgspec.msgpack.decode(stored[key]).items() if k not in RETIRED}
        assert msgspec.msgpack.decode(storage.encode(record)) == said

    core = Scheduler(Settings())
    core.load(stored, records["framework/"].revived)
    s = core.state
    assert list(s.jobs) == ["extract", "broken", "join", "web"]
    extract, broken, join, web = s.jobs.values()
    job = extract.spec.message
    assert (job.command, job.description, job.mem) == ("echo extract", "Données", 64)
    assert [version.number for version in extract.versions] == [1, 2]
    assert format_time(s.jobs.slots.times["extract"]) == "2999-01-01T01:30:00.000Z"
    assert (extract.status.success_count, broken.status.error_count) == (1, 1)
    (failure,) = broken.history
    assert (failure.outcome, failure.exit_code, failure.trigger) == ("failed", 3, "manual")
    assert s.of(IdempotencyKeys).records["broken", "monday"].run_id == failure.id
    assert list(s.of(Successes).of(join.name)) == ["extract"]
    (task,) = s.runs.values()
    assert (task.job, task.phase, task.hostname) == ("web", "running", "agent-a")
    assert 31000 <= task.ports[0] <= 32000
    rollout = rollouts.latest(s, web)
    assert (rollout.kind, rollout.phase, rollout.replaced) == ("restart", "done", 1)
    assert list(s.agents.cordons) == ["agent-a"]
    assert s.framework.id.startswith(task.agent_id.rpartition("-")[0])
    assert s.serial > task.serial


def test_no_stored_field_or_word_has_been_renamed_removed_or_changed():
    promised = set((SAMPLES / "outline.txt").read_text().splitlines())
    assert len(promised) > 100
    migrated = ("Mark.cycles:", "Run.cycle:", "Standing.cycle:")
    gone = (*migrated, *(f"Rollout.{name}:" for name in RETIRED))
    assert sorted(line for line in promised - outline() if not line.startswith(gone)) == []


def test_the_outline_shows_a_renamed_field():
    fields = [("host", str), ("since", int), ("drain_by", int, 0)]
    renamed = msgspec.defstruct("Cordon", fields)
    gone = outline([Cordon]) - outline([renamed])
    assert gone == {"Cordon.hostname: required", "Cordon.hostname: type str"}
