import json
import random
from urllib.parse import quote

from kairos.v1 import job_pb2
from tests.support.chronos_api import job

SCALARS = [
    *(None, True, False, 0, 1, -1, 2**31, 2**63, 10**30, 0.5, 1e308),
    *("", " ", "a", "b", "0", "NaN", "é\0", "\ud800", "²", "%", "{x}", "../..", "'", "x" * 300),
    *("PT1S", "P1H", "R0//PT0S", "R1/9999-12-31/P1Y", "0 0 30 2 *", "LIKE", "(", "sysbatch"),
]
KEYS = [
    field.json_name
    for message in job_pb2.DESCRIPTOR.message_types_by_name.values()
    for field in message.fields
]
PATHS = [
    *("/jobs", "/jobs/search", "/jobs/summary", "/job/*", "/job/stat/*", "/job/success/*"),
    *("/stats/*", "/graph/csv", "/graph/dot", "/task/*", "/task/kill/*", "/task/all"),
    "/job/*/task/*/progress",
]


def anything(chance, depth=2):
    kind = chance.randrange(4) if depth else 0
    if kind < 2:
        return chance.choice(SCALARS)
    items = [anything(chance, depth - 1) for _ in range(chance.randrange(4))]
    return items if kind == 2 else {chance.choice(KEYS): item for item in items}


async def test_no_request_is_a_server_error(api):
    chance, seen = random.Random(7), set()

    def word():
        text = str(chance.choice(["a", "b", *chance.sample(SCALARS, 2)]))
        return quote(text, safe="", errors="surrogatepass")

    for _ in range(1500):
        if chance.randrange(2):
            method, path = "POST", chance.choice(["/iso8601", "/dependency"])
            body = job(chance.choice("ab"), **chance.choice([{}, {"parents": ["a"]}]))
            body |= {chance.choice(KEYS): anything(chance) for _ in range(chance.randrange(3))}
            body["command"] = "true"
            body.pop("executor", None)
        else:
            method, path = chance.choice(["GET", "PUT", "POST", "DELETE"]), chance.choice(PATHS)
            path = path.replace("*", word(), 1).replace("*", word())
            path += f"?{chance.choice(['arguments', 'any', 'limit', 'offset'])}={word()}"
            body = dict.fromkeys(("statusCode", "numAdditionalElementsProcessed"), anything(chance))
        data = json.dumps(body if chance.randrange(10) else anything(chance)).encode()
        if not chance.randrange(10):
            data = data[: chance.randrange(len(data))] + chance.randbytes(2)
        url = api.client.make_url("/").with_path(api.prefix + path.split("?")[0], encoded=True)
        async with api.client.session.request(
            method,
            type(url)(f"{url}?{path.partition('?')[2]}", encoded=True),
            data=data,
            headers={"Content-Type": "application/json"},
        ) as response:
            assert response.status < 500, (method, path, data, await response.text())
            await response.read()
            seen.add(response.status)
    assert {200, 204, 400} <= seen and api.runtime.terms == 1
