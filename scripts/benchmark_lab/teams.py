"""What tokens and teams cost."""

from base64 import b64encode
from functools import partial
from statistics import median

import msgspec

from . import load
from .figures import Figures, Row, at_least, at_most
from .measurement import Measurement, Setup, Work, expect, seconds
from .subject import Subject, job, kairos, mesos

REGISTERED = 20_000
ROUNDS = 20
STORED, TEAMS = 100_000, 10


def signed(message: bytes, token: str) -> bytes:
    header = b"Authorization: Basic " + b64encode(f"ci:{token}".encode())
    return message.replace(b"\r\n", b"\r\n" + header + b"\r\n", 1)


def add_user(subject: Subject, team: str) -> str:
    return str(subject.call("AddUser", name="ci", write=[team], runAs=["*"])["token"])


def registering(setup: Setup) -> Figures:
    """The two take turns on one server, so that both meet the same state and the same noise."""
    each = setup.scaled(REGISTERED // ROUNDS // 2)
    with mesos() as cluster, kairos(setup, cluster) as subject:
        subject.boot()
        token = add_user(subject, "data")
        rates: dict[str, list[float]] = {"token": [], "none": []}
        for turn in range(ROUNDS):
            for who in sorted(rates, reverse=bool(turn % 2)):
                works = (Work(f"{who[:4]}-{turn:02}-{n:04}") for n in range(each))
                messages = [subject.registration(work, scheduled=True) for work in works]
                messages = [signed(m, token) for m in messages] if who == "token" else messages
                rates[who].append(each / seconds(partial(load.send_all, subject.port, messages)))
        expect("the team's jobs", subject.call("ListJobs", team=["data"])["total"], each * ROUNDS)
        expect("jobs stored", subject.stored(), 2 * each * ROUNDS)
    return {who: median(found) for who, found in rates.items()}


def listing(setup: Setup) -> Figures:
    count = setup.scaled(STORED, TEAMS) // TEAMS * TEAMS
    with mesos() as cluster, kairos(setup, cluster) as subject:
        subject.boot()
        token = add_user(subject, "team-0")
        jobs = [job(Work(f"job-{n:06}")) | {"team": f"team-{n % TEAMS}"} for n in range(count)]
        subject.submit(jobs)
        page = load.request("GET", "/api/v1/ListJobs")
        asks = {"admin": (page, count), "team": (signed(page, token), count // TEAMS)}
        took: dict[str, list[float]] = {who: [] for who in asks}
        for turn in range(9):
            for who, (message, total) in asks.items():
                subject.submit([jobs[0] | {"description": f"{who} {turn}"}])
                took[who].append(seconds(partial(load.ask, subject.port, message)) * 1000)
                reply = msgspec.json.decode(load.ask(subject.port, message))
                expect(f"jobs that the {who} sees", reply["total"], total)
    return {who: median(found) for who, found in took.items()}


MEASUREMENT = Measurement(
    "teams",
    "Registering is as in `store`, in turns of 500 jobs, with a team's token and with none. A "
    "listing is the first page of ListJobs with its totals, just after a change, among 100,000 "
    "jobs of ten teams.",
    {"registering": registering, "listing": listing},
    [
        Row(
            "Register with a team's token",
            "jobs/s",
            "registering/token",
            at_least(0.95),
            ("registering/none",),
        ),
        Row(
            "List a team's jobs, against an admin's",
            "ms",
            "listing/team",
            at_most(1),
            ("listing/admin",),
        ),
    ],
    minutes=0.5,
)
