"""Publishing and subscribing: QoS, filters, options, retained messages and flow control."""

import itertools

import pytest

from support.mqtt_client import (
    DISCONNECT,
    PUBACK,
    PUBCOMP,
    PUBLISH,
    PUBREC,
    PUBREL,
    SUBACK,
    SUBSCRIBE,
    packet,
    sized,
)
from support.rest import grant
from support.waiting import until

VERSIONS = [3, 4, 5]


def texts(deliveries):
    return [each.text for each in deliveries]


def dead_letter_cause(broker):
    return until(lambda: broker.exists("DLQ") and broker.messages("DLQ"))[0].cause


@pytest.mark.parametrize("version", VERSIONS)
def test_a_message_arrives_with_the_lower_of_its_own_and_the_filters_qos(broker, version):
    client = broker.mqtt("publisher", version)
    for granted, lasting in itertools.product(range(3), [False, True]):
        name = f"t/{granted}/{lasting}"
        subscriber = broker.mqtt(name, version, lasting=lasting).subscribe(name, qos=granted)
        for qos in range(3):
            client.publish(name, bytes([qos, 255]), qos=qos)

            got = subscriber.receive()
            assert (got.topic, got.payload) == (name, bytes([qos, 255]))
            assert (got.qos, got.dup, got.retain) == (min(qos, granted), False, False)


def test_payloads_of_every_length_of_header_cross_between_versions(broker):
    old = broker.mqtt("old", version=3).subscribe("t")
    payloads = [bytes([size % 251]) * size for size in [0, 120, 121, 513, 16_380, 2_100_000]]

    broker.mqtt().publish("t", *payloads, content_type="dropped")

    assert [each.payload for each in old.take(len(payloads))] == payloads


def test_packets_may_come_a_byte_at_a_time(broker):
    client = broker.mqtt().subscribe("t")

    for byte in client.publish_packet("t", "x" * 200, user=[("a", "b")]):
        client.write(bytes([byte]))

    assert client.receive().text == "x" * 200


def test_pipelined_publishes_are_answered_and_delivered_in_order_across_topics(broker):
    subscriber = broker.mqtt().subscribe("a/+", "b", qos=1)
    client = broker.mqtt()
    numbers = range(1, 301)

    client.write(
        *(client.publish_packet(["a/1", "b"][n % 2], str(n), 1, packet_id=n) for n in numbers)
    )

    assert [client.expect(PUBACK).packet_id for _ in numbers] == list(numbers)
    assert texts(subscriber.take(300)) == list(map(str, numbers))


def test_filters_match_as_the_specification_says(broker):
    names = ["a", "a/", "a/b", "a/b/c", "a//c", "/a", "/", "A"]
    matches = {
        "#": names,
        "a/#": ["a", "a/", "a/b", "a/b/c", "a//c"],
        "+": ["a", "A"],
        "+/+": ["a/", "a/b", "/a", "/"],
        "a/+": ["a/", "a/b"],
        "a/+/c": ["a/b/c", "a//c"],
        "/+": ["/a", "/"],
        "+/b/#": ["a/b", "a/b/c"],
        "/": ["/"],
    }
    live = {each: broker.mqtt().subscribe(each) for each in matches}
    client = broker.mqtt()

    for name in names:
        client.publish(name, "m", retain=True)

    for each, expected in matches.items():
        late = broker.mqtt().subscribe(each)
        assert [got.topic for got in live[each].take(len(expected))] == expected
        assert sorted(got.topic for got in late.take(len(expected))) == sorted(expected)
        assert live[each].pending() == late.pending() == []


def test_names_that_mean_something_to_other_protocols_are_plain_topics(broker):
    client = broker.mqtt()
    names = [
        "a,b",
        "a%2Cb",
        "a/>",
        "*",
        " a ",
        "a?b=c",
        "queue:..q",
        "queue://q",
        "温度/🚀",
        "\ufeffa",
    ]

    for name in names:
        client.subscribe(name)
    for name in names:
        client.publish(name, name)

    assert [(got.topic, got.text) for got in client.take(len(names))] == [(n, n) for n in names]
    assert client.pending() == []


