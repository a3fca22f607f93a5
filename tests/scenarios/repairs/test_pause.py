"""Pausing and resuming destinations."""

import pytest

from support.rest import subscription, topic
from support.stomp_client import texts
from support.waiting import until


@pytest.mark.parametrize(
    ("scope", "state"),
    [("all", "paused"), ("producers", "producers_paused"), ("consumers", "consumers_paused")],
)
def test_state_survives_a_restart_with_who_when_and_why(broker, scope, state):
    assert broker.create("orders").state == "running"
    paused = broker.call("POST", "queues/orders/pause", {"scope": scope, "reason": "bad data"})

    broker.crash()

    shown = broker.show("orders")
    assert shown.state == paused.state == state
    assert shown.pause == {
        "state": state,
        "by": "admin",
        "at": paused.pause.at,
        "reason": "bad data",
    }
    broker.resume("orders")
    broker.crash()
    assert (broker.show("orders").state, broker.show("orders").pause) == ("running", None)


def test_two_half_pauses_make_a_whole_and_each_lifts_alone(broker):
    broker.create("orders")

    broker.pause("orders", scope="producers")
    broker.pause("orders", scope="consumers")
    assert broker.show("orders").state == "paused"

    broker.resume("orders", scope="consumers")
    assert broker.show("orders").state == "producers_paused"


def test_nothing_more_is_dispatched_once_the_pause_call_returns(broker):
    consumer = broker.consumer("orders")
    broker.pause("orders", scope="consumers")

    broker.send("orders", "a")

    assert consumer.drain() == []
    broker.resume("orders")
    assert consumer.receive().text == "a"


def test_consumers_go_on_while_only_producers_are_paused(broker):
    broker.send("orders", "a")
    broker.pause("orders", scope="producers")

    assert broker.consumer("orders").receive().text == "a"


def test_what_a_client_has_prefetched_stays_with_it(broker):
    broker.send("orders", "a", "b", "c")
    consumer = broker.consumer("orders", prefetch=2)
    prefetched = consumer.take(2)

    broker.pause("orders")

    assert broker.show("orders").counts.in_flight == 2
    consumer.ack(*prefetched)
    assert consumer.drain() == []
    assert broker.bodies("orders") == ["c"]


def test_send_waits_in_order_until_resume(broker):
    broker.create("orders")
    broker.pause("orders", scope="producers")
    first, second = broker.connect(), broker.connect()
    receipts = []
    for producer, body in [(first, "a"), (second, "b"), (first, "c")]:
        receipts.append((producer, producer.post("orders", body)))
        producer.send("elsewhere", "goes on")

    assert (first.receipts, second.receipts, broker.bodies("orders")) == ([], [], [])
    broker.resume("orders")

    for producer, receipt in receipts:
        producer.await_receipt(receipt)
    assert broker.bodies("orders") == ["a", "b", "c"]


def test_send_gets_an_error_with_paused_send_reject(broker):
    broker.create("orders", paused_send="reject")
    broker.pause("orders")

    assert broker.connect().try_send("orders", "a")["code"] == "paused"
    assert broker.bodies("orders") == []


def test_send_over_http_never_waits(broker):
    broker.create("orders")
    broker.pause("orders", scope="producers")

    refusal = broker.try_send("orders", "a")

    assert (refusal.status, refusal.code) == (409, "paused")


def test_acknowledgements_rollbacks_browsing_and_earlier_commits_go_on(broker):
    broker.send("orders", "acknowledged", "rolled back")
    client = broker.consumer("orders")
    acknowledged, rolled_back = client.take(2)
    client.begin("taking")
    client.ack(rolled_back, transaction="taking")
    client.begin("sending")
    client.send("orders", "committed", transaction="sending")
    broker.pause("orders")

    client.ack(acknowledged)
    client.abort("taking")
    client.commit("sending")

    assert broker.bodies("orders") == ["rolled back", "committed"]
    assert client.drain() == []


def test_one_durable_subscription_can_be_paused(broker):
    stopped = broker.consumer("/topic/news", durable="stopped")
    going = broker.consumer("/topic/news", durable="going")
    broker.pause(subscription("news", "stopped"), reason="repair")

    broker.send(topic("news"), "a")

    assert (texts(stopped.drain()), texts(going.drain())) == ([], ["a"])
    broker.crash()
    assert broker.show(subscription("news", "stopped")).pause.reason == "repair"
    stopped = broker.consumer("/topic/news", durable="stopped")
    broker.resume(subscription("news", "stopped"))
    assert stopped.receive().text == "a"


def test_paused_topic_holds_back_its_wildcard_subscribers_too(broker):
    listener = broker.consumer("/topic/news.*")
    broker.create(topic("news.a"))
    broker.pause(topic("news.a"), scope="consumers")

    broker.send(topic("news.a"), "held")
    broker.send(topic("news.b"), "free")

    assert texts(listener.drain()) == ["free"]
    broker.resume(topic("news.a"))
    assert listener.receive().text == "held"


def test_whole_broker_can_be_paused(broker):
    broker.send("orders", "a")
    broker.call("POST", "broker/pause", {"reason": "upgrade"})

    broker.crash()

    consumer = broker.consumer("orders")
    assert broker.call("GET", "broker").pause.reason == "upgrade"
    assert "whole broker" in broker.try_send("other", "b").detail
    assert consumer.drain() == []
    broker.call("POST", "broker/resume")
    assert consumer.receive().text == "a"


def test_serve_paused_starts_with_the_whole_broker_paused(start_broker):
    broker = start_broker(arguments=["--paused"])

    assert broker.call("GET", "broker").state == "paused"


def test_waiting_send_of_a_lost_connection_is_dropped_unconfirmed(broker):
    broker.create("orders")
    broker.pause("orders")
    producer = broker.connect()
    producer.post("orders", "a")
    producer.send("elsewhere", "b")

    producer.vanish()
    until(lambda: not broker.items("connections"))
    broker.resume("orders")

    assert broker.bodies("orders") == []
