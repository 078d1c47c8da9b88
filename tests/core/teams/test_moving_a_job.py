import pytest

from kairos.core.commands.job_commands import Submit
from kairos.core.teams.callers import Caller, Forbidden
from kairos.model.jobs.intake import JobDefaults, read_job
from tests.support.bench import Bench


def test_even_an_admin_must_name_the_version_to_move_a_job_but_not_to_claim_one():
    bench = Bench()
    bench.submit({"name": "j"})

    def give_to(team):
        job = read_job({"name": "j", "command": "true", "team": team}, JobDefaults())
        bench.core.execute(Submit(Caller("root"), [job]), bench.now)

    give_to("a")
    with pytest.raises(Forbidden, match="belongs to team 'a'"):
        give_to("b")
