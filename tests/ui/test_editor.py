"""Creating and editing a job."""

import json
import re

import pytest

from mesos_lab import free_port
from tests.support.browser import (
    click,
    expect,
    field,
    names,
    region,
    stored,
    submit,
)
from tests.support.kairos import Kairos


@pytest.fixture
def refusals():
    return ["status of 40[049]"]


def edit(page, name):
    page.goto(f"/#/jobs/{name}/edit")
    expect(field(page, "Name")).to_have_value(name)


def save(page, name, verb="Save"):
    click(page, verb)
    expect(page.get_by_role("heading", level=1)).to_have_text(name)


def test_saving_says_that_the_owner_will_hear_nothing(page, kairos):
    submit(kairos, "unheard")
    edit(page, "unheard")
    field(page, "Owner").fill("ann@example.com")
    save(page, "unheard")
    expect(page.get_by_text("Owners will be told nothing")).to_be_visible()


def test_faults_come_together_beside_their_fields_and_clear_when_mended(page, kairos):
    submit(kairos, "taken")
    page.goto("/#/new")
    field(page, "Name").fill("taken")
    field(page, "Command").fill("false")
    field(page, "CPUs").fill("many")
    click(page, "Add a constraint")
    field(page, "Attribute of constraint 1").fill("rack")
    click(page, "Create job")
    expect(field(page, "Name")).to_be_focused()
    for control, words in [
        (field(page, "Name"), "^A job with this name already exists"),
        (field(page, "Schedule"), "^This is empty"),
        (field(page, "CPUs"), "^Must be a plain number"),
        (page.get_by_role("group", name="Constraints"), "^Item 1, value: is required"),
    ]:
        expect(control).to_have_accessible_description(re.compile(words))
    assert stored(kairos, "taken")["command"] == "true"

    field(page, "CPUs").fill("0.5")
    expect(page.locator("[aria-invalid]")).to_have_count(3)
    field(page, "Name").fill("free")
    field(page, "Schedule").fill("@daily")
    field(page, "Value of constraint 1").fill("r1")
    expect(page.locator("[aria-invalid], .refusal")).to_have_count(0)
    # The preview moves the button as it comes.
    expect(page.get_by_role("group", name="Next runs").get_by_role("listitem")).to_have_count(5)
    save(page, "free", "Create job")


def test_an_edit_keeps_the_fields_that_the_form_does_not_show(page, kairos):
    variables = [{"name": "KEY", "value": "a\nb"}]
    rest = {"labels": {"a": "b"}, "jitter": "5s", "environmentVariables": variables}
    submit(kairos, "edited", command="true\r\ntrue", **rest)
    before = stored(kairos, "edited")
    edit(page, "edited")
    field(page, "Description").fill("mine")
    for kind in ("service", ""):
        page.get_by_label("Type", exact=True).select_option(kind)
    click(page, "Add a constraint")
    field(page, "Attribute of constraint 1").fill("hostname")
    field(page, "Operator of constraint 1").fill("UNIQUE")
    click(page, "JSON")
    document = json.loads(field(page, "Job as JSON").input_value())
    field(page, "Job as JSON").fill(json.dumps(document | {"killGrace": "9s"}))
    click(page, "Form")
    expect(field(page, "Description")).to_have_value("mine")
    save(page, "edited")
    mine = {"description": "mine", "killGrace": "9s", "constraints": [["hostname", "UNIQUE"]]}
    assert stored(kairos, "edited") == before | mine


def test_a_container_job_is_created_and_keeps_its_volumes_when_its_image_changes(page, kairos):
    volumes = [{"containerPath": "/data", "hostPath": "/srv", "mode": "RO"}]
    # The embedded agent runs no containers. A server that has yet to find Mesos stores them.
    flags = ("--master", f"127.0.0.1:{free_port()}", "--grpc_port", 0)
    with Kairos(kairos.state_dir.with_name("containers"), *flags) as server:
        page.goto(f"{server.url}/#/new")
        field(page, "Name").fill("boxed")
        field(page, "Container image").fill("alpine:3 ")
        page.get_by_label("Runs", exact=True).select_option("request")
        save(page, "boxed", "Create job")
        expect(region(page, "Details")).to_contain_text("alpine:3")
        job = stored(server, "boxed")
        assert job["container"] == {"image": "alpine:3"} and "command" not in job

        submit(server, "boxed", container={"image": "alpine:3", "volumes": volumes})
        click(page, "Edit", "link")
        field(page, "Container image").fill("")
        click(page, "Save")
        expect(field(page, "Container image")).to_have_accessible_description(
            re.compile("required")
        )
        field(page, "Container image").fill("alpine:4")
        save(page, "boxed")
        assert stored(server, "boxed")["container"] == {"image": "alpine:4", "volumes": volumes}
        page.close()


