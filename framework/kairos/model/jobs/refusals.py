"""A refusal that says which jobs of a submission it is about."""

from kairos.model.errors import Invalid


class InvalidJobs(Invalid):
    """The core knows jobs by name alone, and the API adds the files that they came from."""

    def __init__(self, message: str, field: str, *jobs: str) -> None:
        super().__init__(message, field)
        self.jobs = frozenset(jobs)
