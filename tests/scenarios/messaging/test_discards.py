"""Whatever the broker accepts and then drops is counted and logged."""

import re

import pytest

from support import openwire as ow
from support.rest import grant, subscription, topic
from support.waiting import until

on_one_node = pytest.mark.only_on("sqlite", "postgresql")


def fail_without_a_dead_letter_queue(broker):
    broker.create("q", max_redeliveries=0, dead_letter_queue=None)
    broker.send("q", "a")
    broker.end_lease("q", broker.receive("q"), outcome="nack")


def expire(broker):
    broker.create("q", dead_letter_expired=False)
    broker.send("q", "a", ttl_ms=1)


def evict(broker):
    broker.create("q", max_messages=1, limit_behavior="remove_oldest")
    broker.send("q", "a", "b")


def publish_to_no_one(broker):
    broker.send(topic("VirtualTopic.X"), "a")


def close_a_plain_subscription(broker):
    consumer = broker.consumer("/topic/t")
    broker.send(topic("t"), "a")
    consumer.disconnect()


def close_a_temporary_queue(broker):
    owner = broker.connect()
    owner.send("/temp-queue/r", "a")
    owner.disconnect()


def delete_with_force(broker):
    broker.send("q", "a")
    broker.delete("q", force="true")


def subscribe_with_another_selector(broker):
    broker.create(subscription("t", "s"))
    broker.send(topic("t"), "a")
    broker.consumer("/topic/t", durable="s", selector="TRUE")


def commit_to_a_temporary_queue_that_is_gone(broker):
    client, xid = broker.open_wire().open(), ow.xid_of("x")
    replies = ow.nested(102, ow.string("ID:c:1"))
    begin, end, prepare = (ow.command(7, ow.NULL, xid, bytes([step])) for step in (0, 7, 1))
    create = ow.command(8, ow.NULL, replies, b"\0", ow.int64(0), ow.NULL)
    send = ow.message(ow.BYTES, b"a", transaction=xid, destination=replies)
    for step in [create, begin, send, end, prepare]:
        assert client.ask(step) is None
    client.vanish()
    until(lambda: not broker.exists("ID:c:1"))
    broker.call("POST", f"transactions/{broker.items('transactions')[0].id}/commit")


def repeat_over_stomp(broker):
    broker.connect().send("q", "a", "a", headers={"Idempotency-Key": "k"})


def repeat_in_a_transaction(broker):
    client = broker.connect()
    client.begin("t")
    client.send("q", "a", "a", headers={"Idempotency-Key": "k"}, transaction="t")
    client.commit("t")


def repeat_over_rest(broker):
    for _ in range(2):
        broker.call("POST", "queues/q/messages", {"body": "a"}, headers={"Idempotency-Key": "k"})


WAYS = [
    (fail_without_a_dead_letter_queue, "undeliverable", 'queue "q"'),
    (expire, "expired", 'queue "q"'),
    (evict, "evicted", 'queue "q"'),
    (publish_to_no_one, "unrouted", 'topic "VirtualTopic.X"'),
    (close_a_plain_subscription, "abandoned", 'subscription "plain-'),
    (close_a_temporary_queue, "abandoned", 'queue "temp-'),
    (delete_with_force, "deleted", 'queue "q"'),
    (subscribe_with_another_selector, "deleted", 'subscription "s" of topic "t"'),
    (commit_to_a_temporary_queue_that_is_gone, "deleted", "a destination that is gone"),
    (repeat_over_stomp, "duplicate", 'queue "q"'),
    (repeat_in_a_transaction, "duplicate", 'queue "q"'),
    (repeat_over_rest, "duplicate", 'queue "q"'),
]


def discards(broker):
    return {name: count for name, count in broker.call("GET", "broker").discards.items() if count}


@pytest.mark.parametrize(
    ("drop", "reason", "destination"), WAYS, ids=[way[0].__name__ for way in WAYS]
)
def test_discarded_message_is_counted_and_logged(broker, drop, reason, destination):
    drop(broker)

    assert until(lambda: discards(broker)) == {reason: 1}
    if not broker.call("GET", "broker").cluster:  # each node has its own metrics and log
        sample = f'penstock_discarded_messages_total{{reason="{reason}"}} 1'
        assert sample in broker.request("GET", "/metrics").raw.decode().splitlines()
        assert f"Discarded 1 message for {destination}" in broker.log()


def test_every_reason_has_a_metric_and_is_in_the_openapi_document(broker):
    reasons = list(broker.call("GET", "broker").discards)
    metrics = broker.request("GET", "/metrics").raw.decode()

    assert re.findall(r'discarded_messages_total{reason="(.*)"', metrics) == reasons
    assert (
        list(broker.call("GET", "openapi.json").components.schemas.Discards.properties) == reasons
    )


def test_message_that_is_consumed_or_dead_lettered_is_not_discarded(broker):
    broker.dead_letter("q", "a")
    consumer = broker.consumer("/topic/t")
    broker.send(topic("t"), "b")
    consumer.ack(consumer.receive())
    consumer.disconnect()
    broker.delete("q")

    assert discards(broker) == {}


@on_one_node
def test_flood_of_discards_takes_two_lines_of_the_log(broker):
    broker.send(topic("t"), *"a" * 500)

    broker.restart()

    first, rest = (line for line in broker.log().splitlines() if "Discarded" in line)
    assert "times" not in first
    assert "499 times" in rest


def test_user_with_grants_is_not_shown_what_the_whole_broker_discarded(broker):
    user = broker.add_user("ann", "operator", grant("orders", "browse"))

    assert user.call("GET", "broker").discards is None