def test_an_edit_is_applied_to_a_version_that_came_meanwhile(page, kairos):
    submit(kairos, "shared", owner="a@example.com")
    edit(page, "shared")
    field(page, "Description").fill("mine")
    submit(kairos, "shared", command="echo theirs")
    theirs = stored(kairos, "shared")
    expect(page.get_by_text("now at version 2")).to_be_visible()  # It moves the button.
    save(page, "shared")
    assert stored(kairos, "shared") == theirs | {"description": "mine"}


def test_fields_that_both_changed_are_shown_before_either_wins(page, kairos):
    submit(kairos, "fought")
    edit(page, "fought")
    field(page, "Description").fill("my words")
    field(page, "Command").fill("echo mine")
    submit(kairos, "fought", description="their words", command="echo theirs", retries=7)
    theirs = stored(kairos, "fought")
    expect(page.get_by_text("now at version 2")).to_be_visible()
    click(page, "Save")
    expect(page.get_by_role("row", name="Command")).to_contain_text("echo mineecho theirs")
    assert stored(kairos, "fought") == theirs

    click(page, "Use theirs for Command")
    expect(field(page, "Command")).to_have_value("echo theirs")
    save(page, "fought")
    assert stored(kairos, "fought") == theirs | {"description": "my words"}


def test_an_edit_outlives_its_job_and_never_replaces_a_namesake(page, kairos):
    submit(kairos, "phoenix")
    edit(page, "phoenix")
    field(page, "Command").fill("echo precious")
    kairos.api("DeleteJob", name="phoenix")
    expect(page.get_by_text("This job has been deleted")).to_be_visible()
    submit(kairos, "phoenix", command="echo newcomer")
    expect(page.get_by_text("another now has its name")).to_be_visible()
    click(page, "Save")
    expect(page.locator(".refusal")).to_contain_text("has been deleted")
    expect(field(page, "Command")).to_have_value("echo precious")
    assert stored(kairos, "phoenix")["command"] == "echo newcomer"

    kairos.api("DeleteJob", name="phoenix")
    click(page, "Make it a new job")
    save(page, "phoenix", "Create job")
    assert stored(kairos, "phoenix")["command"] == "echo precious"


def test_a_press_meant_to_keep_an_edit_cannot_land_on_the_button_that_discards_it(page, kairos):
    submit(kairos, "usurped")
    edit(page, "usurped")
    field(page, "Command").fill("echo precious")
    kairos.api("DeleteJob", name="usurped")
    page.get_by_role("button", name="Make it a new job").focus()
    submit(kairos, "usurped", command="echo newcomer")
    discard = page.get_by_role("button", name="Discard my edit")
    assert discard.evaluate("button => button === document.activeElement") is False


def test_names_lose_stray_spaces_and_take_no_line_break(page, kairos):
    page.goto("/#/new")
    field(page, "Name").fill("tidy ")
    field(page, "Command").fill("true")
    page.get_by_label("Runs", exact=True).select_option("request")
    click(page, "Add a variable")
    field(page, "Value of variable 1").fill(" kept ")
    field(page, "Name of variable 1").press_sequentially("KEY \n")
    expect(page.get_by_role("heading", level=1)).to_have_text("tidy")
    assert names(kairos, "tidy") == ["tidy"]
    assert stored(kairos, "tidy")["environmentVariables"] == [{"name": "KEY", "value": " kept "}]


