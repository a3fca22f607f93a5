"""A slow or stalled subscriber that is not durable, and what it may do to others."""

from support import openwire as ow
from support.rest import subscription, topic
from support.stomp_client import texts
from support.waiting import until

NEWS = "/topic/news"


def test_full_backlog_holds_only_its_own_topic_and_the_log_and_diagnosis_say_so(broker):
    broker.create(topic("news"), non_durable_max_messages=1)
    slow, producer = broker.consumer(NEWS, prefetch=1), broker.connect()
    producer.send(NEWS, "a", "b")

    waiting = producer.post(NEWS, "c")
    producer.send("orders", "d")

    assert producer.receipts == []
    assert broker.diagnosis(topic("news"), "full").limit == "non_durable_max_messages"
    until(lambda: 'Producers wait at topic "news": Subscription "plain-' in broker.log())
    slow.ack(slow.receive())
    producer.await_receipt(waiting)


def test_stalled_subscriber_is_told_why_it_is_closed(broker):
    broker.create(topic("news"), non_durable_max_messages=1, non_durable_stall_ms=1)
    stalled = broker.consumer(NEWS, prefetch=1)

    broker.connect().send(NEWS, "a", "b", "c")

    assert "non_durable_stall_ms = 1;" in stalled.error().text


def test_stalled_amqp_subscriber_is_told_why_it_is_detached(broker):
    broker.create(topic("news"), non_durable_max_messages=1, non_durable_stall_ms=1)
    client = broker.amqp()
    stalled = client.receiver("topic://news", credit=0)
    client.round_trip()

    broker.connect().send(NEWS, "a", "b")

    refusal = client.refusal(stalled)
    assert refusal.name == "amqp:link:detach-forced" and "non_durable_stall_ms" in refusal.sentence


def test_stalled_openwire_subscriber_is_told_why_it_is_closed(broker):
    broker.create(topic("news"), non_durable_max_messages=1, non_durable_stall_ms=1)
    stalled = broker.open_wire().open()
    stalled.consume(ow.nested(101, ow.string("news")))

    broker.connect().send(NEWS, *"abcdefghijkl")

    assert b"non_durable_stall_ms" in stalled.read_until(ow.CONNECTION_ERROR)


def test_transaction_larger_than_the_backlog_limit_commits_whole(broker):
    broker.create(topic("news"), non_durable_max_messages=1)
    subscriber, producer = broker.consumer(NEWS), broker.connect()

    producer.begin("t")
    producer.send(NEWS, *"abcd", transaction="t")
    producer.commit("t")

    assert texts(subscriber.take(4)) == list("abcd")


def test_policy_evicts_from_non_durable_subscriptions_alone(broker):
    limits = {"non_durable_max_messages": 1, "non_durable_limit_behavior": "remove_oldest"}
    broker.call("PUT", "policies/news", limits)
    broker.create(subscription("news", "durable"))
    slow = broker.consumer(NEWS, prefetch=1)
    broker.send(topic("news"), "a")
    first = slow.receive()

    broker.send(topic("news"), "b", "c", "d")

    slow.ack(first)
    assert slow.receive().text == "d"
    assert broker.bodies(subscription("news", "durable")) == list("abcd")


def test_default_backlog_limits_yield_to_the_topics_own_limit(broker):
    broker.create(topic("plain"))
    broker.create(topic("limited"), max_messages=500_000, non_durable_max_bytes=1024)

    plain, limited = (broker.show(topic(name)).attributes for name in ["plain", "limited"])

    assert (plain.non_durable_max_messages, plain.non_durable_max_bytes) == (100_000, 64 << 20)
    assert (limited.non_durable_max_messages, limited.non_durable_max_bytes) == (None, 1024)


def test_expired_non_persistent_message_is_discarded_and_counted(broker):
    producer = broker.connect()
    producer.send("orders", "fleeting", persistent="false", expires=1)
    producer.send("orders", "stored", expires=1)

    until(lambda: broker.show("orders").totals.expired == 2)

    until(lambda: broker.exists("DLQ") and broker.bodies("DLQ") == ["stored"])
    assert broker.show("orders").totals.discarded == 1
