"""A slow or silent peer is dropped on a timer, before or after its login."""

import resource
import select
import socket

import pytest

from support.broker import WITH_TLS
from support.certificates import client_context
from support.rest import PASSWORD, basic
from support.waiting import PATIENCE_SECONDS, until

pytestmark = pytest.mark.slow

UNAUTHENTICATED_PEERS = 1024
LOGIN = f"Host: localhost\r\nAuthorization: {basic('admin', PASSWORD)}\r\n".encode()


def dial(port):
    return socket.create_connection(("127.0.0.1", port), PATIENCE_SECONDS)


def is_dropped(line, trickle):
    """Sends a little every 20 ms, which a timer on silence alone would never catch."""
    with line:
        try:
            for _ in range(PATIENCE_SECONDS * 50):
                if select.select([line], [], [], 0.02)[0] and not line.recv(65536):
                    return True
                line.sendall(trickle)
        except OSError:
            return True
    return False


@pytest.mark.parametrize("trickle", [b"", b"a"])
@pytest.mark.parametrize(
    ("port", "start"),
    [
        ("port", b"CONNECT\nlogin:"),
        ("http_port", b"GET / HTTP/1.1\r\nHost: "),
        ("http_port", b"PUT /api/v1/queues/a HTTP/1.1\r\nHost: a\r\nContent-Length: 9999\r\n\r\n"),
        ("tls_port", b""),
        ("https_port", b"\x16\x03\x01\x3f\xff"),
    ],
)
def test_a_peer_that_does_not_log_in_is_dropped(start_broker, port, start, trickle):
    line = dial(getattr(start_broker(*WITH_TLS, "limits.login_ms=100"), port))
    line.sendall(start)

    assert is_dropped(line, trickle)


@pytest.mark.parametrize("port", ["tls_port", "https_port"])
def test_a_peer_that_is_silent_after_its_handshake_is_dropped(start_broker, port):
    broker = start_broker(*WITH_TLS, "limits.login_ms=1000")
    context = client_context(broker.data / "ca.pem")

    assert is_dropped(
        context.wrap_socket(dial(getattr(broker, port)), server_hostname="localhost"), b""
    )


def test_an_unfinished_frame_or_request_is_dropped_and_an_idle_client_is_not(start_broker):
    broker = start_broker("limits.stall_ms=300")
    idle, slow, line = broker.consumer("a"), broker.connect(), dial(broker.http_port)
    slow.socket.sendall(b"SEND\ndestination:/queue/a\n\n")
    line.sendall(b"PUT /api/v1/queues/b HTTP/1.1\r\n" + LOGIN + b"Content-Length: 9999\r\n\r\n")

    assert is_dropped(slow.socket, b"a") and is_dropped(line, b" ")
    assert broker.receive("b", wait=1.5)["items"] == []
    broker.send("a", "m")
    assert idle.receive().text == "m"


def test_a_consumer_that_stops_reading_is_dropped_and_its_messages_return(start_broker):
    broker = start_broker("limits.stall_ms=1000")
    broker.send("a", *["x" * 1_000_000] * 16)

    broker.connect().ask_to_subscribe("a")

    until(lambda: "it has not read for longer than limits.stall_ms" in broker.log())
    assert broker.show("a").counts.ready == 16


@pytest.mark.parametrize("port", ["http_port", "https_port"])
def test_a_crowd_of_unauthenticated_peers_displaces_only_its_oldest(start_broker, port):
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    broker = start_broker(*WITH_TLS)
    crowd = [dial(getattr(broker, port)) for _ in range(UNAUTHENTICATED_PEERS + 1)]

    assert crowd[0].recv(1) == b""
    crowd[2].setblocking(False)
    with pytest.raises(BlockingIOError):
        crowd[2].recv(1)
    assert broker.over_https(client_context(broker.data / "ca.pem")).call("GET", "session")
    for line in crowd:
        line.close()
