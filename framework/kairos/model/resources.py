"""Amounts of resources. Mesos rounds scalars to 0.001, so they are whole thousandths here."""

from collections.abc import Iterator
from typing import NamedTuple, Self

PortRanges = tuple[tuple[int, int], ...]  # Both ends are included.


class Size(NamedTuple):
    cpus: int = 0
    mem: int = 0
    disk: int = 0
    gpus: int = 0

    @classmethod
    def of(cls, cpus: float = 0, mem: float = 0, disk: float = 0, gpus: float = 0) -> Self:
        """From cores, MB, MB and cards."""
        return cls(round(cpus * 1000), round(mem * 1000), round(disk * 1000), round(gpus * 1000))

    def holds(self, need: "Size") -> bool:
        return (
            self[0] >= need[0] and self[1] >= need[1] and self[2] >= need[2] and self[3] >= need[3]
        )

    def times(self, need: "Size") -> int:
        """How many of `need` fit in this."""
        return min(have // want for have, want in zip(self, need, strict=True) if want)

    def plus(self, other: "Size") -> "Size":
        return Size(self[0] + other[0], self[1] + other[1], self[2] + other[2], self[3] + other[3])

    def minus(self, other: "Size") -> "Size":
        return Size(self[0] - other[0], self[1] - other[1], self[2] - other[2], self[3] - other[3])

    def least(self, other: "Size") -> "Size":
        return self if other.holds(self) else Size(*map(min, self, other))

    def __str__(self) -> str:
        units = ("cpus", "MB mem", "MB disk", "gpus")
        parts = [f"{n / 1000:.15g} {unit}" for n, unit in zip(self, units, strict=True) if n]
        return ", ".join(parts) or "nothing"


def pick_ports(
    wanted: tuple[int, ...], free: PortRanges, taken: set[int] | frozenset[int] = frozenset()
) -> tuple[int, ...] | None:
    """A port for each one wanted, where 0 stands for any. None if they are not all there."""
    for port in wanted:
        if port and (port in taken or not any(low <= port <= high for low, high in free)):
            return None
    spare: Iterator[int] = (
        port
        for low, high in free
        for port in range(low, high + 1)
        if port not in taken and port not in wanted
    )
    picked = tuple(port or next(spare, 0) for port in wanted)
    return None if 0 in picked else picked


class NodeSize(NamedTuple):
    """A kind of machine that an autoscaler could add."""

    name: str
    size: Size
    price: float
    attributes: dict[str, str]
