"""Jobs that leave their own record of having run, and ways to watch a real Kairos run them."""

from mesos_lab import wait_for

LATER = "R/2999-01-01T00:00:00Z/P1D"


class Witness:
    def __init__(self, folder):
        self._file, self._release = folder / "executions", folder / "release"
        self._file.touch()
        self.quick = f"echo $MESOS_TASK_ID >>{self._file}"
        self.long = f"{self.quick}; until test -e {self._release}; do sleep 0.1; done"

    def executed(self, name):
        """The ids of the job's tasks that have started."""
        return [each for each in self._file.read_text().split() if each.split(":")[3] == name]

    def wait(self, name, count=1):
        wait_for(lambda: len(self.executed(name)) >= count, f"{count} executions of {name}")
        return self.executed(name)[count - 1]

    def release(self):
        """Lets the long tasks end."""
        self._release.touch()


def submit(kairos, name, command="true", **fields):
    return kairos.api("SubmitJobs", jobs=[{"job": {"name": name, "command": command, **fields}}])


def job_names(kairos):
    return [job["name"] for job in kairos.api("ListJobs", pageSize=10_000)["jobs"]]


def framework_id(kairos):
    return kairos.api("GetCluster")["frameworkId"]


def health(kairos):
    return kairos.request("GET", "/health").json()


def wait_to_be(kairos, role):
    wanted = {"ready": True, "role": role, "reason": ""}
    wait_for(lambda: health(kairos) == wanted, f"a healthy {role}")


def wait_for_run(kairos, run_id, phase="ended"):
    wait_for(lambda: kairos.api("GetRun", runId=run_id)["phase"] == phase, f"{run_id}: {phase}")
    return kairos.api("GetRun", runId=run_id)


def task_states(mesos):
    """By the master's account, of the tasks that it holds."""
    tasks = mesos.operator("GET_TASKS").get("tasks", [])
    return {task["task_id"]["value"]: task["state"] for task in tasks}
