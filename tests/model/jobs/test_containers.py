import pytest

from kairos.model.errors import Invalid
from kairos.model.jobs.intake import JobDefaults, read_job

MAPPED = [{"portMappings": [{"containerPort": 80, "hostPort": 31000}]}]
USER = [{"key": "user", "value": "1000"}]


def read(container, chronos=False, **fields):
    job = {"name": "a", "container": {"image": "i", **container}, **fields}
    return read_job(job, JobDefaults(), chronos=chronos)


def external(provider, **more):
    return {
        "containerPath": f"/{provider}",
        "external": {"name": "v", "provider": provider, **more},
    }


@pytest.mark.parametrize(
    ("container", "fields", "field"),
    [
        ({}, {"runAsUser": "app"}, "runAsUser"),
        ({}, {"gpus": 1}, "gpus"),
        ({"volumes": [{"containerPath": "c", "hostPath": "h"}]}, {}, "volumes[0].containerPath"),
        ({"volumes": [{"containerPath": "c"}]}, {}, "volumes[0].containerPath"),
        ({"volumes": [external("a"), {"containerPath": "/a/"}]}, {}, "volumes[1].containerPath"),
        ({"volumes": [external("a"), external("b")]}, {}, "volumes"),
    ],
)
def test_what_fails_only_under_docker_is_refused_there(container, fields, field):
    with pytest.raises(Invalid) as refusal:
        read(container, **fields)
    assert refusal.value.field.removeprefix("container.") == field
    assert read({**container, "type": "MESOS"}, **fields).warnings == []


@pytest.mark.parametrize(
    ("container", "field"),
    [
        ({"networkInfos": MAPPED}, "networkInfos[0].portMappings"),
        ({"networkName": "n"}, "networkName"),
        ({"network": "BRIDGE", "networkInfos": [{"name": "n"}]}, "networkInfos"),
        ({"network": "BRIDGE", "networkInfos": [{"labels": USER}]}, "networkInfos[0].labels"),
        ({"volumes": [external("a", options=USER)]}, "volumes[0].external.options"),
        ({"type": "MESOS", "parameters": USER}, "parameters"),
        ({"type": "MESOS", "network": "BRIDGE"}, "network"),
    ],
)
def test_what_is_ignored_is_warned_of(container, field):
    assert [warning.split(":")[0] for warning in read(container).warnings] == [f"container.{field}"]


@pytest.mark.parametrize(
    ("container", "fields"),
    [
        ({"network": "BRIDGE", "networkInfos": MAPPED}, {}),
        ({"network": "USER", "networkName": "n", "networkInfos": [{"name": "n"}]}, {}),
        (
            {
                "volumes": [
                    external("a"),
                    {**external("a"), "containerPath": "b"},
                    {"containerPath": "/c", "hostPath": "h"},
                ]
            },
            {},
        ),
        ({}, {"runAsUser": "root"}),
        ({"parameters": USER}, {"runAsUser": "app"}),
    ],
)
def test_what_works_is_accepted_without_a_word(container, fields):
    assert read(container, **fields).warnings == []


@pytest.mark.parametrize("container", [{"type": "MESOS"}, {"network": "USER", "networkName": "n"}])
def test_only_dockers_own_networks_need_no_name(container):
    with pytest.raises(Invalid) as refusal:
        read({**container, "networkInfos": MAPPED})
    assert refusal.value.field == "container.networkInfos[0].name"


@pytest.mark.parametrize("fields", [{"runAsUser": "app"}, {"gpus": 1}])
def test_what_does_not_reach_docker_is_refused_with_what_to_use(fields):
    with pytest.raises(Invalid, match=r"use container\.type MESOS"):
        read({}, **fields)


def test_a_name_does_not_save_mappings_on_the_hosts_network_from_their_warning():
    warnings = read({"networkInfos": [{"name": "n", **MAPPED[0]}]}).warnings
    assert "container.networkInfos[0].portMappings" in [each.split(":")[0] for each in warnings]


def test_chronoss_clients_may_still_name_a_user():
    (warning,) = read({}, chronos=True, runAsUser="app").warnings
    assert warning.startswith("runAsUser: does not reach a DOCKER container")
