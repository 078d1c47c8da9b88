"""RecordIO, the framing of the event stream: a decimal length, a newline, that many bytes."""

MAX_RECORD = 256 << 20  # An offer takes about 400 bytes, and one event may cover every agent.
_MAX_HEADER = 21  # The digits of any 64-bit length, and the newline.


class Records:
    """Takes the stream in pieces of any size, in time linear in its length."""

    def __init__(self) -> None:
        self._buffer = bytearray()

    def feed(self, data: bytes) -> list[bytes]:
        """The records that `data` completes. Raises `ValueError` for what is not RecordIO."""
        buffer = self._buffer
        buffer += data
        records = []
        at, size = 0, len(buffer)
        while (newline := buffer.find(b"\n", at, at + _MAX_HEADER)) >= 0:
            digits = buffer[at:newline]
            if not digits.isdigit():
                raise ValueError("a record does not start with its length")
            length = int(digits)
            if length > MAX_RECORD:
                raise ValueError(f"a record of {length} bytes is over the limit of {MAX_RECORD}")
            end = newline + 1 + length
            if end > size:
                break
            records.append(bytes(memoryview(buffer)[newline + 1 : end]))
            at = end
        else:
            if size - at >= _MAX_HEADER:
                raise ValueError("a record does not start with its length")
        del buffer[:at]
        return records
