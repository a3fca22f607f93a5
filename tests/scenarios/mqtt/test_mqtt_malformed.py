"""A packet that MQTT forbids gets the specification's reason code, and ends only its connection."""

import pytest

from support import mqtt_client as mqtt
from support.mqtt_client import CONNACK, CONNECT, DISCONNECT, PUBLISH, SUBSCRIBE, packet, sized

MALFORMED, PROTOCOL_ERROR, BAD_TOPIC, BAD_ALIAS, TOO_LARGE = 0x81, 0x82, 0x90, 0x94, 0x95
ID = b"\0\1"


def listed(properties):
    return mqtt.varint(len(properties)) + properties


def publish(topic="t", properties=b"", flags=0):
    return packet(PUBLISH, sized(topic) + listed(properties), flags)


def subscribe(text="t", options=0, properties=b""):
    return packet(SUBSCRIBE, ID + listed(properties) + sized(text) + bytes([options]))


def connect(flags=2, properties=b"", payload=b"\0\1c"):
    return packet(CONNECT, b"\0\4MQTT\5" + bytes([flags, 0, 0]) + listed(properties) + payload)


def will(topic="t", properties=b""):
    return connect(6, payload=sized("c") + listed(properties) + sized(topic) + sized(""))


IN_ANY_VERSION = {
    "a length of five bytes": (b"\x30\xff\xff\xff\xff\1", MALFORMED),
    "the largest length": (b"\x30\xff\xff\xff\x7f", TOO_LARGE),
    "type 0": (b"\0\0", MALFORMED),
    "a second CONNECT": (connect(), PROTOCOL_ERROR),
    "a CONNACK": (packet(CONNACK, b"\0\0"), PROTOCOL_ERROR),
    "a SUBACK": (packet(mqtt.SUBACK, ID + b"\0\0"), PROTOCOL_ERROR),
    "a PINGRESP": (packet(mqtt.PINGRESP), PROTOCOL_ERROR),
    "an AUTH without a method in CONNECT": (packet(mqtt.AUTH), PROTOCOL_ERROR),
    "a PINGREQ with a body": (packet(mqtt.PINGREQ, b"\0"), MALFORMED),
    "QoS 3": (packet(PUBLISH, sized("t") + ID + b"\0", 6), MALFORMED),
    "a duplicate with QoS 0": (publish(flags=8), MALFORMED),
    "a PUBLISH with the id 0": (packet(PUBLISH, sized("t") + b"\0\0\0", 2), PROTOCOL_ERROR),
    "a PUBLISH without its id": (packet(PUBLISH, sized("t"), 2), MALFORMED),
    "a topic longer than its packet": (packet(PUBLISH, b"\0\x09t"), MALFORMED),
    "an empty topic": (publish(""), PROTOCOL_ERROR),
    "a topic with a plus": (publish("a/+"), BAD_TOPIC),
    "a topic with a hash": (publish("a#"), BAD_TOPIC),
    "a topic with a NUL": (publish("a\0"), MALFORMED),
    "a topic with a surrogate": (publish(b"\xed\xa0\x80"), MALFORMED),
    "a topic in overlong UTF-8": (publish(b"\xc0\xaf"), MALFORMED),
    "a short PUBACK": (packet(mqtt.PUBACK, b"\1"), MALFORMED),
    "a long PUBACK": (packet(mqtt.PUBACK, ID + b"\0\0\0"), MALFORMED),
    "a PUBREL with the id 0": (packet(mqtt.PUBREL, b"\0\0"), PROTOCOL_ERROR),
}
SINCE_3_1_1 = {
    "a PUBREL without its flag": (packet(mqtt.PUBREL, ID, 0), MALFORMED),
    "a SUBSCRIBE without its flag": (b"\x80" + subscribe()[1:], MALFORMED),
    "a PINGREQ with a flag": (packet(mqtt.PINGREQ, flags=1), MALFORMED),
    "a DISCONNECT with a flag": (packet(DISCONNECT, flags=8), MALFORMED),
}
BEFORE_5 = {
    "no filter": (packet(SUBSCRIBE, ID), None),
    "an empty filter": (packet(SUBSCRIBE, ID + b"\0\0\0"), None),
    "a filter with QoS 3": (packet(SUBSCRIBE, ID + sized("t") + b"\3"), None),
    "a filter with No Local": (packet(SUBSCRIBE, ID + sized("t") + b"\4"), None),
    "a DISCONNECT with a reason": (packet(DISCONNECT, b"\0"), None),
}
IN_5 = {
    "no filter": (packet(SUBSCRIBE, ID + b"\0"), PROTOCOL_ERROR),
    "no filter to unsubscribe": (packet(mqtt.UNSUBSCRIBE, ID + b"\0"), PROTOCOL_ERROR),
    "an empty filter": (subscribe(""), PROTOCOL_ERROR),
    "a filter without options": (packet(SUBSCRIBE, ID + b"\0" + sized("t")), MALFORMED),
    "a filter with QoS 3": (subscribe(options=3), PROTOCOL_ERROR),
    "retain handling 3": (subscribe(options=0x30), PROTOCOL_ERROR),
    "a reserved option": (subscribe(options=0x40), MALFORMED),
    "a shared filter with No Local": (subscribe("$share/g/t", 4), PROTOCOL_ERROR),
    "the subscription id 0": (subscribe(properties=b"\x0b\0"), PROTOCOL_ERROR),
    "two subscription ids": (subscribe(properties=b"\x0b\1\x0b\2"), PROTOCOL_ERROR),
    "a padded number": (subscribe(properties=b"\x0b\x81\0"), MALFORMED),
    "a subscription id in a PUBLISH": (publish(properties=b"\x0b\1"), PROTOCOL_ERROR),
    "no list of properties": (packet(PUBLISH, sized("t")), MALFORMED),
    "properties longer than their packet": (packet(PUBLISH, sized("t") + b"\x09\1"), MALFORMED),
    "a property cut short": (publish(properties=b"\2\0"), MALFORMED),
    "an unknown property": (publish(properties=b"\x7f\0"), MALFORMED),
    "a property of another packet": (publish(properties=b"\x11\0\0\0\0"), MALFORMED),
    "a property twice": (publish(properties=b"\1\0\1\0"), PROTOCOL_ERROR),
    "the payload format 2": (publish(properties=b"\1\2"), PROTOCOL_ERROR),
    "a user property that is not UTF-8": (publish(properties=b"\x26\0\1\xff\0\0"), MALFORMED),
    "a wildcard as response topic": (publish(properties=b"\x08\0\1#"), PROTOCOL_ERROR),
    "the alias 0": (publish(properties=b"\x23\0\0"), BAD_ALIAS),
    "an alias past the maximum": (publish(properties=b"\x23\xff\xff"), BAD_ALIAS),
    "an alias that was never set": (publish("", b"\x23\0\1"), PROTOCOL_ERROR),
    "an unknown reason in a PUBACK": (packet(mqtt.PUBACK, ID + b"\1"), PROTOCOL_ERROR),
    "another packet's reason in a PUBCOMP": (packet(mqtt.PUBCOMP, ID + b"\x80"), PROTOCOL_ERROR),
    "an unknown reason in a DISCONNECT": (packet(DISCONNECT, b"\xff"), PROTOCOL_ERROR),
}
CONNECTS = {
    "another protocol's name": (packet(CONNECT, b"\0\4HTTP\4\2\0\0\0\0"), None),
    "level 6": (packet(CONNECT, b"\0\4MQTT\6\2\0\0\0\0"), 1),
    "a reserved flag in 3.1.1": (packet(CONNECT, b"\0\4MQTT\4\3\0\0\0\0"), None),
    "a password alone in 3.1.1": (packet(CONNECT, b"\0\4MQTT\4\x42\0\0\0\0\0\1p"), None),
    "a reserved flag": (connect(3), MALFORMED),
    "a will's QoS without a will": (connect(0x0A), MALFORMED),
    "a will's Retain without a will": (connect(0x22), MALFORMED),
    "a will with QoS 3": (connect(0x1E, payload=b"\0\1c\0\0\1t\0\0"), MALFORMED),
    "a missing user name": (connect(0x82), MALFORMED),
    "bytes left over": (connect(payload=b"\0\1cx"), MALFORMED),
    "a client id with a NUL": (connect(payload=b"\0\1\0"), MALFORMED),
    "the receive maximum 0": (connect(properties=b"\x21\0\0"), PROTOCOL_ERROR),
    "the maximum packet size 0": (connect(properties=b"\x27\0\0\0\0"), PROTOCOL_ERROR),
    "problem information 2": (connect(properties=b"\x17\2"), PROTOCOL_ERROR),
    "authentication data alone": (connect(properties=b"\x16\0\0"), PROTOCOL_ERROR),
    "a will to a wildcard": (will("#"), BAD_TOPIC),
    "a will with an alias": (will(properties=b"\x23\0\1"), MALFORMED),
    "too much before the login": (b"\x10\xff\xff\x7f\0\4MQTT\5", TOO_LARGE),
}
FAULTS = {
    3: IN_ANY_VERSION | BEFORE_5,
    4: IN_ANY_VERSION | SINCE_3_1_1 | BEFORE_5,
    5: IN_ANY_VERSION | SINCE_3_1_1 | IN_5,
}


