"""How much input is accepted. docs/jobs.md lists these for users."""

MAX_JOB_BYTES = 256 * 1024  # Encoded.
MAX_ARGUMENT_BYTES = 128 * 1024 - 1  # What Linux lets one argument or variable hold.
MAX_NAME_LENGTH = 200  # With the rest of a task id, it must fit a file name.
MAX_IDENTIFIER_LENGTH = 64  # The name of a team, a pool or a secret.
MAX_PRIORITY = 100  # And as far below 0.
MAX_PARENTS = 10_000
MAX_INSTANCES = 100_000
MAX_LIST_LENGTH = 2_000  # Any list or mapping in a job, other than its parents.
MAX_CONSTRAINTS = 64
MAX_PATTERN_LENGTH = 4_096
MAX_PATTERN_BYTES = 256 * 1024  # Compiled. This also bounds the time that compiling takes.
MAX_SCHEDULE_LENGTH = 512
MAX_AMOUNT = 10**12  # Of cpus, mem or disk. Its thousandths are still exact as a float.
MAX_WARNINGS = 20  # For one job.
MAX_PROBLEMS = 20  # Reported for one job. Reading stops at the last of them.

MAX_NESTING = 32  # Of a JSON or YAML document.
# With its aliases written out, YAML may grow to the allowance plus this many times its own size.
ALIAS_FACTOR = 50
ALIAS_ALLOWANCE = 1_000_000
MAX_FILE_BYTES = 512 * 1024 * 1024