def test_overlapping_filters_give_one_copy_with_the_highest_qos_and_all_identifiers(broker):
    client = broker.mqtt()
    client.subscribe("a/#", qos=0, subscription_ids=[1])
    client.subscribe("a/+", qos=2, subscription_ids=[268_435_455])
    client.subscribe("a/b", qos=1)

    client.publish("a/b", "m", qos=2)

    got = client.receive()
    assert (got.qos, sorted(got.properties["subscription_ids"])) == (2, [1, 268_435_455])
    assert client.pending() == []


def test_subscribing_again_replaces_the_options_and_unsubscribing_ends_the_filter(broker):
    client = broker.mqtt().subscribe("t", "u", qos=2, subscription_ids=[1]).subscribe("t", qos=0)
    client.publish("t", "m")
    got = client.receive()
    assert (got.qos, got.properties) == (0, {})

    assert client.unsubscribe("t", "+", "t", "a/#/b") == [0, 0x11, 0x11, 0x8F]
    client.publish("t", "unwanted")
    client.publish("u", "wanted")

    assert client.receive().text == "wanted"


def test_no_local_keeps_only_the_clients_own_messages_from_it(broker):
    client = broker.mqtt().subscribe("t", no_local=True)

    client.publish("t", "own")
    broker.mqtt().publish("t", "other")

    assert client.receive().text == "other"


@pytest.mark.parametrize("version", VERSIONS)
def test_a_retained_message_is_replaced_by_the_next_and_removed_by_an_empty_one(broker, version):
    client = broker.mqtt("publisher", version)
    client.publish("t", "old", "new", retain=True, qos=2)
    client.publish("t", "not retained")

    subscriber = broker.mqtt("subscriber", version).subscribe("t")
    got = subscriber.receive()
    assert (got.text, got.retain, got.qos) == ("new", True, 1)

    client.publish("t", "", retain=True)
    got = subscriber.receive()
    assert (got.text, got.retain) == ("", False)
    assert broker.mqtt().subscribe("t").pending() == []


def test_retain_handling_says_which_subscribes_get_the_retained_message(broker):
    broker.mqtt().publish("t", "m", retain=True)

    for handling, counts in enumerate([[1, 1], [1, 0], [0, 0]]):
        client = broker.mqtt()
        for count in counts:
            client.subscribe("t", retain_handling=handling, subscription_ids=[7])
            kept = client.take(count) + client.pending()
            assert [each.properties for each in kept] == [{"subscription_ids": [7]}] * count


def test_the_suback_comes_before_the_retained_message(broker):
    client = broker.mqtt(version=4)
    client.publish("t", "m", retain=True)

    client.write(packet(SUBSCRIBE, b"\0\1" + sized("t") + b"\0"))

    assert [client.read().kind for _ in range(2)] == [SUBACK, PUBLISH]


def test_the_broker_sends_no_more_than_the_clients_receive_maximum(broker):
    client = broker.mqtt(receive_maximum=2).subscribe("t", "$share/g/u", qos=2)
    publisher = broker.mqtt()
    publisher.publish("t", "a", qos=2)
    publisher.publish("t", "b")
    first, second = client.take(2, acknowledge=False)
    publisher.publish("u", "c", "d")

    client.answer(PUBREC, first.packet_id)
    client.expect(PUBREL)
    assert client.pending() == []

    client.answer(PUBCOMP, first.packet_id)
    assert texts([client.receive(acknowledge=False), *client.pending()]) == ["c"]
    client.acknowledge(second)
    assert client.receive().text == "d"


@pytest.mark.parametrize("version", [4, 5])
def test_max_in_flight_bounds_every_client(start_broker, version):
    broker = start_broker("mqtt.max_in_flight=3")
    client = broker.mqtt(version=version, receive_maximum=100).subscribe("t")

    client.publish("t", *"abcde")

    assert texts(client.take(3, acknowledge=False) + client.pending()) == list("abc")


def test_a_client_that_passes_the_brokers_receive_maximum_is_disconnected(broker):
    client = broker.mqtt()
    most = client.connack.properties["receive_maximum"]

    client.write(*(client.publish_packet("t", qos=2, packet_id=n + 1) for n in range(most + 1)))

    answers = [(each.kind, each.reason) for each in client.until_closed()]
    assert answers == [(PUBREC, 0)] * most + [(DISCONNECT, 0x93)]


