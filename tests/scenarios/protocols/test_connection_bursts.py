"""More clients connect at once than may be in a handshake, as a fleet does after an outage."""

import contextlib
import resource
import signal
import socket
import ssl

import pytest

from support.broker import WITH_TLS
from support.certificates import client_context
from support.waiting import PATIENCE_SECONDS
from support.websocket import CONNECT

CLIENTS = 1200  # above the limit of 1,024 on unauthenticated peers


@pytest.fixture
def burst():
    """Gives a function that has all the clients send their first bytes to a stopped broker."""
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)

    def connect(broker, port, first_bytes):
        broker.send_signal(signal.SIGSTOP)
        try:
            for _ in range(CLIENTS):
                line = socket.create_connection(("127.0.0.1", port), PATIENCE_SECONDS)
                lines.enter_context(line).sendall(first_bytes)
                yield line
        finally:
            broker.send_signal(signal.SIGCONT)

    with contextlib.ExitStack() as lines:
        yield lambda *arguments: list(connect(*arguments))


def client_hello(broker):
    sent = ssl.MemoryBIO()
    context = client_context(broker.data / "ca.pem")
    with pytest.raises(ssl.SSLWantReadError):
        context.wrap_bio(ssl.MemoryBIO(), sent, server_hostname="127.0.0.1").do_handshake()
    return sent.read()


def test_every_client_behind_a_proxy_logs_in(start_broker, burst):
    broker = start_broker("http.trusted_proxies=127.0.0.1")

    lines = burst(broker, broker.port, b"PROXY TCP4 192.0.2.1 192.0.2.2 4711 1883\r\n" + CONNECT)

    assert {line.recv(9) for line in lines} == {b"CONNECTED"}


@pytest.mark.slow
def test_every_tls_client_is_answered(start_broker, burst):
    broker = start_broker(*WITH_TLS)

    lines = burst(broker, broker.tls_port, client_hello(broker))

    assert {line.recv(2) for line in lines} == {b"\x16\x03"}
