import os
import pwd

from tests.support.guides import follow
from tests.support.kairos import Kairos

ADMIN = "admin:a-long-password"


def test_jobs_in_git_for_several_teams(tmp_path):
    account = pwd.getpwuid(os.getuid()).pw_name  # The only one that a test can count on.
    accounts = {"DATA_ACCOUNT": account, "WEB_ACCOUNT": account}
    with Kairos(tmp_path / "state", "--http_credentials", ADMIN) as kairos:
        url = kairos.wait_ready().url
        follow("teams.md", tmp_path / "home", url, KAIROS_CREDENTIALS=ADMIN, **accounts)
        teams = {job["name"]: job["team"] for job in kairos.api("ListJobs")["jobs"]}
    assert teams == {"data-load": "data", "data-report": "data", "web-sitemap": "web"}