def answers(client, sent):
    client.write(sent)
    return [(each.kind, each.reason) for each in client.until_closed()]


@pytest.mark.parametrize("version", FAULTS)
def test_a_faulty_packet_ends_only_its_connection(broker, version):
    bystander = broker.mqtt().subscribe("#")

    for name, (sent, reason) in FAULTS[version].items():
        expected = [(DISCONNECT, reason)] if version == 5 else []
        assert answers(broker.mqtt("c", version), sent) == expected, name

    bystander.publish("t", "the only message")
    assert bystander.receive().text == "the only message"


def test_a_faulty_connect_is_refused_and_takes_no_session_over(start_broker):
    broker = start_broker("auth.anonymous=true")
    bystander = broker.mqtt("c")

    for name, (sent, reason) in CONNECTS.items():
        assert answers(broker.open_mqtt(), sent) == ([(CONNACK, reason)] if reason else []), name

    assert bystander.pending() == []


@pytest.mark.parametrize(("qos", "kind"), [(1, mqtt.PUBREC), (2, mqtt.PUBACK), (2, mqtt.PUBCOMP)])
def test_an_answer_that_is_not_the_next_step_of_its_delivery_is_an_error(broker, qos, kind):
    client = broker.mqtt().subscribe("t", qos=qos)
    client.publish("t", "m", qos=qos)

    wrong = packet(kind, client.receive(acknowledge=False).packet_id.to_bytes(2))

    assert answers(client, wrong) == [(DISCONNECT, PROTOCOL_ERROR)]
