"""An export of definitions has what an operator configured, and not what was auto-created."""

import json

from support.rest import grant, subscription, topic


def exported(broker, **query):
    return [each.name for each in broker.call("GET", "definitions", **query).destinations]


def test_export_leaves_out_a_destination_until_an_operator_configures_it(broker):
    broker.call("PUT", "policies/>", {"max_messages": 9})
    broker.create("created")
    for name in ["auto", "changed", "declared", "paused", "put"]:
        broker.send(name, "a")
    broker.pause("paused")
    assert exported(broker) == ["created"]

    broker.configure("changed", max_messages=5)
    broker.configure("changed", inherit=["max_messages"])
    broker.create("put")
    broker.call("POST", "definitions", {"destinations": [{"name": "declared"}]})
    broker.restart()

    assert exported(broker) == ["changed", "created", "declared", "put"]
    everything = json.loads(broker.cli("definitions", "export", "--auto-created"))
    assert {"auto", "paused", "put"} <= {each["name"] for each in everything["destinations"]}


def test_declaring_an_auto_created_queue_is_a_difference(broker):
    broker.send("auto", "a")
    document = {"destinations": [{"name": "auto"}]}
    expected = [{"kind": "queue", "name": "auto", "created": False, "changes": []}]

    assert broker.call("POST", "definitions", document, dry_run="true").differences == expected
    assert exported(broker) == []
    assert broker.call("POST", "definitions", document).differences == expected
    assert broker.call("POST", "definitions", document).differences == []


def test_export_carries_alerts_and_groups_to_another_broker(start_broker):
    source, target = start_broker(), start_broker()
    assert source.call("GET", "definitions").groups == []
    source.call("PUT", "alerts/a", {"url": "http://127.0.0.1:1/hidden", "pattern": "none"})
    source.call("PUT", "groups/g", {"role": "app", "grants": [grant("q", "send")]})
    export = source.call("GET", "definitions")

    applied = target.call("POST", "definitions", export)

    assert [each.kind for each in applied.differences] == ["alert", "group"]
    assert target.call("GET", "definitions") == export
    assert "hidden" not in json.dumps(export)
    assert source.call("POST", "definitions", export, replace="true").differences == []
    assert not {"groups", "users"} & set(
        source.add_user("ann", "operator").call("GET", "definitions")
    )


def test_subscription_brings_its_auto_created_topic_to_another_broker(start_broker):
    source, target = start_broker(), start_broker("destinations.auto_create=false")
    source.create(subscription("news", "audit"))
    assert exported(source) == []

    target.call("POST", "definitions", source.call("GET", "definitions"))

    target.send(topic("news"), "a")
    assert target.bodies(subscription("news", "audit")) == ["a"]
    assert exported(target) == []


def test_applying_an_export_leaves_an_auto_created_queue_and_its_messages_alone(broker):
    broker.send("auto", "a")

    applied = broker.call("POST", "definitions", broker.call("GET", "definitions"), replace="true")

    assert applied.differences == []
    assert broker.bodies("auto") == ["a"]


def test_refused_definitions_leave_a_destination_auto_created(broker):
    for name in "ab":
        broker.send(name, "m")
    loop = {"name": "loop", "forward_to": ["loop"]}
    document = {"destinations": [{"name": "a"}, {"name": "b", "max_messages": 5}, loop]}

    assert "destinations[2]" in broker.try_call("POST", "definitions", document).detail

    assert exported(broker) == []
    broker.restart()
    assert exported(broker) == []
