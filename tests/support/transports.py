"""The native API through each of its transports, with requests and replies in their JSON form.

A transport has `call(method, **fields)`, which returns the reply or raises `Refusal`, and a
context manager `watch(**fields)`, which gives the events. The command line is a third
transport, in cli_transport.py.
"""

import base64
import http.client
import json
import time
from contextlib import closing, contextmanager

import grpc
from google.protobuf import json_format

from kairos.api.messages import METHODS
from kairos.model.jobs.rendering import job_document
from kairos.v1 import api_pb2, client, job_pb2

PATIENCE = 60


class Refusal(Exception):
    def __init__(self, code, message, field=""):
        super().__init__(f"{code}: {message}")
        self.code, self.message, self.field = code, message, field


class Transport:
    def submit(self, *jobs, **options):
        return self.call("SubmitJobs", jobs=[{"job": job} for job in jobs], **options)

    def pages(self, method, key, **fields):
        token = None
        while token != "":
            page = self.call(method, pageToken=token or "", **fields)
            token = page["nextPageToken"]
            yield page[key]

    def runs(self, name, count=1, **filters):
        """Waits until the job has that many runs that pass the filters."""

        def found():
            runs = self.call("ListRuns", name=name, **filters)["runs"]
            return runs if len(runs) >= count else None

        return until(found)


class Json(Transport):
    def __init__(self, server, credentials):
        self._server = server
        token = base64.b64encode(credentials.encode()).decode()
        self._headers = {"Authorization": f"Basic {token}" if credentials else ""}

    def call(self, method, **fields):
        reply = self._server.request("POST", f"/api/v1/{method}", fields, self._headers)
        return self._checked(reply.status, reply.json())

    @contextmanager
    def watch(self, **fields):
        link = http.client.HTTPConnection("127.0.0.1", self._server.port, timeout=PATIENCE)
        with closing(link):
            link.request("POST", "/api/v1/WatchEvents", json.dumps(fields), self._headers)
            response = link.getresponse()
            if response.status != 200:
                self._checked(response.status, json.load(response))
            yield map(json.loads, response)

    def _checked(self, status, body):
        if status == 200:
            return body
        code = "UNAUTHENTICATED" if status == 401 else body["code"]
        raise Refusal(code, body["message"], body.get("field", ""))


class Grpc(Transport):
    def __init__(self, stub):
        self.stub = stub

    def call(self, method, **fields):
        with _refusals():
            return plain(getattr(self.stub, method)(_request(method, fields), timeout=PATIENCE))

    @contextmanager
    def watch(self, **fields):
        stream = self.stub.WatchEvents(_request("WatchEvents", fields), timeout=PATIENCE)
        try:
            with _refusals():
                yield map(plain, stream)
        finally:
            stream.cancel()


@contextmanager
def over_json(server, credentials=None):
    yield Json(server, server.credentials if credentials is None else credentials)


@contextmanager
def over_grpc(server, credentials=None):
    credentials = server.credentials if credentials is None else credentials
    with client.connect(server.grpc_address, credentials=credentials) as stub:
        yield Grpc(stub)


TRANSPORTS = {"json": over_json, "grpc": over_grpc}


def until(condition):
    give_up = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < give_up, "gave up waiting"
        time.sleep(0.02)
    return found


def plain(message):
    """The JSON mapping that api.proto promises, worked out apart from the server's."""
    if isinstance(message, job_pb2.Job):
        return job_document(message)
    if isinstance(message, bytes):
        return base64.b64encode(message).decode()
    if not hasattr(message, "DESCRIPTOR"):
        return message
    document = {}
    for field in message.DESCRIPTOR.fields:
        value = getattr(message, field.name)
        if field.message_type and field.message_type.GetOptions().map_entry:
            document[field.json_name] = dict(value)
        elif field.is_repeated:
            document[field.json_name] = list(map(plain, value))
        elif not field.has_presence or message.HasField(field.name):
            document[field.json_name] = plain(value)
    return document


def _request(method, fields):
    return json_format.ParseDict(fields, getattr(api_pb2, METHODS[method].input_type.name)())


@contextmanager
def _refusals():
    try:
        yield
    except grpc.RpcError as error:
        field = dict(error.trailing_metadata() or ()).get("field", "")
        raise Refusal(error.code().name, error.details(), field) from None
