"""Installed outside the checkout, Kairos must be whole."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import kairos_lab
from mesos_lab import wait_for
from tests.support.kairos import Kairos

ROOT = Path(__file__).parents[1]


def run(*command, **options):
    subprocess.run([str(word) for word in command], check=True, **options)


def wheel(source, folder):
    run(sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", folder, source)
    return next(folder.glob("*.whl"))


def git_url(source, _):
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.org")
    for command in (["init", "-q"], ["add", "."], [*identity, "commit", "-qm", "test"]):
        run("git", *command, cwd=source)
    return f"git+{source.as_uri()}"


@pytest.mark.timeout(400)
@pytest.mark.parametrize("package", [wheel, git_url])
def test_it_serves_and_runs_a_job(package, tmp_path, monkeypatch):
    source, home = tmp_path / "source", tmp_path / "home"
    litter = shutil.ignore_patterns("__pycache__", "*.egg-info")
    shutil.copytree(ROOT / "framework", source / "framework", ignore=litter)
    for name in ("setup.cfg", "pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, source)
    # An environment of its own also shows that every dependency is declared.
    run(sys.executable, "-m", "venv", "--without-pip", home)
    pip = (sys.executable, "-m", "pip", "--python", home / "bin/python")
    run(*pip, "install", "-q", "--no-compile", package(source, tmp_path))
    shutil.rmtree(source)

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(kairos_lab, "COMMAND", (str(home / "bin/kairos"),))
    with Kairos(tmp_path / "state") as kairos:
        kairos.cli("job", "submit", "-", input="name: hello\ncommand: echo hello")
        wait_for(lambda: kairos.api("GetJob", name="hello")["successCount"], "the run")
        assert kairos.cli("job", "logs", "hello").stdout == "hello\n"
        assert "gRPC is at" in kairos.log and kairos.request("GET", "/").status == 200
    static = {path.name for path in (ROOT / "framework/kairos/ui/static").rglob("*")}
    assert {path.name for path in home.glob("lib/*/site-packages/kairos/ui/static/**/*")} == static
