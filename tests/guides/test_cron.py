import re
import shutil

from tests.support.guides import follow, page
from tests.support.kairos import Kairos
from tests.support.transports import until

PROGRAMS = {
    # The real one would change the crontab of whoever runs the tests.
    "crontab": 'case $1 in -l) cat "$HOME/installed";; -r) rm "$HOME/installed";; esac',
    "backup.sh": 'echo "Saved $1"',
    "wiki-server": "exec sleep 600",
}


def test_moving_from_cron(tmp_path):
    home = tmp_path / "home"
    (home / "bin").mkdir(parents=True)
    for name, script in PROGRAMS.items():
        (home / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
        (home / "bin" / name).chmod(0o755)
    assert shutil.which("crontab", path=home / "bin")
    shown = re.search(r"prints this:\n\n```\n(.*?)```", page("cron.md"), re.DOTALL)
    (home / "installed").write_text(shown[1])

    with Kairos(tmp_path / "state", env={"HOME": str(home)}) as kairos:
        follow("cron.md", home, kairos.wait_ready().url, TZ="UTC")
        until(lambda: kairos.api("ListRuns", name="wiki", phase=["running"])["runs"])
        jobs = kairos.api("ListJobs")["jobs"]
        kairos.api("DeleteJob", name="wiki")
    assert [(job["name"], job["activity"]) for job in jobs] == [
        ("old-backup", "idle"),
        ("wiki", "running"),
    ]
    assert not (home / "installed").exists()
