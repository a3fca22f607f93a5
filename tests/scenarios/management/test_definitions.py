"""Exporting and applying definitions."""

import json

from support.rest import subscription, topic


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

    assert empty.cli("definitions", "apply", stdin=exported).endswith("7 changed.\n")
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
