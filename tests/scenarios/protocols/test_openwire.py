"""Malformed and abusive OpenWire. The JMS suite covers well-behaved clients."""

import zlib

import pytest

from support import openwire as ow
from support.openwire import NULL, command, int32, message
from support.waiting import until


def nested_info(depth):
    """A ConsumerInfo within a ConsumerInfo, and so on."""
    fields = [int32(0), NULL, ow.consumer_id(1, 2), NULL, ow.queue("q"), int32(0) * 2, NULL * 9]
    return ow.nested(5, *fields, nested_info(depth - 1) if depth else NULL, NULL * 4)


def cut(frame, count):
    return int32(len(frame) - 4 - count) + frame[4:-count]


FAULTS = {
    "truncated": (cut(message(ow.BYTES, b"body"), 9), "BytesMessage is cut short"),
    "empty": (int32(0), "is cut short"),
    "oversized": (int32(2**31 - 1), "raise limits.message_bytes"),
    "negative size": (int32(-1), "4294967295 bytes"),
    "lying length": (
        message(ow.BYTES, b"body").replace(int32(4) + b"body", b"\x7f" * 8),
        "cut short",
    ),
    "unknown type": (command(99), "unknown type 99"),
    "unknown inner type": (command(4, ow.nested(250)), "unknown type 250"),
    "wrong inner type": (command(4, ow.queue("q")), "has a Queue as its id"),
    "missing field": (message(ow.BYTES, b"", destination=NULL), "lacks its destination"),
    "deep nesting": (message(ow.BYTES, b"", data=nested_info(40)), "objects within objects"),
    "broker's command": (command(19, NULL, int32(0)), "ProducerAck from a client"),
    "second handshake": (ow.offer(), "WireFormatInfo from a client"),
    "network bridge": (command(2, NULL * 9, ow.int64(0), NULL * 2), "networks of brokers"),
    "unopened session": (ow.open_consumer("q", session=7), "SessionId 7:0, which was never opened"),
    "unopened producer": (message(ow.BYTES, b"", producer=ow.producer_id(1, 7)), "ProducerId 1:7"),
    "unopened consumer": (ow.acknowledgement(ow.consumer_id(1, 7)), "ConsumerId 1:7"),
    "unopened pull": (
        command(20, ow.consumer_id(7, 1), NULL, ow.int64(0), NULL * 2),
        "ConsumerId 7:1",
    ),
    "unopened removal": (command(12, ow.session_id(7), ow.int64(0)), "never opened"),
    "unopened transaction": (message(ow.BYTES, b"", transaction=ow.local_id(7)), "transaction 7"),
    "unopened commit": (command(7, NULL, ow.local_id(7), b"\2"), "transaction 7"),
    "unknown acknowledgement": (ow.acknowledgement(ow.consumer_id(1, 1), kind=9), "unknown kind 9"),
}


@pytest.fixture
def holder(broker):
    """A client that holds the one message of `orders`."""
    client = broker.open_wire().open()
    broker.send("orders", "held")
    client.write(ow.open_consumer("orders"))
    client.read_until(ow.DISPATCH)
    return client


@pytest.mark.parametrize(("data", "reason"), FAULTS.values(), ids=FAULTS)
def test_bad_command_closes_its_connection_and_its_messages_return(broker, holder, data, reason):
    holder.write(data)

    assert reason in holder.connection_error()
    assert reason in broker.log()
    returned = broker.consumer("orders").receive()
    assert (returned.text, returned.redelivered) == ("held", True)
    assert broker.show("orders").depth <= 1


def test_connection_that_ends_within_a_command_is_logged(broker, holder):
    holder.write(message(ow.BYTES, b"body")[:20])
    holder.vanish()

    until(lambda: "ended 20 bytes into a command" in broker.log())
    assert [m.state for m in broker.messages("orders")] == ["ready"]


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (ow.offer(version=0), "WireFormatInfo is malformed"),
        (ow.offer(options=int32(2**31 - 1)), "WireFormatInfo is malformed"),
        (ow.offer() + command(4, ow.session_id(1)), "send ConnectionInfo first"),
        (ow.offer() + int32(40_000), "log in first"),
    ],
    ids=["version", "options", "no login", "large"],
)
def test_nothing_is_taken_before_the_login(broker, data, reason):
    client = broker.open_wire()

    client.write(data)
    client.connection_error()

    assert reason in broker.log()


