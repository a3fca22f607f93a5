"""Destinations that remove messages to stay within their limits."""

import pytest

from support.rest import subscription, topic
from support.stomp_client import texts
from support.waiting import until

BEHAVIOURS = ["remove_oldest", "remove_low_priority"]


def test_remove_oldest_takes_the_oldest_waiting_message_and_counts_it(broker):
    broker.create("q", max_messages=2, limit_behavior="remove_oldest")
    broker.send("q", "oldest", priority=9)
    broker.send("q", "low", priority=0)

    broker.connect().send("q", "new")
    broker.crash()

    assert broker.bodies("q") == ["new", "low"]
    assert not broker.exists("DLQ")
    broker.send("q", "newer")
    assert broker.show("q").totals.evicted == 1


def test_remove_low_priority_takes_the_oldest_of_the_lowest_but_never_the_new_one(broker):
    broker.create("q", max_messages=3, limit_behavior="remove_low_priority")
    broker.send("q", "high", priority=9)
    broker.send("q", "first", "second", priority=3)

    broker.send("q", "lowest", priority=0)

    assert broker.bodies("q") == ["high", "second", "lowest"]


def test_large_message_evicts_as_many_as_max_bytes_needs(broker):
    broker.create("q", max_bytes=6, limit_behavior="remove_oldest")
    broker.send("q", "aa", "bb", "cc")

    broker.send("q", "dddd")

    assert broker.bodies("q") == ["cc", "dddd"]
    assert broker.try_send("q", "e" * 7).status < 500
    assert broker.bodies("q") == ["cc", "dddd"]


def test_dead_letter_evicted_keeps_the_message(broker):
    broker.create("q", max_messages=1, limit_behavior="remove_oldest", dead_letter_evicted=True)
    (first,) = broker.send("q", "a")

    broker.send("q", "b")

    (letter,) = broker.messages("DLQ")
    assert (letter.id, letter.kind, letter.origin.name) == (first, "evicted", "q")


@pytest.mark.parametrize("behaviour", BEHAVIOURS)
def test_in_flight_and_held_messages_are_never_removed_and_the_producer_waits(broker, behaviour):
    broker.create("q", max_messages=2, limit_behavior=behaviour)
    broker.send("q", "held", "in flight")
    consumer, producer = broker.consumer("q"), broker.connect()
    consumer.begin("t")
    consumer.ack(consumer.take(2)[0], transaction="t")

    waiting = producer.post("q", "c")

    producer.send("elsewhere", "d")
    assert (producer.receipts, broker.show("q").depth) == ([], 2)
    consumer.commit("t")
    producer.await_receipt(waiting)
    assert broker.show("q").totals.evicted == 0


def test_rolled_back_send_evicts_nothing(broker):
    broker.create("q", max_messages=1, limit_behavior="remove_oldest")
    broker.send("q", "a")
    producer = broker.connect()
    producer.begin("t")
    producer.send("q", "b", transaction="t")

    producer.abort("t")

    assert broker.bodies("q") == ["a"]


@pytest.mark.parametrize("behaviour", ["flow_control", "reject_newest", *BEHAVIOURS])
def test_lowering_a_limit_below_the_depth_removes_nothing_by_itself(broker, behaviour):
    broker.send("q", "a", "b", "c")

    broker.configure("q", max_messages=1, limit_behavior=behaviour)
    broker.restart()

    assert broker.bodies("q") == ["a", "b", "c"]


def test_dead_letters_are_never_removed(broker):
    broker.create("DLQ", max_messages=1, limit_behavior="remove_oldest")
    broker.create("q", max_redeliveries=0)
    broker.send("q", "a", "b")
    consumer = broker.consumer("q")
    for message in consumer.take(2):
        consumer.nack(message)

    assert broker.try_send("DLQ", "c").code == "full"
    assert broker.bodies("DLQ") == ["a", "b"]


@pytest.mark.parametrize("behaviour", BEHAVIOURS)
def test_queue_that_took_a_dead_letter_goes_on_removing_other_messages(broker, behaviour):
    broker.create("DLQ", max_messages=2, limit_behavior=behaviour)
    broker.dead_letter("q", "dead")
    until(lambda: broker.bodies("DLQ") == ["dead"])

    for body in "ab":
        broker.send("DLQ", body)
    assert broker.bodies("DLQ") == ["dead", "b"]

    broker.purge("DLQ")
    broker.restart()
    for body in "cde":
        broker.send("DLQ", body)
    assert broker.bodies("DLQ") == ["d", "e"]


def test_queue_that_is_its_own_dead_letter_queue_cannot_make_room_by_keeping(broker):
    broker.create("DLQ", max_messages=2, limit_behavior="remove_oldest", dead_letter_evicted=True)
    broker.send("DLQ", "a", "b")

    assert broker.try_send("DLQ", "c").code == "full"
    assert [message.kind for message in broker.messages("DLQ")] == ["normal", "normal"]


def test_slow_subscription_loses_its_oldest_while_a_quick_one_gets_all(broker):
    broker.create(topic("news"), max_messages=2, limit_behavior="remove_oldest")
    broker.create(subscription("news", "slow"))
    quick = broker.consumer("/topic/news", ack="auto")

    for body in "abcd":
        broker.send(topic("news"), body)
        assert texts(quick.take(1)) == [body]

    assert broker.bodies(subscription("news", "slow")) == ["c", "d"]
