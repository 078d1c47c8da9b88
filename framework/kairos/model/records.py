"""What is stored. Times are epoch milliseconds, and 0 means "never".

Records are stored under their field names. Adding a field with a default keeps the format.
"""

from typing import ClassVar

from msgspec import Struct


class Record(Struct, omit_defaults=True, gc=False):
    """Stored under the key "<prefix>/<identity>"."""

    prefix: ClassVar[str]

    @property
    def identity(self) -> str:
        raise NotImplementedError


class Version(Record):
    prefix = "version"

    job: str
    number: int
    submitted: int
    encoded: bytes  # The `kairos.v1.Job` message.

    @property
    def identity(self) -> str:
        return f"{self.job}/{self.number}"
