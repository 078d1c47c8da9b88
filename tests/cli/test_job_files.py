import io
import json
import subprocess
import sys

import pytest

from kairos.cli.jobs import files
from kairos.cli.jobs.files import load_job_files
from kairos.model.errors import Invalid
from kairos.model.jobs.intake import JobDefaults, read_job

JOB = {"name": "a", "command": "echo café\nls\n"}
TEXTS = {
    "JSON": json.dumps(JOB, indent=1, ensure_ascii=False),
    "YML": "name: a\ncommand: |\n  echo café\n  ls\n",
}


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def write(tmp_path):
    def write(name, text, **options):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text, **{"encoding": "utf-8", **options})
        return name

    return write


@pytest.mark.parametrize("suffix", TEXTS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_files_as_windows_saves_them(write, suffix, encoding):
    path = write(f"jobs/é.{suffix}", TEXTS[suffix], encoding=encoding, newline="\r\n")
    assert load_job_files(["jobs"]) == [(path, JOB)]


@pytest.mark.parametrize("text", TEXTS.values())
def test_standard_input(monkeypatch, text):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
    assert load_job_files(["-"]) == [("standard input", JOB)]


@pytest.mark.parametrize(
    "text",
    [
        "name: a\n---\nname: b\n---\n",
        "- name: a\n- name: b",
        '{"jobs": [{"name": "a"}, {"name": "b"}]}',
    ],
)
def test_several_jobs_in_a_file(write, text):
    expected = [("all, job 1", {"name": "a"}), ("all, job 2", {"name": "b"})]
    assert load_job_files([write("all", text)]) == expected


def test_folders_are_read_whole_and_each_file_once(write, tmp_path):
    write("jobs/scheduled/a.yaml", "name: a\ncommand: true\ndisk: 0\nschedule: R/2016-12-05/PT1H")
    write("jobs/dependent/b.yaml", "name: 010\ncommand: true\nparents:\n- a")
    for name in (".git/x.json", ".#a.yaml", "a.yaml~", "#a.yaml#", "._a.yaml", "README.md"):
        write(f"jobs/{name}", "{")
    (tmp_path / "jobs/scheduled/loop").symlink_to(tmp_path / "jobs")
    loaded = load_job_files(["jobs", "jobs/scheduled/a.yaml"])
    specs = [read_job(document, JobDefaults()).spec for _, document in loaded]
    assert [(spec.name, spec.parents) for spec in specs] == [("010", ("a",)), ("a", ())]


def test_a_chronos_export(write):
    fetch = [{"uri": "u", "executable": False, "cache": False, "extract": False}]
    job = {**JOB, "epsilon": "PT60S", "executor": "", "async": False, "successCount": 5}
    job |= {"lastError": "", "fetch": fetch, "uris": ["u"], "schedule": "R/2020-03-05/PT1H"}
    ((_, document),) = load_job_files([write("export.json", json.dumps([job]))])
    submission = read_job(document, JobDefaults())
    message = submission.spec.message
    assert ([entry.uri for entry in message.fetch], list(message.uris)) == (["u"], [])
    assert (submission.counters.success_count, submission.warnings) == (5, [])


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.json", '{\n"name": }', "a.json: line 2, column 9"),
        ("a.yaml", "# nothing\n", "a.yaml: is empty"),
        ("a.yaml", "- name: a\n- b", "a.yaml: item 2 is not a job"),
        ("a.yaml", "name: a\nname: b", "a.yaml: line 2.*given twice"),
        ("a.txt", "name: a", "jobs: has no .json"),
    ],
)
def test_errors_name_the_file(write, name, text, message):
    write(f"jobs/{name}", text)
    with pytest.raises(Invalid, match=message):
        load_job_files(["jobs"])


def test_a_missing_file():
    with pytest.raises(Invalid, match="gone: No such file"):
        load_job_files(["gone"])


def test_size_is_limited(write, monkeypatch):
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 1 << 20)
    with pytest.raises(Invalid, match="big: is larger than 1 MiB"):
        load_job_files([write("big", " " * (2 << 20))])


def test_reading_json_loads_neither_protobuf_nor_yaml(write):
    code = (
        "import sys; from kairos.cli.jobs.files import load_job_files; load_job_files(['a.json']);"
        "print([name for name in ('google.protobuf', 'yaml') if name in sys.modules])"
    )
    write("a.json", TEXTS["JSON"])
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"
