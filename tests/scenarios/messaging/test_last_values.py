"""Last-value queues, and the history that retroactive consumers get."""

import pytest

from support.rest import subscription, topic
from support.stomp_client import texts


def quote(broker, destination, *quotes):
    for text in quotes:
        broker.send(destination, text, properties={"symbol": text[0]})


def test_a_new_value_replaces_the_waiting_one_even_after_a_crash(broker):
    broker.create("quotes", last_value_key="symbol")
    quote(broker, "quotes", "a1", "b1", "a2")
    broker.send("quotes", "no key", "no key")
    broker.crash()

    quote(broker, "quotes", "b2")

    assert broker.bodies("quotes") == ["a2", "no key", "no key", "b2"]
    assert broker.call("GET", "broker").discards.replaced == 1


def test_a_value_does_not_replace_the_same_value_of_an_earlier_key(broker):
    broker.create("quotes", last_value_key="symbol")
    quote(broker, "quotes", "a1")
    broker.call("PATCH", "queues/quotes", {"last_value_key": "market"})

    broker.send("quotes", "other", properties={"market": "a"})

    assert broker.bodies("quotes") == ["a1", "other"]


def test_a_value_that_returns_from_a_consumer_yields_to_a_newer_one(broker):
    broker.create("quotes", last_value_key="symbol")
    quote(broker, "quotes", "a1")
    consumer = broker.consumer("quotes", prefetch=1)
    held = consumer.receive()
    quote(broker, "quotes", "a2")

    consumer.nack(held)

    assert texts(consumer.drain()) == ["a2"]
    assert broker.show("quotes").depth == 1


def test_a_value_that_returns_is_not_delivered_after_a_newer_one_was_consumed(broker):
    broker.create("quotes", last_value_key="symbol")
    quote(broker, "quotes", "a1")
    slow = broker.consumer("quotes", prefetch=1)
    slow.receive()
    quote(broker, "quotes", "a2")
    quick = broker.consumer("quotes")
    quick.ack(quick.receive())

    slow.disconnect()
    quote(broker, "quotes", "b1")

    assert texts(quick.drain()) == ["b1"]


def test_a_large_transaction_leaves_only_its_last_values(broker):
    broker.create("quotes", last_value_key="symbol")
    quote(broker, "quotes", "a1")
    client = broker.connect()
    client.begin("t")
    for number in range(9000):
        headers = {"destination": "/queue/quotes", "transaction": "t", "symbol": "ab"[number % 2]}
        client.write("SEND", headers, b"%d" % number)
    client.commit("t")

    assert broker.show("quotes").depth == 2
    broker.crash()
    assert broker.bodies("quotes") == ["8998", "8999"]


def test_a_rollback_replaces_nothing(broker):
    broker.create("quotes", last_value_key="symbol")
    quote(broker, "quotes", "a1")
    client = broker.connect()

    client.begin("t")
    client.send("quotes", "a2", symbol="a", transaction="t")
    client.abort("t")

    assert broker.bodies("quotes") == ["a1"]


def test_a_move_replaces_nothing(broker):
    for name in ["one", "two"]:
        broker.create(name, last_value_key="symbol")
        quote(broker, name, f"a from {name}")

    broker.move("one", "two", auto_pause=True)

    assert texts(broker.consumer("two").take(2)) == ["a from two", "a from one"]


def test_each_subscription_and_forwarded_queue_keeps_last_values(broker):
    broker.create("copies", last_value_key="symbol")
    broker.create(topic("quotes"), last_value_key="symbol", forward_to=["copies"])
    broker.create(subscription("quotes", "slow"))

    quote(broker, topic("quotes"), "a1", "a2")

    assert broker.bodies(subscription("quotes", "slow")) == broker.bodies("copies") == ["a2"]


RETROACTIVE = {"activemq.retroactive": "true"}


def test_retroactive_consumer_starts_with_a_bounded_history(broker):
    broker.create(topic("news"), history_messages=3)
    broker.send(topic("news"), *"12345")
    plain = broker.consumer("/topic/news")

    late = broker.consumer("/topic/news", headers=RETROACTIVE)
    broker.send(topic("news"), "6")

    assert (texts(late.drain()), texts(plain.drain())) == ([*"3456"], ["6"])


def test_history_is_bounded_in_bytes(broker):
    broker.create(topic("news"), history_messages=100, history_bytes=25_000)
    broker.send(topic("news"), *(letter * 10_000 for letter in "abc"), "d" * 30_000)

    late = broker.consumer("/topic/news", headers=RETROACTIVE)

    assert [text[0] for text in texts(late.drain())] == ["b", "c"]


def test_history_leaves_out_what_was_only_forwarded(broker):
    away = {"queue": "away", "selector": "symbol = 'a'"}
    broker.create(topic("news"), history_messages=5, forward_to=[away], forward_only=True)

    quote(broker, topic("news"), "a1", "b1")

    assert texts(broker.consumer("/topic/news", headers=RETROACTIVE).drain()) == ["b1"]


@pytest.mark.only_on("sqlite", "postgresql")
def test_retroactive_consumers_cannot_exhaust_memory(start_broker):
    broker = start_broker("limits.memory_bytes=256KiB")
    broker.create(topic("news"), history_messages=10_000, history_bytes=4_000_000)
    for _ in range(5):
        broker.send(topic("news"), *["m"] * 1000, persistent=False)

    for _ in range(10):
        broker.consumer("/topic/news", headers=RETROACTIVE, prefetch=1)

    assert broker.show(topic("news")).depth < 25_000
    assert broker.call("GET", "broker").discards.evicted > 25_000


def test_retroactive_wildcard_applies_its_selector_and_names_each_topic(broker):
    broker.call("PUT", "policies/news.%3E", {"history_messages": 5})
    quote(broker, topic("news.east"), "a1", "b1")
    quote(broker, topic("news.west"), "a2")

    late = broker.consumer("/topic/news.*", headers=RETROACTIVE, selector="symbol = 'a'")

    assert [(m["destination"], m.text) for m in late.drain()] == [
        ("/topic/news.east", "a1"),
        ("/topic/news.west", "a2"),
    ]


def test_durable_subscription_gets_the_history_only_when_it_is_new(broker):
    broker.create(topic("news"), history_messages=5)
    broker.send(topic("news"), "old")
    first = broker.consumer("/topic/news", headers=RETROACTIVE, durable="d")
    first.ack(first.receive())
    first.disconnect()

    assert broker.consumer("/topic/news", headers=RETROACTIVE, durable="d").drain() == []


@pytest.mark.only_on("sqlite", "postgresql")
def test_a_retained_message_counts_as_memory(broker):
    broker.connect().send("/topic/news", "x" * 1_000_000, headers={"ActiveMQ.Retain": "true"})

    assert broker.call("GET", "broker").memory.used_bytes > 1_000_000


def test_retained_message_is_kept_without_a_history_until_an_empty_one_clears_it(broker):
    client = broker.connect()
    client.send("/topic/news", "first", "kept", headers={"ActiveMQ.Retain": "true"})
    client.send("/topic/news", "plain")

    (kept,) = broker.consumer("/topic/news", headers=RETROACTIVE).drain()
    client.send("/topic/news", "", headers={"ActiveMQ.Retain": "true"})

    assert (kept.text, kept["ActiveMQ.Retained"]) == ("kept", "true")
    assert broker.consumer("/topic/news", headers=RETROACTIVE).drain() == []
