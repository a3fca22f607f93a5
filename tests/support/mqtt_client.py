"""An MQTT client that does one thing at a time, so that a test decides every byte and moment."""

import collections
import dataclasses
import io
import itertools
import socket

from support.waiting import PATIENCE_SECONDS

(
    CONNECT, CONNACK, PUBLISH, PUBACK, PUBREC, PUBREL, PUBCOMP, SUBSCRIBE, SUBACK, UNSUBSCRIBE,
    UNSUBACK, PINGREQ, PINGRESP, DISCONNECT, AUTH,
) = range(1, 16)  # fmt: skip
NEVER = 0xFFFFFFFF

# Each property's id and form. A number is the width of an integer.
PROPERTIES = {
    "payload_format": (0x01, 1),
    "message_expiry": (0x02, 4),
    "content_type": (0x03, "string"),
    "response_topic": (0x08, "string"),
    "correlation_data": (0x09, "binary"),
    "subscription_ids": (0x0B, "varint"),
    "session_expiry": (0x11, 4),
    "assigned_client_id": (0x12, "string"),
    "server_keep_alive": (0x13, 2),
    "authentication_method": (0x15, "string"),
    "authentication_data": (0x16, "binary"),
    "request_problem_information": (0x17, 1),
    "will_delay": (0x18, 4),
    "request_response_information": (0x19, 1),
    "reason_string": (0x1F, "string"),
    "receive_maximum": (0x21, 2),
    "topic_alias_maximum": (0x22, 2),
    "topic_alias": (0x23, 2),
    "user": (0x26, "pair"),
    "maximum_packet_size": (0x27, 4),
}
NAMES = {number: (name, form) for name, (number, form) in PROPERTIES.items()}
REPEATED = ("varint", "pair")


def varint(number):
    rest = number >> 7
    return bytes([number & 0x7F | (0x80 if rest else 0)]) + (varint(rest) if rest else b"")


def as_bytes(value):
    return value.encode() if isinstance(value, str) else value


def sized(value):
    return len(as_bytes(value)).to_bytes(2) + as_bytes(value)


def packet(kind, body=b"", flags=None):
    if flags is None:
        flags = 2 if kind in (PUBREL, SUBSCRIBE, UNSUBSCRIBE) else 0
    return bytes([kind << 4 | flags]) + varint(len(body)) + body


def encode_value(form, value):
    if form == "pair":
        return sized(value[0]) + sized(value[1])
    if form == "varint":
        return varint(value)
    return value.to_bytes(form) if isinstance(form, int) else sized(value)


def encode_properties(properties):
    encoded = b""
    for name, given in properties.items():
        number, form = PROPERTIES[name]
        for value in given if form in REPEATED else [given]:
            encoded += bytes([number]) + encode_value(form, value)
    return varint(len(encoded)) + encoded


def read_varint(stream):
    byte = stream.read(1)[0]
    return byte & 0x7F | (read_varint(stream) << 7 if byte & 0x80 else 0)


def read_value(stream, form):
    if form == "pair":
        return read_value(stream, "string"), read_value(stream, "string")
    if form == "varint":
        return read_varint(stream)
    if isinstance(form, int):
        return int.from_bytes(stream.read(form))
    data = stream.read(read_value(stream, 2))
    return data.decode() if form == "string" else data


def read_properties(stream):
    encoded = io.BytesIO(stream.read(read_varint(stream)))
    properties = {}
    while number := encoded.read(1):
        name, form = NAMES[number[0]]
        if form in REPEATED:
            properties.setdefault(name, []).append(read_value(encoded, form))
        else:
            assert name not in properties, name
            properties[name] = read_value(encoded, form)
    return properties


@dataclasses.dataclass
class Packet:
    kind: int
    flags: int
    packet_id: int = 0
    reason: int = 0
    properties: dict = dataclasses.field(default_factory=dict)
    topic: str = ""
    payload: bytes = b""  # of a SUBACK or UNSUBACK: its codes
    session_present: bool = False

    @property
    def qos(self):
        return self.flags >> 1 & 3

    @property
    def retain(self):
        return bool(self.flags & 1)

    @property
    def dup(self):
        return bool(self.flags & 8)

    @property
    def text(self):
        return self.payload.decode()


@dataclasses.dataclass
class Will:
    topic: str
    payload: str | bytes = ""
    qos: int = 1
    retain: bool = False
    properties: dict = dataclasses.field(default_factory=dict)


def decode(first, body, version):
    found = Packet(first >> 4, first & 15)
    stream = io.BytesIO(body)
    if found.kind == CONNACK:
        found.session_present = bool(read_value(stream, 1))
    if found.kind == PUBLISH:
        found.topic = read_value(stream, "string")
    if found.qos if found.kind == PUBLISH else PUBACK <= found.kind <= UNSUBACK:
        found.packet_id = read_value(stream, 2)
    if found.kind not in (PUBLISH, SUBACK, UNSUBACK):
        found.reason = read_value(stream, 1)
    if version == 5 and stream.tell() < len(body):
        found.properties = read_properties(stream)
    found.payload = stream.read()
    return found


