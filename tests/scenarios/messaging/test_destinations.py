"""Queues, topics and subscriptions: their names, creation and deletion."""

import pytest

from support.rest import subscription, topic
from support.stomp_client import texts
from support.waiting import until

AWKWARD_NAMES = ["a/b", "100%", "a+b c", "?#", "..", "注文", "<b>&", "x" * 255, "%2F", "_"]


def test_queue_gives_each_message_to_one_consumer(broker):
    first, second = broker.consumer("work"), broker.consumer("work")

    broker.send("work", *"abcdef")

    shares = texts(first.take(3)), texts(second.take(3))
    assert sorted(shares[0] + shares[1]) == list("abcdef")
    assert first.drain() == second.drain() == []


def test_topic_gives_a_copy_to_each_subscription(broker):
    plain = broker.consumer("/topic/news")
    durable = broker.connect(headers={"client-id": "app"})
    durable.subscribe("/topic/news", durable="mine")
    sharers = [broker.consumer("/topic/news", durable="team", prefetch=1) for _ in range(2)]

    broker.send(topic("news"), "a", "b")

    assert texts(plain.take(2)) == texts(durable.take(2)) == ["a", "b"]
    assert sorted(sharer.receive().text for sharer in sharers) == ["a", "b"]
    assert broker.show(topic("news")).depth == 6


def test_topic_without_a_subscription_keeps_nothing(broker):
    broker.send(topic("news"), "unheard")

    assert broker.consumer("/topic/news").drain() == []


def test_plain_subscription_goes_with_its_consumer(broker):
    consumer = broker.consumer("/topic/news")
    broker.send(topic("news"), "a")

    consumer.disconnect()

    assert broker.items("topics/news/subscriptions") == []
    assert broker.show(topic("news")).depth == 0


def test_durable_subscription_keeps_messages_while_away_and_across_a_crash(broker):
    client = broker.connect(headers={"client-id": "app"})
    client.subscribe("/topic/news", durable="mine", selector="urgent = 'yes'")
    client.disconnect()
    broker.send(topic("news"), "wanted", properties={"urgent": "yes"})
    broker.send(topic("news"), "unwanted")

    broker.crash()

    client = broker.connect(headers={"client-id": "app"})
    client.subscribe("/topic/news", durable="mine", selector="urgent = 'yes'")
    assert client.receive().text == "wanted"
    assert client.drain() == []


def test_durable_subscription_with_a_new_selector_starts_afresh(broker):
    broker.create(subscription("news", "app:mine"))
    broker.send(topic("news"), "old")

    client = broker.connect(headers={"client-id": "app"})
    client.subscribe("/topic/news", durable="mine", selector="TRUE")

    assert broker.show(subscription("news", "app:mine")).depth == 0


def test_unsubscribe_with_the_durable_name_deletes_it(broker):
    client = broker.connect(headers={"client-id": "app"})
    client.subscribe("/topic/news", durable="mine")

    client.confirm("UNSUBSCRIBE", {"id": "/topic/news", "activemq.subscriptionName": "mine"})

    broker.crash()
    assert broker.items("topics/news/subscriptions") == []


@pytest.mark.parametrize("kind", ["queue", "topic"])
def test_temporary_destination_belongs_to_its_connection_and_goes_with_it(broker, kind):
    asker, responder = broker.consumer(f"/temp-{kind}/replies"), broker.consumer("requests")
    asker.send("requests", "question", headers={"reply-to": f"/temp-{kind}/replies"})
    reply_to = responder.receive()["reply-to"]

    responder.send(reply_to, "answer")

    answer = asker.receive()
    assert (answer.text, answer["destination"]) == ("answer", f"/temp-{kind}/replies")
    assert broker.connect().try_subscribe(reply_to)["code"] == "forbidden"
    asker.disconnect()
    assert not any(destination.temporary for destination in broker.items("destinations"))
    assert responder.try_send(reply_to, "late")["code"] == "gone"


def test_first_use_creates_a_destination(broker):
    broker.send("by-rest", "a")
    broker.connect().send("by-send", "a")
    broker.consumer("/topic/by-subscribe")

    names = [destination.name for destination in broker.items("destinations")]
    assert names == ["by-rest", "by-send", "by-subscribe"]


def test_first_use_creates_nothing_when_auto_create_is_off(start_broker):
    broker = start_broker("destinations.auto_create=false")

    assert broker.try_send("orders", "a").code == "not_found"
    assert "auto_create is off" in broker.connect().try_send("orders", "a").text
    assert broker.connect().try_subscribe("orders")["code"] == "not_found"
    assert broker.items("destinations") == []
    broker.create("orders")
    assert broker.send("orders", "a")


def test_idle_auto_created_destination_is_dropped_but_never_one_in_use(start_broker):
    broker = start_broker("destinations.idle_ms=400")
    client = broker.connect()
    broker.create("configured")
    broker.consumer("consumed")
    broker.send("holding", "a")
    broker.send("paused", "a")
    broker.pause("paused")
    broker.purge("paused")
    client.begin("open")
    client.send("in-transaction", "a", transaction="open")
    broker.send("origin", "expires", ttl_ms=1)
    broker.send("job-source", *"a" * 100)
    broker.send("job-target", "a")
    broker.start_slow_move("job-source", to="job-target", auto_pause=True)
    until(lambda: broker.exists("DLQ"))

    broker.send(topic("idle"), "a")

    until(lambda: not broker.exists(topic("idle")))
    assert {destination.name for destination in broker.items("destinations")} == {
        *("configured", "consumed", "holding", "paused", "in-transaction"),
        *("origin", "DLQ", "job-source", "job-target"),
    }


