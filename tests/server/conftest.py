import subprocess

import pytest


@pytest.fixture(scope="session")
def pem(tmp_path_factory):
    """A self-signed certificate for loopback, and its key."""
    return _issue(tmp_path_factory.mktemp("pem"))


@pytest.fixture(scope="session")
def other_pem(tmp_path_factory):
    return _issue(tmp_path_factory.mktemp("pem"))


def _issue(folder):
    certificate, key = folder / "cert.pem", folder / "key.pem"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2"
    names = ["-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost,IP:127.0.0.1"]
    try:
        subprocess.run(
            [*command.split(), *names, "-out", certificate, "-keyout", key],
            check=True,
            capture_output=True,
        )
    except FileNotFoundError:
        pytest.skip("openssl is not installed")
    return certificate, key
