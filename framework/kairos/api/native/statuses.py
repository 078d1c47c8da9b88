"""How the native API reports a refusal, in gRPC's terms and in HTTP's."""

from typing import NamedTuple

from kairos.api.access.throttle import TooManyFailures
from kairos.core.teams.callers import Forbidden, Unauthenticated
from kairos.model.errors import Conflict, Invalid, NotFound, NotNow, Refused, Unavailable

from .request_bodies import TooLarge


class Status(NamedTuple):
    code: str  # The name of a gRPC status code.
    http: int


STATUSES: dict[type[Refused], Status] = {
    Invalid: Status("INVALID_ARGUMENT", 400),
    Unauthenticated: Status("UNAUTHENTICATED", 401),
    Forbidden: Status("PERMISSION_DENIED", 403),
    NotFound: Status("NOT_FOUND", 404),
    Conflict: Status("ABORTED", 409),
    NotNow: Status("FAILED_PRECONDITION", 409),
    TooLarge: Status("RESOURCE_EXHAUSTED", 413),
    TooManyFailures: Status("RESOURCE_EXHAUSTED", 429),
    Unavailable: Status("UNAVAILABLE", 503),
}


def status_of(error: Refused) -> Status:
    return next(status for kind, status in STATUSES.items() if isinstance(error, kind))


def field_of(error: Refused) -> str:
    return error.field if isinstance(error, Invalid) else ""
