"""What must hold. Each check is written from the docs, and judges only what an outsider sees."""

from .offers import OffersAreAnswered, Revives
from .safety import StoredFirst


def watch_always(world):
    """The checks that hold in every scenario."""
    for check in (StoredFirst, OffersAreAnswered, Revives):
        world.watch(check(world))
