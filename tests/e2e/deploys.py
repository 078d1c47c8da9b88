"""A service's routine life behind nginx, on real Mesos. No request may fail at any point."""

import json
import subprocess
from contextlib import contextmanager

import kairos_lab
from mesos_lab import wait_for
from tests.support.balancer import balanced, deploy, web
from tests.support.live import BRISK, live

HOSTS = ("127.0.0.1", "127.0.0.2")
UPDATE = {"batchSize": "50%", "minHealthy": "1s"}


class Site:
    def __init__(self, it, folder, count):
        self.it, self.kairos, self.folder, self.count = it, it.kairos, folder, count
        # With no other task to try, nginx must hear of each stop in time, even through a stall.
        self.update = {**UPDATE, "stopDelay": "8s"} if count == 1 else UPDATE

    def job(self, version, **fields):
        usual = {"instances": self.count, "update": self.update}
        return web(self.folder, version, **usual | fields)

    def deploy(self, version, status=0, **fields):
        done = deploy(self.kairos, self.job(version, **fields))
        assert done.returncode == status, done.stderr
        return done.stdout + done.stderr

    def settle(self, count=None):
        """The tasks, once the master holds just as many as are wanted and all are endpoints."""

        def settled():
            listed = self.it.api("ListEndpoints", name="web")["addresses"]
            return len(listed) == len(self.it.tasks()) == (count or self.count)

        wait_for(settled, "the service to settle")
        return set(self.it.tasks())


@contextmanager
def site(folder, count):
    with live(folder, *BRISK, agents=0, allocation_interval="100ms") as it:
        for host in HOSTS:  # They share one machine, and so its ports.
            ports = ",".join(f"{port}-{port}" for port in sorted(free_ports(8)))
            it.mesos.add_agent(host, resources=f"cpus:4;mem:4096;disk:10000;ports:[{ports}]")
        wait_for(lambda: it.api("GetCluster")["agents"]["registered"] == 2, "the inventory")
        here = Site(it, folder, count)
        here.deploy("one")
        with balanced(it.kairos, folder / "nginx") as here.traffic:
            yield here


def free_ports(count):
    return {kairos_lab.free_port() for _ in range(count)}


def unstopped(it):
    return {run["id"] for run in it.runs("web", live=True) if not run["stop"]}


def good_and_bad_versions(site):
    first = site.settle()
    assert "web is healthy" in site.deploy("two")
    site.traffic.expect("two")
    good = site.settle()
    assert not good & first

    assert "status 7" in site.deploy("two", 1, command="exit 7")
    # It is healthy, and is given requests. The first one kills it.
    assert "status 3" in site.deploy("fragile", 1, update={**site.update, "minHealthy": "50s"})
    assert "not healthy" in site.deploy("sick", 1, update={**site.update, "timeout": "10s"})
    assert "blocked" in site.deploy("huge", 1, mem=999_999)
    assert site.it.job("web")["summary"]["activity"] == "degraded"
    site.traffic.expect("two")
    assert site.settle() == good

    site.deploy("two")
    assert site.settle() == good
    assert site.it.api("GetRollout", name="web")["phase"] == "done"


def restart_scale_drain_and_crash(site):
    it, count = site.it, site.count
    before = site.settle()
    assert it.cli("job", "restart", "web", "--batch-size", "50%")["replaced"] == count
    assert not before & site.settle()

    it.cli("job", "scale", "web", count + 2)
    site.settle(count + 2)
    it.cli("job", "scale", "web", count)
    site.settle()
    hosts = [run["hostname"] for run in it.runs("web", live=True)]
    assert len(set(hosts)) == min(count, 2)

    assert not it.cli("agent", "drain", hosts[0])["warnings"]
    wait_for(lambda: not it.runs("web", live=True, hostname=hosts[0]), "the drain")
    site.traffic.expect("one")

    before = site.settle()
    command = [*kairos_lab.COMMAND, "job", "submit", "-", "--wait", "--url", it.kairos.url]
    with subprocess.Popen(command, stdin=subprocess.PIPE, env=it.kairos.env, text=True) as waiting:
        try:
            waiting.stdin.write(json.dumps(site.job("two")))
            waiting.stdin.close()
            wait_for(lambda: not before <= unstopped(it), "a first stop")
            it.kairos.kill()
            site.traffic.sample()
            it.kairos.start()
            assert waiting.wait(90) == 0
        finally:
            waiting.kill()
    site.traffic.expect("two")
    assert not before & site.settle()
    assert it.api("GetRollout", name="web")["replaced"] == count
    assert it.job("web")["errorCount"] == 0
