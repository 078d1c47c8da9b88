import subprocess
import sys

import pytest

from kairos.drivers.mesos.driver import MesosDriver
from kairos.drivers.mesos.masters import find_masters
from kairos.drivers.mesos.options import MesosSettings
from kairos.model.errors import Invalid
from tests.support.drivers import mesos_driver


@pytest.mark.parametrize(
    ("text", "urls"),
    [
        ("a", ["http://a:5050"]),
        (" a:1, b:2, ", ["http://a:1", "http://b:2"]),
        ("HTTPS://a:1/,b:2", ["https://a:1", "https://b:2"]),
        ("[::1]:7", ["http://[::1]:7"]),
    ],
)
async def test_masters_take_turns(text, urls):
    masters = find_masters(text, "http")
    assert [(await masters.next()).url("") for _ in urls * 2] == urls * 2


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"master": ""}, "expected HOST:PORT"),
        ({"master": "a:port"}, "expected HOST:PORT"),
        ({"master": "a b"}, "expected HOST:PORT"),
        ({"master": "ftp://a"}, "expected HOST:PORT"),
        ({"master": "http://me:hunter2@a"}, "credentials go in"),
        ({"master": "a:2181/mesos"}, "no path"),
        ({"master": "http://a,https://b"}, "either http or https"),
        ({"master": "zk://me:hunter2@a:2181"}, "expected zk://"),
        ({"master": "zk://me:hunter2@a:port/mesos"}, "expected zk://"),
        ({"master": "http://a", "ca_file": "ca.pem"}, "the address says http"),
        ({"master": "a", "ca_file": "/no/such.pem"}, "cannot read PEM certificates"),
        ({"master": "a", "transport": "grpc"}, "expected http or pymesos"),
        ({"master": "https://a", "transport": "pymesos"}, "pymesos cannot use https"),
    ],
)
def test_settings_that_cannot_work_are_refused_at_once(settings, message):
    with pytest.raises(Invalid, match=message) as refusal:
        MesosDriver(MesosSettings(**settings))
    assert "hunter2" not in str(refusal.value)


def test_settings_do_not_show_secrets():
    secrets = {"secret": "hunter2", "operator_secret": "hunter2"}
    assert "hunter2" not in repr(MesosSettings(master="zk://me:hunter2@a/mesos", **secrets))


def test_a_missing_pymesos_is_explained(monkeypatch):
    monkeypatch.delitem(sys.modules, "kairos.drivers.mesos.via_pymesos", raising=False)
    monkeypatch.delitem(sys.modules, "pymesos.process", raising=False)
    monkeypatch.setitem(sys.modules, "pymesos", None)
    with pytest.raises(Invalid, match="run scripts/install-pymesos"):
        MesosDriver(MesosSettings(master="a", transport="pymesos"))


def test_pymesos_is_loaded_only_when_chosen_and_leaves_sigint_alone():
    mesos_driver("a", "pymesos")
    script = """
import signal, sys
from kairos.drivers.mesos.driver import MesosDriver, MesosSettings
MesosDriver(MesosSettings(master="a"))
assert not {"pymesos", "kazoo"} & set(sys.modules)
before = signal.getsignal(signal.SIGINT)
MesosDriver(MesosSettings(master="a", transport="pymesos"))
assert signal.getsignal(signal.SIGINT) is before
"""
    subprocess.run([sys.executable, "-c", script], check=True)
