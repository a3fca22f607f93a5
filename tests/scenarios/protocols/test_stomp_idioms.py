"""The headers and forms of address that STOMP clients of ActiveMQ, Artemis and RabbitMQ use."""

import pytest

from support.rest import subscription, topic
from support.stomp_client import texts

RABBITMQ_DURABLE = {"durable": "true", "auto-delete": "false"}


def test_a_frame_ends_with_a_line_feed_and_connected_names_the_client(broker):
    client = broker.connect(headers={"client-id": "a:1", "request-id": "7"})

    assert client.stream.read(1) == b"\n"
    assert b"\nsession:a:1\nresponse-id:7\nreceipt-id:7\n" in client.connected.head


def test_an_undefined_escape_stands_for_itself(broker):
    client = broker.connect()
    client.subscribe("orders")

    client.socket.sendall(b"SEND\ndestination:orders\npath:C:\\data\\\n\n\0")

    assert client.receive()["path"] == "C:\\data\\"


def test_only_bytes_and_text_with_a_nul_have_a_length(broker):
    client = broker.connect()
    client.subscribe("orders")

    client.send("orders", "text", "by\0tes")
    client.send("orders", "te\0xt", headers={"amq-msg-type": "text"})

    assert [
        (m.text, m.headers.get("content-length"), m.headers.get("amq-msg-type"))
        for m in client.take(3)
    ] == [("text", None, None), ("by\0tes", "6", None), ("te\0xt", "5", "text")]


@pytest.mark.parametrize(
    ("destination", "queues"),
    [
        ("orders", ["orders"]),
        (" /queue/orders", ["orders"]),
        ("queue://orders", ["orders"]),
        ("/amq/queue/orders", ["orders"]),
        ("/queue/orders?consumer.prefetchSize=1&producer.windowSize=9", ["orders"]),
        ("/queue/why?not", ["why?not"]),
        ("a,/topic/t,/queue/b", ["a", "b"]),
    ],
)
def test_forms_of_destination(broker, destination, queues):
    broker.connect().confirm("SEND", {"destination": destination}, b"x")

    assert [broker.bodies(queue) for queue in queues] == [["x"]] * len(queues)


@pytest.mark.parametrize(
    ("command", "headers", "named"),
    [
        ("SEND", {"destination": "/exchange/x/key"}, "/exchange/x/key"),
        ("SEND", {"destination": "/queue/q?colour=red"}, "colour"),
        ("SEND", {"destination": "/queue/q,/temp-queue/t"}, "/temp-queue/t"),
        ("SEND", {"transformation": "jms-object-xml"}, "jms-object-xml"),
        ("SEND", {"JMSRedelivered": "true"}, "JMSRedelivered"),
        ("SEND", {"JMSDeliveryMode": "3"}, "JMSDeliveryMode"),
        ("SEND", {"amq-msg-type": "map"}, "amq-msg-type"),
        ("SUBSCRIBE", {"transformation": "JMS-OBJECT-JSON"}, "jms-object-json"),
        ("SUBSCRIBE", {"selector": "XPATH '/a'"}, "XPath"),
        ("SUBSCRIBE", {"activemq.subscriptionName": "s"}, "activemq.subscriptionName"),
        ("SUBSCRIBE", {"activemq.networkSubscription": "true"}, "networkSubscription"),
        ("SUBSCRIBE", {"subscription-type": "MULTICAST"}, "subscription-type"),
        ("SUBSCRIBE", {"x-max-length": "1"}, "x-max-length"),
        ("SUBSCRIBE", {"x-queue-type": "stream"}, "x-queue-type:stream"),
        ("SUBSCRIBE", {"auto-delete": "true"}, "auto-delete:true"),
        ("SUBSCRIBE", {"destination": "/topic/t", "auto-delete": "false"}, "auto-delete:false"),
    ],
)
def test_what_is_not_honoured_is_refused_by_name(broker, command, headers, named):
    client = broker.connect()

    client.ask(command, {"destination": "/queue/q", "id": "1", **headers})

    assert named in client.error().text


