"""What a user may do to a job, and what a job may do for its user."""

import re

from kairos.core.settings import Settings
from kairos.core.state.job_table import Job
from kairos.model.jobs.spec import Spec

from .callers import EVERY, Caller, Forbidden, Right, User

_REMOTE = re.compile(r"(https?|ftps?)://", re.IGNORECASE)


def require(caller: Caller, right: Right, job: Job) -> None:
    caller.require(right, job.spec.team)
    if right is not Right.READ and job.spec.type.on_every_agent:
        caller.require_admin(f"steer or change a {job.spec.type} job")


def require_no_gain(settings: Settings, user: User, spec: Spec) -> None:
    """A job acts with its account's rights, but the agent mounts and fetches for it as root."""
    job = spec.message
    require_account(settings, user, spec.name, job.run_as_user)
    excess = ""
    if spec.type.on_every_agent:
        excess = f"is a {spec.type} job"
    elif spec.fields.priority > user.max_priority:
        excess = f"has priority {spec.fields.priority}, above the user's {user.max_priority}"
    elif job.fetch and not all(_REMOTE.match(each.uri) for each in job.fetch):
        excess = "fetches something other than an http, https, ftp or ftps URL"
    elif job.HasField("container"):
        # A relative host path counts too: a fetched archive can make it a link to anywhere.
        if any(each.host_path or each.HasField("external") for each in job.container.volumes):
            excess = "mounts a host path or an external volume"
        elif any(each.key != "user" for each in job.container.parameters):
            excess = "has Docker parameters other than `user`"  # An image can set that itself.
    if excess:
        raise Forbidden(f"Job '{spec.name}' {excess}, so only an admin may submit it.")


def may_run_as(settings: Settings, user: User, account: str) -> bool:
    """No account stands for the server's default."""
    if not account and settings.default_account_is_shared:
        return True
    return EVERY in user.run_as or (account or settings.default_account) in user.run_as


def require_account(settings: Settings, user: User, job: str, account: str) -> None:
    if not may_run_as(settings, user, account):
        advice = (
            f"Set runAsUser to one of: {', '.join(user.run_as)}."
            if user.run_as
            else "An admin gives a user its accounts with --run-as."
        )
        raise Forbidden(
            f"Job '{job}' runs as '{account or settings.default_account}', which is not an "
            f"account of user '{user.name}'. {advice}"
        )
