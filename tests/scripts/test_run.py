import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_kairos_is_started_with_the_users_own_path(tmp_path):
    """Tasks inherit it, so with .venv on it a job's `python` would be Kairos's."""
    programs = tmp_path / ".venv" / "bin"
    programs.mkdir(parents=True)
    (tmp_path / "scripts").mkdir()
    for name in ("scripts/run", "scripts/venv.sh", "setup.cfg"):
        shutil.copy(ROOT / name, tmp_path / name)
    shutil.copy(ROOT / "setup.cfg", tmp_path / ".venv" / "installed-base")
    for name in ("pip", "kairos"):
        (programs / name).write_text('#!/bin/sh\necho "$PATH" "$@"\n')
        (programs / name).chmod(0o755)
    command = [tmp_path / "scripts" / "run", "--http_port", "8090"]
    printed = subprocess.check_output(command, env={"PATH": "/usr/bin:/bin"}, text=True)
    assert printed == "/usr/bin:/bin serve --http_port 8090\n"
