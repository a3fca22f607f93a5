"""STOMP: frames, versions, headers and errors."""

import socket

import pytest

from support.rest import PASSWORD
from support.stomp_client import texts
from support.waiting import until

VERSIONS = ["1.0", "1.1", "1.2"]
LOGIN = {"login": "admin", "passcode": PASSWORD}


@pytest.mark.parametrize("version", VERSIONS)
def test_each_version_sends_receives_and_acknowledges(broker, version):
    client = broker.connect(version)
    client.subscribe("orders", ack="client")
    client.send("orders", "a")

    client.ack(client.receive())

    assert (client.version, broker.show("orders").depth) == (version, 0)


def test_highest_common_version_is_chosen(broker):
    assert broker.connect("1.0,1.1,7.0").version == "1.1"


@pytest.mark.parametrize("version", VERSIONS)
def test_body_with_nul_arrives_unchanged(broker, version):
    client = broker.connect(version)
    client.subscribe("orders")

    client.send("orders", bytes(range(256)) * 100)

    assert client.receive().body == bytes(range(256)) * 100


@pytest.mark.parametrize(
    ("version", "line"),
    [
        ("1.2", b"k\\c:a\\cb\\\\c\\nd\\r\n"),
        ("1.1", b"k\\c:a\\cb\\\\c\\nd\r\n"),
        ("1.0", b"k\\c:a:b\\c\\nd\\r\n"),
    ],
)
def test_header_is_escaped_as_the_receivers_version_requires(broker, version, line):
    broker.connect().send("orders", "a", headers={"k:": "a:b\\c\nd\r"})
    consumer = broker.connect(version)
    consumer.subscribe("orders")

    assert line in consumer.receive().head


def test_headers_follow_activemq(broker):
    sent = {"correlation-id": "c", "type": "t", "reply-to": "/topic/r", "priority": "7"}
    sent |= {"content-type": "text/plain", "expires": "99999999999999", "JMSXGroupID": "g"}
    broker.connect().send("orders", "a", headers=sent)

    broker.crash()

    assert broker.consumer("orders").receive().headers.items() >= sent.items()


def test_message_is_persistent_unless_it_says_otherwise(broker):
    producer = broker.connect()
    producer.send("orders", "fleeting", persistent="false")
    producer.send("orders", "persistent")

    broker.crash()

    assert broker.bodies("orders") == ["persistent"]


def test_frames_may_use_crlf_arrive_bytewise_and_repeat_a_header(broker):
    client = broker.connect()

    for byte in b"\r\nSEND\r\ndestination:/queue/q\r\nk:first\r\nk:second\r\nreceipt:1\r\n\r\nb\0":
        client.socket.send(bytes([byte]))

    client.await_receipt("1")
    assert broker.messages("q")[0].properties == {"k": "first"}


def test_ack_may_repeat_the_content_length_of_its_message(broker):
    client = broker.consumer("orders")
    client.send("orders", b"\0" * 8511)
    message = client.receive()

    client.confirm("ACK", {"id": message["ack"], "content-length": message["content-length"]})

    assert broker.show("orders").depth == 0


def test_backslash_is_no_escape_in_stomp_1_0(broker):
    path = r"\\host\cache\new"

    broker.connect("1.0").send("orders", "a", path=path)

    assert broker.messages("orders")[0].properties == {"path": path}


def test_disconnect_waits_for_earlier_sends(broker):
    client = broker.connect()
    for number in range(100):
        client.write("SEND", {"destination": "/queue/orders"}, b"%d" % number)

    client.disconnect()

    broker.crash()
    assert broker.show("orders").depth == 100


