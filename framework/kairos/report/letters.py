"""What a notice says. The subjects that Chronos has are kept to the letter, for mail filters."""

from typing import NamedTuple

from kairos.core.ports.calls import News, Notice
from kairos.model.jobs.fields import setting
from kairos.model.time.times import format_time
from kairos.v1 import job_pb2

_MAX_DETAIL = 3_000  # Characters. Chat services refuse or cut much more.

_WORDS = {
    News.FAILED: ("job '{}' failed!", "It failed at {time}. Retries allowed: {retries}."),
    News.DISABLED: (
        "job '{}' disabled",
        "It was disabled at {time}. Failures since the last success: {errors}.",
    ),
    News.SPENT: (
        "job '{}' disabled",
        "Its schedule has no runs left. Delete the job, or give it a new schedule.",
    ),
    News.DELETED: ("Your job '{}' was deleted!", ""),
    News.RECOVERED: ("job '{}' recovered", "It recovered at {time}."),
    News.MISSED: ("job '{}' missed a run", ""),
    News.ORPHANED: ("job '{}' lost a parent", ""),
    News.UNSATISFIABLE: ("job '{}' cannot be placed", "Its run was cancelled at {time}."),
    News.CRASH_LOOPING: (
        "job '{}' is crash-looping",
        "Its tasks keep failing, last at {time}. Each new one waits longer.",
    ),
    News.ROLLOUT_FAILED: ("job '{}' failed to roll out", "The rollout stopped at {time}."),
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
        job, standing = self.job, self.notice.standing
        return {
            "cpus": job.cpus,
            "async": job.is_async,
            "softError": job.soft_error,
            "epsilon": job.epsilon,
            "errorCount": standing.error_count,
            "errorsSinceLastSuccess": standing.errors_since_last_success,
            "executor": job.executor,
            "executorFlags": job.executor_flags,
            "lastError": time_or_blank(standing.last_error),
            "lastSuccess": time_or_blank(standing.last_success),
            "mem": job.mem,
            "retries": _retries(job),
            "successCount": standing.success_count,
            "uris": ",".join(entry.uri for entry in job.fetch),
        }


def compose(notice: Notice, cluster_name: str) -> Letter:
    job = notice.spec.message
    subject, opening = _WORDS[notice.news]
    lines = (
        opening.format(
            time=format_time(notice.time),
            retries=_retries(job),
            errors=notice.standing.errors_since_last_success,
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