def test_any_change_survives_a_visit_to_another_page(page, kairos):
    submit(kairos, "roamer", environmentVariables={"A": "1", "B": "2"})
    edit(page, "roamer")
    click(page, "Remove variable 1")
    click(page, "Agents", "link")
    expect(page.get_by_role("heading", level=1)).to_have_text("Agents")
    page.go_back()
    expect(field(page, "Name of variable 1")).to_have_value("B")

    field(page, "Description").press_sequentially("half a wo")
    page.go_forward()  # The field is taken away while it has the focus and a change to report.
    expect(page.get_by_role("heading", level=1)).to_have_text("Agents")
    page.go_back()
    expect(field(page, "Description")).to_have_value("half a wo")


@pytest.mark.parametrize("name", ["slow-old", "slow-new"])
def test_what_is_typed_during_a_slow_save_is_kept(page, kairos, name):
    submit(kairos, "slow-old")
    if name == "slow-old":
        edit(page, name)
    else:
        page.goto("/#/new")
        field(page, "Name").fill(name)
        page.get_by_label("Runs", exact=True).select_option("request")
    field(page, "Command").fill("echo sent")

    def type_meanwhile(route):
        field(page, "Description").fill("typed later")
        route.continue_()

    page.route("**/SubmitJobs", type_meanwhile, times=1)
    page.locator("button.primary").click()
    expect(page.get_by_role("status")).to_contain_text("is not saved yet")
    expect(page.get_by_role("heading", level=1)).to_have_text(f"Edit {name}")
    expect(field(page, "Description")).to_have_value("typed later")
    assert stored(kairos, name)["command"] == "echo sent"
    save(page, name)
    assert stored(kairos, name)["description"] == "typed later"


def test_the_form_shows_json_as_the_server_reads_it(page):
    page.goto("/#/new")
    click(page, "JSON")
    job = {"name": "j", "schedule": "30 2 * * *", "schedule_time_zone": "Asia/Tokyo", "cpus": "x"}
    field(page, "Job as JSON").fill(json.dumps(job))
    click(page, "Form")
    expect(field(page, "Time zone")).to_have_value("Asia/Tokyo")
    expect(field(page, "CPUs")).to_have_value("x")
    times = page.get_by_role("group", name="Next runs").get_by_role("listitem")
    expect(times).to_contain_text([re.compile(r"02:30:00 GMT\+9.*17:30:00 UTC here")] * 5)

    click(page, "JSON")
    field(page, "Job as JSON").fill('{"name": "j",\n "type" "SERVICE"}')
    click(page, "Form")
    expect(page.locator(".refusal")).to_contain_text("not valid JSON: see line 2")
    field(page, "Job as JSON").fill('{"name": "j", "type": "SERVICE"}')
    click(page, "Form")
    expect(page.get_by_label("Type", exact=True)).to_have_value("service")


def test_the_form_sets_a_pipelines_fields_and_a_services(page, kairos):
    kairos.api("SetPool", name="db", size=1)
    kairos.api("SetSecret", name="password", team="data", value="hush")
    page.goto("/#/new")
    page.get_by_label("Runs", exact=True).select_option("request")
    typed = {
        "Name": "rich",
        "Team": "data",
        "Command": "sleep 600",
        "Priority": "-5",
        "Pools": "db, ",
    }
    typed |= {"Parameters": "REGION=eu\nURL=a=b\n", "If no success in": "4h", "Ports": "0, 0"}
    for label, text in typed.items():
        field(page, label).fill(text)
    click(page, "Add a variable")
    field(page, "Name of variable 1").fill("KEY")
    field(page, "Secret of variable 1").fill("password")
    save(page, "rich", "Create job")
    wanted = {
        "team": "data",
        "priority": -5,
        "pools": ["db"],
        "params": {"REGION": "eu", "URL": "a=b"},
        "alert": {"succeedWithin": "4h"},
        "ports": [0, 0],
        "environmentVariables": [{"name": "KEY", "secret": "password"}],
    }
    assert stored(kairos, "rich").items() >= wanted.items()

    click(page, "Edit", "link")
    expect(field(page, "Parameters")).to_have_value("REGION=eu\nURL=a=b")
    page.get_by_label("Type", exact=True).select_option("service")
    page.get_by_label("Updates").select_option("stop-first")
    field(page, "Health check path").fill("/up")
    save(page, "rich")
    job = stored(kairos, "rich")
    assert (job["update"], job["healthCheck"]) == ({"order": "stop-first"}, {"path": "/up"})
    assert job.keys().isdisjoint({"pools", "params", "alert"})
