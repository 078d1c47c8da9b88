"""Finds job files and reads the documents in them. The server validates the jobs."""

import os
import sys
from collections.abc import Iterator, Sequence
from typing import Any, BinaryIO

from kairos.model.errors import Invalid
from kairos.model.limits import MAX_FILE_BYTES
from kairos.model.text.decoding import decode_file

_SUFFIXES = (".json", ".yaml", ".yml")
_HIDDEN = (".", "~$", "__MACOSX")  # Editors' backups and swap files also fail the suffix test.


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


def _load(path: str) -> list[tuple[str, dict[str, Any]]]:
    origin = "standard input" if path == "-" else path
    try:
        if path == "-":
            jobs = _read(sys.stdin.buffer, "")
        else:
            with open(path, "rb") as stream:
                jobs = _read(stream, path)
    except Invalid as error:
        raise Invalid(f"{origin}: {error}") from None
    if len(jobs) == 1:
        return [(origin, jobs[0])]
    return [(f"{origin}, job {n}", job) for n, job in enumerate(jobs, 1)]


def _read(stream: BinaryIO, name: str) -> list[dict[str, Any]]:
    data = bytearray()
    while chunk := stream.read(1 << 20):
        data += chunk
        if len(data) > MAX_FILE_BYTES:
            raise Invalid(f"is larger than {MAX_FILE_BYTES >> 20} MiB")
    documents = decode_file(bytes(data), name)
    if not documents:
        raise Invalid("is empty")
    jobs: list[Any] = []
    for document in documents:
        if isinstance(document, dict) and "name" not in document:
            document = document.get("jobs", document)
        jobs += document if isinstance(document, list) else [document]
    for n, job in enumerate(jobs, 1):
        if not isinstance(job, dict):
            raise Invalid(f"item {n} is not a job, which has fields such as name and command")
    return jobs
