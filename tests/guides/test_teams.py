from tests.support.guides import follow
from tests.support.kairos import Kairos


def test_jobs_in_git_for_several_teams(tmp_path):
    with Kairos(tmp_path / "state") as kairos:
        follow("teams.md", tmp_path / "home", kairos.wait_ready().url)
        assert kairos.api("ListJobs")["jobs"] == kairos.api("ListUsers")["users"] == []
