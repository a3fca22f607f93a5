"""Exporting and applying definitions."""

import json

import pytest

from support.rest import PASSWORD, grant, subscription, topic


def configure(broker):
    broker.call("PUT", "policies/orders.%3E", {"type": "queue", "max_bytes": "1MiB"})
    broker.create("orders.east", max_messages=5, dead_letter_queue=None)
    broker.create(topic("news"), forward_to=[{"queue": "orders.east", "selector": "a = 1"}])
    broker.create(subscription("news", "app:mine"), selector="b = 2")
    broker.create(subscription("prices.>", "all"))
    broker.call("PUT", "factories/jms%2Fcf", {"xa": True})


def differences(broker, document, **query):
    answer = broker.call("POST", "definitions", document, **query)
    return {(d.kind, d.name): (d.created, d.changes) for d in answer.differences}


def test_export_then_apply_gives_an_empty_broker_the_whole_configuration(broker, start_broker):
    configure(broker)
    broker.connect().subscribe("/temp-queue/replies")
    exported = broker.cli("definitions", "export")
    empty = start_broker("destinations.auto_create=false")

    assert empty.cli("definitions", "apply", stdin=exported).endswith("6 changed.\n")
    empty.crash()

    assert empty.call("GET", "definitions") == json.loads(exported)
    assert differences(empty, json.loads(exported), replace="true") == {}


def test_dry_run_shows_the_difference_and_changes_nothing(broker):
    configure(broker)
    before = broker.call("GET", "definitions")
    wanted = {"destinations": [{"name": "orders.east", "max_messages": 9}, {"name": "new"}]}

    assert differences(broker, wanted, dry_run="true") == {
        ("queue", "orders.east"): (False, [{"name": "max_messages", "before": 5, "after": 9}]),
        ("queue", "new"): (True, []),
    }
    assert broker.call("GET", "definitions") == before
    assert "max_messages: 5 -> 9" in broker.cli(
        "definitions", "apply", "--dry-run", stdin=json.dumps(wanted)
    )


def test_digest_of_a_dry_run_admits_only_the_differences_that_it_listed(broker):
    broker.create("a", max_messages=5)
    wanted = {"destinations": [{"name": "a", "max_messages": 6}, {"name": "b"}]}
    old = broker.call("POST", "definitions", wanted, dry_run="true").digest
    broker.create("a", max_messages=9)

    assert broker.try_call("POST", "definitions", wanted, expect_digest=old).code == "changed"
    assert not broker.exists("b")

    new = broker.call("POST", "definitions", wanted, dry_run="true").digest
    assert len(differences(broker, wanted, expect_digest=new)) == 2


def test_only_replace_drops_attributes_that_are_left_out_and_nothing_is_deleted(broker):
    configure(broker)
    wanted = {"destinations": [{"name": "orders.east", "max_messages": 5}]}

    assert differences(broker, wanted) == {}
    assert differences(broker, wanted, replace="true") == {
        ("queue", "orders.east"): (False, [{"name": "dead_letter_queue", "before": None}])
    }
    assert broker.exists(topic("news"))


def test_definitions_apply_all_or_none(broker):
    configure(broker)
    broker.consumer("busy")
    broker.consumer("busy")
    before = broker.call("GET", "definitions")
    wanted = {
        "policies": [{"pattern": "new.>"}, {"pattern": "orders.>", "type": "both", "max_bytes": 1}],
        "destinations": [
            {"name": "new"},
            {"name": "orders.east", "max_messages": 1},
            {"name": "busy", "ordered": True},
        ],
    }

    refusal = broker.try_call("POST", "definitions", wanted)
    broker.crash()

    assert refusal.detail.startswith("Nothing was changed. destinations[2]: ")
    assert broker.call("GET", "definitions") == before


def user(name, role="app", **more):
    return {"name": name, "role": role, **more}


