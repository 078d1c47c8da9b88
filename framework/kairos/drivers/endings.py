"""What Mesos's executors say of a task's end, which they put only into words."""

import re

from kairos.core.ports.events import Reason, TaskState

# From the command executor, and from Docker's. Other messages quote the status of a helper, such
# as the fetcher's, which is not the task's.
_EXIT_STATUS = re.compile(r"(?:Command|Container) exited with status (\d{1,3})\b")
_CUT_SHORT = frozenset({Reason.TIME_LIMIT, Reason.LAUNCH_FAILED})


def exit_code_of(state: TaskState, reason: Reason, message: str) -> int | None:
    if state is TaskState.FINISHED:
        return 0
    found = None if reason in _CUT_SHORT else _EXIT_STATUS.match(message)
    return int(found[1]) if found else None
