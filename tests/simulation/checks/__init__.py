"""What must hold. Each check is written from the docs, and judges only what an outsider sees."""

from .offers import OffersAreAnswered, Revives
from .safety import NoNeedlessDoubt, StoredFirst


def watch_always(world):
    """The checks that hold in every scenario."""
    for check in (StoredFirst, NoNeedlessDoubt, OffersAreAnswered, Revives):
        world.watch(check(world))
