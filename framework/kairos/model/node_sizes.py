"""The file behind --node_sizes: the machines that an autoscaler could add."""

from collections.abc import Callable

from kairos.model.jobs.parsing import read_mapping
from kairos.model.text.scalars import read_amount, read_number, read_text, read_whole
from kairos.model.text.wording import quoted, suggestion

from .errors import Invalid
from .limits import MAX_AMOUNT, MAX_LIST_LENGTH
from .resources import NodeSize, Size

ANY_DISK = Size.of(disk=MAX_AMOUNT).disk  # Of a size that names no disk.

_NUMBERS: dict[str, Callable[[object], float]] = {
    "cpus": read_amount,
    "mem": read_amount,
    "disk": read_amount,
    "gpus": read_whole,
    "price": read_number,
}
_KEYS = ("name", *_NUMBERS, "attributes")


def read_node_sizes(document: object) -> tuple[NodeSize, ...]:
    """From a list, {"sizes": [...]}, or a mapping from names to sizes."""
    if isinstance(document, dict):
        document = document.get("sizes", document)
    if isinstance(document, dict):
        document = [
            {"name": name, **entry} if isinstance(entry, dict) else entry
            for name, entry in document.items()
        ]
    if not isinstance(document, list) or not 0 < len(document) <= MAX_LIST_LENGTH:
        raise Invalid(f"must be a list of 1 to {MAX_LIST_LENGTH:,} node sizes", "sizes")
    sizes: dict[str, NodeSize] = {}
    for n, entry in enumerate(document):
        size = _node_size(entry, f"sizes[{n}]")
        if sizes.setdefault(size.name, size) is not size:
            raise Invalid(f"{quoted(size.name)} is used twice", f"sizes[{n}].name")
    return tuple(sizes.values())


def _node_size(entry: object, path: str) -> NodeSize:
    if not isinstance(entry, dict):
        raise Invalid('must be written as {"name": "small", "cpus": 2, "mem": 4096}', path)
    name = ""
    numbers: dict[str, float] = {"disk": MAX_AMOUNT}
    for key, value in entry.items():
        if key not in _KEYS:  # Ignoring a misspelt "gpus" would cancel jobs that could run.
            raise Invalid(f"unknown field {quoted(str(key))}{suggestion(str(key), _KEYS)}", path)
        try:
            if value is not None and key in _NUMBERS:
                numbers[key] = _NUMBERS[key](value)
            elif value is not None and key == "name":
                name = read_text(value)
        except Invalid as error:
            raise Invalid(str(error), f"{path}.{key}") from None
    for key, value in (("name", name), ("cpus", numbers.get("cpus")), ("mem", numbers.get("mem"))):
        if not value:
            raise Invalid("is required, and cannot be empty or 0", f"{path}.{key}")
    price = numbers.pop("price", 0.0)
    attributes = read_mapping(entry.get("attributes") or {}, f"{path}.attributes")
    return NodeSize(name, Size.of(**numbers), price, attributes)
