"""First inputs for each fuzzer, from the tests' own clients and from what a real broker writes."""

import contextlib
import itertools
import json
import re
import sqlite3
import types
import zlib

from proton import Message, symbol, ubyte, uint, ushort

from support import amqp, dispatches, websocket
from support import mqtt_client as mqtt
from support import openwire as ow
from support.broker import ROOT
from support.stomp_client import StompClient

SELECTORS = [
    "s LIKE 'a!%_%' ESCAPE '!' AND NOT b OR i BETWEEN -1 AND 0x7F",
    "(i + 1) * -d / 2e3 <> 1.5 AND JMSType IN ('t', 'it''s') AND x IS NOT NULL",
    "JMSPriority >= 4 AND JMSDeliveryMode = 'PERSISTENT' OR JMSXDeliveryCount > 1L",
]
MESSAGE = {
    "body": "text",
    "priority": 9,
    "correlation_id": "c",
    "reply_to": {"type": "topic", "name": "r"},
    "deliver_at": "2031-01-02T03:04:05Z",
    "properties": {"s": "注文", "i": 1, "d": 0.5, "b": True, "JMSXGroupID": "g"},
    "property_types": {"i": "short"},
}


def stomp(_broker):
    queue, topic = {"destination": "/queue/q"}, {"destination": "/topic/t.>"}
    rich = {
        "priority": 9,
        "reply-to": "/temp-queue/r",
        "expires": 1,
        "a:b": "c\n",
        "JMSXGroupID": "g",
    }
    ack = {"id": 2, "message-id": 2, "subscription": 1}
    frames = [
        (
            "SUBSCRIBE",
            {
                **queue,
                "id": 1,
                "ack": "client",
                "selector": "a IS NULL",
                "activemq.prefetchSize": 2,
            },
        ),
        ("SEND", {**queue, "receipt": 1, "content-length": 2, "Idempotency-Key": "k"}, b"a\0"),
        ("SUBSCRIBE", {**topic, "id": 2, "activemq.subscriptionName": "d"}),
        ("BEGIN", {"transaction": "t"}),
        ("SEND", {"destination": "/topic/t.a,queue://q", "transaction": "t", **rich}, b"b"),
        ("SEND", {**queue, "persistent": "false", "AMQ_SCHEDULED_DELAY": 200}, b"c"),
        ("NACK", ack),
        ("ACK", {**ack, "transaction": "t"}),
        ("COMMIT", {"transaction": "t"}),
        ("UNSUBSCRIBE", {"id": 2, "activemq.subscriptionName": "d"}),
        ("DISCONNECT", {"receipt": 2}),
    ]
    for version in ["1.0", "1.1", "1.2"]:
        client = types.SimpleNamespace(version=version)
        client.escape = types.MethodType(StompClient.escape, client)
        login = ("CONNECT", {"accept-version": version, "client-id": "c", "heart-beat": "9,9"})
        yield b"\x20" + b"".join(StompClient.encode(client, *frame) for frame in [login, *frames])


def typed_map(**values):
    return ow.int32(len(values)) + b"".join(
        ow.short_text(name) + value for name, value in values.items()
    )


def openwire(_broker):
    values = typed_map(
        s=b"\x09" + ow.short_text("é"), i=b"\x05" + ow.int32(1), m=b"\x0b" + typed_map()
    )
    opening = (
        ow.login()
        + ow.command(4, ow.session_id(1))
        + ow.command(6, ow.producer_id(1, 1), ow.NULL * 3, ow.int32(0))
    )
    for transaction, ending in [(ow.local_id(1), [2]), (ow.xid_of("x"), [7, 1, 5, 3, 4, 6])]:
        steps = [
            ow.open_consumer("orders"),
            ow.open_consumer("orders", browser=True).replace(
                ow.consumer_id(1, 1), ow.consumer_id(1, 2)
            ),
            ow.message(ow.MAP, values, properties=typed_map(i=b"\x05" + ow.int32(1))),
            ow.command(7, ow.NULL, transaction, b"\0"),
            ow.message(ow.TEXT, ow.int32(1) + b"a", transaction=transaction),
            *(ow.acknowledgement(ow.consumer_id(1, 1), kind) for kind in range(7)),
            *(ow.command(7, ow.NULL, transaction, bytes([step])) for step in ending),
            ow.command(
                8, ow.NULL, ow.nested(102, ow.string("ID:c:1")), b"\0", ow.int64(0), ow.NULL
            ),
            ow.command(12, ow.session_id(1), ow.int64(0)),
        ]
        yield b"\x20" + ow.offer() + opening + b"".join(steps)
    yes = b"\x01\x01"
    for options in [
        typed_map(CacheEnabled=yes),
        typed_map(TightEncodingEnabled=yes, CacheEnabled=yes),
    ]:
        yield b"\x20" + ow.offer(options=options) + opening


