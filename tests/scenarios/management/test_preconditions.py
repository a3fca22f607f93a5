"""ETag, If-Match and If-None-Match on what is configured."""

import concurrent.futures
import re
import subprocess
import typing

import pytest

from support.broker import ROOT
from support.rest import PASSWORD, grant

BRIDGE = {"url": "amqp://127.0.0.1:1", "remote": "far", "local": "near", "password": "secret"}
ALERT = {"url": "http://127.0.0.1:1/hook"}
NEW = {"If-None-Match": "*"}


class Subject(typing.NamedTuple):
    path: str
    initial: dict
    method: str
    changes: list


def limits(path):
    return Subject(path, {}, "PATCH", [{"max_messages": n} for n in range(1, 7)])


CREATED = [
    limits("queues/q"),
    limits("topics/t"),
    limits("policies/p.*"),
    Subject("topics/u/subscriptions/s", {}, "PUT", [{"selector": f"a = {n}"} for n in range(6)]),
    Subject("factories/f", {}, "PATCH", [{"prefetch": n} for n in range(1, 7)]),
    Subject("bridges/b", BRIDGE, "PATCH", [{"password": f"secret {n}"} for n in range(6)]),
    Subject("alerts/a", ALERT, "PATCH", [{"url": f"http://127.0.0.1:1/{n}"} for n in range(6)]),
    Subject(
        "groups/g",
        {"role": "app"},
        "PATCH",
        [{"grants": [grant(f"q{n}", "send")]} for n in range(6)],
    ),
    Subject(
        "users/ann",
        {"role": "app", "password": PASSWORD},
        "PATCH",
        [{"password": f"password {n}"} for n in range(6)],
    ),
]
SETTINGS = Subject("settings", {}, "PATCH", [{"attention.after_ms": n} for n in range(1, 7)])
DEFINITIONS = Subject(
    "definitions",
    {},
    "POST",
    [
        {
            "destinations": [{"name": f"d{i}", "max_messages": n} for i in range(8)],
            "users": [{"name": "bob", "role": "app", "password": PASSWORD}] if n % 2 else [],
        }
        for n in range(1, 7)
    ],
)
SUBJECTS = [*CREATED, SETTINGS, DEFINITIONS]


def tag_of(broker, path):
    answer = broker.request("GET", path)
    assert answer.status == 200, answer.raw
    return answer.headers["ETag"]


def change(broker, subject, index, tag):
    return broker.request(subject.method, subject.path, subject.changes[index], {"If-Match": tag})


def create_all(broker):
    for subject in CREATED:
        broker.call("PUT", subject.path, subject.initial)


def test_change_with_the_present_tag_is_made_and_one_with_an_older_tag_is_not(broker):
    create_all(broker)
    for subject in SUBJECTS:
        first = tag_of(broker, subject.path)
        made = change(broker, subject, 0, first)
        second = tag_of(broker, subject.path)
        refused = change(broker, subject, 1, first)

        assert re.fullmatch('"[0-9a-f]{32}"', first)
        assert made.status == 200, made.raw
        assert made.headers["ETag"] == (None if subject is DEFINITIONS else second)
        assert (refused.status, refused.json.code) == (412, "precondition_failed")
        assert tag_of(broker, subject.path) == second != first


def test_tag_of_the_definitions_covers_everything_that_they_hold(broker):
    tags = [tag_of(broker, "definitions")]
    for subject in CREATED:
        broker.call("PUT", subject.path, subject.initial)
        tags.append(tag_of(broker, "definitions"))
        broker.call(subject.method, subject.path, subject.changes[0])
        tags.append(tag_of(broker, "definitions"))

    assert len(set(tags)) == len(tags)


def test_only_one_of_several_changes_with_one_tag_is_made(start_broker):
    broker = start_broker("auth.password_iterations=50000")
    create_all(broker)
    with concurrent.futures.ThreadPoolExecutor(6) as pool:
        for subject in SUBJECTS:
            tag = tag_of(broker, subject.path)
            racing = [pool.submit(change, broker, subject, index, tag) for index in range(6)]

            assert sorted(each.result().status for each in racing) == [200] + [412] * 5, subject


