"""Who is asking."""

from msgspec import Struct


class Caller(Struct, frozen=True, gc=False):
    name: str
    address: str = ""  # Where the request came from.


KAIROS = Caller("kairos")  # For what Kairos does of its own accord.
