"""Turns the Apache Mesos project's `mesos.scheduler` package into a runnable cluster."""

from __future__ import annotations

import ctypes
import fcntl
import hashlib
import io
import os
import platform
import re
import shutil
import subprocess
import sys
import zipfile
from collections import defaultdict
from functools import partial
from pathlib import Path

HERE = Path(__file__).parent
EGG = "mesos.scheduler-1.11.0-py2.7-linux-x86_64.egg"
EGG_SHA256 = "4940ebb70894ee004cf8a12b7b66b52a351be1070ec2a4e6f7dae4ec04f8cb61"

# Libraries the build links but a plain-HTTP cluster never calls, by symbol prefix.
# They are replaced by placeholders that abort, so nothing obsolete has to be installed.
UNUSED_LIBRARIES = {
    "libssl.so.1.0.0": r"SSL|TLS",
    "libcurl.so.4": r"curl_",
    "libapr-1.so.0": r"apr_|_?Py",
    "libsvn_delta-1.so.1": r"svn_txdelta",
    "libsvn_subr-1.so.1": r"svn_",
    "libcrypto.so.1.0.0": r".*@OPENSSL",
}
SYSTEM_LIBRARIES = {"libsasl2.so.2": "libsasl2-2", "libz.so.1": "zlib1g"}
TOOLS = {"g++": "g++", "gcc": "gcc", "nm": "binutils"}


def unavailable() -> str | None:
    """Says why Mesos cannot run on this machine, or returns None if it can."""
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        return "the local Mesos needs Linux on x86-64"
    missing = [package for tool, package in TOOLS.items() if not shutil.which(tool)]
    for library, package in SYSTEM_LIBRARIES.items():
        try:
            ctypes.CDLL(library)
        except OSError:
            missing.append(package)
    if missing:
        return f"the local Mesos needs these packages (Debian's names): {' '.join(missing)}"
    return None


def install() -> Path:
    """Returns the folder that holds `launcher`, building it on first use."""
    if reason := unavailable():
        raise RuntimeError(reason)
    cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
    recipe = (HERE / "launcher.cpp").read_bytes() + Path(__file__).read_bytes()
    home = cache / "mesos-lab" / hashlib.sha256(recipe).hexdigest()[:12]
    home.mkdir(parents=True, exist_ok=True)
    with (home / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (home / "launcher").exists():
            _download(home / "libmesos.so")
            _build_placeholders(home)
            _build_launcher(home)
    return home


def _download(library: Path) -> None:
    # pip cannot install an egg, so read the index that pip is configured with.
    from pypi_simple import PYPI_SIMPLE_ENDPOINT, PyPISimple

    with PyPISimple(_pip_setting("index-url") or PYPI_SIMPLE_ENDPOINT) as index:
        if authorities := _pip_setting("cert"):
            # Set on each request, since requests lets its variables outrank `Session.verify`.
            index.s.request = partial(index.s.request, verify=authorities)  # type: ignore[method-assign]
        packages = index.get_project_page("mesos.scheduler", timeout=120).packages
        url = next((package.url for package in packages if package.filename == EGG), None)
        if url is None:
            raise RuntimeError(f"the package index does not list {EGG}")
        response = index.s.get(url, timeout=300)
        response.raise_for_status()
    if hashlib.sha256(response.content).hexdigest() != EGG_SHA256:
        raise RuntimeError(f"{EGG} does not match its pinned checksum")
    with zipfile.ZipFile(io.BytesIO(response.content)) as egg:
        library.write_bytes(egg.read("mesos/scheduler/_scheduler.so"))


def _pip_setting(name: str) -> str | None:
    """Returns what `pip install` would use, from a PIP_* variable or else from pip's files."""
    if value := os.environ.get("PIP_" + name.upper().replace("-", "_")):
        return value
    command = [sys.executable, "-m", "pip", "config", "list"]
    listing = subprocess.run(command, capture_output=True, text=True).stdout
    sections = dict(re.findall(rf"^(\w+)\.{name}='(.*)'$", listing, re.M))
    return sections.get("install") or sections.get("global")


def _build_placeholders(home: Path) -> None:
    wanted: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for symbol in _run(home, "nm", "-D", "-u", "-j", "libmesos.so").split():
        owner = next((so for so, rx in UNUSED_LIBRARIES.items() if re.match(rx, symbol)), None)
        if owner:
            name, _, version = symbol.partition("@")
            wanted[owner][version].append(name)
    for soname, versions in wanted.items():
        source = "#include <stdio.h>\n#include <stdlib.h>\n" + "".join(
            f'void {name}(void) {{ fputs("mesos-lab has no {name}\\n", stderr); abort(); }}\n'
            for names in versions.values()
            for name in names
        )
        script = "".join(f"{v} {{ global: {'; '.join(n)}; }};\n" for v, n in versions.items())
        (home / "placeholder.c").write_text(source)
        (home / "placeholder.map").write_text(script)
        link = f"-Wl,-soname,{soname},--version-script,placeholder.map"
        _run(home, "gcc", "-shared", "-fPIC", link, "placeholder.c", "-o", soname)


def _build_launcher(home: Path) -> None:
    symbols = _run(home, "nm", "libmesos.so")
    detector = re.search(r"^(\w+) b _ZN5mesos8internal5localL8detectorE$", symbols, re.M)
    assert detector is not None
    (home / "detector-offset").write_text(detector[1])
    link = "-Wl,--disable-new-dtags,-rpath,$ORIGIN,-rpath-link,."
    source = str(HERE / "launcher.cpp")
    _run(home, "g++", "-std=c++17", source, "-L.", "-lmesos", link, "-o", "launcher.new")
    (home / "launcher.new").rename(home / "launcher")  # An interrupted build must not look done.


def _run(folder: Path, *command: str) -> str:
    return subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE, text=True).stdout
