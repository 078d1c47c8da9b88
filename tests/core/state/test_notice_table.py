"""A notice is stored until every channel is done with it."""

from dataclasses import replace

from kairos.core.commands.job_commands import Delete
from kairos.core.commands.report_commands import SettleNotices
from kairos.core.state import notice_table
from kairos.core.state.notice_table import NoticeTable
from tests.support.bench import ON_DEMAND, Bench

BOTH = frozenset({"mail", "slack"})


def cause_notices(bench, names):
    for name in names:
        bench.submit({"name": name, "schedule": ON_DEMAND, "description": "x" * 1_000})
        bench.do(Delete, name)


def unsent(bench, channel="mail"):
    return "".join(notice.spec.name for notice in bench.s.of(NoticeTable).left_over(channel))


def test_each_channel_gets_after_a_restart_just_what_it_had_not_sent():
    bench = Bench(notifies=True)
    cause_notices(bench, "abc")
    a, b, _ = (notice.serial for notice in bench.notices)
    assert unsent(bench) == ""  # These came in the output.
    bench.do(SettleNotices, "mail", [a, b, 10**9], BOTH)
    bench.do(SettleNotices, "slack", [a], BOTH)
    bench.restart()
    cause_notices(bench, "d")
    assert (unsent(bench), unsent(bench, "slack")) == ("c", "bc")
    assert sum(key.startswith("notice/") for key in bench.stored) == 3


def test_the_oldest_go_when_they_take_too_much_room(monkeypatch):
    monkeypatch.setattr(notice_table, "MAX_BYTES", 4_500)
    bench = Bench(notifies=True)
    for names, kept in (("abc", "abc"), ("d", "bcd"), ("efgh", "fgh")):
        cause_notices(bench, names)
        bench.restart()
        assert unsent(bench) == kept


def test_nothing_is_kept_once_there_is_no_channel():
    bench = Bench(notifies=True)
    cause_notices(bench, "a")
    bench.policy = replace(bench.policy, notifies=False)
    bench.restart()
    cause_notices(bench, "b")
    assert not any(key.startswith("notice/") for key in bench.stored)