def test_users_are_created_with_their_grants_and_a_repeat_changes_nothing(broker):
    wanted = {"users": [user("shop", password="s3cret-words", grants=[grant("orders.>", "send")])]}

    preview = broker.request("POST", "definitions", wanted, dry_run="true")
    assert [each.name for each in broker.items("users")] == ["admin"]
    broker.call("POST", "definitions", wanted, expect_digest=preview.json.digest)
    broker.crash()

    client = broker.connect_as("shop", "s3cret-words")
    assert differences(broker, wanted) == {}
    client.send("/queue/orders.east", "m")
    assert "has no grant" in client.try_send("/queue/payroll", "m").text
    shown = [preview.raw, *(broker.request("GET", path).raw for path in ["definitions", "audit"])]
    assert [text for text in shown if b"s3cret" in text] == []


def test_a_password_or_grants_that_are_left_out_stay_even_with_replace(broker):
    broker.add_user("shop", "app", grant("orders.>", "send"))

    assert differences(broker, {"users": [user("shop")]}, replace="true") == {}
    assert differences(broker, {"users": [user("shop", password="another one")]}) == {
        ("user", "shop"): (False, [{"name": "password", "after": "(hidden)"}])
    }
    broker.connect_as("shop", "another one")
    differences(broker, {"users": [user("shop", password=None, grants=None)]})
    shop = broker.call("GET", "users/shop")
    assert (shop.has_password, shop.grants) == (False, None)


def test_only_an_admin_exports_users_and_they_arrive_without_passwords(broker, start_broker):
    operator = broker.add_user("olga", "operator")
    broker.add_user("vic", "viewer", {"pattern": "orders.>"})
    exported = broker.call("GET", "definitions")
    empty = start_broker()

    assert "users" not in operator.call("GET", "definitions")
    assert differences(broker, exported) == {}
    assert set(differences(empty, exported)) == {("user", "olga"), ("user", "vic")}
    assert empty.call("GET", "definitions") == exported
    assert empty.as_user("olga").try_call("GET", "definitions").status == 401


@pytest.mark.parametrize(
    ("refused", "code"),
    [
        (user("admin", "viewer"), "last_admin"),
        (user("admin", "admin", password=None), "last_admin"),
        (user("a:b"), "invalid"),
        (user("b", password="short"), "invalid"),
        (user("b", grants=[grant("x", "manage")]), "invalid"),
        (user("fine"), "invalid"),
        ({"name": "b"}, "invalid"),
    ],
)
def test_a_refused_user_leaves_everything_as_it_was(broker, refused, code):
    before = broker.call("GET", "definitions")
    wanted = {"destinations": [{"name": "new"}], "users": [user("fine", "admin"), refused]}

    refusal = broker.try_call("POST", "definitions", wanted)

    assert (refusal.code, "users[1]: " in refusal.detail) == (code, True)
    assert broker.call("GET", "definitions") == before


def test_a_refused_destination_leaves_the_users_as_they_were(broker):
    broker.consumer("busy")
    broker.consumer("busy")
    wanted = {"destinations": [{"name": "busy", "ordered": True}], "users": [user("shop")]}

    assert broker.try_call("POST", "definitions", wanted).code == "too_many_consumers"
    assert [each.name for each in broker.items("users")] == ["admin"]


def test_one_admin_replaces_another_in_one_document(broker):
    users = [user("admin", "viewer"), user("root", "admin", password=PASSWORD)]

    broker.call("POST", "definitions", {"users": users})

    assert [each.role for each in broker.as_user("root").items("users")] == ["viewer", "admin"]


def test_the_file_at_start_up_adds_users_beside_the_first_admin(start_broker, tmp_path):
    file = tmp_path / "definitions.json"
    file.write_text(json.dumps({"users": [user("shop", password="s3cret-words")]}))

    broker = start_broker(f"definitions.file={file}")
    broker.restart()

    broker.connect_as("shop", "s3cret-words")
    assert [each.name for each in broker.items("users")] == ["admin", "shop"]
    assert [
        each.action for each in broker.items("audit", subject="shop", user="definitions.file")
    ] == ["create"]
