"""From the socket to CONNACK: logins, client ids, keep-alive, TLS and WebSocket."""

import hashlib
import hmac
from base64 import b64decode, b64encode

import pytest

from support import websocket
from support.broker import WITH_TLS
from support.certificates import Certificate, client_context
from support.mqtt_client import (
    AUTH,
    CONNACK,
    DISCONNECT,
    PINGREQ,
    PINGRESP,
    PUBACK,
    Will,
    encode_properties,
    packet,
)
from support.rest import PASSWORD, grant

SCRAM = {"authentication_method": "SCRAM-SHA-256"}


def auth_packet(reason, data):
    return packet(AUTH, bytes([reason]) + encode_properties({**SCRAM, "authentication_data": data}))


def log_in_by_scram(client, password, reason=0x18):
    """Returns the CONNACK, and the signature by which the broker would prove its key."""
    first = b"n=admin,r=nonce"
    client.write(client.connect_packet(**SCRAM, authentication_data=b"n,," + first))
    answer = client.expect(AUTH)
    assert (answer.reason, answer.properties["authentication_method"]) == (0x18, "SCRAM-SHA-256")
    challenge = answer.properties["authentication_data"]
    nonce, salt, rounds = challenge.split(b",")
    salted = hashlib.pbkdf2_hmac("sha256", password.encode(), b64decode(salt[2:]), int(rounds[2:]))
    own_key, server_key = (hmac.digest(salted, k, "sha256") for k in [b"Client Key", b"Server Key"])
    transcript = b",".join([first, challenge, b"c=biws", nonce])
    signature = hmac.digest(hashlib.sha256(own_key).digest(), transcript, "sha256")
    proof = bytes(a ^ b for a, b in zip(own_key, signature, strict=True))
    client.write(auth_packet(reason, b"c=biws," + nonce + b",p=" + b64encode(proof)))
    return client.expect(CONNACK), b"v=" + b64encode(hmac.digest(server_key, transcript, "sha256"))


@pytest.mark.parametrize(("version", "refusal"), [(3, 4), (4, 4), (5, 0x86)])
def test_after_a_wrong_login_nothing_that_follows_it_is_done(broker, version, refusal):
    watcher = broker.mqtt("c").subscribe("t")

    for login in [("admin", "wrong"), ()]:
        client = broker.open_mqtt(version)
        connect = client.connect_packet("c", *login, will=Will("t"))
        client.write(connect, client.publish_packet("t"))
        assert [(each.kind, each.reason) for each in client.until_closed()] == [(CONNACK, refusal)]

    assert watcher.pending() == []


def test_a_client_need_not_wait_for_connack(broker):
    watcher = broker.mqtt().subscribe("t")
    client = broker.open_mqtt(4)

    connect = client.connect_packet("c", "admin", PASSWORD)
    client.write(connect, client.publish_packet("t", "m"), packet(DISCONNECT))

    assert watcher.receive().text == "m"


def test_mqtt_3_1_may_set_unused_flags_and_leave_out_the_login_that_it_announces(start_broker):
    client = start_broker("auth.anonymous=true").open_mqtt(3)

    client.write(packet(1, b"\0\6MQIsdp\3\xc3\0\0\0\1c"), packet(PINGREQ, flags=2))

    assert [(each.kind, each.reason) for each in [client.read(), client.read()]] == [
        (CONNACK, 0),
        (PINGRESP, 0),
    ]


def test_a_client_without_an_id_is_given_one_that_is_new_even_after_a_restart(broker):
    first = broker.mqtt(lasting=True).connack.properties["assigned_client_id"]
    assert broker.mqtt(first, lasting=True).connack.session_present

    broker.restart()

    later = [broker.mqtt(lasting=True).connack for _ in range(4)]
    assert len({first, *(each.properties["assigned_client_id"] for each in later)}) == 5


def test_client_ids_that_cannot_name_a_session_are_refused(broker):
    for version, client_id, clean, reason in [
        (3, "", True, 2),
        (4, "", False, 2),
        (4, "", True, 0),
        (4, "c" * 231, True, 2),
        (5, "c" * 231, True, 0x85),
        (5, "a\tb", True, 0x85),
        (5, "a/b.c,*>#+ é", False, 0),
    ]:
        connack = broker.open_mqtt(version).try_connect(client_id, "admin", PASSWORD, clean)
        assert connack.reason == reason, (version, client_id)


@pytest.mark.parametrize(("version", "refusal"), [(4, 5), (5, 0x87)])
def test_a_will_needs_the_right_to_send(broker, version, refusal):
    broker.add_user("device", "app", grant("own", "send"))

    connack = broker.open_mqtt(version).try_connect("c", "device", PASSWORD, will=Will("other"))

    assert connack.reason == refusal


