"""Pipelines on real Mesos, in which every task writes down what it saw."""

from mesos_lab import wait_for
from tests.support.kairos import Kairos
from tests.support.live import Live

QUICK = ("--min_revive_offers_interval", "50ms", "--failure_retry", "50ms", "--grpc_port", 0)


class Site(Live):
    def __init__(self, mesos, kairos, folder):
        super().__init__(mesos, kairos)
        self.folder = folder

    def create(self, parents, schedule, **fields):
        """A step's `first` is shell text that can fail it before it writes anything."""
        note = 'echo "$CHRONOS_JOB_NAME $KAIROS_DATE $KAIROS_SLOT ${KAIROS_INSTANCE:--}" >> seen'
        jobs = []
        for name, above in parents.items():
            own = dict(fields.get(name, {}))
            command = f"cd {self.folder}; {own.pop('first', 'true')}; {note}"
            trigger = {"parents": above.split()} if above else {"schedule": schedule}
            small = {"cpus": 0.1, "mem": 8, "disk": 1, "retries": 0}
            jobs.append({"name": name, "command": command, **small, **trigger, **own})
        self.submit(*jobs)

    def seen(self):
        path = self.folder / "seen"
        return (
            [tuple(line.split()) for line in path.read_text().splitlines()] if path.exists() else []
        )

    def rest(self, tasks):
        """Waits until that many have written, and no run is left."""
        wait_for(lambda: len(self.seen()) >= tasks and not self.runs("", live=True), "the runs")
        return self.seen()

    def grid(self, name):
        rows = self.api("GetGrid", name=name)["rows"]
        return {row["slot"]: [cell["state"] for cell in row["cells"]] for row in rows}

    def finished(self):
        return self.framework_metric("/tasks/terminal/task_finished")


def scheduler(mesos, folder, *flags):
    return Kairos(folder / "state", "--master", mesos.address, *QUICK, *flags)
