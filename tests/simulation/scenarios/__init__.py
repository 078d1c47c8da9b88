"""Each scenario is a small cluster, a workload, an operator and the checks that suit them."""

from tests.simulation.world import World

from . import churn, crowd, edits, holds, pipelines, queue, services, why

SCENARIOS = {
    "churn": churn.play,
    "queue": queue.play,
    "holds": holds.play,
    "pipelines": pipelines.play,
    "services": services.play,
    "why": why.play,
    "crowd": crowd.play,
    "edits": edits.play,
}


def simulate(scenario, seed, prepare=None, **options):
    """`prepare` is given the world before anything has happened in it."""
    with World(seed).existing() as world:
        if prepare:
            prepare(world)
        SCENARIOS[scenario](world, **options)
    return world
