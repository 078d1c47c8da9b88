"""What the operators of a service and of a system job have in common."""

from contextlib import contextmanager, suppress

from kairos.core.ports.events import TaskState
from kairos.model.errors import NotNow

SETTLES = 150_000


class Operator:
    def __init__(self, world, name):
        self.world, self.random, self.name = world, world.random, name

    def _detail(self):
        return self.world.call("GetJob", name=self.name)

    def _crash_a_task(self):
        tasks = self.world.mesos.live_tasks(self.name)
        for task in self.random.sample(tasks, min(1, len(tasks))):
            self.world.mesos.finish(task, TaskState.FAILED)

    def _cancel(self):
        with suppress(NotNow):
            self.world.call("CancelRollout", name=self.name)

    def _change_master(self):
        self.world.mesos.fail_over(500)
        self.world.disturb(500)

    @contextmanager
    def _undisturbed(self):
        """Gives a function that says whether no fault has acted since."""
        # A lost message can be felt until the next reconciliation.
        began = self.world.time - 30_000
        yield lambda: self.world.disturbed <= max(began, 1_000)

    def _end_of_rollout(self):
        def rollout():
            return self.world.call("GetRollout", name=self.name)

        def over():
            # A read can show what is yet to be stored, and may never be.
            return (
                rollout().phase != "running" and self.world.quiet() and rollout().phase != "running"
            )

        self.world.wait_for(over, 400_000, lambda: f"{rollout()} never ended")
        return rollout()