def test_client_that_never_logs_in_is_dropped(start_broker):
    client = start_broker("limits.login_ms=100").open_wire()

    client.write(ow.offer())

    assert "No login came" in client.connection_error()


def test_place_outside_the_marshal_cache_is_refused(broker):
    client = broker.open_wire()
    options = (
        int32(2)
        + ow.short_text("CacheEnabled")
        + b"\1\1"
        + ow.short_text("CacheSize")
        + b"\5"
        + int32(1024)
    )

    client.write(ow.offer(options=options) + command(4, b"\0\x01\x00"))

    assert "place 256 of a marshal cache of 256" in client.connection_error()


def test_newer_version_is_met_at_12_and_commands_may_come_byte_by_byte(broker):
    client = broker.open_wire()

    for byte in ow.offer(version=99) + ow.login():
        client.write(bytes([byte]))

    assert client.read().startswith(b"\1ActiveMQ" + int32(12))
    assert client.read_until(ow.RESPONSE, ow.EXCEPTION)[0] == ow.RESPONSE


LISTS_WITHIN_LISTS = (b"\x0c" + int32(1)) * 100_000 + NULL


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (message(ow.MAP, int32(2**31 - 1)), "map body is malformed"),
        (message(ow.STREAM, b"\x0a" + int32(2**31 - 1)), "stream body is malformed"),
        (message(ow.STREAM, LISTS_WITHIN_LISTS), "nests deeper than 16"),
        (message(ow.BYTES, b"", properties=int32(2**31 - 1)), "properties are malformed"),
        (message(ow.TEXT, b"not zlib", compressed=True), "compressed body is damaged"),
        (message(ow.TEXT, zlib.compress(b"x" * 99)[:-6], compressed=True), "is damaged"),
    ],
    ids=["map", "stream", "nesting", "properties", "not compressed", "compression cut"],
)
def test_bad_message_is_refused_and_the_connection_goes_on(broker, data, reason):
    client = broker.open_wire().open()

    refusal = client.ask(data)

    assert "javax.jms.MessageFormatException" in refusal
    assert reason in refusal
    assert client.ask(message(ow.TEXT, int32(4) + b"good")) is None
    assert broker.bodies("orders") == ["good"]


def test_what_java_compresses_past_the_end_of_a_bytes_body_is_dropped(broker):
    padded = int32(5) + zlib.compress(b"small" + bytes(1023))

    assert broker.open_wire().open().ask(message(ow.BYTES, padded, compressed=True)) is None
    assert broker.bodies("orders") == ["small"]


def test_length_in_front_of_a_compressed_body_sizes_nothing(broker):
    client = broker.open_wire().open()

    assert (
        client.ask(message(ow.BYTES, int32(2**31 - 1) + zlib.compress(b"small"), compressed=True))
        is None
    )

    assert broker.bodies("orders") == ["small"]


def test_object_body_is_only_ever_bytes(broker):
    broker.open_wire().open().ask(message(ow.OBJECT, b"readable"))

    [shown] = broker.messages("orders")

    assert (shown.body_type, shown.body_base64) == ("object", "cmVhZGFibGU=")
    assert "body" not in shown


def test_long_map_is_cut_in_a_list(broker):
    members = b"".join(ow.short_text(f"key{n}") + b"\5" + int32(n) for n in range(1000))
    broker.open_wire().open().ask(message(ow.MAP, int32(1000) + members))

    [shown] = broker.messages("orders", max_body_bytes=18)

    assert (shown.body, shown.body_truncated) == ('{"key0":0,"key1":1', True)
