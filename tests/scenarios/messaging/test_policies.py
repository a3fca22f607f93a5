"""Policies, and the rules that they give destinations."""

import json
from urllib.parse import quote

import pytest

from support.rest import topic


def policy(broker, pattern, **attributes):
    broker.call("PUT", f"policies/{quote(pattern, safe='')}", attributes)


def effective(broker, destination, attribute):
    shown = broker.show(destination)
    return shown.attributes[attribute], shown.attribute_sources[attribute]


def test_attributes_come_from_the_destination_then_the_most_specific_policy_then_defaults(broker):
    policy(broker, "orders.*", max_messages=2, max_consumers=2)
    policy(broker, ">", max_messages=1, max_consumers=1, max_producers=1)
    broker.create("orders.east", max_messages=3)
    broker.crash()

    assert effective(broker, "orders.east", "max_messages") == (3, "destination")
    assert effective(broker, "orders.east", "max_consumers") == (2, "policy orders.*")
    assert effective(broker, "orders.east", "max_producers") == (1, "policy >")
    assert effective(broker, "orders.east", "max_redeliveries") == (6, "default")


def test_policy_changes_at_run_time_and_frees_a_waiting_producer(broker):
    broker.send("orders", "a")
    policy(broker, "*", max_messages=1)
    producer = broker.connect()
    waiting = producer.post("orders", "b")
    producer.send("elsewhere", "c")
    assert producer.receipts == []

    broker.call("DELETE", "policies/*")

    producer.await_receipt(waiting)
    assert effective(broker, "orders", "max_messages") == (None, "default")


def test_null_overrides_a_policy_and_inherit_returns_to_it(broker):
    policy(broker, "*", max_messages=1)
    broker.create("orders", max_messages=None)
    assert effective(broker, "orders", "max_messages") == (None, "destination")

    broker.configure("orders", inherit=["max_messages"])

    assert effective(broker, "orders", "max_messages") == (1, "policy *")


def test_policy_may_keep_to_one_type(broker):
    policy(broker, "*", type="topic", max_messages=1)

    assert broker.create("same").attributes.max_messages is None
    assert broker.create(topic("same")).attributes.max_messages == 1


@pytest.mark.parametrize("path", ["queues/orders", "policies/orders"])
@pytest.mark.parametrize(
    "bad",
    [
        {"max_messages": -2},
        {"redelivery_multiplier": 0.5},
        {"limit_behavior": "drop"},
        {"ack_timeout_ms": "soon"},
        {"max_mesages": 1},
        {"redelivery_delay_ms": 10, "redelivery_max_delay_ms": 5},
    ],
    ids=lambda bad: next(iter(bad)),
)
def test_bad_attribute_is_refused_with_its_field_and_changes_nothing(broker, path, bad):
    before = broker.call("PUT", path, {"max_consumers": 1}).attributes

    refusal = broker.try_call("PATCH", path, {"max_consumers": 2, **bad})

    assert (refusal.status, next(iter(bad)) in refusal.detail) == (400, True)
    assert broker.call("GET", path).attributes == before


@pytest.mark.parametrize("pattern", ["orders*", "orders>", "a.>.b", "a,b"])
def test_pattern_that_cannot_mean_what_it_seems_to_is_refused(broker, pattern):
    assert "pattern" in broker.try_call("PUT", f"policies/{quote(pattern)}").detail
    assert broker.items("policies") == []


def test_command_line_sets_policies_and_shows_where_an_attribute_comes_from(broker):
    broker.cli("policy", "create", "orders.>", "max_bytes=1KiB")
    broker.cli("policy", "set", "orders.>", "limit_behavior=reject_newest")
    broker.create("orders.east")

    assert "orders.>" in broker.cli("policy", "list")
    assert "policy orders.>" in broker.cli("queue", "show", "orders.east")
    assert effective(broker, "orders.east", "max_bytes") == (1024, "policy orders.>")
    broker.cli("queue", "set", "orders.east", "max_bytes=null")
    assert effective(broker, "orders.east", "max_bytes") == (None, "destination")
    broker.cli("queue", "set", "orders.east", "inherit=max_bytes")
    assert effective(broker, "orders.east", "max_bytes") == (1024, "policy orders.>")
    broker.cli("policy", "delete", "orders.>")
    assert broker.items("policies") == []


def test_definitions_file_makes_policies(start_broker, tmp_path):
    file = tmp_path / "definitions.json"
    file.write_text(json.dumps({"policies": [{"pattern": "orders.>", "ordered": True}]}))

    assert start_broker(f"definitions.file={file}").create("orders.east").attributes.ordered


def test_forward_to_reaches_its_queues_each_with_an_optional_selector(broker):
    broker.create(topic("news"), forward_to=["all", {"queue": "east", "selector": "side = 'east'"}])
    broker.restart()

    broker.send(topic("news"), "a", properties={"side": "east"})
    broker.send(topic("news"), "b", properties={"side": "west"})

    assert (broker.bodies("all"), broker.bodies("east")) == (["a", "b"], ["a"])


@pytest.mark.only_on("sqlite", "postgresql")
def test_forward_to_reaches_every_queue_or_none(broker):
    broker.create(topic("news"), forward_to="open,full")
    broker.create("open")
    broker.create("full", max_messages=1, limit_behavior="reject_newest")
    broker.send("full", "a")

    assert broker.connect().try_send("/topic/news", "b")["code"] == "full"
    assert broker.bodies("open") == []


def test_forward_to_with_a_bad_selector_is_refused(broker):
    bad = {"forward_to": [{"queue": "q", "selector": "a ="}]}

    assert broker.try_call("PUT", "topics/news", bad).status == 400


def test_body_is_stored_once_however_many_queues_get_it(broker):
    body_bytes = 2**20
    broker.create(topic("news"), forward_to=[f"q{n}" for n in range(20)])

    broker.send(topic("news"), "x" * body_bytes)
    broker.restart()

    assert broker.call("GET", "broker").depth == 20
    assert body_bytes < broker.call("GET", "broker").disk.used_bytes < 2 * body_bytes