@pytest.mark.parametrize(("size", "answers"), [(10, [(CONNACK, 0x95)]), (2, [])])
def test_a_client_that_takes_no_packet_as_large_as_connack_is_refused(broker, size, answers):
    client = broker.open_mqtt()

    client.write(client.connect_packet("c", "admin", PASSWORD, maximum_packet_size=size))

    assert [(each.kind, each.reason) for each in client.until_closed()] == answers


def test_scram_proves_the_password_both_ways_and_only_once(broker):
    assert log_in_by_scram(broker.open_mqtt(), "wrong")[0].reason == 0x86
    assert log_in_by_scram(broker.open_mqtt(), PASSWORD, reason=0x19)[0].reason == 0x82
    client = broker.open_mqtt()

    connack, signature = log_in_by_scram(client, PASSWORD)

    assert connack.properties.items() >= {**SCRAM, "authentication_data": signature}.items()
    client.publish("t", "m")
    client.write(auth_packet(0x19, b"n,,n=admin,r=again"))
    assert [each.reason for each in client.until_closed()] == [0x83]


def test_authentication_cannot_be_skipped_or_done_by_another_method(broker):
    assert broker.open_mqtt().try_connect(authentication_method="GS2-KRB5").reason == 0x8C
    assert broker.open_mqtt().try_connect(**SCRAM).reason == 0x86
    client = broker.open_mqtt()

    connect = client.connect_packet(**SCRAM, authentication_data=b"n,,n=admin,r=nonce")
    client.write(connect, client.publish_packet("t"))

    assert [each.reason for each in client.until_closed()] == [0x18, 0x82]


def test_a_silent_client_is_dropped_after_its_keep_alive_or_the_brokers_shorter_one(start_broker):
    broker = start_broker("mqtt.max_keep_alive_ms=1000")
    watcher = broker.mqtt(version=4).subscribe("will")
    old = broker.mqtt(version=4, keep_alive=1, will=Will("will", "silent"))
    lowered = [broker.mqtt(keep_alive=asked) for asked in [0, 600]]
    assert "server_keep_alive" not in broker.mqtt(keep_alive=1).connack.properties

    for client in lowered:
        assert client.connack.properties["server_keep_alive"] == 1
        assert [(each.kind, each.reason) for each in client.until_closed()] == [(DISCONNECT, 0x8D)]
    assert (old.until_closed(), watcher.receive().text) == ([], "silent")
    watcher.write(packet(PINGREQ))
    assert watcher.read().kind == PINGRESP


def test_over_tls_a_password_or_a_certificate_logs_in(start_broker, tmp_path):
    authority = Certificate(tmp_path, "authority")
    broker = start_broker(
        *WITH_TLS, *authority.issue("broker").settings(), f"tls.client_ca={authority.path}"
    )
    broker.call("PUT", "users/device", {"role": "app", "password": None})
    plain, own = (client_context(authority.path, it) for it in [None, authority.issue("device")])
    watcher = broker.mqtt(tls=plain).subscribe("t")

    broker.mqtt(version=4, tls=own, user=None, password=None).publish("t", "x" * 100_000)

    assert watcher.receive().text == "x" * 100_000
    assert sorted(each.user for each in broker.items("connections")) == ["admin", "device"]
    assert broker.open_mqtt(tls=plain).try_connect().reason == 0x86


@pytest.mark.parametrize(("version", "subprotocol"), [(3, "mqttv3.1"), (4, "mqtt")])
def test_over_websocket_packets_need_not_line_up_with_frames(broker, version, subprotocol):
    encoder = broker.open_mqtt(version)
    sent = encoder.connect_packet("c", "admin", PASSWORD)
    sent += encoder.publish_packet("t", "m", qos=1, packet_id=1)
    expected = packet(CONNACK, b"\0\0") + packet(PUBACK, b"\0\1")
    socket = broker.websocket(Sec_WebSocket_Protocol=subprotocol)

    socket.write(*(websocket.frame(websocket.BINARY, part) for part in [sent[:1], sent[1:]]))

    assert f"Sec-WebSocket-Protocol: {subprotocol}\r\n" in socket.response
    received = b""
    while len(received) < len(expected):
        opcode, payload = socket.read()
        assert opcode == websocket.BINARY
        received += payload
    assert received == expected


def test_a_web_page_needs_a_password_even_if_its_origin_is_the_brokers_address(start_broker):
    broker = start_broker("auth.anonymous=true")
    connect = websocket.frame(websocket.BINARY, broker.open_mqtt(4).connect_packet())

    def return_code(**headers):
        return (
            broker.websocket(Sec_WebSocket_Protocol="mqtt", **headers).write(connect).read()[1][3]
        )

    assert return_code(Origin="http://broker") == 0
    assert return_code(Origin="http://broker", User_Agent="Mozilla/5.0") == 4
    assert return_code(Origin="http://elsewhere") == 4