def amqp_messages():
    rich = {
        "durable": True,
        "id": "i",
        "reply_to": "topic://r",
        "group_id": "g",
        "ttl": 9,
        "properties": {"s": "é", "n": uint(1), "f": 0.5},
        "annotations": {symbol("x-opt-delivery-delay"): 100},
    }
    bodies = ["text", b"\0", {"a": [1, {"b": None}]}, [True, 1.5], None]
    return [Message(body, **rich).encode() for body in bodies]


def credit(handle):
    counts = [uint(0), uint(999), uint(0), uint(999)]
    return amqp.frame(amqp.FLOW, *counts, uint(handle), uint(0), uint(9), None, handle == 1)


def outcomes(first=0):
    states = [(0x24, []), (0x25, []), (0x26, []), (0x27, [True, True])]
    return b"".join(
        amqp.frame(amqp.DISPOSITION, True, uint(number), None, True, amqp.described(*state))
        for number, state in enumerate(states, first)
    )


def transfers():
    return b"".join(amqp.transfer(0, *each) for each in enumerate(amqp_messages()))


def amqp_client(_broker):
    source = ["topic://t", uint(2), symbol("never"), None, False, None, None]
    source += [amqp.selector_filter("n = 1"), None, None, amqp.symbols("shared", "global")]
    ends = [amqp.described(amqp.SOURCE, source), amqp.described(0x30, [])]
    work = amqp.described(amqp.IN_TRANSACTION, [b"1"])
    steps = [
        amqp.attach(0) + transfers() + amqp.attach(1, receives=True) + credit(1) + outcomes(),
        amqp.frame(amqp.ATTACH, "d", uint(2), True, ubyte(1), None, ends[0]) + credit(2),
        amqp.frame(
            amqp.ATTACH, "c", uint(3), False, None, None, None, ends[1], None, None, uint(0)
        ),
        amqp.transfer(3, 5, Message(amqp.described(amqp.DECLARE, [None])).encode()),
        amqp.transfer(0, 6, amqp_messages()[0], state=work),
        amqp.transfer(3, 7, Message(amqp.described(amqp.DISCHARGE, [b"1", False])).encode()),
        amqp.frame(amqp.DETACH, uint(2), True) + amqp.frame(amqp.END) + amqp.frame(amqp.CLOSE),
    ]
    yield b"\x08" + amqp.opening() + b"".join(steps)
    first = amqp.frame(amqp.SASL_INIT, symbol("SCRAM-SHA-256"), b"n,,n=user,r=abc")
    yield b"\x08" + amqp.SASL_HEADER + first + amqp.frame(amqp.SASL_RESPONSE, b"c=biws,r=a,p=AA==")


class MqttRecorder(mqtt.MqttClient):
    """Collects what a client would write. Pings after each step give the broker time to answer."""

    def __init__(self, version):
        self.version = version
        self.packet_ids = itertools.count(1)
        self.written = b"\0"

    def write(self, *packets):
        self.written += b"".join(packets) + mqtt.packet(mqtt.PINGREQ) * 8

    def expect(self, kind):
        return mqtt.Packet(kind, 0)


