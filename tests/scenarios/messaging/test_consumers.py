"""Kinds of consumer, and how they share a destination."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from support.rest import topic
from support.stomp_client import texts
from support.waiting import PATIENCE_SECONDS, until


def test_consumers_with_room_take_turns(broker):
    consumers = [broker.consumer("q", prefetch=100) for _ in range(3)]

    broker.send("q", *map(str, range(30)))

    assert [len(consumer.drain()) for consumer in consumers] == [10, 10, 10]


def test_consumers_past_max_active_consumers_stand_by_and_take_over_in_turn(broker):
    broker.create("q", max_active_consumers=1)
    first, second, third = (broker.consumer("q") for _ in range(3))
    broker.send("q", "a", "b")
    assert (texts(first.drain()), second.drain()) == (["a", "b"], [])

    first.disconnect()

    assert (texts(second.drain()), third.drain()) == (["a", "b"], [])


def test_shared_subscription_gives_each_message_to_one_member_and_goes_with_the_last(broker):
    shared = {"penstock.sharedSubscription": "workers"}
    members = [broker.consumer("/topic/news", ack="auto", headers=shared) for _ in range(2)]
    broker.quiesce()  # in a cluster, a consumer starts a moment after its receipt

    broker.send(topic("news"), "a", "b")

    assert sorted(texts(member.drain()) for member in members) == [["a"], ["b"]]
    members[0].disconnect()
    assert len(broker.items("topics/news/subscriptions")) == 1
    members[1].disconnect()
    assert broker.items("topics/news/subscriptions") == []


def test_consumer_that_holds_a_message_past_ack_timeout_is_closed_as_vanished(broker):
    broker.create("q", ack_timeout_ms=50)
    consumer = broker.consumer("q")

    broker.send("q", "a", "b")

    assert "ack_timeout_ms" in consumer.error().text
    assert [(m.redelivered, m.delivery_count) for m in broker.messages("q")] == [
        (True, 1),
        (True, 0),
    ]


def test_received_message_is_in_flight_until_it_is_settled(broker):
    broker.send("q", "a", "b", "c")

    lease = broker.receive("q", limit=2)

    assert [message.body for message in lease["items"]] == ["a", "b"]
    assert broker.show("q").counts.in_flight == 2
    broker.end_lease("q", lease, ids=[lease["items"][1].id])
    broker.crash()
    assert broker.bodies("q") == ["a", "c"]


@pytest.mark.parametrize(("outcome", "failures"), [("nack", 1), ("release", 0)])
def test_nack_counts_a_failure_and_release_does_not(broker, outcome, failures):
    broker.send("q", "a")

    broker.end_lease("q", broker.receive("q"), outcome=outcome)

    assert [(m.state, m.delivery_count) for m in broker.messages("q")] == [("ready", failures)]


def test_long_poll_answers_when_a_matching_message_arrives(broker):
    broker.send("q", "other")
    with ThreadPoolExecutor() as pool:
        poll = pool.submit(broker.receive, "q", wait=PATIENCE_SECONDS, selector="n = 1")
        until(lambda: broker.show("q").consumers)

        broker.send("q", "mine", properties={"n": 1})

        assert [message.body for message in poll.result()["items"]] == ["mine"]


@pytest.mark.parametrize("wait", [0, 0.05])
def test_receive_from_an_empty_or_paused_queue_gets_nothing(broker, wait):
    broker.create("empty")
    broker.send("paused", "a")
    broker.pause("paused")

    assert [broker.receive(queue, wait=wait)["items"] for queue in ["empty", "paused"]] == [[], []]


def test_lease_that_runs_out_is_a_failed_delivery_and_settles_nothing_afterwards(broker):
    broker.send("q", "a")
    lapsed = broker.receive("q", lease_ms=100)

    again = broker.receive("q", wait=PATIENCE_SECONDS)

    assert again["items"][0].redelivered
    assert broker.try_call("POST", "queues/q/settle", {"lease": lapsed.lease}).status < 500
    assert broker.show("q").counts.in_flight == 1


def test_broker_stops_cleanly_with_a_lease_open_and_the_message_returns(broker):
    broker.send("q", "a")
    broker.receive("q")

    broker.restart()

    assert [(m.state, m.redelivered) for m in broker.messages("q")] == [("ready", True)]
