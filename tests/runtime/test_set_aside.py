"""A bug that one job keeps tripping does not stop the others."""

from contextlib import suppress

import pytest

from kairos.core.commands.job_commands import SetDisabled
from kairos.core.placement import offered
from kairos.core.queries.why import explain
from kairos.core.runs import task_status
from kairos.core.teams.callers import KAIROS
from kairos.core.triggers import results, schedules
from kairos.model.errors import Unavailable


@pytest.mark.parametrize(
    ("module", "function", "position"),
    [
        (schedules, "fire", 1),
        (offered, "Launch", 0),
        (task_status, "on_update", 1),
        (results, "conclude", 1),
    ],
)
async def test_it_is_set_aside_until_enabled(rig, monkeypatch, module, function, position):
    sound, notices = getattr(module, function), []

    def buggy(*arguments):
        subject = arguments[position]
        if "bad" in (getattr(subject, "name", ""), getattr(subject, "job", "")):
            raise ZeroDivisionError("hunter2")
        return sound(*arguments)

    rig.listeners.append(lambda output: notices.extend(output.notices))
    await rig.submit("bad", disabled=True)
    with monkeypatch.context() as patch:
        patch.setattr(module, function, buggy)
        while "bad" not in rig.view().jobs.aside:
            await enable(rig)
            await rig.until(lambda s: s.jobs.aside or not s.jobs["bad"].enabled)
        terms = rig.terms
        await rig.submit("good")
        await rig.until(lambda s: s.jobs["good"].status.success_count)
        assert rig.terms == terms
    (notice,) = [each for each in notices if each.spec.name == "bad"]
    assert notice.kind == "set-aside" and "hunter2" not in notice.detail
    assert explain(rig.view(), rig.view().jobs["bad"]).reasons[0].code == "set_aside"

    await enable(rig)
    await rig.until(lambda s: s.jobs["bad"].status.success_count == 1)


async def enable(rig):
    """The bug may strike in the very batch that would have stored this."""
    with suppress(Unavailable):
        await rig.execute(SetDisabled(KAIROS, "bad", False))
