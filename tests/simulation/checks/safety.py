"""Nothing is lost, doubled or misreported, whatever goes wrong. See docs/guarantees.md."""

from collections import Counter, defaultdict
from functools import partial

from kairos.core.ports import calls
from kairos.core.ports.events import TaskState
from kairos.model.errors import Refused
from kairos.model.run import Outcome, Phase, Trigger
from kairos.model.time.times import parse_time

FINAL = {Outcome.SUCCEEDED, Outcome.KILLED, Outcome.CANCELLED, Outcome.UNSATISFIABLE}


class StoredFirst:
    """Nothing leaves Kairos before it is stored, and nothing leaves a former leader at all."""

    def __init__(self, world):
        self.world = world
        self.deleted = set()  # Jobs whose deletion has been asked for, and not yet answered.

    def on_request(self, method, fields):
        if method == "DeleteJob":
            self.deleted.add(fields["name"])

    def on_sent(self, call):
        world = self.world
        assert world.mesos.stream.led, f"a former leader subscribed, and sent {call}"
        if isinstance(call, calls.Accept):
            for task in call.launches:
                run = world.runs.get(task.id)
                assert run and run.launched, f"{task.id} was launched before it was stored"
        elif isinstance(call, calls.Acknowledge) and call.last:
            assert call.task_id not in world.unended, "an end was acknowledged before it was stored"
        elif isinstance(call, calls.Kill) and (run := world.unended.get(call.task_id)):
            assert run.stop, f"{run.id} was killed, and no reason was stored"

    def on_reply(self, method, fields, reply):
        if method == "DeleteJob":
            self.deleted.discard(fields["name"])
        if method == "RunJob" and not isinstance(reply, Refused) and reply.phase != "ended":
            # A deletion that shares the request's commit leaves nothing of the run to store.
            forgetful = self.world.settings.history_per_job < 100 or reply.job in self.deleted
            # A sysbatch request that is let through gives way to one run for each agent.
            origins = (run.origin for run in self.world.runs.values())
            stored = forgetful or reply.id in self.world.runs or reply.origin in origins
            assert stored, "a run was acknowledged before it was stored"


class NoNeedlessDoubt:
    """A task does not stay unreachable for long once its agent and the master are back."""

    def __init__(self, world):
        self.world = world

    def on_stored(self, changes):
        for before, run in changes:
            if run.phase is Phase.UNREACHABLE and not (before and before.phase is run.phase):
                complaint = f"{run.id} is still unreachable, though its agent is not"
                self.world.expect(16_000, partial(self._is_settled, run), complaint)

    def _is_settled(self, run):
        mesos, now = self.world.mesos, self.world.unended.get(run.id)
        in_doubt = now and now.phase is Phase.UNREACHABLE
        return not (in_doubt and mesos.stream and mesos.agents[run.agent_id].reachable)


class NoOverlap:
    """For batch jobs that forbid it. A task that was given up may live on."""

    def __init__(self, world, names):
        self.world, self.names = world, names

    def on_execute(self, task):
        world = self.world
        for other in world.mesos.live_tasks(task.job) if task.job in self.names else ():
            run = world.runs[other.id]
            given_up = other.id not in world.unended and (
                run.stop or run.outcome is Outcome.LOST or run.phase is Phase.UNREACHABLE
            )
            assert given_up, f"{task.id} runs beside {run.id}"


def no_attempt_ran_twice(world, name):
    """For a batch job. Only a drain or a restart repeats an attempt, on purpose."""
    attempts = Counter(
        (run.origin, run.instance, run.attempt)
        for run in world.runs_of(name)
        if run.id in world.mesos.executed and run.outcome is not Outcome.INTERRUPTED
    )
    assert all(times == 1 for times in attempts.values()), f"{name} ran an attempt twice"


def results_are_true(world, name):
    """For a batch job that was never deleted or marked successful."""
    runs = world.runs_of(name)
    for run in runs:
        task = world.mesos.executed.get(run.id)
        if run.outcome is Outcome.SUCCEEDED:
            assert task.state is TaskState.FINISHED, f"{run.id} is wrongly recorded as a success"
        elif run.outcome is Outcome.DROPPED:
            assert task is None, f"{run.id} ran, but is recorded as never started"
        elif task and task.state is TaskState.FINISHED:
            excused = run.stop or run.outcome is Outcome.LOST
            assert excused, f"{run.id} succeeded, but is recorded as {run.outcome}"
    successes = sum(run.outcome is Outcome.SUCCEEDED for run in runs)
    counted = world.call("GetJob", name=name).success_count
    assert counted == successes, f"{name} counts {counted} of {successes} successes"


def every_slot_has_one_outcome(world, name, first, period, last):
    """`last` is a time up to which the job was enabled, with no fault under way."""
    chains = defaultdict(list)
    for run in world.runs_of(name):
        if run.trigger is Trigger.SCHEDULE:
            assert run.phase is Phase.ENDED, f"{run.id} never ended"
            chains[run.origin].append(run)
    slots = []
    for chain in chains.values():
        assert not any(run.outcome in FINAL for run in chain[:-1]), f"{chain[0].id} ended twice"
        slots += [chain[0].due + period * index for index in range(chain[0].slots)]
    # A job that was created late, after a crash or a jump of the clock, begins with a later slot.
    created = parse_time(world.call("GetJob", name=name).submitted)
    first = max(first, created + (first - created) % period)
    due = range(min(slots, default=first), max([last, *slots]) + 1, period)
    assert sorted(slots) == list(due), f"{name} lost or doubled a slot"