def test_headers_that_change_nothing_are_accepted(broker):
    harmless = {"x-queue-type": "quorum", "x-max-priority": "9", "exclusive": "false"}
    client = broker.connect()

    client.subscribe("orders", headers={**harmless, **RABBITMQ_DURABLE})
    client.send("orders", "a", expiration="1")

    assert client.receive()["expiration"] == "1"


@pytest.mark.parametrize(
    "subscribe",
    [
        {"destination": "/queue/q?consumer.prefetchSize=1&consumer.selector=n+%3D+'1'"},
        {"destination": "q", "consumer-window-size": "0", "selector": "n = 1"},
    ],
)
def test_options_and_windows_shape_the_consumer(broker, subscribe):
    client = broker.connect()
    client.send("q", "other", n=2)
    client.send("q", "a", "b", n=1)

    client.confirm("SUBSCRIBE", {"id": "1", "ack": "client", **subscribe})

    assert texts(client.drain()) == ["a"]


def test_artemis_chooses_a_topic_by_routing_type(broker):
    client, other = broker.connect(), broker.connect()
    multicast = {"destination": "news", "destination-type": "MULTICAST"}
    client.confirm(
        "SUBSCRIBE",
        {"id": "1", "destination": "news", "subscription-type": "MULTICAST", "no-local": "true"},
    )

    client.confirm("SEND", multicast, b"own")
    other.confirm("SEND", multicast, b"other")

    assert [(m["destination"], m.text) for m in client.drain()] == [("/topic/news", "other")]


def test_jms_headers_set_the_fields(broker):
    client = broker.connect()
    client.subscribe("orders")
    fields = {
        "JMSCorrelationID": ("correlation-id", "c"),
        "JMSType": ("type", "t"),
        "JMSReplyTo": ("reply-to", "/topic/r"),
        "JMSPriority": ("priority", "8"),
        "JMSTimestamp": ("timestamp", "5"),
        "JMSExpiration": ("expires", "99999999999999"),
    }

    given = {name: value for name, (_, value) in fields.items()}
    client.send("orders", "a", priority=1, JMSDeliveryMode="NON_PERSISTENT", **given)

    headers = client.receive().headers
    assert headers.items() >= {*fields.values(), ("persistent", "false")}
    assert not headers.keys() & fields.keys()


def test_a_selector_converts_strings_also_after_a_restart(broker):
    def attach():
        client = broker.connect(headers={"client-id": "c"})
        client.subscribe("/topic/t", durable="s", selector="n > 3 AND flag = true")
        return client

    attach().disconnect()
    broker.restart()
    for n in (3, 10):
        broker.connect().send("/topic/t", str(n), n=n, flag="true")

    assert broker.show(subscription("t", "c:s")).selector == "n > 3 AND flag = true"
    assert texts(attach().drain()) == ["10"]


def test_a_subscription_that_was_stored_without_conversion_keeps_its_messages(broker):
    broker.create(subscription("t", "c:s"), selector="n > 3")
    broker.send(topic("t"), "number", properties={"n": 4})
    client = broker.connect(headers={"client-id": "c"})

    client.subscribe("/topic/t", durable="s", selector="n > 3")
    broker.create(subscription("t", "c:s"), selector="n > 3")
    client.send("/topic/t", "string", n=4)

    assert texts(client.drain()) == ["number", "string"]


def test_rabbitmqs_durable_subscriptions_with_one_id_are_apart(broker):
    def attach(name):
        client = broker.connect()
        client.subscribe(f"/topic/{name}", id="0", headers=RABBITMQ_DURABLE)
        return client

    for name in "ab":
        attach(name).disconnect()
        broker.send(topic(name), name)
    client = attach("a")

    assert texts(client.drain()) == ["a"]
    client.confirm("UNSUBSCRIBE", {"id": "0", **RABBITMQ_DURABLE})
    assert not broker.exists(subscription("a", "0@a"))
    assert broker.bodies(subscription("b", "0@b")) == ["b"]


