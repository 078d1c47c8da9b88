"""What a notice says. The subjects that Chronos has are kept to the letter, for mail filters."""

from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import quote

from kairos.core.ports.notices import Notice, NoticeKind
from kairos.model.jobs.masking import scrub, shown
from kairos.model.time.times import format_time
from kairos.v1 import job_pb2

_MAX_DETAIL = 3_000  # Characters. Chat services refuse or cut much more.
_LISTED = 20  # Jobs in a summary, each with at most...
_MAX_LINE = 120  # ...this many characters of its detail.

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
    NoticeKind.SKIPPED: ("job '{}' is skipping runs", ""),
    NoticeKind.CLOCK_STEPPED: ("job '{}' was rescheduled", ""),
    NoticeKind.SET_ASIDE: ("job '{}' was set aside", ""),
    NoticeKind.LATE: ("job '{}' is late", ""),
    NoticeKind.SLOW: ("job '{}' is slow", ""),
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
    link: str
    job: job_pb2.Job  # Masked. In a summary, that of the first notice.
    notices: Sequence[Notice]  # Several make a summary, and are of one kind.

    @property
    def notice(self) -> Notice:
        return self.notices[0]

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
            "retries": self.notice.spec.fields.retries,
            "successCount": status.success_count,
            "uris": ",".join(entry.uri for entry in job.fetch),
        }


def compose(notices: Sequence[Notice], cluster_name: str = "", ui_url: str = "") -> Letter:
    first = notices[0]
    subject, opening = _WORDS[first.kind]
    subject = subject.format(first.spec.name)
    if len(notices) == 1:
        page = _page(first)
        lines = [
            opening.format(
                time=format_time(first.time),
                retries=first.spec.fields.retries,
                errors=first.status.errors_since_last_success,
            ),
            first.task_id and f"Task id: {first.task_id}",
            _detail(first)[:_MAX_DETAIL],
        ]
    else:
        # The first one's subject stays whole, so that a mail filter catches the summary too.
        subject += f" (and {len(notices) - 1:,} more like it)"
        page, lines = "history", _summary(notices)
    link = f"{ui_url.rstrip('/')}/#/{page}" if page and ui_url else ""
    prefix = f"[{cluster_name}]" if cluster_name else ""
    message = "\n".join(filter(None, [*lines, link]))
    return Letter(
        f"{prefix} [Chronos] {subject}", message, link, shown(first.spec.message), notices
    )


def owners(notice: Notice) -> list[str]:
    return list(dict.fromkeys(filter(None, map(str.strip, notice.spec.message.owner.split(",")))))


def time_or_blank(time: int) -> str:
    return format_time(time) if time else ""


def _page(notice: Notice) -> str:
    """Where the web UI shows what the notice is about."""
    if notice.kind is NoticeKind.DELETED:
        return ""
    if notice.task_id:
        return f"runs/{quote(notice.task_id, safe='')}"
    tab = "/grid" if notice.kind is NoticeKind.LATE else ""
    return f"jobs/{quote(notice.spec.name, safe='')}{tab}"


def _detail(notice: Notice) -> str:
    """Masked before it is cut, or half a URL might not be known for one."""
    return scrub(notice.detail, notice.spec)


def _summary(notices: Sequence[Notice]) -> list[str]:
    latest = {notice.spec.name: notice for notice in notices}
    lines = [
        f"{len(notices):,} '{notices[0].kind}' events of {len(latest):,} "
        f"job{'s' * (len(latest) > 1)}, "
        f"from {format_time(notices[0].time)} to {format_time(notices[-1].time)}."
    ]
    for name, notice in list(latest.items())[:_LISTED]:
        detail = " ".join(_detail(notice).split())[:_MAX_LINE]
        lines.append(f"{name}: {detail}" if detail else name)
    if len(latest) > _LISTED:
        lines.append(f"And {len(latest) - _LISTED:,} more jobs.")
    return lines
