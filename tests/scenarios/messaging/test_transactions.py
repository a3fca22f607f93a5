"""Local transactions, over STOMP."""

import pytest

from support.stomp_client import texts
from support.waiting import until


def take_and_forward(broker):
    broker.send("in", "request")
    client = broker.consumer("in")
    client.begin("t")
    client.ack(client.receive(), transaction="t")
    client.send("out-1", "first", transaction="t")
    client.send("out-2", "second", transaction="t")
    return client


def everything(broker):
    return [body for name in ("in", "out-1", "out-2") for body in broker.bodies(name)]


def test_sends_and_acknowledgements_across_destinations_happen_all_at_commit(broker):
    client = take_and_forward(broker)
    assert everything(broker) == ["request"]

    client.commit("t")

    broker.crash()
    assert everything(broker) == ["first", "second"]


def test_crash_before_the_commit_leaves_none_of_it(broker):
    take_and_forward(broker)

    broker.crash()

    assert everything(broker) == ["request"]


def test_lost_connection_rolls_back(broker):
    take_and_forward(broker).vanish()

    until(lambda: broker.show("in").counts.ready)

    assert everything(broker) == ["request"]
    assert broker.show("out-1").uncommitted == 0


def test_rollback_is_a_failed_delivery_and_keeps_the_order(broker):
    broker.send("orders", *"12345")
    client = broker.consumer("orders")
    client.begin("t")
    client.ack(*client.take(5)[::-1], transaction="t")

    client.abort("t")

    again = client.take(5)
    assert texts(again) == list("12345")
    assert {(message.redelivered, message.count) for message in again} == {(True, 2)}


def test_commit_fails_whole_if_a_destination_was_deleted(broker):
    client = take_and_forward(broker)
    broker.delete("out-2", force="true")

    client.ask("COMMIT", {"transaction": "t"})

    assert "rolled back" in client.error().text
    assert (broker.bodies("in"), broker.bodies("out-1")) == (["request"], [])


def test_transaction_past_its_size_limit_is_refused(start_broker):
    client = start_broker("limits.transaction_bytes=4KiB").connect()
    client.begin("t")
    client.send("orders", "x" * 3000, transaction="t")

    assert "limits.transaction_bytes" in client.try_send("orders", "x" * 3000, transaction="t").text


@pytest.mark.slow
def test_large_commit_shows_at_once_and_precedes_the_next_send(broker):
    bodies = [str(number) for number in range(9000)]
    broker.create("bulk")
    client = take_and_forward(broker)
    for body in bodies:
        client.write("SEND", {"destination": "/queue/bulk", "transaction": "t"}, body.encode())
    client.write("COMMIT", {"transaction": "t"})
    receipt = client.post("bulk", "after")

    depths = set()
    until(lambda: depths.add(broker.show("bulk").depth) or max(depths) > len(bodies))
    client.await_receipt(receipt)
    broker.crash()

    assert depths <= {0, 1, len(bodies), len(bodies) + 1}
    assert everything(broker) == ["first", "second"]
    consumer = broker.consumer("bulk", ack="auto")
    assert texts(consumer.take(len(bodies) + 1)) == [*bodies, "after"]


def test_copies_that_an_open_transaction_has_for_a_queue_keep_it_from_being_deleted(broker):
    broker.create("Consumer.A.VirtualTopic.orders")
    client = broker.connect()
    client.begin("t")
    client.send("/topic/VirtualTopic.orders", "order", transaction="t")

    assert broker.request("DELETE", "queues/Consumer.A.VirtualTopic.orders").status == 409
