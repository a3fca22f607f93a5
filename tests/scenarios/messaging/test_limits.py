"""A destination's limits, and flow control."""

import threading

import pytest

from support.stomp_client import texts
from support.waiting import until


@pytest.mark.parametrize("limit", [{"max_messages": 2}, {"max_bytes": 2}])
def test_flow_control_makes_the_producer_wait_while_other_destinations_go_on(broker, limit):
    broker.create("orders", **limit)
    producer = broker.connect()
    producer.send("orders", "a", "b")

    waiting = producer.post("orders", "c")
    producer.send("elsewhere", "d")

    assert (producer.receipts, broker.bodies("orders")) == ([], ["a", "b"])
    broker.purge("orders", filter={"limit": 1})
    producer.await_receipt(waiting)
    assert broker.bodies("orders") == ["b", "c"]


def test_reject_newest_gives_the_producer_an_error(broker):
    broker.create("orders", max_messages=1, limit_behavior="reject_newest")
    broker.send("orders", "a")

    assert broker.connect().try_send("orders", "b")["code"] == "full"
    assert broker.bodies("orders") == ["a"]


def test_list_over_http_is_sent_all_or_none(broker):
    broker.create("orders", max_messages=2)

    assert broker.try_send("orders", "a", "b", "c").code == "full"
    assert broker.bodies("orders") == []


def test_max_producers_and_max_consumers_bound_a_destination(broker):
    broker.create("orders", max_producers=1, max_consumers=1)
    first = broker.consumer("orders")
    first.send("orders", "a")

    assert broker.connect().try_send("orders", "b")["code"] == "too_many_producers"
    assert broker.connect().try_subscribe("orders")["code"] == "too_many_consumers"
    first.disconnect()
    broker.consumer("orders").send("orders", "b")


def test_blocked_producers_own_acknowledgements_go_through_and_unblock_it(broker):
    broker.create("orders", max_messages=1)
    client = broker.consumer("orders")
    client.send("orders", "a")
    waiting = client.post("orders", "b")

    client.ack(client.receive())

    client.await_receipt(waiting)
    assert client.receive().text == "b"


def test_past_the_parking_bound_a_connection_that_also_consumes_is_refused(start_broker):
    broker = start_broker("limits.parked_bytes=1KiB")
    broker.create("orders")
    broker.pause("orders")
    client = broker.consumer("elsewhere")
    client.post("orders", "x" * 2000)

    assert "sends waiting" in client.try_send("orders", "y").text


@pytest.mark.only_on("sqlite", "postgresql")
def test_past_the_parking_bound_a_pure_producer_is_not_read_and_loses_nothing(start_broker):
    broker = start_broker("limits.parked_bytes=64KiB")
    broker.create("orders")
    broker.pause("orders")
    producer = broker.connect()
    bodies = [f"{number:>10000}" for number in range(1500)]
    sender = threading.Thread(target=producer.send, args=("orders", *bodies))
    sender.start()

    until(lambda: broker.items("connections")[0].waiting_bytes > 65536)
    broker.quiesce()

    assert broker.items("connections")[0].waiting_bytes < 80_000
    broker.resume("orders")
    sender.join()
    assert broker.bodies("orders") == bodies


def test_consumer_that_does_not_read_gets_no_more_and_others_get_the_rest(broker):
    stalled = broker.consumer("orders", prefetch=65535)
    broker.send("orders", *["x" * 100_000] * 400)
    broker.quiesce()

    assert broker.show("orders").counts.in_flight < 300
    assert broker.consumer("orders", prefetch=1).receive()
    assert len(stalled.take(399)) == 399


def test_sends_in_a_transaction_reserve_their_room_and_the_commit_never_waits(broker):
    broker.create("orders", max_messages=1)
    client = broker.connect()
    client.begin("t")
    client.send("orders", "reserved", transaction="t")

    assert broker.try_send("orders", "other").code == "full"
    client.commit("t")
    assert broker.bodies("orders") == ["reserved"]


def test_send_that_only_its_own_transaction_blocks_is_refused(broker):
    broker.create("orders", max_messages=1)
    client = broker.connect()
    client.begin("t")
    client.send("orders", "a", transaction="t")

    assert "transaction alone" in client.try_send("orders", "b", transaction="t").text


@pytest.mark.parametrize("queues", ["aa", "ab"])
def test_transactions_that_wait_for_each_others_room_do_not_wait_for_ever(broker, queues):
    clients = [broker.connect(), broker.connect()]
    for client, name in zip(clients, queues, strict=True):
        broker.create(name, max_messages=queues.count(name))
        client.begin("t")
        client.send(name, "first", transaction="t")

    receipt = clients[0].post(queues[1], "second", transaction="t")
    refusal = clients[1].try_send(queues[0], "second", transaction="t")

    assert refusal["code"] == "full" and "waiting for each other" in refusal.text
    clients[0].await_receipt(receipt)
    clients[0].commit("t")


def test_transaction_is_not_kept_in_line_by_a_send_that_waits_for_its_room(broker):
    broker.create("orders", max_messages=1)
    broker.pause("orders")
    client, other = broker.connect(), broker.connect()
    client.begin("t")
    for sender, transaction in [(client, "t"), (other, None), (client, "t")]:
        sender.post("orders", "m", transaction=transaction)
        sender.drain()

    broker.resume("orders")

    assert "transaction alone" in client.error().text


def test_producer_faster_than_the_disk_is_slowed_and_loses_nothing(start_broker):
    broker = start_broker("memory.uncommitted_bytes=4KiB", "memory.cache_bytes=0")
    bodies = [f"{number:>1000}" for number in range(300)]

    broker.connect().send("orders", *bodies)

    assert texts(broker.consumer("orders").take(300)) == bodies