class MqttClient:
    """`version` is the protocol's level: 3 for 3.1, 4 for 3.1.1, or 5."""

    def __init__(self, port, quiesce_broker=None, version=5, tls=None):
        self.socket = socket.create_connection(("127.0.0.1", port), PATIENCE_SECONDS)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_hostname="127.0.0.1")
        self.stream = self.socket.makefile("rb")
        self.quiesce_broker = quiesce_broker
        self.version = version
        self.packet_ids = itertools.cycle(range(1, 65536))
        self.unclaimed = collections.deque()
        self.connack = None

    def write(self, *packets):
        self.socket.sendall(b"".join(packets))

    def read(self):
        """Returns the next packet from the socket, or None once the broker has closed it."""
        try:
            first = self.stream.read(1)
        except ConnectionResetError:
            return None
        if not first:
            return None
        return decode(first[0], self.stream.read(read_varint(self.stream)), self.version)

    def expect(self, kind):
        """Returns the next packet of that kind, and keeps the others for later."""
        for kept in self.unclaimed:
            if kept.kind == kind:
                self.unclaimed.remove(kept)
                return kept
        while (found := self.read()) and found.kind != kind:
            self.unclaimed.append(found)
        if not found:
            raise ConnectionError(f"the broker closed the connection after {list(self.unclaimed)}")
        return found

    def properties(self, properties):
        return encode_properties(properties) if self.version == 5 else b""

    def connect_packet(
        self, client_id="", user=None, password=None, clean=True, keep_alive=0, will=None, **more
    ):
        flags = clean << 1 | (user is not None) << 7 | (password is not None) << 6
        payload = sized(client_id)
        if will:
            flags |= 4 | will.qos << 3 | will.retain << 5
            payload += self.properties(will.properties) + sized(will.topic) + sized(will.payload)
        payload += b"".join(sized(part) for part in (user, password) if part is not None)
        name = sized("MQIsdp" if self.version == 3 else "MQTT")
        head = name + bytes([self.version, flags]) + keep_alive.to_bytes(2)
        return packet(CONNECT, head + self.properties(more) + payload)

    def try_connect(self, *arguments, **options):
        self.write(self.connect_packet(*arguments, **options))
        self.connack = self.expect(CONNACK)
        return self.connack

    def publish_packet(
        self, topic, payload="", qos=0, retain=False, packet_id=0, dup=False, **more
    ):
        body = sized(topic) + (packet_id.to_bytes(2) if qos else b"") + self.properties(more)
        return packet(PUBLISH, body + as_bytes(payload), dup << 3 | qos << 1 | retain)

    def answer(self, kind, packet_id, reason=None, **more):
        rest = b"" if reason is None else bytes([reason]) + self.properties(more)
        self.write(packet(kind, packet_id.to_bytes(2) + rest))

    def try_publish(self, topic, payload="", qos=1, **options):
        """Goes through the whole exchange, and returns its PUBACK or PUBREC."""
        packet_id = next(self.packet_ids)
        self.write(self.publish_packet(topic, payload, qos, packet_id=packet_id, **options))
        if not qos:
            return None
        answer = self.expect(PUBACK if qos == 1 else PUBREC)
        assert answer.packet_id == packet_id
        if qos == 2 and answer.reason < 0x80:
            self.answer(PUBREL, packet_id)
            assert self.expect(PUBCOMP).reason == 0
        return answer

    def publish(self, topic, *payloads, **options):
        for payload in payloads:
            answer = self.try_publish(topic, payload, **options)
            assert not answer or answer.reason == 0, answer

    def try_subscribe(
        self, *filters, qos=1, no_local=False, retain_as_published=False, retain_handling=0, **more
    ):
        options = bytes([qos | no_local << 2 | retain_as_published << 3 | retain_handling << 4])
        head = next(self.packet_ids).to_bytes(2) + self.properties(more)
        self.write(packet(SUBSCRIBE, head + b"".join(sized(each) + options for each in filters)))
        return self.expect(SUBACK)

    def subscribe(self, *filters, qos=1, **options):
        answer = self.try_subscribe(*filters, qos=qos, **options)
        assert list(answer.payload) == [qos] * len(filters), answer
        return self

    def unsubscribe(self, *filters):
        """Returns the reason codes."""
        head = next(self.packet_ids).to_bytes(2) + self.properties({})
        self.write(packet(UNSUBSCRIBE, head + b"".join(map(sized, filters))))
        return list(self.expect(UNSUBACK).payload)

    def acknowledge(self, delivery):
        if delivery.qos == 1:
            self.answer(PUBACK, delivery.packet_id)
        elif delivery.qos == 2:
            self.answer(PUBREC, delivery.packet_id)
            assert self.expect(PUBREL).packet_id == delivery.packet_id
            self.answer(PUBCOMP, delivery.packet_id)

    def receive(self, acknowledge=True):
        delivery = self.expect(PUBLISH)
        if acknowledge:
            self.acknowledge(delivery)
        return delivery

    def take(self, count, **options):
        return [self.receive(**options) for _ in range(count)]

    def sync(self):
        """Returns once the broker has read, and made durable, all that was sent before."""
        self.unsubscribe("no/such/filter")
        self.quiesce_broker()

    def pending(self):
        """Returns the deliveries that the broker has ready by now, unacknowledged."""
        self.sync()
        self.unsubscribe("no/such/filter")
        count = sum(kept.kind == PUBLISH for kept in self.unclaimed)
        return self.take(count, acknowledge=False)

    def until_closed(self):
        """Returns the packets that come before the broker closes the connection."""
        rest = [*self.unclaimed, *iter(self.read, None)]
        self.unclaimed.clear()
        return rest

    def disconnect(self, reason=None, **more):
        rest = b"" if reason is None and not more else bytes([reason or 0]) + self.properties(more)
        self.write(packet(DISCONNECT, rest))
        self.until_closed()
        self.vanish()

    def vanish(self):
        self.stream.close()
        self.socket.close()