def mqtt_conversation(client, clean):
    rich = {
        "payload_format": 1,
        "message_expiry": 1,
        "content_type": "t",
        "response_topic": "$queue/r",
        "correlation_data": b"\0",
        "user": [("a", "b"), ("a", ""), ("MQTT.1.", "é")],
    }
    will = mqtt.Will("a/will", "w", retain=True, properties={"will_delay": 1, **rich})
    terms = {"receive_maximum": 3, "topic_alias_maximum": 1, "maximum_packet_size": 200}
    client.try_connect("c", "u", "p", clean, 9, will, session_expiry=int(not clean), **terms)
    client.write(client.publish_packet("a/b.c,", "kept", 1, retain=True, packet_id=9, **rich))
    client.try_subscribe("a/#", "$share/g/+/b", qos=2, subscription_ids=[1])
    for qos in range(3):
        client.write(client.publish_packet("a/b", "m", qos, packet_id=qos, topic_alias=1))
    client.answer(mqtt.PUBREL, 2)
    client.answer(mqtt.PUBACK, 1)
    client.write(client.publish_packet("a/large", bytes(200), 1, packet_id=3))
    client.unsubscribe("$share/g/+/b", "none")
    for kind, packet_id in itertools.product([mqtt.PUBREC, mqtt.PUBCOMP], [4, 5]):
        client.answer(kind, packet_id)
    client.write(mqtt.packet(mqtt.DISCONNECT))
    return client.written


def mqtt_client(_broker):
    for version, clean in itertools.product([3, 4, 5], [True, False]):
        yield mqtt_conversation(MqttRecorder(version), clean)
    method = {"authentication_method": "SCRAM-SHA-256"}
    first = MqttRecorder(5).connect_packet(**method, authentication_data=b"n,,n=user,r=abc")
    final = mqtt.encode_properties({**method, "authentication_data": b"c=biws,r=a,p=AA=="})
    yield b"\0" + first + mqtt.packet(mqtt.AUTH, b"\x18" + final)


def websocket_client(broker):
    over_mqtt = mqtt_conversation(MqttRecorder(5), clean=True)[1:]
    opening = websocket.upgrade(Sec_WebSocket_Protocol="mqtt")
    yield b"\x20" + opening + websocket.frame(websocket.BINARY, over_mqtt)
    for frames in stomp(broker):
        halves = [(websocket.BINARY, frames[1:99], False), (websocket.CONTINUATION, frames[99:])]
        parts = [halves[0], (websocket.PING, b"p"), halves[1], (websocket.CLOSE, b"\3\xe8")]
        opening = websocket.upgrade(Origin="https://a")
        yield b"\x20" + opening + b"".join(websocket.frame(*part) for part in parts)


def bridge(_broker):
    """The first byte has a bit for STOMP, and one for pushing."""
    login = amqp.frame(0x40, symbol("ANONYMOUS")) + amqp.frame(amqp.SASL_OUTCOME, ubyte(0))
    begin = amqp.frame(amqp.BEGIN, ushort(0), uint(0), uint(999), uint(999))
    opening = amqp.SASL_HEADER + login + amqp.PLAIN_HEADER + amqp.frame(amqp.OPEN, "far") + begin
    pause = amqp.raw_frame(b"") * 30
    yield b"\0" + opening + pause + amqp.attach(0, name="bridge") + pause + transfers()
    yield (
        b"\2"
        + opening
        + pause
        + amqp.attach(0, receives=True, name="bridge")
        + credit(0)
        + pause
        + outcomes()
    )
    connected = b"CONNECTED\nversion:1.2\nheart-beat:9,9\n\n\0" + b"\n" * 99
    receipts = b"".join(b"RECEIPT\nreceipt-id:%d\n\n\0" % n + b"\n" * 50 for n in range(3))
    message = b"MESSAGE\nack:1\nmessage-id:m\npriority:9\ndestination:/queue/r\na:b\n\nbody\0"
    yield b"\1" + connected + receipts + message * 2
    yield b"\3" + connected + receipts + b"ERROR\nmessage:no\nreceipt-id:3\n\n\0"


def library(_broker):
    values = typed_map(s=b"\x09" + ow.short_text("é"), i=b"\x05" + ow.int32(1))
    bodies = [(ow.MAP, values), (ow.TEXT, ow.int32(1) + b"a"), (ow.BYTES, b"b")]
    for compressed in [False, True]:
        yield (
            dispatches.greeting()
            + dispatches.response(1)
            + b"".join(
                dispatches.dispatch(
                    kind,
                    zlib.compress(body) if compressed else body,
                    session,
                    session + 1,
                    properties=values,
                    compressed=compressed,
                )
                for (kind, body), session in zip(bodies, [1, 3, 5], strict=True)
            )
        )


def selector(_broker):
    return map(str.encode, SELECTORS)


