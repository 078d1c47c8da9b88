"""How many tasks a rollout replaces at a time."""

import re

from kairos.model.errors import Invalid
from kairos.model.text.wording import quoted


def batch_size(text: str, total: int) -> int:
    """From a count ("3") or a share of `total` ("10%"), which is rounded up. At least 1."""
    found = re.fullmatch(r"(\d{1,9}) ?(%?)", text.strip(), re.ASCII)
    number = int(found[1]) if found else 0
    if not found or not number or (found[2] and number > 100):
        raise Invalid(
            f"{quoted(text)} is not a batch size; write a count from 1, or a share from 1% to 100%"
        )
    return max(1, -(-total * number // 100)) if found[2] else number
