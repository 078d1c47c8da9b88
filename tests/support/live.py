"""A real Kairos on real Mesos, with the master's own account to check it against."""

import json
import re
from contextlib import contextmanager
from datetime import datetime

from mesos_lab import wait_for
from tests.support.kairos import Kairos
from tests.support.mesos import cluster

REVIVER = "org.apache.mesos.chronos.scheduler.mesos.MesosOfferReviver."
BRISK = ("--min_revive_offers_interval", "200")
ON_DEMAND = "R0//P1D"


class Live:
    def __init__(self, mesos, kairos):
        self.mesos, self.kairos, self.api = mesos, kairos, kairos.api

    def submit(self, *jobs):
        return self.api("SubmitJobs", jobs=[{"job": job} for job in jobs])["results"]

    def cli(self, *arguments):
        done = self.kairos.cli(*arguments, "--json")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def runs(self, name, **filters):
        return self.api("ListRuns", name=name, pageSize=10_000, **filters)["runs"]

    def running(self, name, count=1):
        """Waits until that many tasks run, and gives them by hostname."""
        wait_for(lambda: len(self.runs(name, phase=["running"])) == count, f"{name} to run")
        return {run["hostname"]: run for run in self.runs(name, phase=["running"])}

    def ended(self, name, outcome, count=1):
        wait_for(lambda: len(self.runs(name, outcome=[outcome])) >= count, f"{name} {outcome}")
        return self.runs(name, outcome=[outcome])

    def job(self, name):
        return self.api("GetJob", name=name)

    def counter(self, name):
        return self.kairos.request("GET", "/metrics").json()["counters"][REVIVER + name]["count"]

    def tasks(self, kind="tasks"):
        """The master's list, as id to state."""
        listed = self.mesos.operator("GET_TASKS").get(kind, [])
        return {task["task_id"]["value"]: task["state"] for task in listed}

    def framework_metric(self, suffix):
        metrics = self.mesos.metrics().items()
        return sum(
            v for k, v in metrics if k.startswith("master/frameworks/") and k.endswith(suffix)
        )

    def revive_times(self):
        """When the master handled each REVIVE, from its own log."""
        pattern = r"^I\d{4} ([\d:.]+) .*Processing REVIVE call"
        stamps = re.findall(pattern, self.mesos.master.log.read_text(), re.MULTILINE)
        return [datetime.strptime(stamp, "%H:%M:%S.%f") for stamp in stamps]

    def until_suppressed(self):
        wait_for(lambda: self.framework_metric("/suppressed") == 1, "suppression")


@contextmanager
def live(tmp_path, *flags, hosts=(), **mesos_flags):
    """With `hosts`, each agent is a process of its own with that hostname."""
    if hosts:
        mesos_flags["agents"] = 0
    with cluster(**mesos_flags) as mesos:
        nodes = {host: mesos.add_agent(host) for host in hosts}
        with Kairos(tmp_path / "state", "--master", mesos.address, *flags) as kairos:
            both = Live(mesos, kairos.wait_ready())
            both.nodes = nodes
            yield both
