"""tests/e2e/deploys.py puts the same nginx through deploys, restarts and drains on real Mesos."""

from tests.support.balancer import balanced
from tests.support.guides import follow
from tests.support.kairos import Kairos


def test_nginx_in_front_of_a_service(offered_ports, tmp_path):
    with Kairos(tmp_path / "state", "--hostname", "127.0.0.1") as kairos:
        follow("load-balancer.md", tmp_path / "home", kairos.wait_ready().url)
        with balanced(kairos, tmp_path / "nginx") as traffic:
            assert all("Directory listing" in page for page in traffic.sample())
