"""The PROXY protocol on the broker's ports."""

import contextlib
import ipaddress
import struct

import pytest

from support.broker import WITH_TLS
from support.certificates import client_context
from support.rest import PASSWORD
from support.reverse_proxy import dial
from support.waiting import until
from support.websocket import CONNECT

V1 = b"PROXY TCP4 192.0.2.1 192.0.2.2 4711 61616\r\n"
PROXY, STRANGER = "127.0.0.1", "127.0.0.2"


def v2(command=0x21, protocol=0x11, block=b""):
    return b"\r\n\r\n\0\r\nQUIT\n" + struct.pack(">BBH", command, protocol, len(block)) + block


def addresses(client):
    return ipaddress.ip_address(client).packed * 2 + struct.pack(">HH", 4711, 61616)


def read_to_end(connection):
    with contextlib.suppress(ConnectionResetError):
        return b"".join(iter(lambda: connection.recv(4096), b""))
    return b""


def over_tls(broker, connection):
    context = client_context(broker.data / "ca.pem")
    return context.wrap_socket(connection, server_hostname="127.0.0.1")


def listed_peer(broker, connection):
    """Waits for the answer to CONNECT, and returns the address of the newest connection."""
    assert connection.recv(4096).startswith(b"CONNECTED")
    return max(broker.items("connections"), key=lambda it: int(it.id)).peer


@pytest.fixture
def broker(start_broker):
    return start_broker(f"http.trusted_proxies={PROXY}", *WITH_TLS)


def test_a_header_names_the_client_or_leaves_the_proxys_address(broker):
    cases = {
        V1: "192.0.2.1:4711",
        b"PROXY TCP6 2001:db8::1 ::1 4711 1\r\n": "[2001:db8::1]:4711",
        v2(block=addresses("192.0.2.1") + b"\x04\x00\x02\0\0"): "192.0.2.1:4711",
        v2(protocol=0x21, block=addresses("2001:db8::1")): "[2001:db8::1]:4711",
        v2(protocol=0x21, block=addresses("::ffff:192.0.2.1")): "192.0.2.1:4711",
        b"PROXY UNKNOWN\r\n": None,
        v2(command=0x20, block=addresses("192.0.2.1")): None,
        v2(protocol=0x31, block=bytes(216)): None,
        b"": None,
        b"\r\n\r\n": None,
    }

    for header, client in cases.items():
        with dial(broker.port, PROXY) as connection:
            connection.sendall(header + CONNECT)
            own = f"{PROXY}:{connection.getsockname()[1]}"
            assert listed_peer(broker, connection) == (client or own), header


@pytest.mark.parametrize("header", [V1, v2(block=addresses("192.0.2.1"))])
def test_a_header_may_come_in_pieces_and_before_tls(broker, header):
    with dial(broker.tls_port, PROXY) as plain:
        for piece in header[:3], header[3:14], header[14:-1], header[-1:]:
            plain.sendall(piece)
            broker.session_status()  # the loop has turned, and so has seen the piece
        with over_tls(broker, plain) as connection:
            connection.sendall(CONNECT)

            assert listed_peer(broker, connection) == "192.0.2.1:4711"


def test_a_client_behind_a_tcp_proxy_cannot_name_another_address_over_http(broker):
    with dial(broker.http_port, PROXY) as connection:
        connection.sendall(
            V1
            + b"GET /api/v1/request HTTP/1.0\r\nX-Forwarded-For: 192.0.2.9\r\n"
            + f"Authorization: {broker.authorization}\r\n\r\n".encode()
        )

        assert b'"192.0.2.1"' in read_to_end(connection)


def test_wrong_passwords_count_against_the_real_address(broker):
    def answer(header, password):
        with dial(broker.port, PROXY) as connection:
            connection.sendall(header + CONNECT.replace(PASSWORD.encode(), password.encode()))
            return connection.recv(4096)

    assert any(b"too_many" in answer(V1, f"guess {number}") for number in range(50))
    assert answer(v2(block=addresses("192.0.2.3")), PASSWORD).startswith(b"CONNECTED")
    until(lambda: "192.0.2.1:4711" in [entry["from"] for entry in broker.items("audit")])


def test_a_header_from_anyone_else_is_refused_by_name(broker):
    for source, sent in [(STRANGER, V1), (STRANGER, v2(command=0x20)), (PROXY, V1 + V1)]:
        with dial(broker.port, source) as connection:
            connection.sendall(sent + CONNECT)
            assert b"http.trusted_proxies" in read_to_end(connection)
    with dial(broker.tls_port, STRANGER) as connection:
        connection.sendall(V1)
        read_to_end(connection)

    assert broker.log().count("add its address to http.trusted_proxies") == 4


def test_a_bad_header_is_refused_with_its_fault_and_a_health_check_is_not_logged(broker):
    faults = {
        b"PROXY TCP4 192.0.2.1 192.0.2.2 65536 1\r\n": "two addresses and two ports",
        b"PROXY UDP4 192.0.2.1 192.0.2.2 1 1\r\n": "not TCP4",
        V1.replace(b"\r", b""): "CR LF",
        b"PROXY " + b"x" * 101: "line is too long",
        v2(command=0x22): "version or command",
        v2(protocol=0x41): "family or transport",
        v2(block=bytes(11)): "too short",
        v2(block=bytes(4081)): "extensions are too long",
        V1[:-1]: "ended in the middle",
    }
    for port in broker.port, broker.tls_port:
        with dial(port, PROXY) as check:
            check.sendall(v2(command=0x20, protocol=0))

    for header, fault in faults.items():
        with dial(broker.port, PROXY) as connection:
            connection.sendall(header)
        until(lambda fault=fault: fault in broker.log())

    assert broker.log().count(f" {PROXY}:") == broker.log().count("PROXY") == len(faults)


def test_an_unfinished_header_times_out(start_broker):
    broker = start_broker(f"http.trusted_proxies={PROXY}", "limits.login_ms=1000")

    with dial(broker.port, PROXY) as connection:
        connection.sendall(V1[:10])
        assert read_to_end(connection) == b""

    assert "it took longer than limits.login_ms" in broker.log()