def test_deletion_and_creation_obey_their_conditions(broker):
    for path, initial, _, _ in CREATED:
        assert broker.try_call("PUT", path, initial, headers={"If-Match": "*"}).status == 412
        created = broker.request("PUT", path, initial, NEW)
        assert created.status == 201
        assert "exists already" in broker.try_call("PUT", path, initial, headers=NEW).detail
        assert broker.try_call("DELETE", path, headers={"If-Match": '"other"'}).status == 412

        present = {"If-Match": created.headers["ETag"]}
        broker.call("DELETE", path, headers=present)
        assert broker.try_call("DELETE", path, headers=present).code == "not_found"
        assert broker.try_call("PUT", path, initial, headers=present).status == 412


def test_token_has_a_tag_that_only_those_who_see_it_can_test(broker):
    path = "tokens/" + broker.call("POST", "tokens", {"name": "payroll"}).id
    other = broker.add_user("ann", "viewer")
    wrong = {"If-Match": '"other"'}

    assert "token" not in broker.call("GET", path)
    assert other.try_call("GET", path).code == "not_found"
    assert other.try_call("DELETE", path, headers=wrong).code == "not_found"
    assert broker.try_call("DELETE", path, headers=wrong).status == 412
    broker.call("DELETE", path, headers={"If-Match": tag_of(broker, path)})
    assert broker.items("tokens") == []


# The fixture of a cluster discards the stored settings at a restart.
@pytest.mark.only_on("sqlite", "postgresql")
def test_tags_ignore_traffic_pauses_and_a_restart(broker):
    create_all(broker)
    for subject in SUBJECTS:
        change(broker, subject, 0, "*")
    broker.call("PATCH", "users/ann", {"grants": [grant("q", "send")]})
    tags = [tag_of(broker, subject.path) for subject in SUBJECTS]

    broker.send("q", "a")
    broker.send("auto-created", "a")
    broker.pause("q")
    broker.call("POST", "bridges/b/pause")
    broker.call("POST", "alerts/a/silence", {"duration_ms": 60_000})
    broker.call("POST", "tokens", {"name": "payroll", "owner": "ann"})
    assert [tag_of(broker, subject.path) for subject in SUBJECTS] == tags
    broker.restart()
    assert [tag_of(broker, subject.path) for subject in SUBJECTS] == tags


def test_tag_returns_with_the_configuration_but_never_with_a_password(broker):
    create_all(broker)
    paths = ["bridges/b", "users/ann", "definitions"]
    tags = [tag_of(broker, path) for path in paths]

    for window, role in [(7, "viewer"), (None, "app")]:
        broker.call("PATCH", "bridges/b", {"window": window} if window else {"inherit": ["window"]})
        broker.call("PATCH", "users/ann", {"role": role})
    broker.call("PATCH", "bridges/b", {"password": BRIDGE["password"]})
    broker.call("PATCH", "users/ann", {"password": PASSWORD})
    assert [tag_of(broker, path) for path in paths] == tags

    # A tag that came back with the password would confirm a guess at it.
    for path, password in [("bridges/b", BRIDGE["password"]), ("users/ann", PASSWORD)]:
        before = {tag_of(broker, path), tag_of(broker, "definitions")}
        broker.call("PATCH", path, {"password": "another one"})
        broker.call("PATCH", path, {"password": password})
        assert not before & {tag_of(broker, path), tag_of(broker, "definitions")}


def test_tag_matches_as_proxies_and_shells_leave_it(broker):
    broker.create("q")
    broker.create("other")
    bare = tag_of(broker, "queues/q").strip('"')

    def status(header):
        return broker.request("PATCH", "queues/q", {}, {"if-match": header}).status

    for accepted in [f'W/"{bare}"', f'"{bare}-gzip"', bare, f'"a", "{bare}" ,, "b"', "*"]:
        assert status(accepted) == 200, accepted
    for other in [f'"{bare[:-1]}"', f'"{bare}0"', tag_of(broker, "queues/other")]:
        assert status(other) == 412, other
    for malformed in [" ", ",", '""', '"', f'"{bare}', "W/", f'*, "{bare}"', f'"a" "{bare}"']:
        assert status(malformed) == 400, malformed


