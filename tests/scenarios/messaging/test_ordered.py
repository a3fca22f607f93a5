"""Queues with strict order."""

import pytest

from support.rest import topic
from support.stomp_client import texts
from support.waiting import until


@pytest.fixture
def broker(broker):
    broker.create("orders", ordered=True)
    return broker


def test_ordered_applies_to_queues(broker):
    assert "ordered" in broker.try_call("PUT", "topics/news", {"ordered": True}).detail
    assert not broker.exists(topic("news"))


def test_ordered_queue_admits_one_consumer(broker):
    first = broker.consumer("orders")

    assert broker.connect().try_subscribe("orders")["code"] == "too_many_consumers"
    first.disconnect()
    broker.consumer("orders")


@pytest.mark.parametrize("path", ["queues/work", "policies/work"])
def test_turning_ordered_on_with_several_consumers_attached_is_refused(broker, path):
    broker.consumer("work")
    broker.consumer("work")

    assert broker.try_call("PUT", path, {"ordered": True}).code == "too_many_consumers"
    assert not broker.show("work").attributes.ordered


@pytest.mark.parametrize("ack", ["client", "client-individual"])
def test_failed_message_is_next_whatever_has_arrived_with_a_higher_priority(broker, ack):
    broker.send("orders", "a", "b")
    consumer = broker.consumer("orders", ack=ack, prefetch=100)
    failed = consumer.receive()
    broker.send("orders", "urgent", priority=9)

    consumer.nack(failed)

    for expected in ["a", "urgent", "b"]:
        (message,) = consumer.drain()
        assert message.text == expected
        consumer.ack(message)


def test_nothing_passes_a_failed_message_during_its_delay_nor_from_a_prefetch_buffer(broker):
    broker.configure("orders", redelivery_delay_ms=600_000)
    broker.send("orders", "a", "b", "c")
    consumer = broker.consumer("orders", prefetch=100)

    consumer.nack(consumer.receive())

    assert consumer.drain() == []
    broker.purge("orders", filter={"states": ["retrying"]})
    assert texts(consumer.drain()) == ["b"]


def test_rolled_back_message_is_the_next_one_delivered(broker):
    broker.send("orders", "a", "b")
    consumer = broker.consumer("orders", prefetch=100)
    consumer.begin("t")
    consumer.ack(consumer.receive(), transaction="t")
    broker.send("orders", "urgent", priority=9)
    assert consumer.drain() == []

    consumer.abort("t")

    assert texts(consumer.drain()) == ["a"]


def test_messages_taken_together_return_in_the_same_order(broker):
    broker.send("orders", "1", "2", "3")
    lease = broker.receive("orders", limit=3)
    broker.send("orders", "urgent", priority=9)

    broker.end_lease("orders", lease, outcome="nack")

    again = broker.receive("orders", limit=4)["items"]
    assert [message.body for message in again][:3] == ["1", "2", "3"]


def test_message_out_of_attempts_is_dead_lettered_and_the_next_one_follows(broker):
    broker.configure("orders", max_redeliveries=1)
    broker.send("orders", "poison", "b")
    consumer = broker.consumer("orders", prefetch=100)

    consumer.nack(consumer.receive())
    consumer.nack(consumer.receive())

    assert consumer.receive().text == "b"
    assert broker.bodies("DLQ") == ["poison"]


@pytest.mark.parametrize("interruption", ["restart", "crash"])
def test_order_holds_across_a_restart(broker, interruption):
    broker.send("orders", "a", "b")
    consumer = broker.consumer("orders")
    message = consumer.receive()
    broker.pause("orders", scope="consumers")
    consumer.nack(message)
    broker.send("orders", "urgent", priority=9)

    getattr(broker, interruption)()

    broker.resume("orders")
    (again,) = broker.consumer("orders", prefetch=100).drain()
    assert (again.text, again.count) == ("a", 2)


def test_message_of_a_vanished_consumer_is_the_next_one_delivered(broker):
    broker.send("orders", "a")
    consumer = broker.consumer("orders")
    consumer.receive()
    broker.send("orders", "urgent", priority=9)

    consumer.vanish()

    until(lambda: broker.show("orders").consumers == 0)
    assert texts(broker.consumer("orders").drain()) == ["a"]


def test_ordered_queue_refuses_reprioritize(broker):
    broker.send("orders", "a")

    refusal = broker.try_call("POST", "queues/orders/reprioritize", {"priority": 9})

    assert refusal.code == "ordered_queue"
