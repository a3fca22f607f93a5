"""Clients' buffers stay within the memory limit, and descriptors are left for the operator."""

import contextlib
import resource
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import amqp, websocket
from support.waiting import PATIENCE_SECONDS, until

pytestmark = [pytest.mark.slow, pytest.mark.only_on("sqlite", "postgresql")]

MEBIBYTE = 2**20
LIMIT = "limits.memory_bytes=32MiB"
# More than the share of any kind of buffer, and than the kernel buffers for a socket.
BODY = b"x" * (12 * MEBIBYTE)
SHARE_BYTES = 4 * MEBIBYTE


def used_bytes(broker):
    return broker.call("GET", "broker").memory.used_bytes


def start_frame(broker):
    """Returns a client that has sent all of a large frame but its last byte."""
    client = broker.connect()
    frame = client.encode("SEND", {"destination": "/queue/big", "receipt": "last"}, BODY)
    client.socket.sendall(frame[:-1])
    until(lambda: used_bytes(broker) >= len(BODY))
    return client


def send_by_stomp(broker):
    broker.connect().send("big", BODY)


def send_by_amqp(broker):
    broker.amqp().send("big", amqp.encode(amqp.described(amqp.DATA, BODY)))


def send_by_websocket(broker):
    client = broker.websocket().write(websocket.frame(websocket.TEXT, websocket.CONNECT))
    client.read()
    parts = [
        websocket.frame(websocket.TEXT, b"SEND\ndestination:/queue/big\nreceipt:1\n\n"),
        *[websocket.frame(websocket.TEXT, BODY[: 64 * 1024])] * (len(BODY) // (64 * 1024)),
        websocket.frame(websocket.TEXT, b"\0"),
    ]
    assert client.write(*parts).read()[1].startswith(b"RECEIPT")


@pytest.mark.parametrize("send", [send_by_stomp, send_by_amqp, send_by_websocket])
def test_large_frames_are_read_in_turn_while_small_ones_pass(start_broker, send):
    broker = start_broker(LIMIT)
    first = start_frame(broker)

    with ThreadPoolExecutor() as pool:
        others = [pool.submit(send, broker) for _ in range(3)]
        until(lambda: used_bytes(broker) > len(BODY) + SHARE_BYTES)
        broker.connect().send("small", *["a"] * 100)
        assert used_bytes(broker) < len(BODY) + SHARE_BYTES + MEBIBYTE
        until(lambda: "Large sends wait while one from" in broker.log())
        assert not any(other.done() for other in others)

        first.socket.sendall(b"\0")
        first.await_receipt("last")
        for other in others:
            other.result()

    assert broker.call("GET", "queues/big").depth == 4


def test_one_slow_frame_or_reader_leaves_the_share_to_other_large_messages(start_broker):
    broker = start_broker(LIMIT)
    broker.connect().send("big", BODY)
    broker.consumer("big").socket.recv(1, socket.MSG_PEEK)
    start_frame(broker)

    broker.connect().send("other", BODY[:MEBIBYTE])

    assert broker.consumer("other").receive().body == BODY[:MEBIBYTE]
    assert "Dropping" not in broker.log()


def test_selectors_count_against_the_limit(start_broker):
    broker = start_broker(LIMIT)
    client, before = broker.connect(), used_bytes(broker)
    selector = " OR ".join(f"n = {number}" for number in range(200))

    for number in range(10):
        client.subscribe("/topic/t" if number % 2 else "q", id=number, selector=selector)

    assert used_bytes(broker) - before > 10 * 800 * 16  # of the terms' compiled steps


def test_a_stalled_frame_does_not_keep_the_turn(start_broker):
    broker = start_broker(LIMIT, "limits.stall_ms=10000")
    with start_frame(broker).socket:
        send_by_stomp(broker)

    assert "left a frame unfinished for a tenth" in broker.log()


def test_a_producer_that_must_wait_passes_its_turn_on(start_broker):
    broker = start_broker(LIMIT)
    broker.call("PUT", "queues/paused", {})
    broker.pause("paused", scope="producers")

    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(broker.connect().send, "paused", BODY, BODY)
        until(lambda: "Producers wait at" in broker.log())
        send_by_stomp(broker)
        broker.resume("paused")
        waiting.result()

    assert broker.call("GET", "queues/paused").depth == 2


def test_a_stalled_reader_gives_way_to_other_large_deliveries(start_broker):
    broker = start_broker(LIMIT, "limits.stall_ms=10000")
    broker.connect().send("big", BODY)
    stalled = broker.consumer("big")
    stalled.socket.recv(1, socket.MSG_PEEK)
    broker.connect().send("other", BODY)

    assert broker.consumer("other").receive().body == BODY
    assert "not read for a tenth" in broker.log()
    assert broker.consumer("big").receive().redelivered


def close_window(broker, *queues):
    """Returns an AMQP client for which one message of each queue waits behind a closed window."""
    client = broker.raw_amqp(amqp.opening())
    for handle, queue in enumerate(queues):
        flow = amqp.frame(amqp.FLOW, *map(amqp.uint, [0, 0, 0, 9, handle, 0, 1]))
        client.write(amqp.attach(handle, queue, True), flow)
        until(lambda queue=queue: broker.show(queue).counts.in_flight == 1)
    return client


def open_window(client):
    client.write(amqp.frame(amqp.FLOW, *map(amqp.uint, [0, 10_000, 0, 9])))
    client.read_until(amqp.TRANSFER)


def outlast_the_stall_limit(broker):
    with socket.create_connection(("127.0.0.1", broker.port), PATIENCE_SECONDS) as line:
        line.sendall(b"CONNECT\n")
        assert line.recv(1) == b""


def test_a_closed_session_window_is_kept_while_nobody_waits(start_broker):
    broker = start_broker(LIMIT, "limits.stall_ms=1500")
    broker.connect().send("big", BODY, BODY)
    client = close_window(broker, "big")

    outlast_the_stall_limit(broker)

    open_window(client)


def test_only_the_closed_session_window_that_keeps_others_waiting_is_dropped(start_broker):
    broker = start_broker(LIMIT, "limits.stall_ms=10000")
    broker.connect().send("modest", BODY[:MEBIBYTE])
    broker.connect().send("big", BODY)
    broker.connect().send("other", BODY)
    modest = close_window(broker, "modest")

    with close_window(broker, "big").socket:
        assert broker.consumer("other").receive().body == BODY

    assert broker.log().count("kept its session window closed for a tenth") == 1
    open_window(modest)


def test_small_messages_behind_closed_windows_leave_the_share_of_large_ones(start_broker):
    broker = start_broker(LIMIT, "limits.stall_ms=10000")
    queues = [f"q{number}" for number in range(50)]
    producer = broker.connect()
    for queue in queues:
        producer.send(queue, BODY[:60_000])
    clients = [close_window(broker, *queues[:25]), close_window(broker, *queues[25:])]
    producer.send("big", BODY[: 3 * MEBIBYTE])
    clients.append(close_window(broker, "big"))
    producer.send("other", BODY[:MEBIBYTE])

    assert broker.consumer("other").receive().body == BODY[:MEBIBYTE]
    assert "Dropping" not in broker.log()
    for client in clients:
        open_window(client)


def test_a_large_request_is_refused_only_while_another_holds_the_memory(start_broker):
    broker = start_broker(LIMIT)
    message = {"body": "x" * MEBIBYTE}
    with socket.create_connection(("127.0.0.1", broker.http_port)) as line:
        line.sendall(
            b"POST /api/v1/queues/q/messages HTTP/1.1\r\nHost: localhost\r\n"
            + f"Authorization: {broker.authorization}\r\n".encode()
            + f"Content-Type: application/json\r\nContent-Length: {2 * len(BODY)}\r\n\r\n".encode()
            + BODY
        )
        until(lambda: used_bytes(broker) >= len(BODY))
        assert broker.request("POST", "queues/q/messages", message).json.code == "full"
        broker.send("q", "small")

    until(lambda: used_bytes(broker) < MEBIBYTE)
    broker.send("q", BODY.decode())


def test_the_operator_is_served_when_clients_have_used_up_the_descriptors(start_broker):
    broker = start_broker()
    client = broker.connect()
    resource.prlimit(broker.process.pid, resource.RLIMIT_NOFILE, (128, 128))

    with contextlib.ExitStack() as stack:
        for _ in range(128):
            line = socket.create_connection(("127.0.0.1", broker.port), PATIENCE_SECONDS)
            stack.enter_context(line)
        assert line.recv(1) == b""

        client.send("q", "a")
        assert broker.bodies("q") == ["a"]
        broker.cli("status")

    assert broker.log().count("file descriptors are reserved") == 1


def test_a_batch_whose_copies_would_take_half_of_the_memory_is_refused_whole(start_broker):
    broker = start_broker(LIMIT)
    client = broker.connect()
    for number in range(20):
        client.subscribe("/topic/news", id=number, prefetch=1)

    answer = broker.request("POST", "topics/news/messages", [{"body": "x"}] * 10_000)

    assert answer.status == 413
    assert "send fewer at once" in answer.raw.decode()
    assert broker.call("GET", "topics/news").totals.received == 0
