"""Finds job files and reads the documents in them. The server validates the jobs."""

import os
import re
import shlex
import sys
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from typing import Any

from kairos.model.convert.recognition import is_crontab, is_marathons
from kairos.model.errors import Invalid
from kairos.model.limits import MAX_FILE_BYTES
from kairos.model.text.decoding import decode_file

_SUFFIXES = (".json", ".yaml", ".yml")
_HIDDEN = (".", "~$", "__MACOSX")  # Editors' backups and swap files also fail the suffix test.
_GLANCE = 65_536  # Bytes in which to look for a line of a crontab.


def load_job_files(paths: Sequence[str]) -> list[tuple[str, dict[str, Any]]]:
    """Each job with where it came from. A path is a file, a folder, or "-" for standard input.

    Whatever cannot be read is an error, never skipped: --prune would delete the jobs in it.
    """
    jobs = []
    seen: set[str] = set()
    try:
        for path in paths:
            if os.path.isdir(path) and path != "-":
                files = list(_files_under(path, set()))
                if not files:
                    raise Invalid(f"{path}: has no .json, .yaml or .yml files")
            else:
                files = [path]
            for file in files:
                if (real := os.path.realpath(file)) not in seen:
                    seen.add(real)
                    jobs += _load(file)
    except OSError as error:
        raise Invalid(f"{error.filename or path}: {error.strerror}") from None
    return jobs


def _files_under(folder: str, visited: set[str]) -> Iterator[str]:
    if (real := os.path.realpath(folder)) in visited:
        return
    visited.add(real)
    for name in sorted(os.listdir(folder)):
        path = os.path.join(folder, name)
        if name.startswith(_HIDDEN):
            continue
        if os.path.isdir(path):
            yield from _files_under(path, visited)
        elif name.lower().endswith(_SUFFIXES):
            yield path


def origin_of(path: str) -> str:
    return "standard input" if path == "-" else path


def read_file(path: str) -> bytes:
    data = bytearray()
    try:
        with nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb") as stream:
            while chunk := stream.read(1 << 20):
                data += chunk
                if len(data) > MAX_FILE_BYTES:
                    raise Invalid(f"is larger than {MAX_FILE_BYTES >> 20} MiB")
    except OSError as error:
        raise Invalid(str(error.strerror)) from None
    return bytes(data)


def _load(path: str) -> list[tuple[str, dict[str, Any]]]:
    origin = origin_of(path)
    try:
        jobs = _jobs_in(read_file(path), path)
    except Invalid as error:
        raise Invalid(f"{origin}: {error}") from None
    if len(jobs) == 1:
        return [(origin, jobs[0])]
    return [(f"{origin}, job {n}", job) for n, job in enumerate(jobs, 1)]


def _jobs_in(data: bytes, path: str) -> list[dict[str, Any]]:
    try:
        documents = decode_file(data, path)
    except Invalid:
        _refuse_foreign(data, None, path)
        raise
    if not documents:
        raise Invalid("is empty")
    jobs: list[Any] = []
    for document in documents:
        if isinstance(document, dict) and "name" not in document:
            document = document.get("jobs", document)
        jobs += document if isinstance(document, list) else [document]
    for n, job in enumerate(jobs, 1):
        if not isinstance(job, dict) or "name" not in job:
            _refuse_foreign(data if n == 1 else b"", job, path)
        if not isinstance(job, dict):
            raise Invalid(f"item {n} is not a job, which has fields such as name and command")
    return jobs


def _refuse_foreign(data: bytes, item: object, path: str) -> None:
    text = data[:_GLANCE].decode(errors="replace")
    if is_marathons(item):
        kind = "a Marathon app or group"
    elif is_crontab(text) and not re.search(r"(?m)^[ -]*(name|command):", text):
        kind = "a crontab"
    else:
        return
    command = f"kairos job convert {shlex.quote(path)} > jobs.yaml"
    raise Invalid(f"this is {kind}; make jobs of it with `{command}`")
