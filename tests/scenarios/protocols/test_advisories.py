"""Advisory topics and the statistics plugin, as a STOMP client sees them."""

import json

import pytest

from support.rest import grant, topic
from support.waiting import until

ADVISORY = "/topic/ActiveMQ.Advisory."
STATISTICS = "/queue/ActiveMQ.Statistics."


def listen(client, name, **options):
    client.subscribe(ADVISORY + name, ack="auto", **options)
    return client


def structure(frame):
    ((kind, members),) = json.loads(frame.text).items()
    return kind, members


def destination_events(frames):
    members = (structure(frame)[1] for frame in frames)
    return [(info["destination"]["string"], info["operationType"]) for info in members]


def test_a_listener_hears_of_existing_queues_and_then_of_changes(broker):
    broker.create("old")
    listener = listen(broker.connect(), "Queue")
    existing = listener.receive()

    broker.create("new")
    created = listener.receive()
    broker.delete("old")

    assert destination_events([existing, created, listener.receive()]) == [
        ("old", 0),
        ("new", 0),
        ("old", 1),
    ]
    assert (existing["destination"], existing["type"]) == (ADVISORY + "Queue", "Advisory")
    assert listener.drain() == []
    assert [item.name for item in broker.items("destinations") if "Advisory" in item.name] == []


def test_a_connection_is_reported_once_when_it_opens_and_when_it_ends(broker):
    listener = listen(broker.connect(), "Connection")
    listener.receive()

    broker.connect(headers={"client-id": "shop"}).disconnect()

    (_, opened), (kind, closed) = map(structure, listener.take(2))
    assert (opened["clientId"], opened["userName"]) == ("shop", "admin")
    assert (kind, closed["objectId"]) == ("RemoveInfo", opened["connectionId"])
    assert listener.drain() == []


def test_consumers_are_counted_and_a_selector_filters_advisories(broker):
    broker.consumer("q", selector="a = 'b'")
    listener = listen(broker.connect(), "Consumer.Queue.>")
    crowded = listen(broker.connect(), "Consumer.Queue.q", selector="consumerCount > 1")

    broker.consumer("q").disconnect()

    events = listener.take(3)
    assert [(structure(event)[0], event["consumerCount"]) for event in events] == [
        ("ConsumerInfo", "1"),
        ("ConsumerInfo", "2"),
        ("RemoveInfo", "1"),
    ]
    assert structure(events[0])[1]["selector"] == "a = 'b'"
    assert [event["consumerCount"] for event in crowded.drain()] == ["2"]


@pytest.mark.parametrize("persistent", [True, False])
def test_expiry_is_reported_whether_or_not_it_makes_a_dead_letter(broker, persistent):
    listener = listen(broker.connect(), "Expired.Queue.q,ActiveMQ.Advisory.MessageDLQd.>")

    broker.send("q", "secret", ttl_ms=1, message_id="ID:1", persistent=persistent)

    events = listener.take(1 + persistent)
    assert [event["destination"] for event in events] == [
        ADVISORY + name for name in ["Expired.Queue.q", "MessageDLQd.Queue.q"][: 1 + persistent]
    ]
    assert (events[0]["orignalMessageId"], "secret" in events[0].text) == ("ID:1", False)


def test_a_message_that_is_only_on_disk_is_reported_and_then_leaves_the_store_whole(broker):
    broker.create("q", dead_letter_queue=None, max_messages=1, limit_behavior="remove_oldest")
    broker.configure("q", dead_letter_queue="DLQ", dead_letter_evicted=True)
    broker.send("q", "old", message_id="ID:old")
    broker.restart()
    listener = listen(broker.connect(), "MessageDLQd.Queue.q")

    broker.send("q", "new")

    assert listener.receive()["orignalMessageId"] == "ID:old"
    broker.crash()
    assert broker.bodies("DLQ") == ["old"]


def test_a_listener_hears_only_of_what_its_grants_cover(broker):
    broker.add_user("shop", "app", grant("shop.>", "consume"), grant("drop", "send"))
    other = broker.connect(headers={"client-id": "secret"})
    listener = listen(broker.connect_as("shop"), ">")

    for name in ["secret", "drop", "shop.a"]:
        broker.dead_letter(name, "m")
    other.subscribe("secret")

    heard = []
    until(lambda: heard.extend(listener.drain()) or any("DLQd" in e["destination"] for e in heard))
    assert [event for event in heard if b"secret" in event.head + event.body] == []
    assert [e["destination"] for e in heard if "DLQd" in e["destination"]] == [
        ADVISORY + "MessageDLQd.Queue.shop.a"
    ]