@pytest.mark.parametrize("name", AWKWARD_NAMES, ids=lambda name: ascii(name[:8]))
def test_name_with_slashes_spaces_percent_or_japanese_works_everywhere(broker, name):
    broker.create("other")
    broker.connect().send(name, "a")
    broker.cli("message", "send", name, "b")

    broker.move(name, to="other", auto_pause=True)
    broker.cli("message", "move", "other", "--to", name, "--auto-pause")
    broker.restart()

    assert broker.show(name).name == name
    assert [destination.name for destination in broker.items("destinations", q=name)] == [name]
    delivered = broker.consumer(name).take(2)
    assert texts(delivered) == ["a", "b"]
    assert delivered[0]["destination"] == f"/queue/{name}"


def test_name_that_a_url_would_normalise_can_still_be_addressed(broker):
    broker.send("..", "a")

    assert broker.call("GET", "queues/_", name="..").depth == 1


@pytest.mark.parametrize(
    ("name", "cause"),
    [("x" * 256, "1 to 255"), ("a\tb", "U+0009"), ("a\x7f", "U+007F"), ("a\x9b", "U+009B")],
    ids=["long", "tab", "delete", "c1"],
)
def test_name_is_1_to_255_bytes_without_control_characters(broker, name, cause):
    assert cause in broker.try_send(name, "a").detail
    assert cause in broker.connect().try_send(name, "a").text
    assert broker.items("destinations") == []


def test_name_is_utf8_and_not_empty(broker):
    assert "UTF-8" in broker.try_call("PUT", "queues/a%FF").detail
    assert "1 to 255" in broker.connect().try_send("/queue/", "a").text


def test_queue_and_topic_may_share_a_name(broker):
    listener = broker.consumer("/topic/same")

    broker.send("same", "queued")
    broker.send(topic("same"), "published")

    assert broker.bodies("same") == ["queued"]
    assert texts(listener.drain()) == ["published"]


@pytest.mark.parametrize("kind", ["queue", "topic"])
@pytest.mark.parametrize(
    ("pattern", "matches"),
    [("a.*", ["a.b"]), ("a.*.c", ["a.b.c"]), ("a.>", ["a", "a.b", "a.b.c"]), ("*.b", ["a.b"])],
)
def test_wildcard_is_star_for_one_part_and_angle_for_the_rest(broker, kind, pattern, matches):
    consumer = broker.consumer(f"/{kind}/{pattern}")

    for name in ["a", "a.b", "a.b.c", "ab.c"]:
        broker.send({"type": kind, "name": name}, name)

    delivered = consumer.drain()
    assert sorted(texts(delivered)) == matches
    assert all(message["destination"] == f"/{kind}/{message.text}" for message in delivered)


def test_send_to_a_list_reaches_every_destination(broker):
    listener = broker.consumer("/topic/t")

    broker.connect().send("a, b,topic://t", "x")

    assert broker.bodies("a") == broker.bodies("b") == texts(listener.drain()) == ["x"]


def test_send_to_a_list_reaches_none_if_one_refuses(broker):
    broker.create("a")
    broker.create("b", max_message_bytes=1)

    assert broker.connect().try_send("a,b", "too long")["code"] == "too_large"
    assert broker.bodies("a") == []


def test_virtual_topic_also_reaches_its_consumer_queues(broker):
    for name in ["A.VirtualTopic.X", "B.VirtualTopic.X", "A.VirtualTopic.Y"]:
        broker.create(f"Consumer.{name}")
    listener = broker.consumer("/topic/VirtualTopic.X")

    broker.send(topic("VirtualTopic.X"), "x")

    assert listener.receive().text == "x"
    assert broker.bodies("Consumer.A.VirtualTopic.X") == ["x"]
    assert broker.bodies("Consumer.B.VirtualTopic.X") == ["x"]
    assert broker.bodies("Consumer.A.VirtualTopic.Y") == []


def test_attributes_come_from_the_destination_then_the_defaults(broker):
    broker.create("orders", max_messages=5, limit_behavior="REJECT_Newest", max_bytes=-1)
    broker.crash()

    attributes = broker.show("orders").attributes

    assert (attributes.max_messages, attributes.max_bytes) == (5, None)
    assert attributes.limit_behavior == "reject_newest"
    assert (attributes.max_redeliveries, attributes.dead_letter_queue) == (6, "DLQ")
    assert broker.create("orders").attributes.max_messages is None


def test_attributes_change_at_run_time(broker):
    broker.create("orders", max_messages=1)
    producer = broker.connect()
    producer.send("orders", "a")
    waiting = producer.post("orders", "b")

    broker.configure("orders", max_messages=2)

    producer.await_receipt(waiting)
    assert broker.bodies("orders") == ["a", "b"]


def test_deleting_a_destination_with_messages_needs_force(broker):
    broker.send("orders", "a")
    consumer = broker.consumer("orders")

    assert broker.try_delete("orders").code == "not_empty"
    broker.delete("orders", force="true")

    assert "was deleted" in consumer.error().text
    broker.crash()
    assert not broker.exists("orders")
    assert broker.create("orders").depth == 0
