"""What MQTT 5 sends along with a message."""

from support.mqtt_client import Will
from support.waiting import until

EVERYTHING = {
    "payload_format": 1,
    "content_type": "text/plain; charset=utf-8",
    "response_topic": "replies/a.b,c",
    "correlation_data": b"\0\xff",
    "user": [("b", "1"), ("a", "2"), ("b", "3")],
}


def echo(client, **properties):
    client.publish("t", "m", **properties)
    return client.receive().properties


def test_properties_arrive_unaltered_live_retained_shared_and_in_a_will(broker):
    live, shared = broker.mqtt().subscribe("t"), broker.mqtt().subscribe("$share/g/t")

    live.publish("t", "é", retain=True, **EVERYTHING)
    late = broker.mqtt().subscribe("t")
    broker.mqtt(will=Will("t", "é", properties=EVERYTHING)).vanish()

    for client in [live, shared, late]:
        assert [each.properties for each in client.take(2)] == [EVERYTHING] * 2


def test_user_properties_keep_their_order_repeats_and_odd_names(broker):
    client = broker.mqtt().subscribe("t")
    names = [
        "z",
        "",
        "",
        "z",
        "a b:c\n",
        "名前",
        "MQTT.1.z",
        "MQTT.",
        "n" * 1000,
        "ActiveMQ.Retain",
    ]
    names += ["ActiveMQ.MQTT.QoS", "JMSType", "JMSPriority", "JMSXDeliveryCount", "content-length"]
    user = [*((name, str(number)) for number, name in enumerate(names)), ("empty", "")]

    assert echo(client, user=user) == {"user": user}


def test_too_many_user_properties_are_refused_and_none_is_dropped(broker):
    refusal = broker.mqtt().try_publish("t", user=[("a", "b")] * 300)

    assert refusal.reason == 0x83
    assert "properties" in refusal.properties["reason_string"]


def test_any_correlation_data_arrives_unaltered(broker):
    client = broker.mqtt().subscribe("t")

    for data in [b"", b"text", b"a\0", bytes(range(256)), b"ID:AMQP_BINARY:00", b"ID:AMQP_BINARY:"]:
        assert echo(client, correlation_data=data) == {"correlation_data": data}


def test_a_request_is_answered_on_its_response_topic(broker):
    service = broker.mqtt().subscribe("service")
    asker = broker.mqtt(request_response_information=1).subscribe("replies/1")

    asker.publish("service", "ping", response_topic="replies/1", correlation_data=b"\1")
    asked = service.receive().properties
    service.publish(asked["response_topic"], "pong", correlation_data=asked["correlation_data"])

    reply = asker.receive()
    assert (reply.text, reply.properties) == ("pong", {"correlation_data": b"\1"})


def test_a_payload_that_is_falsely_called_text_is_refused(broker):
    assert broker.mqtt().try_publish("t", b"\xff", payload_format=1).reason == 0x99


def test_a_client_sets_uses_and_changes_a_topic_alias(broker):
    subscriber = broker.mqtt().subscribe("+")
    client = broker.mqtt()
    alias = client.connack.properties["topic_alias_maximum"]

    for name in ["a", "", "b", ""]:
        client.publish(name, "m", topic_alias=alias)

    assert [(got.topic, got.properties) for got in subscriber.take(4)] == [(n, {}) for n in "aabb"]


def test_the_broker_uses_as_many_aliases_as_the_client_takes_and_anew_on_each_connection(broker):
    def names(deliveries):
        return [(each.topic, each.properties.get("topic_alias")) for each in deliveries]

    client = broker.mqtt("c", lasting=True, topic_alias_maximum=2).subscribe("+")
    for name in "abcba":
        client.publish(name, "m")

    assert names(client.take(4)) == [("a", 1), ("b", 2), ("c", None), ("", 2)]
    assert names([client.receive(acknowledge=False)]) == [("", 1)]
    client.disconnect()
    assert names(broker.mqtt("c", lasting=True, topic_alias_maximum=2).take(1)) == [("a", 1)]


def test_messages_expire_in_a_backlog_and_when_retained_and_the_rest_tell_the_time_left(broker):
    broker.mqtt("c", lasting=True).subscribe("+").disconnect()
    client = broker.mqtt()
    client.publish("long", "m", message_expiry=1000, retain=True)
    client.publish("short", "m", message_expiry=1, retain=True)

    until(lambda: not broker.mqtt().subscribe("short").pending())

    for subscriber in [broker.mqtt("c", lasting=True), broker.mqtt().subscribe("+")]:
        (got,) = [subscriber.receive(), *subscriber.pending()]
        assert got.topic == "long"
        assert 900 < got.properties["message_expiry"] < 1000


def test_time_passes_for_a_message_that_waits_for_the_clients_quota(broker):
    slow = broker.mqtt(receive_maximum=1).subscribe("first", "$share/g/t")
    slow.publish("first", "m")
    held = slow.receive(acknowledge=False)
    client = broker.mqtt()
    client.publish("t", "short", message_expiry=1)
    client.publish("t", "long", message_expiry=1000)
    client.publish("clock", "m", message_expiry=1, retain=True)

    until(lambda: not client.subscribe("clock").pending())
    slow.acknowledge(held)

    got = slow.receive()
    assert (got.text, got.properties["message_expiry"] < 1000) == ("long", True)
