"""Which releases of Mesos Kairos can work with."""

import re

# Older ones ignore, without a word, fields that we rely on: a task's time limit (before 1.6),
# a resource's list of reservations (1.4) and the framework's list of roles (1.2). Before 1.5 an
# agent does not serve logs by the path that we use.
OLDEST = (1, 6)
NEEDED = "Kairos needs Mesos {}.{} or later".format(*OLDEST)
_RELEASE = re.compile(r"(\d{1,6})\.(\d{1,6})")


def too_old(version: str) -> bool:
    """A version that cannot be read, as a vendor's may be, gets the benefit of the doubt."""
    found = _RELEASE.match(version)
    return found is not None and (int(found[1]), int(found[2])) < OLDEST