def test_a_message_past_the_clients_maximum_packet_size_becomes_a_dead_letter(broker):
    client = broker.mqtt("small", maximum_packet_size=100, topic_alias_maximum=1).subscribe("t")
    room = 100 - len(client.publish_packet("t", qos=1))

    broker.mqtt().publish("t", "x" * (room + 1), "x" * room)

    got = client.receive()
    assert (len(got.payload), got.properties) == (room, {})
    assert "maximum packet size" in dead_letter_cause(broker)


def test_no_other_packet_passes_the_clients_maximum_packet_size(broker):
    client = broker.mqtt("small", maximum_packet_size=30)
    refusal = client.try_publish("x" * 300)
    assert (refusal.reason, refusal.properties) == (0x90, {})

    client.write(packet(SUBSCRIBE, b"\0\1\0" + (sized("t") + b"\0") * 30))

    assert [(each.kind, each.reason) for each in client.until_closed()] == [(DISCONNECT, 0x95)]


def test_a_packet_past_the_brokers_maximum_is_refused_from_its_header(start_broker):
    client = start_broker("limits.message_bytes=1KiB").mqtt()
    most = client.connack.properties["maximum_packet_size"]
    assert client.try_publish("t", bytes(1025)).reason >= 0x80

    client.write(client.publish_packet("t", bytes(most))[:10])

    assert [each.reason for each in client.until_closed()] == [0x95]


@pytest.mark.parametrize(("qos", "kind"), [(1, PUBACK), (2, PUBREC)])
def test_a_delivery_that_the_client_refuses_becomes_a_dead_letter(broker, qos, kind):
    client = broker.mqtt("c", lasting=True, receive_maximum=1).subscribe("t", qos=2)
    client.publish("t", "bad", "good", qos=qos)

    client.answer(kind, client.receive(acknowledge=False).packet_id, 0x99, reason_string="No JSON")

    assert client.receive().text == "good"
    assert dead_letter_cause(broker).endswith("0x99. No JSON")


@pytest.mark.parametrize("lasting", [False, True])
def test_a_repeated_pubrec_gets_another_pubrel(broker, lasting):
    client = broker.mqtt("c", lasting=lasting).subscribe("t", qos=2)
    client.publish("t", "m", qos=2)
    packet_id = client.receive(acknowledge=False).packet_id

    for _ in range(2):
        client.answer(PUBREC, packet_id)
        answer = client.expect(PUBREL)
        assert (answer.packet_id, answer.reason) == (packet_id, 0)


def test_answers_to_unknown_packet_ids_do_no_harm(broker):
    client = broker.mqtt()

    for kind in [PUBACK, PUBCOMP, PUBREC, PUBREL]:
        client.answer(kind, 9)

    assert (client.expect(PUBREL).reason, client.expect(PUBCOMP).reason) == (0x92, 0x92)
    assert client.pending() == []


def test_a_refusal_has_a_reason_code_and_a_string_unless_that_is_unwanted(broker):
    broker.add_user("device", "app", grant("own.>", "send", "consume"))
    client = broker.mqtt(user="device")
    terse = broker.mqtt(user="device", request_problem_information=0)

    for qos in [1, 2]:
        refusal = client.try_publish("other", qos=qos)
        assert (refusal.reason, "other" in refusal.properties["reason_string"]) == (0x87, True)
    answer = client.try_subscribe("other", "own/#", "$share/g/other", "$share/g", "$queue/q")
    assert list(answer.payload) == [0x87, 1, 0x87, 0x8F, 0x8F]
    assert answer.properties["reason_string"]
    assert terse.try_publish("other").properties == terse.try_subscribe("other").properties == {}

    terse.publish("other", "", qos=0)
    (last,) = terse.until_closed()
    assert (last.kind, last.reason, list(last.properties)) == (DISCONNECT, 0x87, ["reason_string"])


@pytest.mark.parametrize("version", [3, 4])
def test_before_mqtt_5_a_refused_publish_closes_the_connection_unconfirmed(broker, version):
    client = broker.mqtt("c", version)

    client.write(
        client.publish_packet("t", qos=1, packet_id=1),
        client.publish_packet("x" * 256, qos=1, packet_id=2),
    )

    assert [(each.kind, each.packet_id) for each in client.until_closed()] == [(PUBACK, 1)]
