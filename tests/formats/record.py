"""Writes the samples, with the real product on real Mesos and ZooKeeper.

    PYTHONPATH=.:scripts python -m tests.formats.record

Samples stand for what users have on disk, so it never replaces those of an existing format.
"""

import base64
import json
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from kairos.store.base import FORMAT
from mesos_lab import Cluster, wait_for
from tests.formats.outline import outline
from tests.support.kairos import Kairos
from tests.support.witness import LATER, submit, wait_for_run
from tests.support.zookeeper import ZooKeeper, dump_tree, raw_client


def fill(kairos):
    kairos.wait_ready()
    nightly = {"schedule": "R/2999-01-01T02:30:00/P1D", "scheduleTimeZone": "Europe/Paris"}
    submit(kairos, "extract", "echo draft", **nightly)
    submit(kairos, "extract", "echo extract", description="Données", mem=64, **nightly)
    submit(kairos, "broken", "exit 3", schedule=LATER, retries=0)
    submit(kairos, "join", parents=["extract", "broken"])
    for name in ("extract", "broken"):
        wait_for_run(kairos, kairos.api("RunJob", name=name, idempotencyKey="monday")["id"])
    submit(kairos, "web", "sleep 1000", type="service", ports=[0])
    wait_for_run(kairos, kairos.api("ListRuns", name="web")["runs"][0]["id"], "running")
    kairos.api("RestartJob", name="web")
    wait_for(lambda: kairos.api("GetRollout", name="web")["phase"] == "done", "the rollout")
    kairos.api("SetEligibility", hostname="agent-a", eligible=False)


def record(folder, scratch):
    folder.mkdir()
    (folder / "outline.txt").write_text("".join(f"{line}\n" for line in sorted(outline())))
    with Cluster(hostname="agent-a") as mesos, ZooKeeper() as zookeeper:
        flags = ("--master", mesos.address, "--min_revive_offers_interval", "100ms")
        with Kairos(scratch, *flags) as kairos:
            fill(kairos)
            kairos.cli("state", "backup", folder / "backup", "--state_dir", scratch)
        shutil.copy(scratch / "state.db", folder)
        with Kairos(scratch, *flags, "--zk_hosts", zookeeper.address, "--zk_path", "/k") as kairos:
            fill(kairos)
        with raw_client(zookeeper.address) as client:
            nodes = dump_tree(client, "/k/kairos")
    texts = {path: base64.b64encode(data).decode() for path, data in nodes.items()}
    (folder / "zookeeper.json").write_text(json.dumps(texts, indent=1) + "\n")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        record(Path(__file__).with_name(str(FORMAT)), Path(scratch))
