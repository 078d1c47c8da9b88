"""What a notice says. The subjects that Chronos has are kept to the letter, for mail filters."""

from typing import NamedTuple

from kairos.core.ports.calls import Notice, NoticeKind
from kairos.model.jobs.fields import setting
from kairos.model.time.times import format_time
from kairos.v1 import job_pb2

_MAX_DETAIL = 3_000  # Characters. Chat services refuse or cut much more.

_WORDS = {
    NoticeKind.FAILED: ("job '{}' failed!", "It failed at {time}. Retries allowed: {retries}."),
    NoticeKind.DISABLED: (
        "job '{}' disabled",
        "It was disabled at {time}. Failures since the last success: {errors}.",
    ),
    NoticeKind.SPENT: (
        "job '{}' disabled",
        "Its schedule has no runs left. Delete the job, or give it a new schedule.",
    ),
    NoticeKind.DELETED: ("Your job '{}' was deleted!", ""),
    NoticeKind.RECOVERED: ("job '{}' recovered", "It recovered at {time}."),
    NoticeKind.MISSED: ("job '{}' missed a run", ""),
    NoticeKind.ORPHANED: ("job '{}' lost a parent", ""),
    NoticeKind.UNSATISFIABLE: ("job '{}' cannot be placed", "Its run was cancelled at {time}."),
    NoticeKind.CRASH_LOOPING: (
        "job '{}' is crash-looping",
        "Its tasks keep failing, last at {time}. Each new one waits longer.",
    ),
    NoticeKind.ROLLOUT_FAILED: ("job '{}' failed to roll out", "The rollout stopped at {time}."),
}


class Letter(NamedTuple):
    subject: str
    message: str
    job: job_pb2.Job
    notice: Notice

    @property
    def owners(self) -> list[str]:
        return list(dict.fromkeys(filter(None, map(str.strip, self.job.owner.split(",")))))

    @property
    def facts(self) -> dict[str, object]:
        """The job as it stood after the event, under Chronos's keys."""
        job, status = self.job, self.notice.status
        return {
            "cpus": job.cpus,
            "async": job.is_async,
            "softError": job.soft_error,
            "epsilon": job.epsilon,
            "errorCount": status.error_count,
            "errorsSinceLastSuccess": status.errors_since_last_success,
            "executor": job.executor,
            "executorFlags": job.executor_flags,
            "lastError": time_or_blank(status.last_error),
            "lastSuccess": time_or_blank(status.last_success),
            "mem": job.mem,
            "retries": _retries(job),
            "successCount": status.success_count,
            "uris": ",".join(entry.uri for entry in job.fetch),
        }


def compose(notice: Notice, cluster_name: str) -> Letter:
    job = notice.spec.message
    subject, opening = _WORDS[notice.kind]
    lines = (
        opening.format(
            time=format_time(notice.time),
            retries=_retries(job),
            errors=notice.status.errors_since_last_success,
        ),
        notice.task_id and f"Task id: {notice.task_id}",
        notice.detail[:_MAX_DETAIL],
    )
    prefix = f"[{cluster_name}]" if cluster_name else ""
    subject = f"{prefix} [Chronos] {subject.format(job.name)}"
    return Letter(subject, "\n".join(filter(None, lines)), job, notice)


def time_or_blank(time: int) -> str:
    return format_time(time) if time else ""


def _retries(job: job_pb2.Job) -> object:
    return int(setting(job, "retries"))