def furnish(broker):
    (first,) = broker.call("POST", "queues/q/messages", MESSAGE).ids
    broker.edit("q", first, body_base64="/w==")
    broker.open_wire().open().ask(
        ow.message(ow.MAP, typed_map(i=b"\x05" + ow.int32(1)), destination=ow.queue("q"))
    )
    broker.dead_letter("failing", "dead", cause="It failed.")
    broker.move("DLQ", "q", auto_pause=True)


def sized(data):
    """Prefixes the bytes with their length, as a varint of two bytes."""
    return bytes([len(data) & 127 | 128, len(data) >> 7]) + data


def stored(broker):
    furnish(broker)
    broker.stop()
    with contextlib.closing(sqlite3.connect(broker.data / "penstock.db")) as store:
        rows = store.execute("SELECT fields, head, body FROM entries, messages").fetchall()
    return [b"".join(map(sized, row)) for row in rows]


def imports(broker):
    furnish(broker)
    return [broker.export("q"), *broker.export("q").splitlines(), json.dumps(MESSAGE).encode()]


def request(broker):
    """The reference has the routes in their order, with their parameters and fields."""
    broker.call("PUT", "policies/p.>", {"max_messages": 1})
    broker.call("PUT", "factories/f", {"addresses": "a:1"})
    broker.call("PUT", "topics/x", {"forward_to": [{"queue": "x", "selector": "i = 1"}]})
    values = MESSAGE | {
        "selector": SELECTORS[0],
        "to": {"type": "topic", "name": "x"},
        "auto_pause": True,
        "limit": 2,
        "states": "ready,held",
        "before": "Sat, 31 Jan 2026 09:30:00 GMT",
        "filter": {"ids": ["2"], "after": "2001/1/1"},
        "sort": "-depth",
        "id": "2",
        "cursor": "4.1",
        "wait": 0.01,
        "scope": "consumers",
        "span": "day",
        "text": "a",
        "lease": "1",
        "name": "n",
        "q": "x",
    }
    rows = re.findall(
        r"^\| `[A-Z]+ (.*?)` .*\|(.*)\|(.*)\|$", (ROOT / "docs/reference.md").read_text(), re.M
    )
    for index, (path, parameters, fields) in enumerate(rows):
        query = "&".join(
            f"{name}={values[name]}" for name in re.findall(r"\w+", parameters) if name in values
        )
        body = {name: values[name] for name in re.findall(r"\w+", fields) if name in values}
        if "attributes" in fields:
            body = (
                {"prefetch": 1} if "factories" in path else {"max_bytes": "1 KiB", "ordered": True}
            )
        if path.startswith("bridges"):
            body = {"url": "amqp://a:1", "direction": "push", "remote": "r", "local": "q"}
        if path == "definitions":
            body = broker.call("GET", "definitions")
        yield bytes([index, 0]) + f"{query}\n{json.dumps(body)}".encode()


def proxy(_):
    yield b"PROXY TCP4 192.0.2.1 192.0.2.2 4711 61616\r\nCONNECT\n"
    yield b"PROXY TCP6 2001:db8::1 ::ffff:192.0.2.2 4711 61616\r\n"
    yield b"PROXY UNKNOWN\r\n"
    for rest in b"\x20\0\0\0", b"\x21\x11\0\x0f" + bytes(15), b"\x21\x21\0\x24" + bytes(36):
        yield b"\r\n\r\n\0\r\nQUIT\n" + rest
    yield b'Forwarded: for="[2001:db8::1]:1";proto=https;host="a\\":1", for=10.0.0.2;host=b:80'
    yield (
        b"X-Forwarded-For: 192.0.2.9:1, fd00::1\nX-Forwarded-Proto: https\n"
        b"X-Forwarded-Host: [::1]\nX-Forwarded-Port: 8443\nX-Forwarded-Prefix: /a/b/"
    )
    yield b"10.0.0.0/8, [::1] ::ffff:10.0.0.0/104 none"


SEEDS = {
    "stomp": stomp,
    "openwire": openwire,
    "selector": selector,
    "stored": stored,
    "import": imports,
    "request": request,
    "proxy": proxy,
    "amqp": amqp_client,
    "mqtt": mqtt_client,
    "websocket": websocket_client,
    "bridge": bridge,
    "library": library,
}