def test_get_says_whether_the_configuration_has_changed(broker):
    broker.create("q")
    tag = tag_of(broker, "queues/q")
    same = broker.request("GET", "queues/q", headers={"If-None-Match": f"W/{tag}"})

    assert (same.status, same.raw, same.headers["ETag"]) == (304, b"", tag)
    assert broker.try_call("PATCH", "queues/q", {}, headers={"If-None-Match": tag}).status == 412
    broker.configure("q", max_messages=1)
    assert broker.request("GET", "queues/q", headers={"If-None-Match": tag}).status == 200
    assert broker.try_call("GET", "queues/q", headers={"If-Match": tag}).status == 412


def test_precondition_that_cannot_be_honoured_is_refused_by_name(broker):
    broker.create("q")
    for method, path, body, header in [
        ("POST", "queues/q/messages", {"body": "a"}, "If-Match"),
        ("POST", "queues/q/import", b'{"body": "a"}', "If-None-Match"),
        ("POST", "queues/q/pause", None, "If-Match"),
        ("POST", "broker/pause", None, "If-Match"),
        ("GET", "destinations", None, "If-Match"),
        ("GET", "/healthz", None, "If-None-Match"),
        ("DELETE", "queues/q", None, "If-Unmodified-Since"),
    ]:
        refusal = broker.try_call(method, path, body, headers={header: "*"})

        assert refusal.code == "unsupported"
        assert header in refusal.detail
    assert (broker.show("q").state, broker.bodies("q")) == ("running", [])
    assert broker.request("GET", "destinations", headers={"If-None-Match": '"a"'}).status == 200


def test_caller_without_the_right_learns_nothing_from_a_precondition(broker):
    broker.create("q")
    other = broker.add_user("ann", "operator", grant("elsewhere", "manage"))

    for path in ["queues/q", "queues/missing"]:
        assert other.try_call("PUT", path, headers=NEW).code == "forbidden"


def test_repeat_gets_the_first_answer_and_a_failed_precondition_leaves_the_key_free(broker):
    creation = {**NEW, "Idempotency-Key": "one"}
    first = broker.request("PUT", "queues/q", {}, creation)
    broker.configure("q", max_messages=1)
    broker.restart()
    repeat = broker.request("PUT", "queues/q", {}, creation)

    assert (repeat.status, repeat.raw) == (201, first.raw)
    assert repeat.headers["ETag"] == first.headers["ETag"]

    for tag, status in [(first.headers["ETag"], 412), (tag_of(broker, "queues/q"), 200)]:
        headers = {"If-Match": tag, "Idempotency-Key": "two"}
        assert broker.request("PATCH", "queues/q", {"max_messages": 2}, headers).status == status
    assert broker.show("q").attributes.max_messages == 2


def test_commands_print_a_tag_and_obey_it(broker):
    create_all(broker)
    for show, update in [
        ("queue show q", "queue set q max_messages=1"),
        ("subscription show u s", "subscription create u s --selector a=1"),
        ("policy show p.*", "policy set p.* max_messages=1"),
        ("factory show f", "factory set f prefetch=1"),
        ("bridge show b", "bridge set b window=1"),
        ("alert show a", "alert set a min_depth=1"),
        ("group show g", "group set g --role viewer"),
        ("user show ann", "user set ann --role viewer"),
        ("config list", "config set attention.after_ms=1"),
        ("definitions export", "definitions apply -"),
    ]:
        tag = broker.cli(*show.split(), "--etag").strip()
        command = [*update.split(), "--if-match", tag]
        document = '{"destinations": [{"name": "new"}]}'

        broker.cli(*command, stdin=document)
        assert "no longer has the tag" in broker.cli(*command, stdin=document, status=1)
    assert "exists already" in broker.cli("queue", "create", "q", "--if-new", status=1)
    assert "no tag" in broker.cli("queue", "delete", "q", "--if-match", "", status=2)
    broker.cli("queue", "delete", "q", "--if-match", "stale", status=1)
    broker.cli("queue", "delete", "q", "--if-match", tag_of(broker, "queues/q"))


@pytest.mark.only_on("sqlite")
def test_example_of_the_manual_works(broker):
    section = (ROOT / "docs/rest.md").read_text().split("## Conditional changes")[1]
    script = section.split("```sh\n")[1].split("```")[0]

    subprocess.run(
        ["sh", "-ec", script.replace("http://127.0.0.1:9700", broker.url)],
        env={"PASSWORD": PASSWORD, "PATH": "/usr/bin:/bin"},
        check=True,
    )

    assert broker.show("orders").attributes.max_messages == 5000
