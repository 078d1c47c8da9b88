from tests.support.guides import follow
from tests.support.kairos import Kairos
from tests.support.transports import until


def test_being_on_call(tmp_path):
    with Kairos(tmp_path / "state") as kairos:
        kairos.wait_ready()
        (agent,) = until(lambda: kairos.api("ListAgents")["agents"])
        follow("on-call.md", tmp_path / "home", kairos.url, AGENT=agent["hostname"])
        jobs = {job["name"]: job for job in kairos.api("ListJobs")["jobs"]}
    assert [jobs[name]["lastOutcome"] for name in ("export", "report")] == ["success", "success"]
    assert (jobs["sync"]["running"], jobs["train"]["activity"]) == (0, "disabled")
