"""Sends that wait for more than room in the one queue that they name."""

import pytest

from support.rest import subscription, topic
from support.waiting import until

# In a cluster, a send that waits for several nodes holds up all of its connection's later sends.
pytestmark = pytest.mark.only_on("sqlite", "postgresql")


def fill(broker, queue):
    broker.create(queue, max_messages=1)
    broker.send(queue, "filler")


def post_all(client, *sends):
    """Returns once the broker has read them all, with their receipts still to come."""
    receipts = [client.post(destination, body, headers) for destination, body, headers in sends]
    client.send("unrelated", "passes")
    return receipts


def test_a_publication_does_not_pass_one_that_waits_for_a_forwarded_queue(broker):
    fill(broker, "east")
    broker.create(topic("prices"), forward_to=[{"queue": "east", "selector": "region = 'east'"}])
    broker.call("PUT", "topics/prices/subscriptions/all", {})
    client = broker.connect()

    receipts = post_all(
        client,
        ("/topic/prices", "first", {"region": "east"}),
        ("/topic/prices", "second", {"region": "west"}),
    )
    broker.purge("east")

    for receipt in receipts:
        client.await_receipt(receipt)
    assert broker.bodies(subscription("prices", "all")) == ["first", "second"]


def test_a_send_does_not_pass_its_own_connections_send_to_a_list(broker):
    fill(broker, "audit")
    client = broker.connect()

    receipts = post_all(client, ("audit,orders", "first", {}), ("orders", "second", {}))
    broker.connect().send("orders", "of another connection")
    broker.purge("audit")

    for receipt in receipts:
        client.await_receipt(receipt)
    assert broker.bodies("orders") == ["of another connection", "first", "second"]


def test_a_destination_that_a_waiting_send_names_is_not_dropped_for_being_idle(start_broker):
    broker = start_broker("destinations.idle_ms=200")
    fill(broker, "audit")
    client = broker.connect()
    (receipt,) = post_all(client, ("audit,orders", "patient", {}))

    broker.send(topic("idle"), "a")
    until(lambda: not broker.exists(topic("idle")))
    broker.purge("audit")

    client.await_receipt(receipt)
    assert broker.bodies("orders") == ["patient"]


@pytest.mark.slow
def test_a_transaction_that_halts_a_full_ordered_queue_does_not_wait_for_room_in_it(broker):
    broker.create("steps", ordered=True, max_messages=2)
    broker.send("steps", "taken", "behind it")
    client = broker.consumer("steps")
    client.begin("t")
    client.ack(client.receive(), transaction="t")

    assert client.try_send("steps", "again", transaction="t")["code"] == "full"


def test_a_list_that_reaches_a_subscription_more_often_than_fits_is_refused(broker):
    broker.create(topic("prices.>"), max_messages=1)
    broker.call("PUT", "topics/prices.%3E/subscriptions/all", {})

    refusal = broker.connect().try_send("/topic/prices.east,/topic/prices.west", "twice")

    assert refusal["code"] == "full" and "list alone would pass it" in refusal.text
    broker.connect().send("/topic/prices.east", "once")
    assert broker.bodies(subscription("prices.>", "all")) == ["once"]
