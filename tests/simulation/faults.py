"""What can go wrong. Each seed allows only some kinds, so that no kind hides another's effects."""

from enum import Enum, auto


class Fault(Enum):
    # These strike single commits and messages, where the models ask `world.unlucky`.
    SLOW_COMMIT = auto()
    FAILED_COMMIT = auto()
    SLOW_NETWORK = auto()
    LOST_MESSAGE = auto()
    RESCIND = auto()
    # These are staged by `strike`.
    CRASH = auto()
    FREEZE = auto()
    DISCONNECT = auto()
    CLOSED_INVENTORY = auto()
    CONGESTION = auto()
    NEW_MASTER = auto()
    PARTITION = auto()
    CLOCK_JUMP = auto()


def choose(random, but=()):
    share = random.choice([0, 0.2, 0.5, 0.5, 0.8, 1])
    return [each for each in Fault if random.random() < share and each not in but]


def strike_for_ever(world):
    world.later(world.random.randrange(16_000), strike_for_ever, world)
    if possible := [each for each in world.faults if each in _STAGED and world.stormy]:
        _STAGED[world.random.choice(possible)](world, world.random.randrange(40_000))


def _close_inventory(world, duration):
    world.mesos.closed = not world.mesos.closed
    world.mesos.disconnect(duration // 4)


def _partition(world, duration):
    agent = world.random.choice(list(world.mesos.agents.values()))
    world.mesos.partition(agent)
    world.later(duration, world.mesos.heal, agent)
    world.disturb(duration)


_STAGED = {
    Fault.CRASH: lambda world, duration: world.crash(duration // 2),
    Fault.FREEZE: lambda world, duration: world.freeze(duration // 4),
    Fault.DISCONNECT: lambda world, duration: world.mesos.disconnect(duration // 4),
    Fault.CLOSED_INVENTORY: _close_inventory,
    Fault.CONGESTION: lambda world, duration: world.mesos.congest(duration // 8),
    Fault.NEW_MASTER: lambda world, duration: world.mesos.fail_over(duration // 4),
    Fault.PARTITION: _partition,
    Fault.CLOCK_JUMP: lambda world, duration: world.jump(duration // 333 * 1_000 - 60_500),
}
