"""A peer that breaks AMQP gets the condition for it, and loses only its link or its connection."""

import struct

import pytest
from proton import symbol, uint

from support import amqp
from support.amqp import attach, begin, frame, opening, raw_frame, transfer

TEXT = amqp.encode(amqp.described(amqp.VALUE, "text"))


def with_links(broker, count):
    raw = broker.raw_amqp(opening())
    for handle in range(count):
        raw.write(attach(handle)).read_until(amqp.FLOW)
    return raw


def nested(depth):
    value = b"\x40"
    for _ in range(depth):
        value = b"\xd0" + struct.pack(">II", len(value) + 4, 1) + value
    return value


FAULTS = {
    "frame too long": (struct.pack(">IBBH", 2**31, 2, 0, 0), "amqp:connection:framing-error"),
    "frame too short": (struct.pack(">IBBH", 4, 2, 0, 0), "amqp:connection:framing-error"),
    "SASL again": (frame(amqp.SASL_INIT, symbol("PLAIN")), "amqp:connection:framing-error"),
    "channel too high": (begin(1024), "amqp:connection:framing-error"),
    "no performative": (raw_frame(b"\xa1\x01a"), "amqp:decode-error"),
    "too deep": (raw_frame(b"\0\x53\x12" + nested(3000)), "amqp:decode-error"),
    "delivery-id skipped": (
        attach(0) + transfer(0, 0, TEXT) + transfer(0, 7, TEXT),
        "amqp:session:invalid-field",
    ),
    "unknown frame": (frame(0x1F), "amqp:illegal-state"),
    "second open": (frame(amqp.OPEN, "again"), "amqp:illegal-state"),
    "channel in use": (begin(), "amqp:illegal-state"),
    "no such channel": (attach(0, channel=3), "amqp:illegal-state"),
    "transfer to a consumer": (
        attach(0, receives=True) + transfer(0, 0, TEXT),
        "amqp:illegal-state",
    ),
    "handle in use": (attach(0) + attach(0), "amqp:session:handle-in-use"),
    "no such handle": (transfer(5, 0, TEXT), "amqp:session:unattached-handle"),
    "handle too high": (attach(2**32 - 2), "amqp:invalid-field"),
    "no delivery-id": (attach(0) + transfer(0, None, TEXT, more=True), "amqp:invalid-field"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_broken_frame_closes_only_its_connection(broker, fault):
    bystander = broker.amqp()
    frames, condition = FAULTS[fault]
    raw = broker.raw_amqp(opening(), frames)
    name, sentence = raw.error()

    assert (name, raw.stream.read()) == (condition, b"")
    assert sentence in broker.log()
    bystander.send("q", "still served")


def test_what_was_accepted_before_a_fault_is_confirmed_first(broker):
    durable = amqp.encode(amqp.described(amqp.HEADER, [True])) + TEXT
    raw = with_links(broker, 1).write(transfer(0, 0, durable), frame(0x1F))

    assert raw.read_until(amqp.DISPOSITION, amqp.CLOSE)[0] == amqp.DISPOSITION
    assert broker.bodies("q") == ["text"]


@pytest.mark.parametrize("header", [b"AMQP\0\0\x09\1", b"AMQP\2\1\0\0"])
def test_a_peer_of_another_version_is_told_which_is_spoken(broker, header):
    assert broker.raw_amqp(header).stream.read() == amqp.SASL_HEADER
    assert "AMQP 1.0" in broker.log()


@pytest.mark.parametrize(
    "frames",
    [
        frame(amqp.OPEN, "early") + begin() + attach(0) + transfer(0, 0, TEXT),
        frame(amqp.SASL_RESPONSE, b"\0admin\0correct horse"),
        frame(amqp.SASL_INIT, symbol("ANONYMOUS"))
        + amqp.PLAIN_HEADER
        + frame(amqp.OPEN, "x")
        + begin()
        + attach(0),
        frame(amqp.SASL_INIT, symbol("PLAIN"), b"other\0admin\0correct horse"),
        frame(amqp.SASL_INIT),
    ],
    ids=range(5),
)
def test_nothing_gets_in_around_the_login(broker, frames):
    raw = broker.raw_amqp(amqp.SASL_HEADER, frames)

    with pytest.raises(EOFError):
        raw.read_until(amqp.OPEN)
    assert not broker.exists("q")


def test_a_message_past_the_limit_closes_only_its_link(start_broker):
    broker = start_broker("limits.message_bytes=1KiB")
    parts = [transfer(0, 0, bytes(30_000), more=True)] * 3
    raw = with_links(broker, 2).write(*parts, transfer(0, 0, b""), transfer(1, 1, TEXT))

    assert raw.error(amqp.DETACH)[0] == "amqp:link:message-size-exceeded"
    raw.write(frame(amqp.CLOSE)).read_until(amqp.CLOSE)
    assert broker.bodies("q") == ["text"]


def test_messages_past_the_credit_close_their_link(broker):
    broker.create("q")
    broker.pause("q")
    raw = with_links(broker, 1).write(*(transfer(0, n, TEXT) for n in range(1001)))

    assert raw.error(amqp.DETACH)[0] == "amqp:link:transfer-limit-exceeded"


def test_frames_of_two_messages_may_mix_and_an_aborted_one_is_dropped(broker):
    with_links(broker, 2).write(
        transfer(0, 0, TEXT[:4], more=True),
        transfer(1, 1, TEXT[:5], more=True),
        transfer(0, None, b"", aborted=True),
        transfer(1, None, TEXT[5:]),
        frame(amqp.CLOSE),
    ).read_until(amqp.CLOSE)

    assert broker.bodies("q") == ["text"]


def test_a_message_that_is_left_unfinished_ends_the_connection(start_broker):
    broker = start_broker("limits.stall_ms=100")
    raw = with_links(broker, 1).write(transfer(0, 0, TEXT, more=True))
    raw.stream.read()

    assert "left a frame unfinished" in broker.log()


def test_heart_beats_go_both_ways_and_a_silent_peer_is_dropped(start_broker):
    broker = start_broker("amqp.idle_ms=600")
    raw = broker.raw_amqp(
        amqp.login(), amqp.PLAIN_HEADER, frame(amqp.OPEN, "x", None, None, None, uint(100))
    )

    assert raw.read_until(amqp.OPEN)[1][4] == 300
    assert raw.read() == (0, [])
    assert raw.error()[0] == "amqp:resource-limit-exceeded"
