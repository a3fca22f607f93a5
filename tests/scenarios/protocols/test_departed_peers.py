"""Clients that close while the broker is not reading from them."""

import contextlib
import json
import socket
import ssl
import struct

import pytest
from proton import Message

from support import openwire as ow
from support.broker import WITH_TLS
from support.rest import PASSWORD, basic
from support.waiting import PATIENCE_SECONDS, until

SMALL_LINE = "limits.parked_bytes=64KiB"


def start_request(broker, path, body=None, tls=None):
    client = socket.create_connection(
        ("127.0.0.1", broker.https_port if tls else broker.http_port), PATIENCE_SECONDS
    )
    if tls:
        client = tls.wrap_socket(client, server_hostname="127.0.0.1")
    content = json.dumps(body or {})
    client.sendall(
        f"POST /api/v1/{path} HTTP/1.1\r\nHost: 127.0.0.1\r\n"
        f"Authorization: {basic('admin', PASSWORD)}\r\n"
        f"Content-Length: {len(content)}\r\n\r\n{content}".encode()
    )
    return client


def reset(client):
    client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    client.close()


@pytest.mark.parametrize("ending", ["close", "reset", "tls", "pipelined"])
def test_a_receive_whose_client_has_closed_is_no_consumer(start_broker, ending):
    broker = start_broker(*WITH_TLS)
    broker.create("orders")
    authority = broker.request("GET", "certificates/authority").raw.decode()
    tls = ssl.create_default_context(cadata=authority) if ending == "tls" else None
    waiters = [start_request(broker, "queues/orders/receive?wait=600", tls=tls) for _ in range(8)]
    until(lambda: broker.show("orders").consumers == 8)

    for waiter in waiters:
        if ending == "pipelined":
            waiter.sendall(b"GET /healthz HTTP/1.1\r\n\r\n")
        reset(waiter) if ending == "reset" else waiter.close()
    broker.send("orders", "m")

    until(lambda: (found := broker.show("orders")).counts.ready and not found.consumers)
    message = broker.consumer("orders").receive()
    assert (message.count, message.redelivered) == (1, False)


def test_a_receive_that_is_closed_at_once_takes_nothing(broker):
    broker.send("orders", "m")

    for _ in range(8):
        start_request(broker, "queues/orders/receive", {"lease_ms": 3_600_000}).close()

    message = broker.consumer("orders").receive()
    assert (message.text, message.count) == ("m", 1)


def test_an_answer_that_is_cut_short_counts_no_failure(broker):
    broker.send("orders", "x" * 12_000_000)
    reader = start_request(broker, "queues/orders/receive", {"lease_ms": 3_600_000})
    assert reader.recv(12) == b"HTTP/1.1 200"

    reset(reader)

    message = broker.consumer("orders").receive()
    assert (message.count, message.redelivered) == (1, True)


def test_a_client_that_shuts_only_its_sending_side_gets_its_answer(broker):
    with start_request(broker, "queues/orders/messages", {"body": "m"}) as client:
        client.shutdown(socket.SHUT_WR)

        assert client.recv(12) == b"HTTP/1.1 201"


def flood(client, frame):
    """Writes until the broker has stopped reading and the socket's buffers are full."""
    client.socket.settimeout(0.2)
    with contextlib.suppress(TimeoutError):
        while True:
            client.socket.sendall(frame)


def held_stomp_producer(broker):
    producer = broker.connect()
    flood(
        producer, producer.encode("SEND", {"destination": "/queue/q", "receipt": 1}, b"x" * 50_000)
    )
    return producer


def held_openwire_producer(broker):
    producer = broker.open_wire().open()
    flood(producer, ow.message(ow.BYTES, b"x" * 50_000, destination=ow.queue("q")))
    return producer


def held_amqp_producer(broker):
    producer = broker.amqp()
    link = producer.sender("q")
    for _ in range(3):
        producer.post(link, Message(b"x" * 40_000))
    producer.flush()
    return producer


@pytest.mark.slow
@pytest.mark.parametrize("hold", [held_stomp_producer, held_openwire_producer, held_amqp_producer])
def test_a_held_producer_that_closes_takes_its_unconfirmed_sends_along(start_broker, hold):
    broker = start_broker(SMALL_LINE)
    broker.create("q")
    broker.pause("q")
    producer = hold(broker)
    until(lambda: broker.items("connections")[0].waiting_bytes > 64 * 1024)

    producer.vanish()

    until(lambda: not broker.items("connections"))
    broker.resume("q")
    broker.quiesce()
    assert broker.show("q").depth == 0
    assert "its sender's connection ended while it waited" in broker.all_logs()


def send_without_confirms_and_close(broker, bodies, says_goodbye=False):
    broker.create("q")
    broker.pause("q")
    producer = broker.connect(headers={"client-id": "batch"})
    for body in bodies:
        producer.write("SEND", {"destination": "/queue/q"}, body.encode())
    if says_goodbye:
        producer.write("DISCONNECT", {})
    producer.vanish()
    return until(lambda: [each for each in broker.items("connections") if not each.client_id])


@pytest.mark.slow
@pytest.mark.parametrize("says_goodbye", [False, True])
@pytest.mark.parametrize("count", [3, 90])
def test_sends_that_wanted_no_confirm_outlive_their_connection(start_broker, count, says_goodbye):
    broker = start_broker(SMALL_LINE)
    bodies = [f"{number:1000}" for number in range(count)]
    send_without_confirms_and_close(broker, bodies, says_goodbye)

    broker.resume("q")

    until(lambda: not broker.items("connections"))
    assert broker.bodies("q") == bodies
    assert broker.show("q").producers == 0


def test_closing_what_is_left_of_such_a_connection_drops_its_sends_and_says_so(broker):
    (left,) = send_without_confirms_and_close(broker, ["a", "b"])

    broker.call("DELETE", f"connections/{left.id}")

    broker.resume("q")
    broker.quiesce()
    assert broker.show("q").depth == 0
    assert 'Discarded 1 message for queue "q": its sender' in broker.all_logs()


def test_a_clean_stop_stores_such_sends_past_the_pause(broker):
    send_without_confirms_and_close(broker, ["a", "b"])

    broker.restart()

    assert broker.bodies("q") == ["a", "b"]


@pytest.mark.only_on("sqlite", "postgresql")
def test_such_sends_do_not_keep_out_the_consumer_that_would_make_room(start_broker):
    broker = start_broker("limits.connections=1")
    send_without_confirms_and_close(broker, ["a"])

    consumer = broker.consumer("q")
    broker.resume("q")

    assert consumer.receive().text == "a"


def send_settled(broker, count):
    producer = broker.amqp()
    link = producer.sender("q")
    for number in range(count):
        producer.post(link, Message(str(number), durable=True), settled=True)
    producer.flush()
    return producer


def test_amqp_sends_that_came_settled_outlive_their_connection(broker):
    broker.create("q")
    broker.pause("q")
    producer = send_settled(broker, 3)
    producer.round_trip()
    (before,) = broker.items("connections")

    producer.vanish()

    until(lambda: before.id not in [each.id for each in broker.items("connections")])
    broker.resume("q")
    until(lambda: broker.bodies("q") == ["0", "1", "2"])


def test_a_refused_send_that_wanted_no_confirm_is_counted_and_logged(broker):
    broker.create("q", max_messages=2, limit_behavior="reject_newest")

    send_settled(broker, 3)

    until(lambda: broker.call("GET", "broker").discards.refused == 1)
