"""The ways a request can be refused. Each API turns them into its own status codes."""


class Refused(Exception):
    """The message is written for the user. Nothing was changed."""


class Invalid(Refused):
    """The input cannot be understood. `field` is its path, such as `container.image`."""

    def __init__(self, message: str, field: str = "") -> None:
        super().__init__(f"{field}: {message}" if field else message)
        self.field = field


class NotFound(Refused):
    """No such job, run or agent."""


class Conflict(Refused):
    """The job is no longer at the version that the edit was based on."""


class NotNow(Refused):
    """The request is sound, but the state of its subject rules it out."""


class Unavailable(Refused):
    """The server cannot act for the moment. Try again."""
