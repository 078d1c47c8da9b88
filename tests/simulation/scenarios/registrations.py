"""Kairos registers again, idle or with work in sight. It is a part of the scenario `edits`."""

from kairos.model.time.times import format_time
from tests.simulation.checks.offers import SparesAfterRegistering
from tests.simulation.mesos import FOR_EVER

# A run that goes on, one that waits for its retry, and one that is over.
COMMANDS = [FOR_EVER, "0.3 fail", "0.3 ok", "0.3 ok"]
SLOTS = [1_500, 4_000, 6_000, 60_000, 60_000]  # From the registration.


def play(world):
    """No fault strikes, since the docs promise a spare offer only where nothing is in the way."""
    random, mesos = world.random, world.mesos
    world.calm()
    mesos.closed = False
    check = world.watch(SparesAfterRegistering(world))
    for _ in range(3):
        _empty(world)
        world.submit({"name": "asked", "command": random.choice(COMMANDS), "schedule": "R0//P1D"})
        before = len(mesos.executed)
        world.call("RunJob", name="asked")
        world.wait_for(lambda n=before: len(mesos.executed) > n, 400_000, "it never started")
        world.run_for(2 * world.settings.min_revive_interval)  # So that no revive has to wait.

        slot = (world.wall + random.choice(SLOTS)) // 100 * 100
        world.submit({"name": "due", "command": "0.3 ok", "schedule": f"R/{format_time(slot)}/P1D"})
        check.expect(slot)
        random.choice([world.crash, mesos.disconnect, mesos.fail_over])(10)
        world.wait_for(lambda: check.slot is None, 60_000, "Kairos never registered")


def _empty(world):
    world.wait_for(lambda: world.quiet() and world.mesos.stream, 60_000, "Kairos stays away")
    for job in world.call("ListJobs").jobs:
        world.call("DeleteJob", name=job.name)
    world.wait_for(lambda: not world.unended, 400_000, "a deleted job's run never ended")