@pytest.mark.parametrize(
    ("wire", "cause"),
    [
        (b"PUBLISH\n\n\0", '"PUBLISH" is not a STOMP command'),
        (b"send\n\n\0", "in capitals"),
        (b"SEND\n\nbody\0", 'lacks the header "destination"'),
        (b"SEND\ndestination:/queue/q\nbody\n\n\0", "not NAME:VALUE"),
        (b"SEND\ndestination:/queue/q\0", "NUL among its headers"),
        (b"SEND\ndestination:/queue/q\nk:\xff\n\n\0", "not UTF-8"),
        (b"SEND\ndestination:/queue/q\npriority:10\n\n\0", "from 0 to 9"),
        (b"SEND\ndestination:/queue/q\npersistent:maybe\n\n\0", "true or false"),
        (b"SEND\ndestination:/queue/q\nAMQ_SCHEDULED_DELAY:soon\n\n\0", "milliseconds"),
        (b"SEND\ndestination:/queue/q\ncontent-length:-1\n\n\0", "size in bytes"),
        (b"SEND\ndestination:/queue/q\ncontent-length:1\n\nab\0", "count bytes"),
        (b"SEND\ndestination:/queue/q\ncontent-length:2147483648\n\n0123456789", "message_bytes"),
        (b"SEND\ndestination:/queue/q\ntransaction:t\n\n\0", "BEGIN it first"),
        (b"SEND\nk:" + b"x" * 70_000, "limit of 65536 bytes"),
        (b"SEND\n" + b"k:v\n" * 300 + b"\n\0", "more than 288 headers"),
        (b"SUBSCRIBE\ndestination:/queue/q\n\n\0", 'lacks the header "id"'),
        (b"SUBSCRIBE\ndestination:/queue/q\nid:1\nack:manual\n\n\0", "client-individual"),
        (b"SUBSCRIBE\ndestination:/queue/q\nid:1\nselector:" + b"(" * 40 + b"\n\n\0", "32"),
        (b"SUBSCRIBE\ndestination:/queue/q\nid:1\n\n\0" * 2, "is in use"),
        (b"UNSUBSCRIBE\nid:1\n\n\0", "no subscription"),
        (b"BEGIN\ntransaction:t\n\n\0" * 2, "open already"),
        (b"CONNECT\n\n\0", "only once"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_malformed_frame_gets_an_error_that_names_the_cause(broker, wire, cause):
    bystander = broker.consumer("orders")
    client = broker.connect()
    receipt = client.post("orders", "before")

    client.socket.sendall(wire)

    error = client.error()
    assert cause in error.text == error["message"]
    assert client.receipts == [receipt]
    assert bystander.receive().text == "before"


def test_body_without_a_length_is_refused_once_it_passes_the_limit(start_broker):
    client = start_broker("limits.message_bytes=4KiB").connect()
    client.send("orders", "x" * 4096)

    client.socket.sendall(b"SEND\ndestination:/queue/orders\n\n" + b"x" * 4097)

    assert client.error()["code"] == "too_large"


@pytest.mark.parametrize(
    ("command", "headers", "cause"),
    [
        ("CONNECT", {}, "needs a login"),
        ("CONNECT", {"login": "admin", "passcode": "wrong"}, "password"),
        ("CONNECT", {"login": "nobody", "passcode": PASSWORD}, "password"),
        ("CONNECT", {**LOGIN, "accept-version": "2.0"}, "offer 1.0, 1.1 or 1.2"),
        ("CONNECT", {**LOGIN, "accept-version": "1.2", "heart-beat": "x"}, "two numbers"),
        ("CONNECT", {**LOGIN, "padding": "x" * 40_000}, "32768"),
        ("SEND", {"destination": "/queue/q"}, "start with CONNECT"),
    ],
)
def test_bad_greeting_is_refused(broker, command, headers, cause):
    client = broker.open_socket()

    client.write(command, headers)

    assert cause in client.error().text


def test_anonymous_clients_come_in_only_by_setting(start_broker):
    broker = start_broker("auth.anonymous=true")

    broker.open_socket().connect("1.2", {})

    assert broker.items("connections")[0].user == "anonymous"
    assert broker.request("GET", "destinations", headers={"Authorization": None}).status == 401


def test_client_that_never_logs_in_is_dropped(start_broker):
    client = start_broker("limits.login_ms=100").open_socket()

    assert client.stream.read() == b""


def test_client_id_belongs_to_one_connection(broker):
    holder = broker.connect(headers={"client-id": "app"})
    second = broker.open_socket()

    second.write("CONNECT", {**LOGIN, "client-id": "app"})

    (connection,) = (c for c in broker.items("connections") if c.client_id == "app")
    assert f"connection {connection.id} from 127.0.0.1" in second.error().text
    holder.disconnect()
    broker.connect(headers={"client-id": "app"})


def test_heart_beats_end_a_silent_connection_and_its_messages_return(start_broker):
    broker = start_broker("stomp.heart_beat_ms=50")
    broker.send("orders", "a")
    silent = broker.connect(headers={"heart-beat": "200,0"})
    silent.subscribe("orders")

    assert "heart-beats" in silent.error().text

    assert texts(silent.delivered) == ["a"]
    assert broker.consumer("orders").receive().count == 2


def test_broker_sends_heart_beats_as_agreed(start_broker):
    client = start_broker("stomp.heart_beat_ms=50").connect(headers={"heart-beat": "0,10"})

    assert client.connected["heart-beat"] == "50,0"
    assert client.stream.read(3) == b"\n\n\n"


def test_listener_detects_an_unknown_protocol_from_its_first_bytes(broker):
    with socket.create_connection(("127.0.0.1", broker.port)) as browser:
        browser.sendall(b"GET / HTTP/1.1\r\n\r\n")

        assert b"messaging port" in browser.makefile("rb").read()


def test_operator_closes_a_connection_and_no_failure_is_counted(broker):
    broker.send("orders", "a")
    consumer = broker.consumer("orders")
    consumer.receive()
    [connection] = broker.items("connections")
    assert connection.consumers[0].in_flight == 1

    broker.call("DELETE", f"connections/{connection.id}")

    assert "operator" in consumer.error().text
    assert broker.consumer("orders").receive().count == 1


def test_clients_text_cannot_forge_a_line_of_the_log(broker):
    broker.connect().try_send("/exchange/forged\nerror: \x1b[2J", "a")

    until(lambda: "forged" in broker.log())
    assert "\nerror" not in broker.log()
    assert "\x1b" not in broker.log()