def test_a_subscriber_of_every_topic_gets_no_advisories(broker):
    everything = broker.consumer("/topic/>")
    listen(broker.connect(), "Queue")

    broker.create("q")

    assert everything.drain() == []


def test_advisories_flow_while_the_broker_is_paused(broker):
    listener = listen(broker.connect(), "Queue")
    broker.call("POST", "broker/pause", {})

    broker.create("q")

    assert destination_events([listener.receive()]) == [("q", 0)]


def test_what_penstock_lacks_is_refused_by_name(broker):
    assert "SlowConsumer" in broker.connect().try_subscribe(ADVISORY + "SlowConsumer.>").text
    assert "durable" in broker.connect().try_subscribe(ADVISORY + "Queue", durable="d").text
    assert "reserves" in broker.connect().try_send(ADVISORY + "Queue", "forged").text
    assert "reserves" in broker.connect().try_subscribe("/topic/t,ActiveMQ.Advisory.Queue").text


def ask(client, request, count, **headers):
    client.subscribe("/temp-queue/answers", ack="auto")
    client.send(request, "", headers={"reply-to": "/temp-queue/answers", **headers})
    answers = client.take(count)
    assert client.drain() == []
    return answers


def maps(frames):
    return [json.loads(frame.text) for frame in frames]


def test_statistics_of_destinations_end_with_an_empty_map_on_request(broker):
    names = [f"orders.{number}" for number in range(8)]
    for name in names:
        broker.send(name, "abcd", "abcd", "abcd")
    broker.create(topic("orders.topic"))
    consumer = broker.consumer(names[0], prefetch=1)
    consumer.ack(consumer.receive())
    consumer.receive()
    headers = {"ActiveMQ.Statistics.Destination.List.End.With.Null": "true", "correlation-id": "c"}

    answers = ask(broker.connect(), STATISTICS + "Destination.orders.>", 9, **headers)

    *found, last = maps(answers)
    first = next(item for item in found if item["destinationName"] == "queue://orders.0")
    wanted = {"size": 2, "enqueueCount": 3, "dequeueCount": 1, "dispatchCount": 2}
    wanted |= {"inflightCount": 1, "consumerCount": 1, "averageMessageSize": 4}
    assert {name: first[name] for name in wanted} == wanted
    assert sorted(item["destinationName"] for item in found) == [f"queue://{n}" for n in names]
    assert (last, {answer["correlation-id"] for answer in answers}) == ({}, {"c"})


def test_statistics_of_activemq_dlq_are_those_of_the_default_dead_letter_queue(broker):
    broker.dead_letter("orders", "m")

    (found,) = maps(ask(broker.connect(), STATISTICS + "Destination.ActiveMQ.DLQ", 1))

    assert (found["destinationName"], found["size"]) == ("queue://DLQ", 1)


def test_statistics_of_the_broker_add_up_what_the_user_is_granted(broker):
    for number in range(8):
        broker.send(f"q{number}", "a", "b")
    broker.add_user("shop", "app", grant("q1", "send"))

    (whole,) = maps(ask(broker.connect(), STATISTICS + "Broker", 1))
    (part,) = maps(ask(broker.connect_as("shop"), STATISTICS + "Broker", 1))

    assert (whole["size"], whole["memoryLimit"] > 0) == (16, True)
    assert (part["size"], part["memoryLimit"]) == (2, 0)


def test_statistics_of_subscriptions_list_each_consumer(broker):
    broker.send("q", "m")
    broker.consumer("q", prefetch=7, selector="JMSPriority = 4").receive()

    answers = maps(ask(broker.connect(), STATISTICS + "Subscription", 2))

    (found,) = (item for item in answers if item["destinationName"] == "q")
    wanted = {"prefetchSize": 7, "dispatchedQueueSize": 1, "selector": "JMSPriority = 4"}
    assert {name: found[name] for name in wanted} == wanted


@pytest.mark.parametrize(
    ("request_name", "headers", "named"),
    [
        ("Broker", {}, "reply-to"),
        ("Queues", {"reply-to": "/queue/r"}, "Destination.PATTERN"),
        ("Broker", {"reply-to": "/queue/r", "ActiveMQ.Statistics.Broker.Reset": "true"}, "Reset"),
    ],
)
def test_a_request_that_cannot_be_answered_is_refused(broker, request_name, headers, named):
    assert named in broker.connect().try_send(STATISTICS + request_name, "", headers).text
