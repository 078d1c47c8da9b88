from tests.support.guides import follow
from tests.support.kairos import Kairos
from tests.support.transports import until


def test_being_on_call(tmp_path):
    with Kairos(tmp_path / "state") as kairos:
        kairos.wait_ready()
        until(lambda: kairos.api("ListAgents")["agents"])
        printed = follow("on-call.md", tmp_path / "home", kairos.url)
        assert kairos.api("ListJobs")["jobs"] == []
    for news in ("Stopping 1 run of sync.", "Marked export as successful", "Disabled train."):
        assert news in printed