def test_a_retroactive_subscriber_gets_the_receipt_and_then_the_history(broker):
    broker.create(topic("t"), history_messages=5)
    broker.send(topic("t"), "old")
    client = broker.connect(headers={"client-id": "c"})

    client.ask_to_subscribe("/topic/t", durable="s", headers={"activemq.retroactive": "true"})

    assert (client.read().command, client.read().text) == ("RECEIPT", "old")


def test_requeue_false_makes_a_dead_letter_that_names_its_origin(broker):
    broker.send("orders", "a")
    client = broker.connect()
    client.subscribe("orders")
    client.subscribe("DLQ")

    client.confirm("NACK", {"id": client.receive()["ack"], "requeue": "false"})

    dead = client.receive()
    assert (dead["destination"], dead["original-destination"]) == ("/queue/DLQ", "/queue/orders")


def settle_by_message_id(client, message, command="ACK", **more):
    name = "id" if client.version == "1.2" else "message-id"
    client.confirm(command, {name: message["message-id"], **more})


@pytest.mark.parametrize("version", ["1.0", "1.1", "1.2"])
def test_a_jms_id_is_the_message_id_and_settles_duplicates_in_order(broker, version):
    client = broker.connect(version)
    client.send("orders", "a", "b", "c", headers={"message-id": "ID:host:1"})
    client.send("orders", "d", headers={"message-id": "12"})
    client.subscribe("orders")
    a, b, c, d = client.take(4)

    assert (a["message-id"], d["message-id"]) == ("ID:host:1", d["penstock.id"])
    client.confirm("ACK", {"message-id": b["penstock.id"]})
    settle_by_message_id(client, a)
    assert broker.bodies("orders") == ["c", "d"]
    settle_by_message_id(client, c, "NACK", requeue="false")
    settle_by_message_id(client, c)
    assert (broker.bodies("orders"), broker.bodies("DLQ")) == (["d"], ["c"])


def test_a_cumulative_ack_in_a_transaction_covers_earlier_jms_ids(broker):
    client = broker.connect("1.1")
    for body, own_id in [("a", "ID:1"), ("b", None), ("c", "ID:1"), ("d", "ID:2")]:
        client.send("orders", body, headers={"message-id": own_id})
    client.subscribe("orders", ack="client")
    _, b, c, _ = client.take(4)

    client.begin("t")
    client.ack(b, c, transaction="t")
    client.commit("t")

    assert broker.bodies("orders") == ["d"]


def test_the_subscription_header_tells_apart_two_copies_of_one_message(broker):
    client = broker.connect("1.1", headers={"client-id": "c"})
    for name in "ab":
        client.subscribe("/topic/t", id=name, durable=name)
    client.send("/topic/t", "x", headers={"message-id": "ID:1"})
    first, second = client.take(2)

    client.ack(second)

    assert [
        broker.bodies(subscription("t", f"c:{m['subscription']}")) for m in (first, second)
    ] == [["x"], []]


def test_an_ack_in_auto_mode_has_no_effect(broker):
    client = broker.connect("1.1")
    client.subscribe("orders", ack="auto")
    client.send("orders", "a", headers={"message-id": "ID:1"})

    client.ack(client.receive())

    assert broker.bodies("orders") == []


@pytest.mark.parametrize("unknown", ["0", "999999999", "ID:never", "x"])
def test_an_ack_of_an_unknown_id_gets_an_error_and_the_connection_goes_on(broker, unknown):
    client = broker.connect()

    sent = client.post("orders", "a")
    refused = client.ask("ACK", {"id": unknown})

    answers = [client.read(), client.read()]
    assert [(f.command, f["receipt-id"]) for f in answers] == [
        ("RECEIPT", sent),
        ("ERROR", refused),
    ]
    client.send("orders", "b")
    assert broker.bodies("orders") == ["a", "b"]
