"""STOMP over WebSocket, frame by frame. A browser's own client is among the browser tests."""

import pytest

from support.websocket import BINARY, CLOSE, CONNECT, CONTINUATION, PING, PONG, TEXT, frame

SUBSCRIBE = frame(TEXT, b"SUBSCRIBE\nid:1\ndestination:/queue/q\n\n\0")
ANONYMOUS = frame(TEXT, b"CONNECT\naccept-version:1.2\n\n\0")


def connect(broker):
    socket = broker.websocket().write(frame(TEXT, CONNECT))
    assert socket.read()[1].startswith(b"CONNECTED\n")
    return socket


def test_the_upgrade_proves_the_key_and_picks_the_newest_stomp(broker):
    response = broker.websocket().response

    assert response.startswith("HTTP/1.1 101 ")
    assert "Sec-WebSocket-Accept: s3pPLMBiTxaQ9kYGzzhZRbK+xOo=\r\n" in response
    assert "Sec-WebSocket-Protocol: v12.stomp\r\n" in response


@pytest.mark.parametrize(
    ("headers", "status", "remedy"),
    [
        ({"Upgrade": None}, 400, b"listen.http"),
        ({"Sec_WebSocket_Version": 8}, 426, b"version 13"),
        ({"Sec_WebSocket_Protocol": "wamp"}, 400, b"v12.stomp"),
        ({"Cookie": "x" * 40_000}, 431, b"fewer cookies"),
    ],
)
def test_another_request_is_refused_in_words(broker, headers, status, remedy):
    socket = broker.websocket(**headers)

    assert socket.response.startswith(f"HTTP/1.1 {status} ")
    assert remedy in socket.stream.read()


def test_each_stomp_frame_is_one_message_and_is_text_unless_it_cannot_be(broker):
    bodies = ["注文".encode(), b"\xff\0" * 50_000, b"ends with a NUL\0"]
    broker.connect().send("q", *bodies)
    socket = connect(broker).write(SUBSCRIBE)

    for body, kind in zip(bodies, [TEXT, BINARY, TEXT], strict=True):
        opcode, payload = socket.read()
        assert (opcode, payload.partition(b"\n\n")[2]) == (kind, body + b"\0")


def test_a_message_may_come_in_pieces_with_a_ping_between(broker):
    send = b"SEND\ndestination:/queue/q\nreceipt:1\n\n" + b"x" * 70_000 + b"\0"
    socket = connect(broker)
    socket.write(
        frame(TEXT, send[:9], final=False), frame(PING, b"hi"), frame(CONTINUATION, send[9:])
    )

    assert socket.read() == (PONG, b"hi")
    assert socket.read()[1].startswith(b"RECEIPT\n")
    assert broker.messages("q")[0].body_bytes == 70_000


def test_an_error_comes_before_the_close_and_a_close_is_answered(broker):
    socket = connect(broker).write(frame(TEXT, b"NONSENSE\n\n\0"))

    assert socket.read()[1].startswith(b"ERROR\n")
    assert socket.read() == (CLOSE, b"\x03\xe8")
    assert connect(broker).write(frame(CLOSE)).read()[0] == CLOSE


@pytest.mark.parametrize(
    "wrong",
    [
        b"\x81\x01a",
        frame(CONTINUATION, b"a"),
        frame(3),
        frame(0x41),
        frame(PING, final=False),
        frame(PING, bytes(200)),
    ],
    ids=["unmasked", "no start", "unknown", "compressed", "ping in pieces", "long ping"],
)
def test_a_broken_frame_closes_with_a_protocol_error(broker, wrong):
    opcode, payload = connect(broker).write(wrong).read()

    assert (opcode, payload[:2]) == (CLOSE, b"\x03\xea")


def test_a_stomp_frame_that_is_left_unfinished_ends_the_connection(start_broker):
    broker = start_broker("limits.stall_ms=100")
    connect(broker).write(frame(TEXT, b"SEND\n")).stream.read()

    assert "left a frame unfinished" in broker.log()


@pytest.mark.parametrize(
    ("origin", "answer"),
    [
        (None, b"CONNECTED"),
        ("https://shop.example.com", b"CONNECTED"),
        ("https://evil.test", b"ERROR"),
        ("null", b"ERROR"),
    ],
)
def test_only_a_trusted_page_comes_in_without_a_password(start_broker, origin, answer):
    broker = start_broker("auth.anonymous=true", "websocket.origins=https://*.example.com")

    assert broker.websocket(Origin=origin).write(ANONYMOUS).read()[1].startswith(answer)
    assert (
        broker.websocket(Origin=origin)
        .write(frame(TEXT, CONNECT))
        .read()[1]
        .startswith(b"CONNECTED")
    )
