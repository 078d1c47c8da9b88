import os
import subprocess
import sys
from pathlib import Path

import pytest

import mesos_lab
import zookeeper_lab


def test_a_short_chaos_run_passes_and_keeps_its_evidence(tmp_path):
    if reason := mesos_lab.unavailable() or zookeeper_lab.missing():
        pytest.skip(reason)
    options = ["--faults", "1", "--runs", "20", "--seed", "1", "--keep", tmp_path]
    env = os.environ | {"PYTHONPATH": str(Path(zookeeper_lab.__file__).parent)}
    command = [sys.executable, "-m", "chaos_lab", *options]
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Violations: 0" in done.stdout
    assert "succeeded" in (tmp_path / "evidence.json").read_text()
