"""Users' tokens. They are too long to guess, so one round of hashing is enough to store them."""

import hashlib
import re
import secrets

PREFIX = "kairos_"
_SHAPE = re.compile(PREFIX.encode() + b"[0-9a-f]{48}")


def create() -> tuple[str, bytes]:
    """A token and its digest."""
    token = PREFIX + secrets.token_hex(24)
    return token, hashlib.sha256(token.encode()).digest()


def digest_of(password: bytes) -> bytes | None:
    """None if it is not a token."""
    return hashlib.sha256(password).digest() if _SHAPE.fullmatch(password) else None
